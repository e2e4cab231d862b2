import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, extname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { GleanerError, getErrorMessage } from '../../core/errors.ts';
import { parseJson } from '../../store/json.ts';

export interface OutputOptions {
  /** Gleaner's home directory, which holds a receipt for each output file. */
  home: string;
  /** Replaces a file that Gleaner did not write, or that was edited since, without a backup. */
  overwrite?: boolean | undefined;
  /** The crawl that writes the file. */
  crawlId?: string | undefined;
}

/** One state in which Gleaner may have left a file. */
interface FileVersion {
  length: number;
  checksum: number;
  /** The length that an append in progress would reach. */
  maxLength?: number;
}

interface Receipt {
  versions: FileVersion[];
  /** Set while that crawl is still appending to the file. */
  incompleteCrawlId?: string | undefined;
}

/** `unknown` has no receipt; `edited` has one that it no longer matches. */
export type OutputState = 'absent' | 'unchanged' | 'edited' | 'unknown';

/** Receipts are padded to one size, so that each update is a single write. */
const RECEIPT_BYTES = 400;
const READ_BYTES = 1 << 20;

/**
 * An output file that is written to `PATH.partial` and published by a rename. It keeps the mode of the file that it
 * replaces, and backs up a file with contents that Gleaner did not write.
 */
export class OutputFile implements Disposable {
  readonly path: string;
  readonly draftPath: string;
  /** Where `publish` moved a file that had been edited. */
  backupPath: string | undefined;
  readonly #options: OutputOptions;
  readonly #descriptor: number;
  #receiptDescriptor: number | undefined;
  #version: FileVersion = { length: 0, checksum: 0 };
  #isPublished = false;
  #isClosed = false;

  constructor(path: string, options: OutputOptions) {
    this.path = path;
    this.draftPath = `${path}.partial`;
    this.#options = options;
    this.#descriptor = withWriteErrors(path, () => {
      fs.rmSync(this.draftPath, { force: true });
      const mode = fs.statSync(path, { throwIfNoEntry: false })?.mode;
      // The owner must be able to write the draft of a read-only file.
      return fs.openSync(this.draftPath, 'ax', mode === undefined ? 0o666 : mode | 0o600);
    });
  }

  get isPublished(): boolean {
    return this.#isPublished;
  }

  /** Appends all of `text` or none of it. */
  append(text: string): void {
    const bytes = Buffer.from(text);
    const { length, checksum } = this.#version;
    withWriteErrors(this.path, () => {
      if (this.#isPublished) this.#saveReceipt([{ length, checksum, maxLength: length + bytes.length }], true);
      try {
        fs.writeFileSync(this.#descriptor, bytes);
      } catch (error) {
        fs.ftruncateSync(this.#descriptor, length);
        throw error;
      }
      this.#version = { length: length + bytes.length, checksum: bytes.length > 0 ? crc32(bytes, checksum) : checksum };
      if (this.#isPublished) this.#saveReceipt([this.#version], true);
    });
  }

  /** Moves the draft to `path`. If `isIncomplete`, later appends go to the published file. */
  publish(isIncomplete = false): void {
    withWriteErrors(this.path, () => {
      if (!isIncomplete) fs.fsyncSync(this.#descriptor);
      if (!this.#isPublished) this.#replaceFile(isIncomplete);
      this.#saveReceipt([this.#version], isIncomplete);
    });
  }

  [Symbol.dispose](): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    fs.closeSync(this.#descriptor);
    if (this.#receiptDescriptor !== undefined) fs.closeSync(this.#receiptDescriptor);
    if (!this.#isPublished) fs.rmSync(this.draftPath, { force: true });
  }

  #replaceFile(isIncomplete: boolean): void {
    const { path, draftPath } = this;
    // A format's own library may have written the draft.
    const { size } = fs.statSync(draftPath);
    if (size !== this.#version.length) this.#version = { length: size, checksum: computeChecksum(draftPath, size) };
    const earlier = fs.statSync(path, { throwIfNoEntry: false });
    const earlierVersions = earlier ? [{ length: earlier.size, checksum: computeChecksum(path, earlier.size) }] : [];
    if (earlier) {
      fs.chmodSync(draftPath, earlier.mode);
      const isKept = earlier.size <= size && computeChecksum(draftPath, earlier.size) === earlierVersions[0]!.checksum;
      const isForeign = !isKept && !this.#options.overwrite && getOutputState(path, this.#options.home) !== 'unchanged';
      if (isForeign) this.backupPath = backUpFile(path);
    }
    // Whichever side of the rename a crash falls on, the receipt matches the file.
    this.#saveReceipt([this.#version, ...earlierVersions], isIncomplete && !earlier);
    fs.renameSync(draftPath, path);
    this.#isPublished = true;
  }

  #saveReceipt(versions: FileVersion[], isIncomplete: boolean): void {
    const { home, crawlId } = this.#options;
    if (this.#receiptDescriptor === undefined) {
      const receiptPath = getReceiptPath(this.path, home);
      fs.mkdirSync(dirname(receiptPath), { recursive: true, mode: 0o700 });
      this.#receiptDescriptor = fs.openSync(receiptPath, fs.constants.O_CREAT | fs.constants.O_WRONLY, 0o600);
    }
    const receipt: Receipt = { versions, incompleteCrawlId: isIncomplete ? crawlId : undefined };
    fs.writeSync(this.#receiptDescriptor, JSON.stringify(receipt).padEnd(RECEIPT_BYTES), 0);
  }
}

/** Compares the file at `path` with what Gleaner last wrote there. An empty file counts as absent. */
export function getOutputState(path: string, home: string): OutputState {
  const size = fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  if (size === 0) return 'absent';
  const isMatch = ({ length, checksum, maxLength = length }: FileVersion): boolean =>
    size >= length && size <= maxLength && computeChecksum(path, length) === checksum;
  const versions = readReceipt(path, home)?.versions;
  return versions ? (versions.some(isMatch) ? 'unchanged' : 'edited') : 'unknown';
}

/** Returns the id of the crawl that was still appending to `path`, if there is one. */
export function getIncompleteCrawlId(path: string, home: string): string | undefined {
  return readReceipt(path, home)?.incompleteCrawlId;
}

export function createOverwriteError(path: string, state: OutputState): GleanerError {
  const cause = state === 'edited' ? 'was changed after Gleaner wrote it' : 'exists, and Gleaner did not write it';
  return new GleanerError(
    'FILE_UNWRITABLE',
    `${path} ${cause}. Choose another name, or set \`overwrite\` to replace it.`,
  );
}

/** Inserts `label` before the extension: `lamps.csv` becomes `lamps.rejected.csv`. */
export function getSiblingPath(path: string, label: string): string {
  const extension = extname(path);
  return `${path.slice(0, path.length - extension.length)}.${label}${extension}`;
}

/** Copies `path` to an unused `NAME.edited.EXT`, and returns that path. */
export function backUpFile(path: string): string {
  for (let copyNumber = 1; ; copyNumber++) {
    const backupPath = getSiblingPath(path, copyNumber > 1 ? `edited-${copyNumber}` : 'edited');
    if (fs.existsSync(backupPath)) continue;
    fs.copyFileSync(path, backupPath, fs.constants.COPYFILE_EXCL);
    return backupPath;
  }
}

export function describeBackup(path: string, backupPath: string): string {
  return `${path} had contents that this run did not write. They are kept in ${backupPath}.`;
}

export function createUnwritableFileError(path: string, error: unknown): GleanerError {
  if (error instanceof GleanerError) return error;
  const message = `Cannot write ${path}: ${getErrorMessage(error)}. Check the directory, its permissions and the free space.`;
  return new GleanerError('FILE_UNWRITABLE', message, {}, { cause: error });
}

export function withWriteErrors<Result>(path: string, write: () => Result): Result {
  try {
    return write();
  } catch (error) {
    throw createUnwritableFileError(path, error);
  }
}

export function getReceiptPath(path: string, home: string): string {
  return join(home, 'outputs', `${hash('sha256', path).slice(0, 32)}.json`);
}

function readReceipt(path: string, home: string): Receipt | undefined {
  const receiptPath = getReceiptPath(path, home);
  return fs.existsSync(receiptPath)
    ? (parseJson(fs.readFileSync(receiptPath, 'utf8')) as Receipt | undefined)
    : undefined;
}

/** The CRC-32 of the first `length` bytes of a file. */
function computeChecksum(path: string, length: number): number {
  const descriptor = fs.openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(Math.min(length, READ_BYTES));
    let checksum = 0;
    for (let offset = 0; offset < length;) {
      const count = fs.readSync(descriptor, buffer, 0, Math.min(buffer.length, length - offset), offset);
      if (count === 0) break;
      checksum = crc32(buffer.subarray(0, count), checksum);
      offset += count;
    }
    return checksum;
  } finally {
    fs.closeSync(descriptor);
  }
}
