import { hash } from 'node:crypto';
import type { FetchResponse } from '../../network/types.ts';
import { callInjectedScript } from '../injected-script.ts';
import { toHeaderRecord } from '../interceptor.ts';
import { getOriginHeaders, type LoadedDocument } from '../render/document-loader.ts';
import type { RenderJob } from '../render-job.ts';
import type { Tab } from '../tab.ts';

/** A tab whose running app can navigate to other routes. */
export interface WarmTab {
  digest: string;
  document: Omit<LoadedDocument, 'body'>;
  /** The tab's `navigationCount` at the last render. Any other value means that the app is gone. */
  navigationCount: number;
  /** The content signature of the route that the tab shows. */
  signature: ReadonlySet<string>;
}

export interface ShellRequest {
  tab: Tab;
  job: RenderJob;
  /** Cheaper than a request from the tab. Undefined if the site must see only the browser. */
  requestOverHttp: ((maxBytes: number) => Promise<ShellResponse>) | undefined;
}

type ShellResponse = Pick<FetchResponse, 'status' | 'headers' | 'body'>;

const MAX_SHELL_BYTES = 512 * 1024;
/** A site whose first documents all differ has no app shell. */
const MAX_UNSHARED_DOCUMENTS = 12;
const MAX_EXCESS_MISSES = 3;
const PER_REQUEST_TOKEN = /\bnonce=("[^"]*"|'[^']*'|[^\s>]+)|<meta[^>]{0,200}csrf[^>]{0,300}>/gi;

/** Detects the documents that one site serves for several URLs, and tracks the tabs that run them. */
export class AppShellRegistry {
  readonly warmTabs = new WeakMap<Tab, WarmTab>();
  readonly #firstUrls = new Map<string, string>();
  readonly #sharedDigests = new Set<string>();
  /** Attempts that cost a request and ended in a full load, less those that succeeded. */
  #missBalance = 0;
  /** Decided by the first request. A site may give a browser another response. */
  #servesShellOverHttp: boolean | undefined;

  get isPromising(): boolean {
    const mayHaveShell = this.#sharedDigests.size > 0 || this.#firstUrls.size < MAX_UNSHARED_DOCUMENTS;
    return mayHaveShell && this.#missBalance <= MAX_EXCESS_MISSES;
  }

  recordAttempt(isHit: boolean): void {
    this.#missBalance += isHit ? -1 : 1;
  }

  /** Records that `url` was served with `body`. Returns its digest, unless it is too large for an app shell. */
  addDocument(url: string, body: Uint8Array): string | undefined {
    if (body.length > MAX_SHELL_BYTES) return undefined;
    const digest = computeShellDigest(body);
    if (this.#firstUrls.getOrInsert(digest, url) !== url) this.#sharedDigests.add(digest);
    return digest;
  }

  /** Removes and returns the state of `tab` if its app can serve other URLs. */
  takeWarmTab(tab: Tab): WarmTab | undefined {
    const warmTab = this.warmTabs.get(tab);
    this.warmTabs.delete(tab);
    const isUsable = warmTab?.navigationCount === tab.navigationCount && this.#sharedDigests.has(warmTab.digest);
    return isUsable && this.isPromising ? warmTab : undefined;
  }

  /** Requests `url`. Returns the response head if it is 200, without a redirect, and the tab's own shell. */
  async fetchMatchingShell(
    { tab, job, requestOverHttp }: ShellRequest,
    warmTab: WarmTab,
  ): Promise<WarmTab['document'] | undefined> {
    const { url } = job;
    if (url.split('#', 1)[0] === warmTab.document.url.split('#', 1)[0]) return { ...warmTab.document, url };
    const usesHttp = requestOverHttp !== undefined && this.#servesShellOverHttp !== false;
    const response = await (usesHttp ? requestOverHttp(MAX_SHELL_BYTES) : requestFromTab(tab, job)).catch(
      () => undefined,
    );
    const isMatch = response?.status === 200 && computeShellDigest(response.body) === warmTab.digest;
    if (usesHttp) this.#servesShellOverHttp ??= isMatch;
    return isMatch ? { url, status: 200, headers: response.headers } : undefined;
  }
}

async function requestFromTab(tab: Tab, job: RenderJob): Promise<ShellResponse | undefined> {
  if (Object.keys(job.headers).length > 0) await tab.setObserver({ originHeaders: getOriginHeaders(job) });
  const request = { url: job.url, headers: { accept: 'text/html,*/*;q=0.8' }, redirect: 'manual' as const };
  const response = await callInjectedScript(tab, 'sendRequest', request, MAX_SHELL_BYTES);
  if (response?.body === undefined) return undefined;
  const headers = toHeaderRecord(response.headers.map(([name, value]) => ({ name, value })));
  return { status: response.status, headers, body: Uint8Array.fromBase64(response.body) };
}

function computeShellDigest(body: Uint8Array | string): string {
  return hash('sha1', Buffer.from(body).toString('latin1').replace(PER_REQUEST_TOKEN, ''), 'base64');
}
