import { getClasses } from '../extract/adaptive/lexicon.ts';
import { compileManifest } from '../manifest/compile.ts';
import { isRecoverableError } from '../manifest/requests/manifest-client.ts';
import { getAllElements, getElementsByTagName } from '../page/elements.ts';
import type { Page } from '../page/page.ts';
import type { PageSource } from './candidate.ts';
import type { InferenceContext } from './record.ts';

/** The minimum Jaccard similarity of two pages' tag and class pairs for them to share a template. */
const MIN_TEMPLATE_SIMILARITY = 0.5;

/**
 * Returns up to `siblingCount` pages with the URL pattern and the template of the example page. They come from its
 * links, or else from /sitemap.xml. Pages are requested one at a time, at most twice as many as are needed.
 */
export async function findSiblingPages(source: PageSource, context: InferenceContext): Promise<string[]> {
  const { urlTemplate, validator, siblingCount } = context;
  if (siblingCount === 0) return [];
  const tryLoad = (url: string, kind = source.kind): Promise<Page | undefined> =>
    validator.loadPage(url, kind).then(
      ({ page }) => page,
      (error: unknown) => (isRecoverableError(error) ? undefined : Promise.reject(error)),
    );
  const header = {
    name: 'siblings',
    kind: 'html-extract',
    description: 'Siblings',
    urlPatterns: [urlTemplate.pattern],
  };
  const manifest = compileManifest(JSON.stringify({ ...header, fields: { title: { css: 'h1' } } }), 'siblings.json');
  const own = new URL(urlTemplate.url);
  const getShape = (url: URL): string =>
    `${url.origin} ${/\d/.test(url.pathname)} ${[...url.searchParams.keys()].sort().join()}`;
  const filterSimilar = (hrefs: string[]): string[] =>
    [...new Set(hrefs.map((href) => context.page.resolveUrl(href)?.replace(/#(?!!?\/).*/, '') ?? ''))].filter(
      (url) => URL.canParse(url) && url !== own.href && getShape(new URL(url)) === getShape(own) && manifest.match(url),
    );
  let urls = filterSimilar(getElementsByTagName(context.page, 'a').flatMap(({ attribs }) => attribs.href ?? []));
  if (urls.length === 0) {
    const sitemap = (await tryLoad(`${own.origin}/sitemap.xml`, 'served'))?.source ?? '';
    const locations = sitemap.matchAll(/<loc>\s*([^<\s]+)/g).take(10_000);
    urls = filterSimilar(locations.map(([, url]) => url!.replaceAll('&amp;', '&')).toArray());
  }
  const template = getTemplateFeatures(source.page);
  const step = Math.ceil(urls.length / (2 * siblingCount));
  const siblings: string[] = [];
  for (const url of urls.filter((_, index) => index % step === 0)) {
    const page = await tryLoad(url);
    const features = page && page.url !== source.page.url ? getTemplateFeatures(page) : new Set<string>();
    if (template.intersection(features).size >= MIN_TEMPLATE_SIMILARITY * template.union(features).size)
      siblings.push(url);
    if (siblings.length === siblingCount) break;
  }
  return siblings;
}

function getTemplateFeatures(page: Page): Set<string> {
  return new Set(
    getAllElements(page).map((element) => `${element.name}.${getClasses(element)[0]?.replace(/\d.*/, '')}`),
  );
}
