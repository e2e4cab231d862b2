import { hash } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fchmodSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { WARCRecord, type WARCRecordOpts, WARCSerializer } from 'warcio';
import packageJson from '../../../package.json' with { type: 'json' };
import { createStoreError, GleanerError, getErrorMessage } from '../../core/errors.ts';
import {
  compressMember,
  inspectMember,
  type OpenFile,
  openFile,
  readSkipLength,
  SKIP_HEADER_LENGTH,
} from './gzip-member.ts';

export interface RecordInput extends Pick<WARCRecordOpts, 'url' | 'type' | 'statusline'> {
  warcHeaders?: Record<string, string>;
  httpHeaders?: Record<string, string>;
  body: Uint8Array;
}

const SOFTWARE = 'software: Gleaner/';
/** Another process may be in the middle of a write. A tail that has not grown after this long is torn. */
const TORN_TAIL_WAIT_MS = 200;

/** Appends WARC 1.1 records, each its own gzip member, to a file that other processes may append to as well. */
export class WarcWriter implements Disposable {
  readonly #path: string;
  readonly #descriptor: number;

  /** Opens or creates `path`, and removes the torn record that a killed writer may have left at its end. */
  static async open(path: string, isPrivate: boolean): Promise<WarcWriter> {
    using stack = new DisposableStack();
    const writer = stack.use(new WarcWriter(path, isPrivate));
    await assertOwnFile(writer.#stat());
    if (isPrivate) fchmodSync(writer.#descriptor, 0o600);
    if ((await writer.#removeTornTail()) === 0) {
      const fields = `${SOFTWARE}${packageJson.version}\r\nformat: WARC File Format 1.1\r\n`;
      await writer.append([{ type: 'warcinfo', body: Buffer.from(fields) }]);
    }
    stack.move();
    return writer;
  }

  private constructor(path: string, isPrivate: boolean) {
    this.#path = path;
    try {
      mkdirSync(dirname(path), { recursive: true });
      this.#descriptor = openSync(path, 'a+', isPrivate ? 0o600 : 0o666);
    } catch (error) {
      throw new GleanerError('FILE_UNWRITABLE', `Cannot write the \`archive\` ${path}: ${getErrorMessage(error)}.`);
    }
  }

  /** Appends `records` in one write, so that no other writer's record comes between them. */
  async append(records: readonly RecordInput[]): Promise<void> {
    const members = await Promise.all(records.map(async (record) => compressMember(await serializeRecord(record))));
    try {
      writeFileSync(this.#descriptor, Buffer.concat(members));
    } catch (error) {
      throw createStoreError(this.#path, error);
    }
  }

  [Symbol.dispose](): void {
    closeSync(this.#descriptor);
  }

  #stat(): OpenFile {
    return { path: this.#path, descriptor: this.#descriptor, size: fstatSync(this.#descriptor).size };
  }

  /** Resolves to the size of the file. */
  async #removeTornTail(): Promise<number> {
    for (let offset = 0; ;) {
      const file = this.#stat();
      let length = readSkipLength(file, offset);
      while (length !== undefined && offset + length <= file.size) length = readSkipLength(file, (offset += length));
      if (offset === file.size) return offset;
      if (length === undefined && file.size - offset >= SKIP_HEADER_LENGTH) {
        throw new GleanerError(
          'FILE_UNWRITABLE',
          `${file.path} has foreign or damaged data at byte ${offset}. Give \`archive\` another path.`,
        );
      }
      await sleep(TORN_TAIL_WAIT_MS);
      if (this.#stat().size === file.size) ftruncateSync(this.#descriptor, offset);
    }
  }
}

/** Throws FILE_UNWRITABLE if `path` exists, and is not an archive that Gleaner wrote. */
export async function assertAppendable(path: string): Promise<void> {
  if (!existsSync(path)) return;
  using file = openFile(path);
  await assertOwnFile(file);
}

async function assertOwnFile(file: OpenFile): Promise<void> {
  if (file.size === 0) return;
  const first = await inspectMember(file, 0).catch(() => undefined);
  if (first?.prefix.includes(SOFTWARE)) return;
  throw new GleanerError(
    'FILE_UNWRITABLE',
    `${file.path} exists, and is not an archive that Gleaner wrote. Give \`archive\` another path.`,
  );
}

async function serializeRecord({ body, warcHeaders, ...options }: RecordInput): Promise<Uint8Array> {
  const digest: Record<string, string> =
    options.type === 'warcinfo' ? {} : { 'WARC-Payload-Digest': `sha256:${hash('sha256', body)}` };
  const record = WARCRecord.create(
    { ...options, warcVersion: 'WARC/1.1', warcHeaders: { ...warcHeaders, ...digest } },
    [body],
  );
  const serializer = new WARCSerializer(record);
  // Otherwise warcio instantiates two WebAssembly hashers for each record.
  serializer.digestAlgo = '';
  return serializer.readFully();
}
