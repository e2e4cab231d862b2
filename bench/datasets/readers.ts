// Opens output files with readers that share no code with the writers: Debian's python3-openpyxl, and DuckDB.
import { execFileSync } from 'node:child_process';
import { DuckDBInstance } from '@duckdb/node-api';

type Row = Record<string, unknown>;

const READ_XLSX = `
import datetime, json, sys, openpyxl
encode = lambda value: {"date": value.isoformat()}
rows = openpyxl.load_workbook(sys.argv[1], read_only=True).active.iter_rows(values_only=True)
header = next(rows)
print(json.dumps([dict(zip(header, row)) for row in rows], default=encode))`;

/** A date cell becomes `{ date }`. */
export function readXlsx(path: string): Row[] {
  return JSON.parse(
    execFileSync('/usr/bin/python3', ['-c', READ_XLSX, path], { encoding: 'utf8', maxBuffer: 2 ** 28 }),
  );
}

export function writeXlsx(path: string, rows: unknown[][]): void {
  const script = `import json, sys, openpyxl\nbook = openpyxl.Workbook()\nfor row in json.load(sys.stdin): book.active.append(row)\nbook.save(sys.argv[1])`;
  execFileSync('/usr/bin/python3', ['-c', script, path], { input: JSON.stringify(rows) });
}

export async function queryDuckDb(sql: string): Promise<Row[]> {
  const instance = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' });
  const connection = await instance.connect();
  return (await connection.runAndReadAll(sql)).getRowObjectsJson();
}
