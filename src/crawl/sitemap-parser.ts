import { pipeline, type Transform } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { DecodeStream } from 'encoding-sniffer';
import { Parser } from 'htmlparser2';
import { GleanerError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';

export interface SitemapEntry {
  /** Unvalidated text: it may be relative, or not a URL. */
  loc: string;
  lastmod?: string | undefined;
  /** Whether `loc` is another sitemap. */
  isSitemap: boolean;
}

interface FormatParser {
  write(text: string): void;
  end(): void;
}

/** For each root element that sitemaps.org accepts: the entry element, and its child that holds the URL. */
const ROOT_ELEMENTS = new Map([
  ['urlset', { entry: 'url', url: 'loc' }],
  ['sitemapindex', { entry: 'sitemap', url: 'loc' }],
  ['rss', { entry: 'item', url: 'link' }],
  ['feed', { entry: 'entry', url: 'link' }],
]);
const MAX_VALUE_LENGTH = 65_536;
/** The parser buffers a tag or comment of any length. */
const MAX_LENGTH_BETWEEN_TAGS = 1024 * 1024;

/**
 * Streams a sitemap's entries in batches: XML, RSS, Atom or plain text, optionally gzipped. The format is detected from
 * the bytes, since file names and content types are often wrong. An error is thrown after the complete entries that
 * precede it.
 */
export async function* parseSitemap(body: AsyncIterable<Uint8Array>): AsyncGenerator<SitemapEntry[]> {
  const entries: SitemapEntry[] = [];
  const decoder = new DecodeStream({ defaultEncoding: 'utf-8' });
  let format: FormatParser | undefined;
  for await (const text of pipeThrough<string>(limitSize(decompressIfGzipped(body)), decoder)) {
    const first = text.trimStart()[0];
    if (first) format ??= first === '<' ? createXmlParser(entries) : createTextParser(entries);
    format?.write(text);
    if (entries.length > 0) yield entries.splice(0);
  }
  if (!format) throw createFormatError('it is empty');
  format.end();
  if (entries.length > 0) yield entries;
}

function pipeThrough<Chunk>(source: AsyncIterable<Uint8Array>, transform: Transform): AsyncIterable<Chunk> {
  // An error in any stage is thrown to the consumer of the last one.
  return pipeline(source, transform, () => {});
}

async function* decompressIfGzipped(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const chunks = body[Symbol.asyncIterator]();
  try {
    const first = await chunks.next();
    if (first.done) return;
    const allChunks = (async function* () {
      yield first.value;
      yield* { [Symbol.asyncIterator]: () => chunks };
    })();
    // No text format starts with 0x1f, the first byte of the gzip signature.
    yield* first.value[0] === 0x1f
      ? pipeThrough<Uint8Array>(allChunks, createGunzip({ chunkSize: 65_536 }))
      : allChunks;
  } finally {
    await chunks.return?.();
  }
}

async function* limitSize(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > LIMITS.sitemapBytes) throw createLimitError(`it is over ${LIMITS.sitemapBytes / 2 ** 20} MiB`);
    yield chunk;
  }
}

function createTextParser(entries: SitemapEntry[]): FormatParser {
  let partialLine = '';
  let hasUrl = false;
  const write = (text: string): void => {
    const lines = (partialLine + text).split(/[\r\n]/);
    partialLine = lines.pop()!;
    if (partialLine.length > MAX_VALUE_LENGTH) throw createLimitError('it has a line too long to be a URL');
    for (const line of lines) {
      if (!/^\s*https?:\/\//i.test(line)) continue;
      entries.push({ loc: line.trim(), isSitemap: false });
      hasUrl = true;
    }
  };
  const end = (): void => {
    write('\n');
    if (!hasUrl) throw createFormatError('it holds neither XML nor URLs');
  };
  return { write, end };
}

function createXmlParser(entries: SitemapEntry[]): FormatParser {
  const openTags: string[] = [];
  let names: { entry: string; url: string } | undefined;
  let entry: Partial<SitemapEntry> = {};
  let value = '';
  let isComplete = false;
  let lengthSinceTag = 0;
  const parser = new Parser(
    {
      onopentag(tag, { href, rel = 'alternate' }) {
        const name = tag.slice(tag.indexOf(':') + 1).toLowerCase();
        names ??= ROOT_ELEMENTS.get(name);
        if (!names) throw createFormatError(`it starts with <${name.slice(0, 40)}>, so it is a page or other XML`);
        if (openTags.push(name) > LIMITS.nestingDepth) throw createLimitError('it is nested too deeply');
        if (name === names.entry) entry = {};
        if (openTags.at(-2) === 'entry' && name === 'link' && rel === 'alternate') entry.loc ||= href;
        value = '';
        lengthSinceTag = 0;
      },
      ontext(text) {
        if (value.length < MAX_VALUE_LENGTH) value += text;
      },
      onclosetag() {
        const name = openTags.pop();
        const isInEntry = openTags.at(-1) === names!.entry;
        if (isInEntry && name === names!.url) entry.loc ||= value.trim();
        else if (isInEntry && name === 'lastmod') entry.lastmod = value.trim() || undefined;
        else if (name === names!.entry && entry.loc)
          entries.push({ ...entry, loc: entry.loc, isSitemap: name === 'sitemap' });
        isComplete ||= openTags.length === 0;
      },
    },
    { xmlMode: true },
  );
  // `parser.end()` is never called, since it would close an entry with a truncated URL.
  const end = (): void => {
    if (!isComplete) throw createFormatError('it ends too early');
  };
  const write = (text: string): void => {
    if (lengthSinceTag > MAX_LENGTH_BETWEEN_TAGS) throw createLimitError('it has a tag or a text of over 1 MiB');
    lengthSinceTag += text.length;
    parser.write(text);
  };
  return { write, end };
}

function createFormatError(cause: string): GleanerError {
  return new GleanerError('UNSUPPORTED_CONTENT', `${cause}.`);
}

function createLimitError(cause: string): GleanerError {
  return new GleanerError('LIMIT_EXCEEDED', `${cause}.`);
}
