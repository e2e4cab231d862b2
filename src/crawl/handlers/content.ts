import type { Element } from 'domhandler';
import type { StageRecord } from '../../extract/fields/record-job.ts';
import { Page } from '../../page/page.ts';
import { getInnerHtml, getOuterHtml } from '../../page/serialize.ts';
import { embedVerbatimText } from '../compiled-document.ts';
import type { HandlerOutput } from '../handler.ts';
import type { CrawlPlan } from '../plan.ts';

/** Adds the column `content`: the page in `format` or, with `each`, the record's own element. */
export async function addContent(
  { reading, fetch }: CrawlPlan,
  page: Page,
  records: readonly StageRecord[],
  { result, notes }: HandlerOutput,
): Promise<void> {
  const { format, onlyMainContent, compile, apiSurface, columns } = reading;
  const { formatPage, formatRegion, getDocumentNotes } = await import('../../extract/write/format.ts');
  for (const note of await getDocumentNotes(page)) notes.push(`${page.url}: ${note}`);
  const options = { onlyMainContent: onlyMainContent || fetch.mode === 'readable' };
  const isConverted = page.kind === 'html' || page.kind === 'pdf';
  const embed = (text: string): string => (isConverted ? text : embedVerbatimText(text, page.contentType));
  const markdown = compile || apiSurface ? await formatPage(page, options) : undefined;
  if (markdown !== undefined) result.markdown = compile ? embed(markdown) : markdown;
  if (!format || (columns && !columns.includes('content'))) return;
  if (!records.some(({ scope }) => scope?.element || (scope && 'json' in scope))) {
    const content = (format === 'markdown' ? markdown : undefined) ?? (await formatPage(page, { ...options, format }));
    result.cells = { ...result.cells, content: reading.isDirectory ? embed(content) : content };
    return;
  }
  for (const { values, scope: { element, json } = {} } of records) {
    if (!element) values.content = JSON.stringify(json);
    else if (format === 'raw') values.content = getOuterHtml(element);
    else if (format === 'json') values.content = await formatPage(createItemPage(element, page), { format });
    else values.content = formatRegion(page, { roots: [element], omit: new Set(), keep: new Set([element]) }, format);
  }
}

/** Table parts are only parsed inside a table. */
function createItemPage(element: Element, page: Page): Page {
  const isCell = element.name === 'td' || element.name === 'th';
  const html = isCell ? getInnerHtml(element) : getOuterHtml(element);
  const body = ['tr', 'tbody', 'thead', 'tfoot'].includes(element.name) ? `<table>${html}</table>` : html;
  return new Page({ body: `<body>${body}`, url: page.resolveUrl('') ?? page.url, contentType: 'text/html' });
}
