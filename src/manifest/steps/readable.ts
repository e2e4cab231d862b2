import { getMainContent } from '../../extract/content/main-content.ts';
import { getPageMetadata } from '../../extract/metadata/page-metadata.ts';
import { toHtml } from '../../extract/write/html.ts';
import { toText } from '../../extract/write/text.ts';
import { Page } from '../../page/page.ts';
import { getFirstLine } from '../language/transforms.ts';

/** What the `readable` step stores. */
export function extractArticle(html: string, url: string): { ok: boolean } & Record<string, unknown> {
  const page = new Page({ body: html, url });
  const region = getMainContent(page);
  const textContent = toText(region);
  if (textContent.trim() === '') return { ok: false, reason: 'The page has no readable content.' };
  const { title, description, author, siteName } = getPageMetadata(page);
  return {
    ok: true,
    title,
    excerpt: description ?? getFirstLine(textContent),
    byline: author,
    siteName,
    textContent,
    contentHtml: toHtml(page, region),
    length: textContent.length,
  };
}
