import { GleanerError } from '../../core/errors.ts';
import { filterHeadersForTarget } from '../../http/redirects.ts';
import { createBodyTooLargeError } from '../../network/body.ts';
import { parseWebUrl, removeCredentials } from '../../network/request.ts';
import { createPage } from '../../network/response.ts';
import { getAllElements, getElementsByTagName } from '../../page/elements.ts';
import type { Page } from '../../page/page.ts';
import { getInnerHtml, getOuterHtml } from '../../page/serialize.ts';
import type { ContextMiddleware } from '../chain.ts';

const MAX_FRAMES = 20;
const URL_ATTRIBUTES = ['href', 'src', 'action'];

/** Replaces a `<frameset>` document from HTTP with one whose body holds the frames' content, as a render does. */
export const inlineFramesets: ContextMiddleware = async (request, context, next) => {
  const response = await next(request, context);
  const { evaluator } = context;
  if (request.kind !== 'page' || response.mode === 'browser' || response.status >= 300 || !evaluator) return response;
  // Without `followMetaRefresh`, as for the `raw` format, the document stays as it was served.
  if (context.options.followMetaRefresh === false || !(await evaluator.inspect(response)).isFrameset) return response;

  const notes = [...response.notes];
  const visitedUrls = new Set([response.finalUrl]);
  const fetchFrame = async (url: URL): Promise<string> => {
    const headers = filterHeadersForTarget(request.headers, new URL(request.url), url);
    const frameRequest = { ...request, url: removeCredentials(url.href), method: 'GET', headers, body: undefined };
    try {
      const frame = await next(frameRequest, {
        ...context,
        onRedirect: undefined,
        evaluator: evaluator.withoutExtractor(),
      });
      if (frame.status < 300) return await serializeContent(createPage(frame));
      notes.push(`The frame ${frameRequest.url} was omitted: status ${frame.status}.`);
    } catch (error) {
      if (!(error instanceof GleanerError) || context.deadline.signal.aborted) throw error;
      notes.push(`The frame ${frameRequest.url} was omitted: ${error.message}`);
    }
    return '';
  };
  const serializeContent = async (page: Page): Promise<string> => {
    if (page.kind !== 'html') return '';
    const frames = getElementsByTagName(page, 'frame');
    if (frames.length === 0) return serializeBody(page);
    let html = '';
    for (const { attribs } of frames) {
      const url = attribs.src ? parseWebUrl(page.resolveUrl(attribs.src) ?? '') : undefined;
      if (!url || visitedUrls.has(url.href)) continue;
      if (visitedUrls.add(url.href).size > MAX_FRAMES + 1) {
        throw new GleanerError('LIMIT_EXCEEDED', `${response.finalUrl} has more than ${MAX_FRAMES} frames.`);
      }
      html += `<div data-frame>${await fetchFrame(url)}</div>`;
      if (html.length > context.maxBytes) throw createBodyTooLargeError(response.finalUrl, context.maxBytes);
    }
    return html;
  };

  const page = evaluator.getPage(response);
  const head = getElementsByTagName(page, 'head').map(getOuterHtml).join('');
  const body = `<!doctype html><html>${head}<body>${await serializeContent(page)}</body></html>`;
  return { ...response, body, notes };
};

/** The head's scripts and the body, with absolute URLs. It changes the tree of `page`, which nothing else reads. */
function serializeBody(page: Page): string {
  for (const { attribs } of getAllElements(page)) {
    for (const name of URL_ATTRIBUTES)
      if (attribs[name]) attribs[name] = page.resolveUrl(attribs[name]) ?? attribs[name];
  }
  const [head, body] = [getElementsByTagName(page, 'head')[0], getElementsByTagName(page, 'body')[0]];
  const headScripts = getElementsByTagName(page, 'script').filter(({ parent }) => parent === head);
  return headScripts.map(getOuterHtml).join('') + getInnerHtml(body ?? page.document);
}
