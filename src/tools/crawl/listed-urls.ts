import { resolve } from 'node:path';
import { createUrlList, describeRejectedUrls, readUrlList } from '../../crawl/input/url-list.ts';
import { GleanerError } from '../../core/errors.ts';
import type { CallContext } from '../tool.ts';

export interface ListingCall extends CallContext {
  /** On the command line, the hosts in a person's URL file may be private. */
  isCommand?: boolean;
  /** Tells the person at a terminal why the call is waiting. */
  warn?: (message: string) => void;
}

/** The URLs of `urls` and `urlsFile` together, with a note on any entry that is not one. */
export function readListedUrls(
  { urls = [], urlsFile }: { urls?: string[]; urlsFile?: string },
  { runtime, isCommand }: ListingCall,
): { urls: string[]; notes: string[] } {
  const lists = [createUrlList(urls), ...(urlsFile === undefined ? [] : [readUrlList(resolve(runtime.cwd, urlsFile))])];
  const all = lists.flatMap((list) => list.urls);
  const notes = lists.flatMap(describeRejectedUrls);
  if (all.length === 0) {
    throw new GleanerError(
      'INPUT_INVALID',
      `${urlsFile ?? 'urls'} holds no URL. ${notes.join(' ') || 'Give at least one.'}`,
    );
  }
  if (isCommand) for (const origin of getOrigins(all)) runtime.fetcher.addressFilter.allowUrl(origin, 'listed');
  return { urls: all, notes };
}

export function getOrigins(urls: readonly string[]): string[] {
  return [...new Set(urls.map((url) => new URL(url).origin))];
}
