import { getHeapStatistics } from 'node:v8';
import { type MappedUrl, SitemapLoader } from '../../crawl/sitemap-loader.ts';
import { normalizeListedUrl } from '../../crawl/urls.ts';
import { moveCredentialsToHeaders } from '../../network/request.ts';
import { LIMITS } from '../../core/limits.ts';
import type { CallContext, Result } from '../tool.ts';
import type { MapParams } from './parameters.ts';

export interface MapData {
  seedUrl: string;
  urls: MappedUrl[];
  /** The site's hosts, and their directories to a depth of `TREE_DEPTH`. */
  tree: MapTreeNode[];
  /** The sitemap files that were read. */
  sitemaps: string[];
}

export interface MapTreeNode {
  name: string;
  /** Number of URLs in this subtree. */
  count: number;
  children?: MapTreeNode[];
}

const TREE_DEPTH = 3;

export async function run(
  { url, maxSitemaps = 20, ...options }: MapParams,
  call: CallContext,
): Promise<Result<MapData>> {
  const [seed, withLogin] = moveCredentialsToHeaders(url, options);
  const seedUrl = new URL(seed).href;
  await using client = call.runtime.fetcher.createClient(withLogin, { signal: call.signal, headerUrls: [seedUrl] });
  const loader = new SitemapLoader(client, seedUrl);
  const entriesByKey = new Map<string, MappedUrl>();
  let remainingBytes = Math.min(LIMITS.mapBytes, getHeapStatistics().heap_size_limit / 2);
  const addEntries = (entries: MappedUrl[]): void => {
    for (const entry of entries) {
      const existingEntry = entriesByKey.getOrInsert(normalizeListedUrl(entry.url), entry);
      if (existingEntry === entry) remainingBytes -= estimateEntryBytes(entry);
      if (entry.title) existingEntry.title ??= entry.title;
    }
    call.onProgress?.({ done: entriesByKey.size });
  };
  for await (const entries of loader.loadSitemaps((attemptedCount) => attemptedCount < maxSitemaps)) {
    addEntries(entries);
    if (remainingBytes < 0) break;
  }
  if (remainingBytes >= 0) addEntries(await loader.loadLlmsText());
  else
    loader.notes.push(
      `Result truncated at ${entriesByKey.size} URLs: the memory limit was reached. Pass one sitemap file as url.`,
    );
  const urls = [...entriesByKey.values()];
  const unread =
    loader.unreadFileCount > 0
      ? [`${loader.unreadFileCount} more sitemap files were not read. Raise maxSitemaps for them.`]
      : [];
  const paths = urls.map(({ url }) => url.slice(url.indexOf('//') + 2).split('?', 1)[0]!);
  const data = { seedUrl, urls, tree: buildTree(paths, TREE_DEPTH + 1), sitemaps: loader.sitemaps };
  return { status: 'ok', data, url: seedUrl, notes: [...loader.notes, ...unread] };
}

/** Estimates the memory of an entry, its key, its tree node and its JSON. */
function estimateEntryBytes({ url, sourceUrl, lastmod = '' }: MappedUrl): number {
  return 400 + 6 * (url.length + lastmod.length) + 2 * sourceUrl.length;
}

function buildTree(paths: string[], depth: number): MapTreeNode[] {
  const nestedPaths = paths.filter((path) => path.includes('/'));
  const groups = Map.groupBy(nestedPaths, (path) => path.slice(0, path.indexOf('/')));
  const nodes = [...groups].map(([name, members]): MapTreeNode => {
    const childPaths = depth > 1 ? members.map((path) => path.slice(name.length + 1)) : [];
    const children = childPaths.length > 0 ? buildTree(childPaths, depth - 1) : [];
    return { name, count: members.length, ...(children.length > 0 && { children }) };
  });
  // Where URLs end in a slash, every page is its own directory, so directories with one URL are omitted.
  return nodes.filter(({ count }) => count > 1 || depth > TREE_DEPTH).sort((a, b) => b.count - a.count);
}
