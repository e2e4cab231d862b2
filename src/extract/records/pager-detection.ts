import { type Element, isTag, isText } from 'domhandler';
import { isRecord } from '../../core/record.ts';
import { getAllElements } from '../../page/elements.ts';
import type { Page } from '../../page/page.ts';
import { selectAll } from '../../page/select.ts';
import { getText, NON_RENDERED_TAGS } from '../../page/text.ts';
import { isVisible } from '../../page/visibility.ts';
import { generateSelector } from '../adaptive/selector-generator.ts';
import type { Pager } from '../fields/record-job.ts';
import { getJsonRoots } from '../fields/sources.ts';
import { getLinkTarget, isDisabled, LINK_HEADER, parseNextLinkHeader } from './next-page.ts';

const CONTROL_TAGS = new Set(['a', 'button', 'input', 'link']);
const PAGER_NAME = /(?:^|[\s_-])(?:next(?:[_-]?page)?|(?:load|show)[_-]?more)(?:$|[\s_-])/i;
const OTHER_WIDGET_NAME = /carousel|slide|slick|swiper|gallery|owl|calendar|datepicker|post-nav|nav-next/i;
const PAGER_TEXT =
  /^(?:next(?: page)?|(?:load|show) more(?: \p{L}+)?|more results|weiter|nächste(?: seite)?|mehr laden|(?:page )?suivante?|siguiente|próxim[ao]|successiv[ao]|volgende|далее|次へ|下一页)\s*[›»>→]*$/iu;
const COUNT = String.raw`\d{1,3}(?:[.,\s]\d{3})+|\d+`;
/** "1–10 of 237" in any language: a range from 1, one or two words, and a total. */
const RANGE_AND_TOTAL = new RegExp(
  String.raw`(?<![\d.,])1\s?(?:[-–—]|\p{L}{1,3} )\s?(\d+) (?:\p{L}+ ){1,3}(${COUNT})(?![\d%])`,
  'u',
);
const SHOWN_AND_TOTAL = new RegExp(String.raw`(?:showing|viewed) (\d+) (?:out )?of (${COUNT})(?![\d%])`, 'i');
const TOTAL_KEY = /^(?:total(?:_?(?:count|results|items|records|elements|hits))?|count|recordsFiltered|numFound)$/i;
const NEXT_KEY = /^next(?:_?(?:page|url|link|cursor|page_?(?:url|token)))?$/i;
const MAX_LABEL_LENGTH = 120;
/** From a row to the wrapper of its table. */
const MAX_LIST_DEPTH = 4;

/** Finds an enabled way to a next page. Controls inside `items` belong to one record, and are ignored. */
export function findPager(
  page: Page,
  items: ReadonlySet<Element>,
  headers: Record<string, string> = {},
): Pager | undefined {
  const headerLink = parseNextLinkHeader(headers.link ?? '');
  if (headerLink) return { next: LINK_HEADER };
  if (page.kind !== 'html') {
    const [path, value] =
      findJsonEntry(page, (key, entry) => NEXT_KEY.test(key) && typeof entry === 'string' && entry !== '') ?? [];
    return path === undefined ? undefined : { next: /[/?]/.test(value as string) ? path : `cursor=${path}` };
  }
  const control = getAllElements(page).findLast(
    (element) => CONTROL_TAGS.has(element.name) && isPagerControl(element) && !isInside(element, items),
  );
  if (!control) return findUnnamedPager(page, items);
  const selector = control.attribs.rel === 'next' ? `${control.name}[rel=next]` : generateSelector(page, [control]);
  return { next: selector ?? 'SELECTOR', url: getLinkTarget(page, control) };
}

/** Returns the number of records that the first page of a list says the list has, if it shows `shownCount` of them. */
export function findStatedTotal(
  page: Page,
  shownCount: number,
  headers: Record<string, string> = {},
): number | undefined {
  const headerTotal = Number(headers['x-wp-total'] ?? headers['x-total-count'] ?? headers['x-total']);
  if (headerTotal > 0) return headerTotal;
  if (page.kind !== 'html') {
    return findJsonEntry(page, (key, value) => TOTAL_KEY.test(key) && Number.isInteger(value))?.[1] as
      | number
      | undefined;
  }
  for (const element of getAllElements(page)) {
    const rowCount = Number(element.attribs['aria-rowcount']);
    // aria-rowcount includes the header row.
    if (rowCount > 1) return rowCount - 1;
    if (element.children.length > 12 || NON_RENDERED_TAGS.has(element.name)) continue;
    if (
      !element.children.some(
        (child) => isText(child) && /\p{L}/u.test(child.data) && child.data.length < MAX_LABEL_LENGTH,
      )
    )
      continue;
    const text = getText(element);
    const [, shown, total] =
      text.length < MAX_LABEL_LENGTH ? (RANGE_AND_TOTAL.exec(text) ?? SHOWN_AND_TOTAL.exec(text) ?? []) : [];
    if (total && Number(shown) <= shownCount) return Number(total.replace(/\D/g, ''));
  }
  return undefined;
}

export function describePager({ next, isUncertain }: Pager): string {
  return `The list ${isUncertain ? 'may have' : 'has'} a next page that was not read. To follow it, crawl with \`next\` ${JSON.stringify(next)}.`;
}

/** Finds a pager by its position, in any language: a lone button, or a link to page 2, that directly follows the items. */
function findUnnamedPager(page: Page, items: ReadonlySet<Element>): Pager | undefined {
  let successor: Element | undefined;
  let node: Element | undefined = items.size > 1 ? [...items].at(-1) : undefined;
  for (
    let depth = 0;
    node && !successor && depth < MAX_LIST_DEPTH;
    depth++, node = node.parent as Element | undefined
  ) {
    const siblings = node.parent?.children ?? [];
    successor = siblings
      .slice(siblings.lastIndexOf(node) + 1)
      .filter(isTag)
      .find((sibling) => !NON_RENDERED_TAGS.has(sibling.name) && isVisible(sibling));
  }
  if (!successor || getText(successor).length > MAX_LABEL_LENGTH) return undefined;
  const controls = [successor, ...selectAll(successor, '*')].filter(({ name }) => CONTROL_TAGS.has(name));
  const [first] = controls;
  const isLoneButton =
    controls.length === 1 &&
    first!.name === 'button' &&
    !('aria-expanded' in first!.attribs) &&
    successor.name !== 'form';
  const control = isLoneButton ? first : controls.find((element) => getText(element) === '2');
  if (!control || isDisabled(control)) return undefined;
  // A selector of page 2 would not lead on to page 3.
  const selector = isLoneButton ? generateSelector(page, [control]) : undefined;
  return { next: selector ?? 'SELECTOR', url: getLinkTarget(page, control), isUncertain: true };
}

function isPagerControl(element: Element): boolean {
  const { rel = '', value = '', 'aria-label': label = '' } = element.attribs;
  if (element.name === 'link') return rel === 'next';
  const names = [element, element.parent as Element]
    .map(({ attribs }) => `${attribs?.class ?? ''} ${attribs?.id ?? ''}`)
    .join(' ');
  if (OTHER_WIDGET_NAME.test(names)) return false;
  const isNamed = /\bnext\b/.test(rel) || PAGER_NAME.test(names) || PAGER_TEXT.test(label || value || getText(element));
  return isNamed && !isDisabled(element) && isVisible(element);
}

function isInside(element: Element, items: ReadonlySet<Element>): boolean {
  for (let node: Element | null = element; node; node = node.parent as Element | null) if (items.has(node)) return true;
  return false;
}

/** Searches the top two levels of a JSON page, where APIs put their pagination. Returns a JSONPath and its value. */
function findJsonEntry(page: Page, predicate: (key: string, value: unknown) => boolean): [string, unknown] | undefined {
  const [root] = getJsonRoots({ page, scope: {}, responses: undefined });
  if (!isRecord(root)) return undefined;
  for (const [prefix, object] of [
    ['$', root] as const,
    ...Object.entries(root).map(([key, value]) => [`$.${key}`, value] as const),
  ]) {
    const entry = isRecord(object) && Object.entries(object).find(([key, value]) => predicate(key, value));
    if (entry) return [`${prefix}.${entry[0]}`, entry[1]];
  }
  return undefined;
}
