import { rmSync, statSync } from 'node:fs';
import { extname } from 'node:path';
import type { ValueType } from '../../extract/values/types.ts';
import type { Cells } from '../row.ts';
import type { LineFormat, TypedFormat } from './formats/format.ts';
import {
  createUnwritableFileError,
  describeBackup,
  getIncompleteCrawlId,
  getOutputState,
  getSiblingPath,
  OutputFile,
  type OutputOptions,
} from './output-file.ts';
import { SchemaBuilder } from './schema.ts';

/** The part of a `SinkContext` that a file needs. */
export interface RowSource {
  readonly columns: readonly string[];
  readonly isUpToDate: boolean;
  readRows(): AsyncIterable<readonly Cells[]>;
}

export interface FileSinkOptions extends OutputOptions {
  columnTypes: ReadonlyMap<string, ValueType>;
  /** Whether CSV and JSONL rows may be visible before `finalize`, if no earlier table would be lost. */
  canPublishEarly: boolean;
  onPublish?: (() => void) | undefined;
}

const FORMAT_LOADERS: Record<string, () => Promise<{ format: LineFormat | TypedFormat }>> = {
  '.csv': () => import('./formats/csv.ts'),
  '.jsonl': () => import('./formats/jsonl.ts'),
  '.json': () => import('./formats/json.ts'),
  '.xlsx': () => import('./formats/xlsx.ts'),
  '.parquet': () => import('./formats/parquet.ts'),
  '.sqlite': () => import('./formats/sqlite.ts'),
};

export const TABLE_EXTENSIONS = Object.keys(FORMAT_LOADERS);

/** Writes a table to one file. Each run starts from the first row, so a crash cannot duplicate or lose one. */
export class FileSink {
  readonly #path: string;
  readonly #options: FileSinkOptions;
  readonly #format: LineFormat | TypedFormat;
  #source!: RowSource;
  #schema!: SchemaBuilder;
  #file: OutputFile | undefined;
  #fileColumns: readonly string[] = [];
  #rowCount = 0;
  #rewrittenRowCount = 0;
  #isLive = false;
  #notes: string[] = [];

  /** `path` must end in one of `TABLE_EXTENSIONS`. */
  static async create(path: string, options: FileSinkOptions): Promise<FileSink> {
    return new FileSink(path, options, (await FORMAT_LOADERS[extname(path).toLowerCase()]!()).format);
  }

  private constructor(path: string, options: FileSinkOptions, format: LineFormat | TypedFormat) {
    this.#path = path;
    this.#options = options;
    this.#format = format;
  }

  open(source: RowSource): void {
    const { canPublishEarly, columnTypes, crawlId, home } = this.#options;
    this.#source = source;
    this.#schema = new SchemaBuilder(columnTypes);
    this.#rowCount = this.#rewrittenRowCount = 0;
    const isEmpty = !statSync(this.#path, { throwIfNoEntry: false })?.size;
    this.#isLive = canPublishEarly && (isEmpty || getIncompleteCrawlId(this.#path, home) === crawlId);
    if ('encodeRows' in this.#format) this.#openFile(this.#path);
  }

  async write(rows: readonly Cells[]): Promise<void> {
    if ('writeTable' in this.#format) return this.#schema.add(rows);
    this.#rowCount += rows.length;
    // Any row may add a column. Rewriting only after the table has doubled keeps the cost linear.
    if (this.#hasNewColumns() && this.#rowCount >= 2 * this.#rewrittenRowCount) await this.#writeAllRows(this.#path);
    else if (rows.length > 0) this.#file!.append(this.#format.encodeRows(rows, this.#fileColumns));
    if (this.#isLive && this.#source.isUpToDate && !this.#file!.isPublished) this.#publish(true);
  }

  async finalize({ notes }: { notes: string[] }): Promise<void> {
    if ('writeTable' in this.#format || this.#hasNewColumns()) await this.#writeAllRows(this.#path);
    this.#publish(false);
    this.#file![Symbol.dispose]();
    const rejectedPath = getRejectedPath(this.#path);
    if (getOutputState(rejectedPath, this.#options.home) === 'unchanged') rmSync(rejectedPath);
    notes.push(...this.#notes);
  }

  /** Keeps the earlier table. The rows that failed a quality check go to `NAME.rejected.EXT`. */
  async abort({ code }: { code: string }): Promise<void> {
    try {
      if (code !== 'QUALITY_CHECK_FAILED') return;
      await this.#writeAllRows(getRejectedPath(this.#path));
      this.#file!.publish();
    } finally {
      this.#file?.[Symbol.dispose]();
    }
  }

  #hasNewColumns(): boolean {
    return this.#fileColumns !== this.#source.columns;
  }

  #openFile(path: string): OutputFile {
    this.#file?.[Symbol.dispose]();
    const { overwrite } = this.#options;
    this.#file = new OutputFile(path, { ...this.#options, overwrite: overwrite && path === this.#path });
    this.#fileColumns = this.#source.columns;
    if ('encodeHeader' in this.#format) this.#file.append(this.#format.encodeHeader(this.#fileColumns));
    return this.#file;
  }

  async #writeAllRows(path: string): Promise<void> {
    const format = this.#format;
    const file = this.#openFile(path);
    const batches = this.#source.readRows();
    this.#rewrittenRowCount = this.#rowCount;
    if ('encodeRows' in format) {
      for await (const rows of batches) file.append(format.encodeRows(rows, this.#fileColumns));
      return;
    }
    // No format holds a table without columns, which handlers that emit nothing would give.
    const columns = this.#schema.build(this.#fileColumns.length > 0 ? this.#fileColumns : ['url']);
    try {
      this.#notes.push(
        ...(await format.writeTable(file.draftPath, { columns, rowCount: this.#schema.rowCount, batches })),
      );
    } catch (error) {
      throw createUnwritableFileError(path, error);
    }
  }

  #publish(isIncomplete: boolean): void {
    const file = this.#file!;
    const wasPublished = file.isPublished;
    file.publish(isIncomplete);
    if (!wasPublished && file.backupPath) this.#notes.push(describeBackup(file.path, file.backupPath));
    this.#options.onPublish?.();
  }
}

function getRejectedPath(path: string): string {
  return getSiblingPath(path, 'rejected');
}

/** Writes rows that are already in memory, and returns the sink's notes. */
export async function writeTableFile(
  path: string,
  columns: readonly string[],
  rows: readonly Cells[],
  options: Omit<FileSinkOptions, 'canPublishEarly'>,
): Promise<string[]> {
  const sink = await FileSink.create(path, { ...options, canPublishEarly: false });
  const notes: string[] = [];
  async function* readRows(): AsyncGenerator<readonly Cells[]> {
    yield rows;
  }
  try {
    sink.open({ columns, isUpToDate: true, readRows });
    await sink.write(rows);
    await sink.finalize({ notes });
    return notes;
  } finally {
    await sink.abort({ code: 'ABORTED' });
  }
}
