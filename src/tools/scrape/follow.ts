import { GleanerError } from '../../core/errors.ts';
import { getWholePageRegion } from '../../extract/region.ts';
import { toText } from '../../extract/write/text.ts';
import { removeCredentials } from '../../network/request.ts';
import type { FetchClient, FetchResponse } from '../../fetch/types.ts';
import { getElementsByTagName } from '../../page/elements.ts';
import type { Page } from '../../page/page.ts';
import { createScrapeExtractor, type ScrapedPage } from './read.ts';
import type { ScrapeParams } from './parameters.ts';

const NEAR_EMPTY_CHARS = 200;

const PROSE_TYPES = ['text/markdown', 'text/x-markdown', 'text/plain'];
const ALTERNATE_TYPES: Record<string, string[]> = {
  markdown: PROSE_TYPES,
  llm: PROSE_TYPES,
  text: PROSE_TYPES.toReversed(),
  json: ['application/json', 'application/ld+json'],
};

type LoadedPage = ScrapedPage & { response: FetchResponse };

/** Loads a URL and, if the page is nearly empty, its `rel=alternate` in the requested format. */
export async function loadWithAlternates(client: FetchClient, url: string, params: ScrapeParams): Promise<ScrapedPage> {
  const { format = 'markdown', followAlternates = !params.steps?.length } = params;
  const start = getRawFileUrl(url) ?? url;
  const load = async (target: string): Promise<LoadedPage> => {
    const { value, response } = await client.load(target, createScrapeExtractor(params), {
      axTree: format === 'ax-tree',
    });
    return { ...value, response };
  };
  let loaded = await load(start);
  const follow = async (target: string, how: string): Promise<LoadedPage> => {
    const next = await load(target);
    const notes = [...loaded.response.notes, `Followed ${how} to ${target}.`, ...next.response.notes];
    return { ...next, response: { ...next.response, url: loaded.response.url, notes } };
  };

  const alternate = followAlternates ? findAlternateUrl(loaded.page, format) : undefined;
  try {
    if (alternate !== undefined) loaded = await follow(alternate, "the near-empty page's alternate");
  } catch (error) {
    if (!(error instanceof GleanerError) || error.code === 'ABORTED') throw error;
    loaded.notes.push(`The page is near-empty, and its alternate could not be read: ${error.message}`);
  }
  return start === url ? loaded : { ...loaded, response: { ...loaded.response, url: removeCredentials(url) } };
}

/** The file behind one of GitHub's blob pages. */
export function getRawFileUrl(url: string): string | undefined {
  const { hostname = '', pathname = '' } = URL.parse(url) ?? {};
  const blob = /^(?:www\.)?github\.com$/.test(hostname) ? /^(\/[^/]+\/[^/]+)\/blob(\/[^/]+\/.+)$/.exec(pathname) : null;
  return blob ? `https://raw.githubusercontent.com${blob[1]}${blob[2]}` : undefined;
}

function findAlternateUrl(page: Page, format: string): string | undefined {
  if (page.kind !== 'html') return undefined;
  const links = getElementsByTagName(page, 'link').filter(({ attribs }) => /\balternate\b/i.test(attribs.rel ?? ''));
  const target = (ALTERNATE_TYPES[format] ?? [])
    .flatMap((type) =>
      links.filter(({ attribs }) => attribs.href && attribs.type?.toLowerCase().split(';')[0] === type),
    )
    .map(({ attribs }) => page.resolveUrl(attribs.href!))
    .find((url) => url !== undefined && new URL(url).origin === URL.parse(page.url ?? '')?.origin);
  return target !== undefined && isNearEmpty(page) ? target : undefined;
}

function isNearEmpty(page: Page): boolean {
  return toText(getWholePageRegion(page)).length < NEAR_EMPTY_CHARS;
}
