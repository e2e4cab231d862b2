import { type OutputFormat, formatPage, type ContentScope } from '../../extract/write/format.ts';
import { Page } from '../../page/page.ts';
import type { ExtractParams } from './parameters.ts';

/**
 * Returns the input of a text action. Text sources are unchanged, so that offsets stay valid, and `html` is the
 * original markup unless `scope` selects part of the page.
 */
export async function getPageText(
  sourcePage: Page,
  format: OutputFormat,
  params: ExtractParams,
  scope: ContentScope = {},
): Promise<string> {
  const page = applySourceFormat(sourcePage, params);
  const formatScope = { onlyMainContent: params.onlyMainContent || params.mode === 'readable', ...scope };
  const isText = page.kind === 'text' || page.kind === 'json' || page.kind === 'xml';
  const isEntirePage = !formatScope.onlyMainContent && !formatScope.include?.length;
  if (isText || (page.kind === 'html' && format === 'html' && isEntirePage)) return page.source;
  return formatPage(page, { ...formatScope, format });
}

/** Returns the format in which `patterns` can match: "## Install" occurs only in Markdown, "<a " only in HTML. */
export function chooseSearchFormat(patterns: readonly string[], page: Page): 'text' | 'markdown' | 'html' {
  if (page.kind === 'html' && patterns.some((text) => targetsMarkup(text, page.source))) return 'html';
  return patterns.some((text) => /(?:^|\^|\n|\\n)\(?#(?:#|[ {+]|\\s)|```/.test(text)) ? 'markdown' : 'text';
}

function targetsMarkup(text: string, html: string): boolean {
  const tags = text.matchAll(/(?<!\(\?|\\k)<(?:\\?\/)?([a-z][a-z\d]*|!--)/g).map(([, name]) => `<${name}`);
  const attributes = text.match(/(?:href|src|class|content|data-[\w-]{1,40})=(?=\\?["'[])/g) ?? [];
  return [...tags, ...attributes].some((markup) => html.includes(markup));
}

/** `sourceFormat` overrides the sniffed type of inline content, since HTML and Markdown can each quote the other. */
function applySourceFormat(page: Page, { content, sourceFormat }: ExtractParams): Page {
  if (content === undefined) return page;
  const withContentType = (contentType: string): Page => new Page({ body: page.body, url: page.url, contentType });
  if (sourceFormat === 'html' && page.kind !== 'html') return withContentType('text/html');
  // Content that starts with a tag is HTML to be read as Markdown.
  return sourceFormat === 'markdown' && !/^\s*</.test(content) ? withContentType('text/markdown') : page;
}
