import { toGleanerError, GleanerError, getErrorMessage } from '../core/errors.ts';
import { createPage } from '../network/response.ts';
import { parseWebUrl } from '../network/request.ts';
import type { FetchClient } from '../fetch/types.ts';
import { LIMITS } from '../core/limits.ts';
import { isTransientStatus } from './failures.ts';
import { parseSitemap } from './sitemap-parser.ts';

export interface MappedUrl {
  url: string;
  source: 'sitemap' | 'llms';
  /** The URL of the file that lists `url`. */
  sourceUrl: string;
  lastmod?: string;
  title?: string;
}

const SITEMAP_PATH = /\.xml(\.gz)?$|sitemap[^/]*\.(txt|gz)$/i;
const DEFAULT_PATHS = ['/sitemap.xml', '/sitemap_index.xml'];
const MARKDOWN_LINK = /(?<!!)\[([^[\]\n]*)\]\(<?((?:[^()\s<>]|\([^()\s]*\))+)>?(?:\s+"[^"\n]*")?\)/g;

/**
 * Loads the URLs in a site's sitemaps and llms.txt. An unreadable file adds a note and does not affect the other files.
 */
export class SitemapLoader {
  /** The sitemap files that were read. */
  readonly sitemaps: string[] = [];
  readonly notes: string[] = [];
  /** Number of files that `shouldOpenFile` rejected. */
  unreadFileCount = 0;
  /** The first error that may not recur, if one prevented a file from being read. */
  transientError: GleanerError | undefined;
  readonly #client: FetchClient;
  readonly #seed: URL;

  constructor(client: FetchClient, seed: string) {
    this.#client = client;
    this.#seed = new URL(seed);
  }

  /**
   * Yields the sitemaps' URLs in batches. `shouldOpenFile` is called before each file with the number of files
   * attempted.
   */
  async *loadSitemaps(shouldOpenFile: (attemptedCount: number) => boolean): AsyncGenerator<MappedUrl[]> {
    const declared = SITEMAP_PATH.test(this.#seed.pathname) ? [this.#seed.href] : await this.#getDeclaredSitemaps();
    const files = new Set(declared);
    const defaultUrls = declared.length > 0 ? [] : DEFAULT_PATHS.map((path) => new URL(path, this.#seed).href);
    let attemptedCount = 0;
    for (const defaultUrl of defaultUrls)
      if (this.sitemaps.length === 0) yield* this.#loadFile(defaultUrl, files, true);
    if (defaultUrls.length > 0 && this.sitemaps.length === 0) {
      this.notes.push(`No sitemap was found: robots.txt names none, and ${defaultUrls[0]} is not one.`);
    }
    // Sitemap indexes add to the set during iteration. It holds each file once, so a cycle of indexes terminates.
    for (const file of files) {
      if (this.sitemaps.includes(file)) continue;
      if (!shouldOpenFile(attemptedCount + (defaultUrls.length > 0 ? 1 : 0))) {
        this.unreadFileCount = files.size - attemptedCount;
        return;
      }
      attemptedCount++;
      yield* this.#loadFile(file, files, false);
    }
  }

  /** Returns the links of llms.txt in the seed's directory, or else at the root. A missing file is not an error. */
  async loadLlmsText(): Promise<MappedUrl[]> {
    for (const url of new Set(['llms.txt', '/llms.txt'].map((path) => new URL(path, this.#seed).href))) {
      const response = await this.#client.request({ url }, { robots: true }).catch(rethrowIfFatal);
      const text = response?.status === 200 ? createPage(response).source : '';
      if (!response || /^\s*(<!doctype|<html|$)/i.test(text)) continue;
      return [...text.matchAll(MARKDOWN_LINK)].flatMap(([, title, href]): MappedUrl[] => {
        const target = parseWebUrl(href!, response.finalUrl);
        return target ? [{ url: target.href, source: 'llms', sourceUrl: url, ...(title && { title }) }] : [];
      });
    }
    return [];
  }

  async #getDeclaredSitemaps(): Promise<string[]> {
    const robots = await this.#client.getRobots(this.#seed.href).catch(rethrowIfFatal);
    return robots?.sitemaps.flatMap((url) => parseWebUrl(url, this.#seed.origin)?.href ?? []) ?? [];
  }

  async *#loadFile(file: string, files: Set<string>, isDefaultUrl: boolean): AsyncGenerator<MappedUrl[]> {
    let entryCount = 0;
    let malformedCount = 0;
    try {
      const { body, finalUrl } = await this.#openFile(file, isDefaultUrl);
      for await (const entries of parseSitemap(body)) {
        const urls: MappedUrl[] = [];
        for (const { loc, lastmod, isSitemap } of entries) {
          const url = (parseWebUrl(loc) ?? parseWebUrl(loc, finalUrl))?.href;
          if (url === undefined) malformedCount++;
          else if (isSitemap && files.size >= LIMITS.sitemapFiles) throw createFileLimitError();
          else if (isSitemap) files.add(url);
          else urls.push({ url, source: 'sitemap', sourceUrl: file, ...(lastmod && { lastmod }) });
          entryCount++;
        }
        yield urls;
      }
    } catch (error) {
      const { code } = toGleanerError(error);
      const isUnreachable =
        isDefaultUrl && ['ADDRESS_BLOCKED', 'NETWORK_ERROR', 'TIMEOUT'].includes(code) && entryCount === 0;
      if (isUnreachable) throw error;
      rethrowIfFatal(error);
      if (toGleanerError(error).details.retryable) this.transientError ??= toGleanerError(error);
      const extent = entryCount > 0 ? `was read only as far as entry ${entryCount}` : 'was not read';
      if (!isDefaultUrl || entryCount > 0 || code === 'LIMIT_EXCEEDED')
        this.notes.push(`The sitemap ${file} ${extent}: ${getErrorMessage(error)}`);
      if (entryCount === 0) return;
    }
    this.sitemaps.push(file);
    if (malformedCount > 0)
      this.notes.push(`${malformedCount} entries of the sitemap ${file} are not http or https URLs.`);
  }

  async #openFile(url: string, isDefaultUrl: boolean): Promise<{ body: AsyncIterable<Uint8Array>; finalUrl: string }> {
    // A sitemap that robots.txt declares is fetched even under "Disallow: /".
    const robots = isDefaultUrl || (await this.#client.getRobots(url)).isAllowed(url);
    const response = await this.#client.stream({ url }, { robots, maxBytes: LIMITS.sitemapBytes });
    if (response.status < 300) return response;
    await response.body[Symbol.asyncIterator]().return?.();
    const details = { httpStatus: response.status, retryable: isTransientStatus(response.status) };
    throw new GleanerError('HTTP_ERROR', `it answered ${response.status}.`, details);
  }
}

function createFileLimitError(): GleanerError {
  return new GleanerError(
    'LIMIT_EXCEEDED',
    `the site names over ${LIMITS.sitemapFiles.toLocaleString('en')} sitemaps.`,
  );
}

function rethrowIfFatal(error: unknown): undefined {
  if (['ABORTED', 'LOGIN_FAILED'].includes(toGleanerError(error).code)) throw error;
  return undefined;
}
