import { type Element, isTag } from 'domhandler';
import { createInputError } from '../../core/errors.ts';
import { getElementsByTagName } from '../../page/elements.ts';
import type { Page } from '../../page/page.ts';
import { selectFirst } from '../../page/select.ts';
import { isVisible } from '../../page/visibility.ts';
import type { FieldExtractor } from '../fields/extractor.ts';
import type { StageContext, StageReading } from '../fields/record-job.ts';
import { type FieldSelector, getMatchValue } from '../fields/selector.ts';
import { type FieldSpec, parseLocator } from '../fields/spec.ts';

/** Finds the way from `page` to the next one. Undefined means that it is the last. */
export type NextPageFinder = (page: Page, extractor: FieldExtractor, context: StageContext) => StageReading['next'];

export const LINK_HEADER = 'link-header';
const CURSOR = /^([\w.[\]-]+)=(\$.*)$/s;

/**
 * Compiles `next`: a selector, a JSONPath to a URL, `PARAMETER=JSONPATH` for a cursor, or `link-header`. `itemSelector`
 * matches the records, which click pagination watches.
 */
export function compileNextPage(text: string, itemSelector: string | undefined): NextPageFinder {
  if (text === LINK_HEADER) return (page, _, { headers }) => toNextPage(page, parseNextLinkHeader(headers?.link ?? ''));
  const [, parameter, path] = CURSOR.exec(text.trim()) ?? [];
  const spec: FieldSpec = { ...parseLocator('next', path ?? text), optional: true };
  const { source } = spec;
  if (source.kind === 'selector') {
    return (page, extractor, context) => findNextControl(page, extractor, spec, source.selector, context, itemSelector);
  }
  return (page, extractor) => {
    const [value] = extractor.readValues(spec, {}, 1);
    if (value === undefined || value === null || value === '' || value === false) return undefined;
    const isScalar = typeof value === 'string' || typeof value === 'number';
    if (parameter && isScalar) {
      const url = new URL(page.url!);
      url.searchParams.set(parameter, String(value));
      return { url: url.href };
    }
    if (typeof value === 'string' && /^(?:https?:\/)?\/|\?/i.test(value)) return toNextPage(page, value);
    const example = source.kind === 'json' ? source.path : '$.cursor';
    throw createInputError(
      `\`next\` matched a value that is not a URL. To send it as a query parameter, write cursor=${example}.`,
    );
  };
}

/** Returns the target of `rel="next"` in a Link header (RFC 8288). */
export function parseNextLinkHeader(header: string): string | undefined {
  return header
    .matchAll(/<([^<>]*)>([^<]*)/g)
    .find(([, , parameters]) => /;\s*rel\s*=\s*(?:"[^"]*\b)?next\b/i.test(parameters!))?.[1];
}

/** Returns the URL that `element` links to, unless a script handles the link. */
export function getLinkTarget(page: Page, element: Element): string | undefined {
  const link = element.attribs.href === undefined ? (selectFirst(element, 'a[href]') ?? getParent(element)) : element;
  const href = link?.attribs.href?.trim();
  return href && !href.startsWith('#') ? toNextPage(page, href)?.url : undefined;
}

export function isDisabled(element: Element): boolean {
  return [element, getParent(element)].some((candidate) => {
    const { disabled, 'aria-disabled': ariaDisabled, class: classes = '' } = candidate?.attribs ?? {};
    return disabled !== undefined || ariaDisabled === 'true' || /(?:^|[\s_-])disabled(?:\s|$)/i.test(classes);
  });
}

function findNextControl(
  page: Page,
  extractor: FieldExtractor,
  spec: FieldSpec,
  selector: FieldSelector,
  { pageIndex }: StageContext,
  items: string | undefined,
): StageReading['next'] {
  const match = extractor
    .matchSelector(spec, selector)
    .find((candidate) => typeof candidate === 'string' || !isDisabled(candidate));
  if (match === undefined) return undefined;
  if (typeof match === 'string' || selector.attribute !== undefined)
    return toNextPage(page, getMatchValue(page, match, selector));
  const url = getLinkTarget(page, match);
  if (url !== undefined && url !== page.url) return { url };
  // After a link was followed, a match without a link is the inert label of the last page.
  if (pageIndex > 0 || !isClickable(page, match)) return undefined;
  return { click: { selector: 'css' in selector ? selector.css : `xpath=${selector.xpath}`, items } };
}

function isClickable(page: Page, element: Element): boolean {
  const hasScripts = getElementsByTagName(page, 'script').length > 0 || element.attribs.onclick !== undefined;
  const isControl = ['button', 'input'].includes(element.name) || /^(?:javascript:|#)/.test(element.attribs.href ?? '');
  // A script may yet reveal a hidden control.
  return hasScripts || (isControl && isVisible(element));
}

function toNextPage(page: Page, href: string | undefined): { url: string } | undefined {
  const url = href ? page.resolveUrl(href) : undefined;
  return url && /^https?:/.test(url) ? { url } : undefined;
}

function getParent({ parent }: Element): Element | undefined {
  return parent && isTag(parent) ? parent : undefined;
}
