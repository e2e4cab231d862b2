import { isDeepStrictEqual } from 'node:util';
import { isTag, isText, type ParentNode } from 'domhandler';
import type { Page } from '../page/page.ts';
import type { ExtractionResult } from './types.ts';

/** Scripts routinely add text to these, such as a cart count, without changing the page's content. */
const IGNORED_TAGS = new Set(['head', 'script', 'style', 'template', 'nav', 'footer', 'dialog']);

/** The fields that a render changed or supplied. */
export function listChangedFields(http: ExtractionResult<unknown>, rendered: ExtractionResult<unknown>): string[] {
  const names = Object.keys({ ...http.fields, ...rendered.fields });
  const changed = names.filter((name) => !isDeepStrictEqual(http.fields?.[name], rendered.fields?.[name]));
  return [...new Set([...changed, ...http.missing.filter((name) => !rendered.missing.includes(name))])];
}

export function listAddedLinks(http: ExtractionResult<unknown>, rendered: ExtractionResult<unknown>): string[] {
  return [...new Set(rendered.links).difference(new Set(http.links))];
}

/** Whether the rendered page has a word that the page from HTTP lacks. */
export function hasAddedText(http: Page, rendered: Page): boolean {
  return !collectWords(rendered.document, new Set()).isSubsetOf(collectWords(http.document, new Set()));
}

function collectWords(parent: ParentNode, words: Set<string>): Set<string> {
  for (const node of parent.children) {
    if (isText(node)) for (const word of node.data.match(/\S+/g) ?? []) words.add(word);
    else if (isTag(node) && !IGNORED_TAGS.has(node.name)) collectWords(node, words);
  }
  return words;
}
