import type { ContextMiddleware } from '../chain.ts';

/** Applies the `encoding` parameter as the charset of `Content-Type`, which outranks a declaration in the page. */
export const overrideEncoding: ContextMiddleware = (request, context, next) => {
  const { encoding } = context.options;
  if (encoding === undefined) return next(request, context);
  return next(request, context).then((response) => {
    if (typeof response.body === 'string') return response;
    const [mediaType] = (response.headers['content-type'] ?? '').split(';');
    return { ...response, headers: { ...response.headers, 'content-type': `${mediaType}; charset=${encoding}` } };
  });
};
