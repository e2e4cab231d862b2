import { getLinks } from '../../extract/links.ts';
import { getPageMetadata } from '../../extract/metadata/page-metadata.ts';
import type { Page } from '../../page/page.ts';
import { parseJsonLossless } from '../../store/json.ts';
import type { ScrapeData } from './data.ts';
import { getContentScope } from './read.ts';
import type { ScrapeParams } from './parameters.ts';

/** The result fields other than the content. */
export async function describePage(page: Page, params: ScrapeParams): Promise<ScrapeData> {
  const data: ScrapeData = { route: page.kind, contentType: page.contentType };
  if (params.format === 'raw') {
    const { hash } = await import('node:crypto');
    Object.assign(data, { sha256: hash('sha256', page.body), charset: page.charset });
  }
  if (page.kind === 'pdf') {
    const { pages, unreadPages, metadata } = await (await import('../../extract/pdf/pdf.ts')).readPdf(page);
    Object.assign(data, metadata, { pdf: { pageCount: pages.length, unreadPages } });
  }
  if (page.kind !== 'html') return data;
  if (params.format !== 'raw') {
    const metadata = getPageMetadata(page, { readsByline: params.metadata !== false });
    Object.assign(data, { extractionPath: getExtractionPath(params) }, metadata);
  }
  if (params.links) data.links = getLinks(page);
  if (params.metadata) data.metadata = (await import('../../extract/metadata/metadata.ts')).getMetadata(page);
  return data;
}

function getExtractionPath(params: ScrapeParams): ScrapeData['extractionPath'] {
  const { onlyMainContent, include } = getContentScope(params);
  if (onlyMainContent) return 'main-content';
  return include.length > 0 ? 'include' : 'page';
}

/** The content, under the name that its format has in a result. */
export function getContentFields(
  content: string,
  { format = 'markdown' }: ScrapeParams,
  isTruncated = false,
): Partial<ScrapeData> {
  if (format === 'markdown' || format === 'html') return { [format]: content };
  if (format === 'raw') return { rawText: content };
  return format === 'json' && !isTruncated ? { json: parseJsonLossless(content) } : { text: content };
}
