import { isPlaceholder } from '../../extract/classification/placeholder.ts';
import { formatPage, getDocumentNotes, type ContentScope } from '../../extract/write/format.ts';
import type { FetchResponse, ExtractionResult, FieldSelector } from '../../fetch/types.ts';
import type { Page } from '../../page/page.ts';
import { selectAll } from '../../page/select.ts';
import { getText } from '../../page/text.ts';
import type { ScrapeParams } from './parameters.ts';

/** A document and its content in the format that was asked for. */
export interface ScrapedPage {
  page: Page;
  content: string;
  response?: FetchResponse | undefined;
  notes: string[];
}

interface ScrapeExtractor {
  selectors: FieldSelector[];
  extract(page: Page, response?: FetchResponse): Promise<ExtractionResult<ScrapedPage>>;
}

export function getContentScope({
  onlyMainContent,
  mode,
  include = [],
  exclude = [],
}: ScrapeParams): ContentScope & { include: string[] } {
  const isMain = onlyMainContent === true || mode === 'readable';
  return { onlyMainContent: isMain, include: isMain ? [] : [include].flat(), exclude: [exclude].flat() };
}

/** The `include` selectors are requested fields, so `auto` renders a page on which none matches. */
export function createScrapeExtractor(params: ScrapeParams): ScrapeExtractor {
  const { format } = params;
  const scope = getContentScope(params);
  const css = scope.include.join(', ');
  return {
    selectors: css ? [{ css }] : [],
    async extract(page, response) {
      const content = format === 'ax-tree' ? (response?.axTree ?? '') : await formatPage(page, { ...scope, format });
      // The fetcher reports the decoding error of a response itself.
      const decodingNotes = response || page.decodingError === undefined ? [] : [page.decodingError];
      const notes = [...decodingNotes, ...(await getDocumentNotes(page)), ...getContentNotes(page, content, params)];
      const value = { page, content, response, notes };
      if (!css || page.kind !== 'html') return { value, missing: [] };
      const texts = selectAll(page.document, css).map(getText);
      const placeholders = texts.some(isPlaceholder) ? [css] : [];
      return { value, missing: content === '' ? [css] : placeholders, placeholders, fields: { [css]: texts } };
    },
  };
}

function getContentNotes(page: Page, content: string, params: ScrapeParams): string[] {
  const { onlyMainContent, include } = getContentScope(params);
  const hasInclude = [params.include ?? []].flat().length > 0;
  if (page.kind !== 'html') {
    return hasInclude || params.exclude?.length ? [`include and exclude apply to HTML, and this is ${page.kind}.`] : [];
  }
  if (onlyMainContent && hasInclude) return ['The main content outranks include, which was not applied.'];
  const unmatched = include.filter((selector) => selectAll(page.document, selector).length === 0);
  if (unmatched.length > 0) return unmatched.map((selector) => `include: nothing matches ${selector}.`);
  return content === '' ? ['The page has no readable content.'] : [];
}
