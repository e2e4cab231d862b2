import { type Element, isTag } from 'domhandler';
import { getElementNames } from '../extract/adaptive/lexicon.ts';
import { getSelectorExpression, type FieldSelector, readField } from '../extract/fields/selector.ts';
import { findPager } from '../extract/records/pager-detection.ts';
import { parseJson } from '../store/json.ts';
import { getElementsByTagName } from '../page/elements.ts';
import { selectFirst } from '../page/select.ts';
import { getText } from '../page/text.ts';
import { generateSelectors } from './selector-candidates.ts';
import type { ApiSource, ManifestDraft, PageSource } from './candidate.ts';
import { normalizeName } from './example.ts';
import { formatMember, listJsonNodes, getJsonAncestry } from './json-paths.ts';
import type { ListDraft } from './lists.ts';
import type { InferenceContext } from './record.ts';
import { findSiblingPages } from './sibling-pages.ts';

/** A `paginate` map, and the source with the request that it needs. */
interface PaginationCandidate {
  paginate: Record<string, unknown>;
  source?: ApiSource;
}

const MAX_PAGES = 100;
const NEXT = /\b(?:next|older|more|weiter|nächste|suivante?|siguiente|successiva|volgende|próxima)\b|^[›»>→]$|次|下一/i;
const STANDARD_NEXT_LINK = 'a[rel~=next], link[rel~=next], a.next, .next > a';

const CURSOR = /^(?:cursor|after|pageToken|page_token|starting_after|continuation)$/;

/**
 * Returns the first pagination candidate whose second page yields new items. If the example page has no pager, its
 * sibling pages are tried, and then the standard markup for a next link is assumed.
 */
export async function inferPagination(list: ListDraft, context: InferenceContext): Promise<ManifestDraft> {
  const { urlTemplate, validator } = context;
  const { fields, each, follow } = list;
  const { source } = each;
  const countDistinct = async (draft: ManifestDraft, url: string): Promise<number> =>
    new Set((await validator.extractRows(draft, url, urlTemplate.pattern)).map((row) => JSON.stringify(row))).size;
  const findPagination = async (url: string): Promise<ManifestDraft | undefined> => {
    const candidates =
      source.kind === 'api'
        ? proposeApiPagination(source, list.rows.length)
        : proposePagePagination(await validator.loadPage(url, source.kind));
    for (const { paginate, source: pagedSource = source } of candidates) {
      const draft = { fields, each: { ...each, source: pagedSource } };
      if (
        (await countDistinct({ ...draft, paginate: { ...paginate, maxPages: 2 } }, url)) >
        (await countDistinct({ fields, each }, url))
      )
        return { ...draft, follow, paginate: { ...paginate, maxPages: MAX_PAGES } };
    }
    return undefined;
  };
  let draft = await findPagination(urlTemplate.url);
  if (draft || source.kind === 'api') return draft ?? list;
  for (const url of await findSiblingPages(source, context)) draft ??= await findPagination(url);
  // A next link that brought no new items here leads elsewhere, as in a manual.
  if (draft || selectFirst(source.page.document, STANDARD_NEXT_LINK)) return draft ?? list;
  return { ...list, paginate: { next: { css: STANDARD_NEXT_LINK }, maxPages: MAX_PAGES } };
}

function proposePagePagination({ page, kind }: PageSource): PaginationCandidate[] {
  const pageUrl = new URL(page.url!);
  const links = [...getElementsByTagName(page, 'link'), ...getElementsByTagName(page, 'a')].flatMap((element) => {
    const target = element.attribs.href ? URL.parse(page.resolveUrl(element.attribs.href) ?? '') : null;
    return target && isLaterPage(target, pageUrl) ? [{ element, target }] : [];
  });
  const selectMatching = (target: URL, selectors: FieldSelector[]): PaginationCandidate[] =>
    selectors
      .filter((selector) => !getSelectorExpression(selector).includes('\\'))
      .filter((selector) => readField(page, { ...selector, attribute: 'href' }, { limit: 1 }).values[0] === target.href)
      .slice(0, 1)
      .map((next) => ({ paginate: { next } }));
  const next = links.find(({ element }) => isLabelledNext(element));
  const candidates = next ? selectMatching(next.target, generateNextSelectors(next.element)) : [];
  const second = links.find(({ element }) => getText(element) === '2');
  if (second) {
    const [param, value] =
      second.target.searchParams
        .entries()
        .find(([name, text]) => /^\d+$/.test(text) && pageUrl.searchParams.get(name) !== text) ?? [];
    if (param !== undefined)
      candidates.push({ paginate: value === '2' ? { param } : { param, start: 0, step: Number(value) } });
    candidates.push(...selectMatching(second.target, generatePageNumberSelectors(second.element)));
  }
  // A page whose scripts render the pager usually accepts this parameter too.
  const mayHaveMore = /(?:load|show)[-_ ]?more|total_?pages|page_?count|has_?(?:next|more)|[?&]page=2/i.test(
    page.source,
  );
  if (mayHaveMore) candidates.push({ paginate: { param: 'page' } });
  const pager = kind === 'rendered' ? findPager(page, new Set()) : undefined;
  return pager && !pager.url ? [...candidates, { paginate: { click: pager.next } }] : candidates;
}

function generateNextSelectors(link: Element): FieldSelector[] {
  const named = generateSelectors(link, { example: { name: 'next' }, pageSpecificWords: [] }).flatMap(({ css }) =>
    /next/i.test(css.replace(/\[href.*?\]/g, '')) ? [{ css }] : [],
  );
  return [
    ...named,
    { xpath: `//a[normalize-space()=${JSON.stringify(getText(link))}]` },
    { xpath: `//a[@aria-label=${JSON.stringify(link.attribs['aria-label'] ?? '')}]` },
  ];
}

/** Selects the link whose number is one more than the current page's, which is marked or is not a link. */
function generatePageNumberSelectors(link: Element): FieldSelector[] {
  const marks = [
    '@aria-current',
    'contains(@class, "current")',
    'contains(@class, "active")',
    'not(ancestor-or-self::a or a)',
  ];
  const height = link.parent!.children.filter(isTag).length > 1 ? '..' : '../..';
  return marks.map((mark) => ({ xpath: `//a[. > 1][. = ${height}//*[${mark}][. > 0] + 1]` }));
}

/** A manual's "Next" leads to another chapter. A list's next page differs only by a number or a parameter. */
function isLaterPage(target: URL, pageUrl: URL): boolean {
  const getPathStem = ({ pathname }: URL): string =>
    pathname.replace(/(?:\/(?:index|page|p)[-_/]?\d*|[-_/]\d+)?(?:\.\w+)?\/?$/, '');
  const isNumbered = /(?:page|\/p)[-_/]?\d+(?:\.\w+)?\/?$/.test(target.pathname);
  const isSameList =
    isNumbered ||
    getPathStem(target) === getPathStem(pageUrl) ||
    getPathStem(target) === pageUrl.pathname.replace(/\/$/, '');
  return (
    target.host === pageUrl.host && isSameList && target.pathname + target.search !== pageUrl.pathname + pageUrl.search
  );
}

function isLabelledNext(link: Element): boolean {
  const names = [link, link.parent as Element].flatMap(getElementNames).map(normalizeName);
  return [link.attribs.rel, link.attribs['aria-label'], getText(link), ...names].some((text) => NEXT.test(text ?? ''));
}

function proposeApiPagination(source: ApiSource, pageSize: number): PaginationCandidate[] {
  const { urlTemplate, bodyTemplate } = source.request;
  const outer = listJsonNodes(source.json)
    .map((node) => ({ ...node, trail: getJsonAncestry(node) }))
    .filter(({ trail }) => trail.every(({ parent }) => !Array.isArray(parent!.value)));
  const findPath = (test: (words: string, value: unknown) => boolean): string | undefined => {
    const trail = outer.find(({ trail, value }) =>
      test(
        normalizeName(
          trail
            .slice(-2)
            .map(({ key }) => key)
            .join(' '),
        ),
        value,
      ),
    )?.trail;
    return trail && `$${trail.map(({ key }) => formatMember(key)).join('')}`;
  };
  const next = findPath(
    (words, value) => /\bnext\b/.test(words) && typeof value === 'string' && /^(?:https?:|[/?])/.test(value),
  );
  const cursor = findPath(
    (words, value) =>
      /\b(?:next(?: page)?(?: cursor| token)?|end cursor|cursor|after|continuation)$/.test(words) &&
      /^(?:string|number)$/.test(typeof value),
  );
  const more = findPath((words, value) => /\b(?:has (?:more|next)|more)\b/.test(words) && value === true);
  const sentParameters = [
    ...new URLSearchParams(`${urlTemplate.split('?')[1]}&${bodyTemplate}`),
    ...listJsonNodes(parseJson(bodyTemplate?.replace(/\{\{[^{}]+\}\}/g, '0') ?? '0')).map(
      ({ key, value }) => [key, String(value)] as const,
    ),
  ];

  const createParameterCandidate = (param: string, keys: object): PaginationCandidate => {
    // The engine appends a parameter to a query automatically, but a body needs a placeholder.
    const isUnsent = bodyTemplate?.includes(`$${param}`) && !bodyTemplate.includes(`"${param}":`);
    const templatedBody = (
      isUnsent
        ? bodyTemplate!.replace(/"variables":\{(\}?)/, (_, end) => `"variables":{"${param}":null${end || ','}`)
        : bodyTemplate
    )?.replace(new RegExp(`("${param}":|(?:^|&)${param}=)(?:null|\\d+|"[^"]*")`), `$1{{${param}|emptyToUndefined}}`);
    return {
      paginate: { param, ...keys, while: more },
      source: { ...source, request: { ...source.request, bodyTemplate: templatedBody } },
    };
  };
  const candidates: PaginationCandidate[] = next ? [{ paginate: { next } }] : [];
  const cursorName = sentParameters.find(([name]) => CURSOR.test(name))?.[0];
  if (cursor)
    candidates.push(
      ...(cursorName
        ? [cursorName]
        : /token$/i.test(cursor)
          ? ['pageToken', 'page_token', 'nextToken']
          : ['cursor', 'after']
      ).map((param) => createParameterCandidate(param, { cursor })),
    );
  for (const [name, value] of sentParameters) {
    const start = /^\d+$/.test(value) ? Number(value) : undefined;
    if (/^(?:_?page|p|page_?(?:number|no|index))$/i.test(name))
      candidates.push(createParameterCandidate(name, { start }));
    if (/^(?:offset|_?start|skip|from)$/i.test(name))
      candidates.push(createParameterCandidate(name, { start: start ?? 0, step: pageSize }));
  }
  const numbered = urlTemplate.replace(/(?<=\/page[-/]?)1(?!\w)/, '{{page}}');
  if (numbered !== urlTemplate)
    candidates.push({
      paginate: { param: 'page', while: more },
      source: { ...source, request: { ...source.request, urlTemplate: numbered } },
    });
  // A response may name a parameter that the first request left out.
  const offset = outer.find(({ key, value }) => /^(?:offset|skip|start)$/.test(key) && value === 0)?.key;
  if (offset) candidates.push(createParameterCandidate(offset, { start: 0, step: pageSize }));
  if (more || findPath((words) => /\b(?:pages?|total)\b/.test(words)))
    candidates.push(createParameterCandidate('page', {}));
  return [...candidates, { paginate: { next: 'link-header' } }];
}
