import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chmodSync, globSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const [BIN] = globSync('/usr/lib/postgresql/*/bin/initdb').map((path) => join(path, '..'));

export const isPostgresMissing = BIN === undefined && !process.env.CI;
if (isPostgresMissing) console.warn("Debian's postgresql package is missing, so the tests that need it are skipped.");

/** Starts a temporary PostgreSQL server that listens only on a Unix socket in its own directory. */
export async function startPostgres({ isDurable = false } = {}) {
  if (BIN === undefined) throw new Error("Install Debian's postgresql package.");
  const directory = mkdtempSync(join(tmpdir(), 'gleaner-pg-'));
  const data = join(directory, 'data');
  // PostgreSQL refuses to run as root.
  const runAsPrefix = process.getuid?.() === 0 ? ['runuser', '-u', 'postgres', '--'] : [];
  if (runAsPrefix.length > 0) chmodSync(directory, 0o733);
  const runProgram = async (program: string, ...args: string[]) => {
    const [command, ...rest] = [...runAsPrefix, join(BIN, program), ...args];
    return (await promisify(execFile)(command!, rest, { cwd: directory })).stdout.trim();
  };
  const options = `-h '' -k ${directory} -c fsync=${isDurable}`;
  const start = () => runProgram('pg_ctl', '-D', data, '-l', join(directory, 'log'), '-o', options, 'start');
  /** Simulates a crash: no checkpoint, and no notice to clients. */
  const stop = () => runProgram('pg_ctl', '-D', data, '-m', 'immediate', 'stop');
  const sql = (url: string, text: string) => runProgram('psql', '-XAtc', text, url);
  const getDatabaseUrl = (name: string) => `postgres://gleaner:hunter2-secret@/${name}?host=${directory}`;
  await runProgram('initdb', '-D', data, '-U', 'gleaner', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync');
  await start();
  return {
    start,
    stop,
    sql,
    dump: (url: string) => runProgram('pg_dump', url),
    async restore(url: string, dump: Uint8Array) {
      writeFileSync(join(directory, 'dump.sql'), dump);
      await runProgram('psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-f', join(directory, 'dump.sql'), url);
    },
    /** Creates an empty database and returns its URL. */
    async createDatabase(options = '') {
      const name = `test_${randomUUID().slice(0, 8)}`;
      await sql(getDatabaseUrl('postgres'), `CREATE DATABASE ${name} ${options}`);
      return getDatabaseUrl(name);
    },
    async [Symbol.asyncDispose]() {
      await stop();
      rmSync(directory, { recursive: true, force: true });
    },
  };
}
