import type { Request } from 'playwright';
import { raceTimeout } from '../../core/timeouts.ts';
import type { CapturedExchange, CapturedResponse } from '../../network/types.ts';
import { redactUrl } from '../page-monitor.ts';

/** The page is already idle, so a body that is still incomplete after this time is a stream. */
const BODY_TIMEOUT_MS = 1000;
const MAX_SUGGESTED_URLS = 5;

/** Reads the JSON responses to a page's fetch and XHR requests, for `captureResponses` and `onExchange`. */
export class ResponseCapture {
  readonly #globs: readonly string[];
  readonly #onExchange: ((exchange: CapturedExchange) => void) | undefined;
  readonly #pending: Promise<CapturedResponse | undefined>[] = [];
  readonly #unmatchedUrls = new Set<string>();
  #matchCount = 0;

  constructor(globs: readonly string[] = [], onExchange?: (exchange: CapturedExchange) => void) {
    this.#globs = globs;
    this.#onExchange = onExchange;
  }

  /** Starts reading the response to `request`. */
  add(request: Request): void {
    const isMatch = this.#globs.some((glob) => matchesUrlGlob(request.url(), glob));
    if (!isMatch && this.#globs.length > 0) this.#unmatchedUrls.add(request.url().split('?', 1)[0]!);
    if (isMatch || this.#onExchange) this.#pending.push(this.#read(request, isMatch));
  }

  /** Returns the matching responses since the last call, in the order in which they arrived. */
  async drain(): Promise<{ responses?: CapturedResponse[] }> {
    const reads = this.#pending.splice(0).map((read) => raceTimeout(BODY_TIMEOUT_MS, read));
    const responses = (await Promise.all(reads)).filter((response) => response !== undefined);
    return this.#globs.length > 0 ? { responses } : {};
  }

  getNotes(): string[] {
    if (this.#globs.length === 0 || this.#matchCount > 0) return [];
    const urls = [...this.#unmatchedUrls].slice(0, MAX_SUGGESTED_URLS).join(', ');
    return [`No JSON response matched \`captureResponses\`.${urls && ` The page requested ${urls}.`}`];
  }

  async #read(request: Request, isMatch: boolean): Promise<CapturedResponse | undefined> {
    const response = request.existingResponse();
    // Chromium discards the body when the page navigates.
    const body = await response?.text().catch(() => '');
    const contentType = response?.headers()['content-type'] ?? '';
    if (!response || !body || !(contentType.includes('json') || /^\s*[[{]/.test(body))) return undefined;
    const [url, status, requestBody] = [request.url(), response.status(), request.postData()];
    this.#onExchange?.({
      request: {
        url,
        method: request.method(),
        headers: request.headers(),
        ...(requestBody !== null && { body: requestBody }),
      },
      status,
      contentType,
      body,
    });
    if (!isMatch) return undefined;
    try {
      const json: unknown = JSON.parse(body);
      this.#matchCount++;
      return { url: redactUrl(url), status, json };
    } catch {
      return undefined;
    }
  }
}

/** `*` matches any characters. The query is optional, and a glob that starts with `/` is matched from the path. */
export function matchesUrlGlob(url: string, glob: string): boolean {
  const { origin, pathname, search } = new URL(url);
  const target = glob.startsWith('/') ? pathname : origin + pathname;
  return matchesWildcards(target, glob) || matchesWildcards(target + search, glob);
}

function matchesWildcards(text: string, glob: string): boolean {
  const [prefix = '', ...parts] = glob.split('*');
  const suffix = parts.pop();
  if (suffix === undefined) return text === glob;
  if (!text.startsWith(prefix)) return false;
  let offset = prefix.length;
  for (const part of parts) {
    const index = text.indexOf(part, offset);
    if (index < 0) return false;
    offset = index + part.length;
  }
  return text.length - suffix.length >= offset && text.endsWith(suffix);
}
