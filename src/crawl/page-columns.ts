import { getExcerpt, countContentWords } from '../extract/content/summary.ts';
import { getAuthor } from '../extract/metadata/author.ts';
import { getModifiedDate, getPublishedDate } from '../extract/metadata/dates.ts';
import { getCanonicalUrl, getLanguage, getTitle } from '../extract/metadata/identity.ts';
import { getJsonLdTypes } from '../extract/metadata/json-ld.ts';
import { getMetaContent, getMetaContents } from '../extract/metadata/meta-tags.ts';
import { buildTableGrid, isTable } from '../extract/table.ts';
import { getAllElements, getElementsByTagName } from '../page/elements.ts';
import type { Page } from '../page/page.ts';
import { getText } from '../page/text.ts';
import { getWebLinks } from './page-links.ts';
import type { Cells } from './row.ts';

const MAX_TABLES = 5;
const MAX_TABLE_ROWS = 50;

interface CellOptions {
  robotsHeader: string | undefined;
  textChars: number;
}

const CELL_READERS: Record<string, (page: Page, options: CellOptions) => unknown> = {
  title: (page) => getTitle(page) || null,
  meta_description: (page) => getMetaContent(page, 'description') ?? null,
  h1: (page) => getElementsByTagName(page, 'h1').values().map(getText).find(Boolean) ?? null,
  lang: (page) => getLanguage(page) || null,
  canonical: (page) => getCanonicalUrl(page) || null,
  robots: (page, { robotsHeader }) =>
    [...getMetaContents(page, 'robots'), robotsHeader].filter(Boolean).join(',') || null,
  published: (page) => getPublishedDate(page) || null,
  modified: (page) => getModifiedDate(page) || null,
  author: (page) => getAuthor(page) || null,
  words: (page) => countContentWords(page),
  excerpt: (page, { textChars }) => getExcerpt(page, textChars) || null,
  schema_types: (page) => getJsonLdTypes(page).join('|') || null,
  internal_links: (page) => page.memoize(countInternalLinks),
  external_links: (page) => getWebLinks(page).length - page.memoize(countInternalLinks),
  images: (page) => getElementsByTagName(page, 'img').length,
};

export const PAGE_COLUMNS = Object.keys(CELL_READERS);

/** Computes only `columns`, each of which is one of `PAGE_COLUMNS`. */
export function computePageCells(page: Page, columns: readonly string[], options: CellOptions): Cells {
  const cells: Cells = {};
  for (const column of columns) cells[column] = CELL_READERS[column]!(page, options);
  return cells;
}

/** Returns the first `MAX_TABLES` tables of `page` as rows of cell text. Truncation is reported in `notes`. */
export function extractTables(page: Page, notes: string[]): string[][][] {
  const grids = getAllElements(page)
    .values()
    .filter(isTable)
    .map(buildTableGrid)
    .filter((grid) => grid.length > 0)
    .take(MAX_TABLES + 1)
    .toArray();
  if (grids.splice(MAX_TABLES).length > 0)
    notes.push(`Only a page's first ${MAX_TABLES} tables are kept; it has more.`);
  if (grids.some((grid) => grid.length > MAX_TABLE_ROWS)) {
    notes.push(`Only a table's first ${MAX_TABLE_ROWS} rows are kept; it has more. \`each\` "table" gives them all.`);
  }
  return grids.map((grid) =>
    grid.slice(0, MAX_TABLE_ROWS).map((row) => row.map((cell) => (cell ? getText(cell) : ''))),
  );
}

function countInternalLinks(page: Page): number {
  const { host } = new URL(page.url!);
  const [httpPrefix, httpsPrefix] = [`http://${host}/`, `https://${host}/`];
  return getWebLinks(page).filter((link) => link.startsWith(httpsPrefix) || link.startsWith(httpPrefix)).length;
}
