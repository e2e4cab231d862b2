import { type Element, isTag, isText, type ParentNode } from 'domhandler';
import { getElementsByTagName } from '../../page/elements.ts';
import { getAttribute, isIndentation } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { collapseWhitespace, NON_RENDERED_TAGS } from '../../page/text.ts';
import { isBoilerplateLandmark } from './landmarks.ts';
import { isPlaceholder, NEEDS_SCRIPTS } from './placeholder.ts';

const MAX_SHELL_LENGTH = 1200;
const CONTAINER_TAGS = new Set(['div', 'section', 'article', 'ul', 'ol', 'table', 'tbody']);
const SCRIPT_TYPE = /^(|module|(text|application)\/(x-)?(java|ecma)script|text\/babel|.+-text\/javascript)$/i;
const MOUNT_ID =
  /^(root|app|main|content|application|mount|_+(next|nuxt|gatsby)|svelte|(react|vue|q|main)[-_]?(root|app)|app[-_]?(root|mount|container))$/i;

/** Character counts of the text outside boilerplate landmarks, without loading messages. */
interface TextCensus {
  length: number;
  headingLength: number;
  hasEmptyMount: boolean;
  hasEmptyContainer: boolean;
  ignored: readonly Element[];
}

export function getExecutableScripts(page: Page): Element[] {
  return getElementsByTagName(page, 'script').filter(isExecutable);
}

function isExecutable(script: Element): boolean {
  return SCRIPT_TYPE.test(getAttribute(script, 'type')?.trim() ?? '');
}

export function runsScripts(page: Page): boolean {
  const [body] = getElementsByTagName(page, 'body');
  return getElementsByTagName(page, 'script').some(isExecutable) || Boolean(body && getAttribute(body, 'onload'));
}

/**
 * Returns `empty` if the page has no text outside `ignored`, or only headings beside an empty container, and
 * `unmounted` if it has little text and an empty mount point of a framework.
 */
export function detectMissingContent(page: Page, ignored: readonly Element[] = []): 'empty' | 'unmounted' | undefined {
  const census: TextCensus = { length: 0, headingLength: 0, hasEmptyMount: false, hasEmptyContainer: false, ignored };
  countText(page.document, census);
  const { length, headingLength, hasEmptyMount, hasEmptyContainer } = census;
  if (length > MAX_SHELL_LENGTH) return undefined;
  if (length === 0 || ((hasEmptyContainer || hasEmptyMount) && length === headingLength)) return 'empty';
  return hasEmptyMount ? 'unmounted' : undefined;
}

function countText(parent: ParentNode, census: TextCensus): void {
  for (const node of parent.children) {
    if (census.length > MAX_SHELL_LENGTH) return;
    if (isText(node)) {
      const text = isIndentation(node) ? '' : collapseWhitespace(node.data);
      if (text === '') continue;
      if (isPlaceholder(text) || (text.length < 200 && NEEDS_SCRIPTS.test(text))) census.hasEmptyContainer = true;
      else census.length += text.length;
    } else if (isTag(node) && !NON_RENDERED_TAGS.has(node.name) && !isBoilerplateLandmark(node)) {
      if (census.ignored.includes(node)) continue;
      const lengthBefore = census.length;
      countText(node, census);
      recordElement(node, census.length - lengthBefore, census);
    }
  }
}

function recordElement(element: Element, textLength: number, census: TextCensus): void {
  const { name } = element;
  if (name === 'h1' || name === 'h2') census.headingLength += textLength;
  if (textLength > 0) return;
  const isContainer = CONTAINER_TAGS.has(name);
  if (name === 'main' || name === 'app-root' || (isContainer && MOUNT_ID.test(getAttribute(element, 'id') ?? ''))) {
    census.hasEmptyMount = true;
  } else if ((isContainer && getAttribute(element, 'id')) || name === 'article' || name.includes('-'))
    census.hasEmptyContainer = true;
}
