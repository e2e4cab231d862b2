import { escapeText } from 'entities/escape';
import { GleanerError, getErrorMessage } from '../../core/errors.ts';
import { Page } from '../../page/page.ts';
import { parseJsonLossless } from '../../store/json.ts';
import { getPageMetadata } from '../metadata/page-metadata.ts';
import { type Region, getSelectedRegion, getWholePageRegion, excludeFromRegion } from '../region.ts';
import { formatCodeBlock } from './code.ts';
import { toHtml } from './html.ts';
import { toMarkdown } from './markdown.ts';
import { toText } from './text.ts';

export type OutputFormat = 'markdown' | 'text' | 'llm' | 'html' | 'json' | 'raw';

/** Which part of an HTML page to write. */
export interface ContentScope {
  /** Outranks `include`. */
  onlyMainContent?: boolean | undefined;
  include?: string | readonly string[] | undefined;
  exclude?: string | readonly string[] | undefined;
}

/** A page of any kind as text in one format; markdown unless another is named. */
export async function formatPage(
  page: Page,
  options: ContentScope & { format?: OutputFormat | undefined } = {},
): Promise<string> {
  const { format = 'markdown' } = options;
  if (page.kind === 'binary' || (page.kind === 'pdf' && format === 'raw')) {
    const message = `${page.url ?? 'The file'} is ${page.contentType ?? 'binary'}, which has no ${format} form. Keep it with saveToFile.`;
    throw new GleanerError('UNSUPPORTED_CONTENT', message);
  }
  if (format === 'raw') return page.source;
  if (page.kind === 'pdf') return formatPdf(page, format);
  if (format === 'json') return formatJson(page);
  if (page.kind !== 'html') return formatDocument(page, format);
  const content = formatRegion(page, await selectRegion(page, options), format);
  if (format !== 'llm') return content;
  const facts = getPageMetadata(page);
  return prependHeader({ ...facts, url: page.url, title: facts.title ?? facts.headline }, content);
}

/** Part of an HTML page, without the header of the format `llm`. */
export function formatRegion(page: Page, region: Region, format: Exclude<OutputFormat, 'json' | 'raw'>): string {
  if (format === 'text') return toText(region, page);
  return format === 'html' ? toHtml(page, region) : toMarkdown(page, region);
}

/** Notes on the text that `formatPage` could not read. */
export async function getDocumentNotes(page: Page): Promise<string[]> {
  if (page.kind !== 'pdf') return [];
  const { describeUnreadPages, readPdf } = await import('../pdf/pdf.ts');
  const note = describeUnreadPages(await readPdf(page));
  return note === undefined ? [] : [note];
}

async function selectRegion(
  page: Page,
  { onlyMainContent, include = [], exclude = [] }: ContentScope,
): Promise<Region> {
  const [includeSelectors, excludeSelectors] = [[include].flat(), [exclude].flat()];
  let region: Region;
  if (onlyMainContent) region = (await import('../content/main-content.ts')).getMainContent(page);
  else region = includeSelectors.length > 0 ? getSelectedRegion(page, includeSelectors) : getWholePageRegion(page);
  return excludeSelectors.length > 0 ? excludeFromRegion(page, region, excludeSelectors) : region;
}

async function formatJson(page: Page): Promise<string> {
  if (page.kind === 'html') {
    const { getMetadata } = await import('../metadata/metadata.ts');
    return JSON.stringify(getMetadata(page), undefined, 2);
  }
  try {
    parseJsonLossless(page.source);
    return page.source;
  } catch (error) {
    if (error instanceof GleanerError) throw error;
    const message = `${page.url ?? 'The source'} is not JSON (${getErrorMessage(error)}). Ask for format text or raw.`;
    throw new GleanerError('JSON_PARSE_FAILED', message);
  }
}

async function formatPdf(page: Page, format: Exclude<OutputFormat, 'raw'>): Promise<string> {
  const { pages, metadata } = await (await import('../pdf/pdf.ts')).readPdf(page);
  const pageFormat = format === 'json' ? 'text' : format === 'llm' ? 'markdown' : format;
  const contents: string[] = [];
  for (const html of pages)
    contents.push(await formatPage(new Page({ body: `<body>${html}` }), { format: pageFormat }));
  if (format === 'json') return JSON.stringify({ pages: contents, ...metadata }, undefined, 2);
  const content = contents.filter(Boolean).join('\n\n');
  return format === 'llm' ? prependHeader({ url: page.url, ...metadata }, content) : content;
}

/** JSON, XML or text. Text is returned unchanged, since it is often markdown already. */
function formatDocument(page: Page, format: 'markdown' | 'text' | 'llm' | 'html'): string {
  const text = page.source.replace(/\r\n?/g, '\n').trimEnd();
  if (format === 'text') return text;
  if (format === 'html') return `<pre>${escapeText(text)}</pre>`;
  if (format === 'llm') return prependHeader({ url: page.url }, text);
  return page.kind === 'json' || page.kind === 'xml' ? formatCodeBlock(text, page.kind) : text;
}

const HEADER_LABELS = {
  title: 'Title',
  description: 'Description',
  url: 'URL',
  siteName: 'Site',
  author: 'Author',
  published: 'Published',
  modified: 'Modified',
  lang: 'Language',
} as const;

function prependHeader(facts: Partial<Record<keyof typeof HEADER_LABELS, string | undefined>>, body: string): string {
  const lines = Object.entries(HEADER_LABELS).flatMap(([name, label]) => {
    const value = facts[name as keyof typeof HEADER_LABELS];
    return value ? [`${label}: ${value.replace(/\s+/g, ' ')}`] : [];
  });
  return lines.length > 0 ? `${lines.join('\n')}\n\n${body}` : body;
}
