import { Page } from '../page/page.ts';
import type { FetchResponse } from './types.ts';

export function createPage({ body, finalUrl, headers }: Pick<FetchResponse, 'body' | 'finalUrl' | 'headers'>): Page {
  return new Page({ body, url: finalUrl, contentType: headers['content-type'] });
}
