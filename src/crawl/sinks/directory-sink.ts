import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unescape } from 'node:querystring';
import { crc32 } from 'node:zlib';
import { stringify as stringifyYaml } from 'yaml';
import { type ChunkOptions, splitIntoChunks } from '../../extract/write/chunks.ts';
import { sanitizeFileName } from '../../store/downloads.ts';
import { parseJson } from '../../store/json.ts';
import type { Row } from '../row.ts';
import type { Sink, SinkContext } from '../sink.ts';
import {
  backUpFile,
  describeBackup,
  getReceiptPath,
  OutputFile,
  type OutputOptions,
  type OutputState,
  withWriteErrors,
} from './output-file.ts';

interface DirectorySinkOptions extends OutputOptions {
  /** If set, the chunks of every page are also written to `chunks.jsonl`. */
  chunks: ChunkOptions | undefined;
}

/** The checksum of each file that the last run wrote, by relative path. */
type FileIndex = Record<string, number>;

const OMITTED_COLUMNS = new Set(
  'content excerpt status final_url robots h1 internal_links external_links images'.split(' '),
);
const MAX_DEPTH = 8;
const MAX_SEGMENT_LENGTH = 60;

/** Writes one markdown file for each page, once the crawl has succeeded. */
export function createDirectorySink(directory: string, options: DirectorySinkOptions): Sink {
  let context: SinkContext;
  return {
    open: (sinkContext) => void (context = sinkContext),
    async finalize({ notes, origin }) {
      withWriteErrors(directory, () => mkdirSync(directory, { recursive: true }));
      using chunkFile = options.chunks && new OutputFile(join(directory, 'chunks.jsonl'), options);
      const writer = new DirectoryWriter(directory, options, notes);
      for await (const rows of context.readRows()) {
        for (const row of rows) {
          if (typeof row.content !== 'string') writer.keepFile(row.url, origin);
          else {
            const file = writer.writePage(row, origin);
            const chunks = options.chunks ? splitIntoChunks(row.content, options.chunks) : [];
            chunkFile?.append(chunks.map((chunk) => `${JSON.stringify({ url: row.url, file, ...chunk })}\n`).join(''));
          }
        }
      }
      chunkFile?.publish();
      writer.finish();
    },
  };
}

/** A directory with files is Gleaner's only if an earlier run left an index for it. */
export function getDirectoryState(directory: string, home: string): OutputState {
  if (!existsSync(directory) || readdirSync(directory).length === 0) return 'absent';
  return existsSync(getReceiptPath(directory, home)) ? 'unchanged' : 'unknown';
}

class DirectoryWriter {
  readonly #directory: string;
  readonly #options: OutputOptions;
  readonly #notes: string[];
  readonly #indexPath: string;
  readonly #earlierIndex: Map<string, number>;
  readonly #index = new Map<string, number>();
  /** In lower case, because file systems may ignore case. */
  readonly #usedNames = new Set<string>();

  constructor(directory: string, options: OutputOptions, notes: string[]) {
    this.#directory = directory;
    this.#options = options;
    this.#notes = notes;
    this.#indexPath = getReceiptPath(directory, options.home);
    const stored = existsSync(this.#indexPath) ? parseJson(readFileSync(this.#indexPath, 'utf8')) : undefined;
    this.#earlierIndex = new Map(Object.entries((stored as { files?: FileIndex } | undefined)?.files ?? {}));
    // The index claims the directory, so that a run that is killed while writing can be resumed.
    this.#saveIndex(this.#earlierIndex);
  }

  /** Returns the file's relative path. */
  writePage(row: Row, origin: string): string {
    const name = this.#reserveName(row.url, origin);
    const path = join(this.#directory, name);
    const frontMatter = Object.entries(row).filter(([column, value]) => value !== null && !OMITTED_COLUMNS.has(column));
    // YAML 1.1 quotes the strings that older parsers would read as dates, numbers or booleans.
    const bytes = Buffer.from(
      `---\n${stringifyYaml(Object.fromEntries(frontMatter), { lineWidth: 0, version: '1.1' })}---\n\n${row.content!.trim()}\n`,
    );
    const checksum = crc32(bytes);
    this.#index.set(name, checksum);
    withWriteErrors(path, () => {
      const currentChecksum = readChecksum(path);
      if (currentChecksum === checksum) return;
      const isForeign = currentChecksum !== undefined && currentChecksum !== this.#earlierIndex.get(name);
      if (isForeign && !this.#options.overwrite) this.#notes.push(describeBackup(path, backUpFile(path)));
      mkdirSync(dirname(path), { recursive: true });
      if (currentChecksum === undefined) writeFileSync(`${path}.partial`, bytes);
      else writeFileSync(`${path}.partial`, bytes, { mode: statSync(path).mode });
      renameSync(`${path}.partial`, path);
    });
    return name;
  }

  /** A page that failed in this run keeps its file from the last one. */
  keepFile(url: string | null, origin: string): void {
    const name = url ? this.#reserveName(url, origin) : '';
    if (this.#earlierIndex.has(name)) this.#index.set(name, this.#earlierIndex.get(name)!);
  }

  /** Removes the unedited files of pages that the crawl no longer has. */
  finish(): void {
    for (const [name, checksum] of this.#earlierIndex) {
      const path = join(this.#directory, name);
      if (!this.#index.has(name)) withWriteErrors(path, () => readChecksum(path) === checksum && rmSync(path));
    }
    this.#saveIndex(this.#index);
  }

  /** The path mirrors the URL's. A URL that the path does not identify adds a hash. */
  #reserveName(href: string, origin: string): string {
    const url = new URL(href);
    const path = url.pathname.replace(/\/$/, '/index').replace(/\.(?:x?html?|php|aspx?|md)$/i, '');
    const segments = [
      ...(url.origin === origin ? [] : [url.host]),
      ...path
        .split('/')
        .filter(Boolean)
        .map((segment) => unescape(segment)),
    ];
    const safeSegments = segments.slice(-MAX_DEPTH).map((segment) => {
      const { stem, extension } = sanitizeFileName(
        segment.replace(/[/\\]/g, '_').slice(0, MAX_SEGMENT_LENGTH).toWellFormed(),
      );
      return (stem + extension).replace(/\.(md|jsonl)$/i, '_$1');
    });
    let name = safeSegments.join('/') || 'index';
    if (url.search || url.hash || this.#usedNames.has(name.toLowerCase()))
      name += `-${hash('sha256', href).slice(0, 8)}`;
    while (this.#usedNames.has(name.toLowerCase())) name += '_';
    this.#usedNames.add(name.toLowerCase());
    return `${name}.md`;
  }

  #saveIndex(index: Map<string, number>): void {
    withWriteErrors(this.#indexPath, () => {
      mkdirSync(dirname(this.#indexPath), { recursive: true, mode: 0o700 });
      writeFileSync(this.#indexPath, JSON.stringify({ files: Object.fromEntries(index) }), { mode: 0o600 });
    });
  }
}

function readChecksum(path: string): number | undefined {
  return existsSync(path) ? crc32(readFileSync(path)) : undefined;
}
