import { readFileSync } from 'node:fs';

import { basename, dirname, resolve } from 'node:path';
import { createInputError, GleanerError, getErrorMessage } from '../../core/errors.ts';
import { ArchiveIndex, findFirstOrigin } from '../../fetch/archive/archive-index.ts';
import { readTextFile } from '../../store/text-file.ts';

interface RecordedReply {
  status: number;
  headers: Record<string, string>;
  body: Uint8Array;
}

/** The responses of a HAR or WARC file. */
interface RecordedResponses extends Disposable {
  /** The origin of its first response. */
  firstOrigin: string | undefined;
  findReply(method: string, url: string, body: string): Promise<RecordedReply | undefined>;
}

interface HarEntry {
  request: { method: string; url: string; postData?: { text?: string } };
  response: {
    status: number;
    headers: { name: string; value: string }[];
    content: { text?: string; encoding?: string; mimeType?: string; _file?: string };
  };
}

const FRAMING_HEADER = /^(?::|content-(?:encoding|length)$|transfer-encoding$|connection$|strict-transport-security$)/;

export interface Recording extends Disposable {
  /** `url` is on the fixture site. */
  findReply(method: string, url: URL, body: string): Promise<RecordedReply | undefined>;
}

/** Opens a HAR or WARC file, whose responses from `origin` a fixture site serves as its own. */
export async function openRecording(path: string, origin: string | undefined): Promise<Recording> {
  const responses = /\.har$/i.test(path) ? readHar(path) : await openWarc(resolve(path));
  const recordedOrigin = origin === undefined ? responses.firstOrigin : new URL(origin).origin;
  if (recordedOrigin === undefined) {
    responses[Symbol.dispose]();
    throw createInputError(`${path} has no HTTP response.`);
  }
  return {
    async findReply(method, url, body) {
      const reply = await responses.findReply(method, recordedOrigin + url.pathname + url.search, body);
      return reply && rebaseReply(reply, recordedOrigin, url.origin);
    },
    [Symbol.dispose]: () => responses[Symbol.dispose](),
  };
}

/** Replaces `recordedOrigin` with `origin` in the headers and the text of `reply`, so that its links stay on the site. */
function rebaseReply({ status, headers, body }: RecordedReply, recordedOrigin: string, origin: string): RecordedReply {
  const pattern = new RegExp(
    `(?:https?:)?(\\\\?/)\\\\?/${RegExp.escape(new URL(recordedOrigin).host)}(?![\\w.:-])`,
    'g',
  );
  // JSON may escape its slashes.
  const rebase = (text: string): string => text.replace(pattern, (_, slash: string) => origin.replaceAll('/', slash));
  const isText = /^text\/|json|xml|javascript/.test(headers['content-type'] ?? '');
  const kept = Object.entries(headers).filter(([name]) => !FRAMING_HEADER.test(name));
  return {
    status,
    headers: Object.fromEntries(kept.map(([name, value]) => [name, rebase(value).replace(/[\r\n]+/g, ', ')])),
    body: isText ? Buffer.from(rebase(Buffer.from(body).toString('latin1')), 'latin1') : body,
  };
}

function readHar(path: string): RecordedResponses {
  let entries: HarEntry[];
  try {
    entries = (JSON.parse(readTextFile(path)) as { log: { entries: HarEntry[] } }).log.entries.filter(
      ({ request, response }) => /^https?:/.test(request.url) && response.status >= 200 && response.status !== 304,
    );
  } catch (error) {
    throw error instanceof GleanerError
      ? error
      : createInputError(`${path} is not a HAR file: ${getErrorMessage(error)}.`);
  }
  const entriesByRequest = Map.groupBy(
    entries,
    ({ request }) => `${request.method} ${new URL(request.url).href.split('#', 1)[0]}`,
  );
  return {
    firstOrigin: entries[0] && new URL(entries[0].request.url).origin,
    async findReply(method, url, body) {
      const entry = entriesByRequest
        .get(`${method} ${url}`)
        ?.findLast(({ request }) => (request.postData?.text ?? body) === body);
      return entry && convertHarResponse(entry.response, dirname(path));
    },
    [Symbol.dispose]() {},
  };
}

function convertHarResponse(
  { status, headers: pairs, content }: HarEntry['response'],
  directory: string,
): RecordedReply {
  const headers = Object.fromEntries(pairs.map(({ name, value }) => [name.toLowerCase(), value]));
  const { text = '', encoding, _file: file, mimeType = 'text/plain' } = content;
  if (file !== undefined) return { status, headers, body: readFileSync(resolve(directory, basename(file))) };
  if (encoding === 'base64') return { status, headers, body: Buffer.from(text, 'base64') };
  // HAR text is already decoded, whatever charset the response had.
  const contentType = `${(headers['content-type'] ?? mimeType).split(';', 1)[0]}; charset=utf-8`;
  return { status, headers: { ...headers, 'content-type': contentType }, body: Buffer.from(text) };
}

async function openWarc(path: string): Promise<RecordedResponses> {
  const index = await ArchiveIndex.open(path, undefined);
  return {
    firstOrigin: await findFirstOrigin(path),
    async findReply(method, url, body) {
      const entry = index.findHttpEntry({ method, url, body });
      const stored = entry && (await index.readEntry(entry));
      return stored && stored.record.warcType !== 'metadata' ? index.readResponse(stored) : undefined;
    },
    [Symbol.dispose]: () => index[Symbol.dispose](),
  };
}
