import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isRecord } from '../../core/record.ts';
import type { RenderedPageState } from '../../network/types.ts';
import { Page } from '../../page/page.ts';
import { selectAll } from '../../page/select.ts';
import { getText } from '../../page/text.ts';
import { selectXPath } from '../../page/xpath.ts';

/** The argument of the internal `paginate` step. A selector is CSS, or XPath after `xpath=`. */
export interface PaginationOptions {
  /** The control that leads to the next page. */
  selector: string;
  /** Matches the records of a page. */
  items?: string | undefined;
  maxPages?: number | undefined;
}

export interface PaginationDriver {
  hasNextPage(): Promise<boolean>;
  clickNext(): Promise<void>;
  captureState(): Promise<RenderedPageState>;
  /** Throws if the last click caused a server or network error. */
  assertPageLoaded(): Promise<void>;
}

const DEFAULT_MAX_PAGES = 10_000;
const MAX_TOTAL_CHARS = 256 * 1024 * 1024;
/** Delays between further captures after a click that seems to have had no effect. */
const RECHECK_DELAYS_MS = [300, 1500];

/** Separates a final `paginate` entry from the steps before it. */
export function splitPagination<Entry>(entries: readonly Entry[]): {
  steps: readonly Entry[];
  pagination?: PaginationOptions;
} {
  const last = entries.at(-1);
  if (!isRecord(last) || !isRecord(last.paginate)) return { steps: entries };
  return { steps: entries.slice(0, -1), pagination: last.paginate as unknown as PaginationOptions };
}

/**
 * Clicks through all pages and returns their states. A state whose items all reappear at one end of the next state,
 * as in a "load more" list, is replaced by it.
 */
export async function collectPageStates(
  firstState: RenderedPageState,
  { selector, items: itemSelector, maxPages = DEFAULT_MAX_PAGES }: PaginationOptions,
  driver: PaginationDriver,
): Promise<{ states: RenderedPageState[]; notes: string[] }> {
  const states = [firstState];
  let previousItems = readItems(firstState, itemSelector);
  const digests = new Set([computeDigest(previousItems)]);
  let totalChars = firstState.body.length;
  for (let pageCount = 1; await driver.hasNextPage(); pageCount++) {
    if (pageCount >= maxPages || totalChars > MAX_TOTAL_CHARS) {
      const limit = pageCount >= maxPages ? '`maxPages`' : 'the limit of 256 MiB of HTML';
      return { states, notes: [`Pagination stopped after ${pageCount} pages, at ${limit}. The list has more.`] };
    }
    await driver.clickNext();
    let state = await driver.captureState();
    let items = readItems(state, itemSelector);
    for (const delayMs of RECHECK_DELAYS_MS) {
      if (items.length > 0 && computeDigest(items) !== computeDigest(previousItems)) break;
      await sleep(delayMs);
      state = mergeResponses(state, await driver.captureState());
      items = readItems(state, itemSelector);
    }
    await driver.assertPageLoaded();
    const digest = computeDigest(items);
    if (items.length === 0 || digests.has(digest)) {
      const isStuck = pageCount === 1 && digests.has(digest);
      return { states, notes: isStuck ? [`A click on ${JSON.stringify(selector)} did not change the page.`] : [] };
    }
    digests.add(digest);
    const replacedState = itemSelector && isExtensionOf(items, previousItems) ? states.pop() : undefined;
    states.push(replacedState ? mergeResponses(replacedState, state) : state);
    totalChars += state.body.length - (replacedState?.body.length ?? 0);
    previousItems = items;
  }
  return { states, notes: [] };
}

/** Returns the text and URLs of each item. Without `itemSelector`, the whole body is one item. */
function readItems({ body }: RenderedPageState, itemSelector = 'body'): string[] {
  const { document } = new Page({ body, contentType: 'text/html' });
  const matches = itemSelector.startsWith('xpath=')
    ? selectXPath(document, itemSelector.slice('xpath='.length))
    : selectAll(document, itemSelector);
  return matches.map((match) => {
    if (typeof match === 'string') return match;
    const text = getText(match);
    const elements = [match, ...selectAll(match, text ? 'a' : 'a, img')];
    return [text, ...elements.map(({ attribs }) => attribs.href ?? attribs.src ?? '')].join(' ');
  });
}

function isExtensionOf(items: string[], previousItems: string[]): boolean {
  const addedCount = items.length - previousItems.length;
  return (
    addedCount > 0 &&
    [0, addedCount].some((offset) => previousItems.every((item, index) => item === items[index + offset]))
  );
}

function mergeResponses(earlier: RenderedPageState, later: RenderedPageState): RenderedPageState {
  return later.responses ? { ...later, responses: [...(earlier.responses ?? []), ...later.responses] } : later;
}

function computeDigest(items: string[]): string {
  return hash('sha1', items.join('\n'), 'base64');
}
