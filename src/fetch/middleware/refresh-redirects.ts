import { GleanerError } from '../../core/errors.ts';
import { filterHeadersForTarget } from '../../http/redirects.ts';
import type { ContextMiddleware } from '../chain.ts';
import { getRefreshTarget } from '../inspection.ts';

const MAX_REFRESHES = 3;

/** Follows `<meta http-equiv=refresh>` and the `Refresh` header as redirects. */
export const followRefreshRedirects: ContextMiddleware = async (request, context, next) => {
  const { evaluator, options } = context;
  let response = await next(request, context);
  if (request.kind !== 'page' || !evaluator || options.followMetaRefresh === false) return response;
  for (let refreshCount = 0; response.status < 300; refreshCount++) {
    const { url, finalUrl, redirects, notes } = response;
    const target = response.headers.refresh
      ? getRefreshTarget(response.headers.refresh, evaluator.getPage(response))
      : (await evaluator.inspect(response)).refreshUrl;
    if (target === undefined) break;
    if (refreshCount === MAX_REFRESHES) {
      const message = `${url} still redirects after ${MAX_REFRESHES} meta refreshes. Request ${finalUrl}, or set \`followMetaRefresh\` to false.`;
      throw new GleanerError('LIMIT_EXCEEDED', message, { url, finalUrl });
    }
    await context.onRedirect?.(target);
    const headers = filterHeadersForTarget(request.headers, new URL(request.url), new URL(target));
    delete headers['content-type'];
    response = await next({ ...request, url: target, method: 'GET', headers, body: undefined }, context);
    response.url = url;
    response.redirects = [...redirects, finalUrl, ...response.redirects];
    response.notes = [...notes, `Followed a meta refresh to ${target}.`, ...response.notes];
  }
  return response;
};
