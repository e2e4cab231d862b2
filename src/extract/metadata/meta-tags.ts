import type { Element } from 'domhandler';
import { getElementsByTagName } from '../../page/elements.ts';
import { getAttribute } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { collapseWhitespace } from '../../page/text.ts';

/** The content of the first meta tag with this `name`, `property` or `http-equiv`, in any letter case. */
export function getMetaContent(page: Page, name: string): string | undefined {
  return getMetaContents(page, name)[0];
}

/** Returns the non-empty `content` of every meta tag with this name. */
export function getMetaContents(page: Page, name: string): readonly string[] {
  return getMetaTags(page).get(name.toLowerCase()) ?? [];
}

/** The tags whose names start with a prefix such as `og:`, keyed by the rest. A tag with several values is a list. */
export function getMetaTagsByPrefix(page: Page, prefix: string): Record<string, string | string[]> {
  const tags: [string, string | string[]][] = [];
  for (const [name, contents] of getMetaTags(page)) {
    if (!name.startsWith(prefix)) continue;
    tags.push([name.slice(prefix.length), new Set(contents).size > 1 ? contents : contents[0]!]);
  }
  return Object.fromEntries(tags);
}

/** The non-empty contents of the meta tags, by lower-case name. */
export function getMetaTags(page: Page): ReadonlyMap<string, string[]> {
  return page.memoize(readMetaTags);
}

function readMetaTags(page: Page): Map<string, string[]> {
  const tags = new Map<string, string[]>();
  for (const meta of getElementsByTagName(page, 'meta')) {
    const content = collapseWhitespace(getAttribute(meta, 'content') ?? '');
    if (content === '') continue;
    // A nested `itemprop` describes its enclosing item, not the page.
    const isTopLevel = /^(?:head|body)$/.test((meta.parent as Element).name);
    const keys = [
      getAttribute(meta, 'name'),
      getAttribute(meta, 'property'),
      getAttribute(meta, 'http-equiv'),
      isTopLevel && getAttribute(meta, 'itemprop'),
    ];
    keys.forEach((key, index) => {
      if (key && keys.indexOf(key) === index) tags.getOrInsert(key.trim().toLowerCase(), []).push(content);
    });
  }
  return tags;
}
