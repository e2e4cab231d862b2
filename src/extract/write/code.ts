import { type AnyNode, type Element, isTag, isText } from 'domhandler';
import { getNextElement, getParentElement, getPreviousElement } from '../../page/matcher.ts';
import { getAttribute, hasAttribute } from '../../page/nodes.ts';
import { getDocumentStyles } from '../../page/style/document-styles.ts';
import { BLOCK_TAGS, getRawText, getText } from '../../page/text.ts';
import { isOmitted } from '../../page/text/omission.ts';

const GUTTER_CLASS =
  /(?:^|[\s_-])(?:gutter|gl|line-?nos?|lnt?|line-?num(?:ber)?s?(?:-rows)?|linenodiv|blob-num|ln-numbers|crayon-nums)(?:\s|$)/i;
const CODE_LINE_CELL_CLASS = /(?:^|\s)(?:blob-code|hljs-ln-code|line-content)(?:\s|$)/;
const LINE_CLASS = /(?:^|\s)(?:line|code-line|token-line|ec-line)(?:\s|$)/;
const LANGUAGE_CLASS =
  /(?:^|\s)(?:lang(?:uage)?-|highlight-(?:source-|text-)?|brush:\s*|sourceCode\s+|src-)([\w+#.-]+)/;
const BARE_LANGUAGE_CLASS = /^(?:hljs|highlight) ([\w+#]+)$|^([\w+#]+) hljs$/;
const BADGE_CLASS = /(?:^|[\s_-])lang(?:uage)?(?:[_-]?(?:badge|label|name|tag))?(?:\s|$)/i;
const ADDED_LINE_CLASS = /(?:^|[\s_-])(?:add(?:ed|ition)?|ins(?:erted)?)(?:\s|$)/;
const REMOVED_LINE_CLASS = /(?:^|[\s_-])(?:removed?|del(?:eted|etion)?)(?:\s|$)/;
const NO_LANGUAGE = /^(?:none|default|plain|undefined|nohighlight|notranslate|highlight|auto)$/;

/** How many wrappers above a block may name its language; a table with a gutter takes five. */
const WRAPPER_DEPTH = 6;

/** Whether an element holds a highlighter's line numbers and nothing else. */
export function isGutter(element: Element): boolean {
  const classes = getAttribute(element, 'class') ?? '';
  // Hugo gives the same class to the cell of numbers and to the cell of code.
  const isNamed = classes === 'lntd' ? element.parent?.children.find(isTag) === element : GUTTER_CLASS.test(classes);
  if (!isNamed || element.name === 'code') return false;
  return (element.name !== 'td' || isCodeCell(getNextElement(element))) && /^[\d\s:.|]*$/.test(getText(element));
}

/** A `pre`, or several lines of `code` that a highlighter or a style shows as a block without one. */
export function isCodeBlock(element: Element): boolean {
  if (element.name !== 'code') return element.name === 'pre';
  const { class: classes = '', style = '' } = element.attribs;
  const isStyled = /\b(?:language-|hljs\b|block\b)/.test(classes) || /white-space\s*:\s*pre/.test(style);
  return isStyled && getCodeText(element).trim().includes('\n');
}

/** Whether a table is a listing with one row for each line. */
export function isCodeTable(firstRow: readonly (Element | undefined)[]): boolean {
  return CODE_LINE_CELL_CLASS.test(firstRow.at(-1)?.attribs.class ?? '');
}

function isCodeCell(cell: Element | undefined): boolean {
  return /code|lntd|line-content/.test(cell?.attribs.class ?? '') || cell?.children.find(isTag)?.name === 'pre';
}

export interface CodeListing {
  code: string;
  /** Whether the page marks added or removed lines. Each line of `code` then starts with `+`, `-` or a space. */
  isDiff: boolean;
}

/** The code in a block as its author wrote it, without line numbers or copy buttons. */
export function readCode(block: Element, isRead: (node: AnyNode) => boolean): CodeListing {
  let code = '';
  let isAtLineStart = true;
  const diffSigns = new Map<number, string>();
  const append = (text: string): void => {
    code += text;
    if (text) isAtLineStart = text.endsWith('\n');
  };
  const visit = (node: AnyNode): void => {
    if (isBetweenRows(node) || !isRead(node)) return;
    if (isText(node)) return append(node.data);
    if (!isTag(node) || isCodeDecoration(node)) return;
    if (node.name === 'br') return append('\n');
    if (node.name === 'tr') return append(`${readCode(node, isRead).code}\n`);
    const isBlock = BLOCK_TAGS.has(node.name);
    if (isBlock && !isAtLineStart) append('\n');
    const start = code.length;
    const sign = isAtLineStart ? getDiffSign(node) : undefined;
    if (sign) diffSigns.set(start, sign);
    node.children.forEach(visit);
    const endsLine = isBlock ? !startsWithBreak(node.next) : isLineWrapper(node.next) && isLineWrapper(node);
    if (endsLine && (!isAtLineStart || (code.length === start && isLineWrapper(node)))) append('\n');
  };
  block.children.forEach(visit);
  const text = code.replace(/\n$/, '');
  const marked = diffSigns.size > 0 ? text.replace(/^/gm, (_, offset: number) => diffSigns.get(offset) ?? ' ') : text;
  return { code: marked.replace(/\r\n?/g, '\n'), isDiff: diffSigns.size > 0 };
}

export function getCodeText(block: Element): string {
  const styles = getDocumentStyles(block);
  return readCode(block, (node) => !isTag(node) || !isOmitted(node, styles)).code;
}

/** The sign of a line that is marked as added or removed only by its style. */
function getDiffSign(line: Element): string | undefined {
  const classes = getAttribute(line, 'class') ?? '';
  const sign = ADDED_LINE_CLASS.test(classes) ? '+' : REMOVED_LINE_CLASS.test(classes) ? '-' : undefined;
  if (sign === undefined || !(isLineWrapper(line) || /diff|line/.test(classes))) return undefined;
  return getRawText(line).startsWith(sign) ? undefined : sign;
}

function isCodeDecoration(element: Element): boolean {
  return element.name === 'button' || element.name === 'svg' || isGutter(element);
}

/** The label beside or inside a `pre` that names its language, and the copy buttons around it. */
export function findCodeDecorations(block: Element): Element[] {
  const language = getCodeLanguage(block).toLowerCase();
  return getCodeNeighbours(block).filter((element) => {
    if (element.name === 'button') return /copy/i.test(`${getAttribute(element, 'class')} ${getText(element)}`);
    return isLanguageBadge(element) || (language !== '' && getLabelText(element)?.toLowerCase() === language);
  });
}

/** Up to two siblings on each side of `block` and of its wrapper, and the first child if it precedes a `code`. */
function getCodeNeighbours(block: Element): Element[] {
  const parent = getParentElement(block);
  const isWrapped = parent?.name === 'div' && !getPreviousElement(block) && !getNextElement(block);
  const neighbours = (isWrapped ? [parent] : [block]).flatMap((element) =>
    [getPreviousElement, getNextElement].flatMap((traverse) => {
      const first = traverse(element);
      return [first, first && traverse(first)];
    }),
  );
  const firstChild = block.children.find(isTag);
  if (firstChild && getNextElement(firstChild)?.name === 'code') neighbours.push(firstChild);
  return neighbours.filter((element): element is Element => /^(?:div|span|small|button)$/.test(element?.name ?? ''));
}

function isLanguageBadge(element: Element): boolean {
  return BADGE_CLASS.test(getAttribute(element, 'class') ?? '') && /^[\w+#.-]{1,20}$/.test(getLabelText(element) ?? '');
}

/** The text of a small element without its buttons; undefined for a larger one. */
function getLabelText({ children }: Element, depth = 0): string | undefined {
  if (children.length > 5 || depth > 2) return undefined;
  const parts = children.map((child) => {
    if (!isTag(child)) return isText(child) ? child.data : '';
    if (child.name === 'pre' || child.name === 'code') return undefined;
    return child.name === 'button' || child.name === 'svg' ? '' : getLabelText(child, depth + 1);
  });
  return parts.includes(undefined) ? undefined : parts.join('').trim();
}

/** The indentation of a table's own markup is not code. */
function isBetweenRows(node: AnyNode): boolean {
  return isText(node) && /^(?:table|tbody|tr)$/.test((node.parent as Element).name);
}

/** A highlighter's wrapper of one line, which a style sheet may break in place of a line feed. */
function isLineWrapper(node: AnyNode | null): boolean {
  if (!node || !isTag(node)) return false;
  return LINE_CLASS.test(getAttribute(node, 'class') ?? '') || hasAttribute(node, 'data-line');
}

function startsWithBreak(node: AnyNode | null): boolean {
  return node !== null && isText(node) && node.data.startsWith('\n');
}

/** The language that the block, its `code` element or a wrapper around it names, or its badge; else the empty string. */
export function getCodeLanguage(block: Element): string {
  const candidates = [...block.children.filter((node): node is Element => isTag(node) && node.name === 'code'), block];
  const own = candidates.length;
  for (let node = block.parent; node && isTag(node) && candidates.length < own + WRAPPER_DEPTH; node = node.parent) {
    // On a page's outer elements, `lang-en` is the language of the prose.
    if (!/^(?:div|figure|td|tr|tbody|table)$/.test(node.name)) break;
    if (/highlight|code|language-/i.test(getAttribute(node, 'class') ?? '') || node === block.parent)
      candidates.push(node);
  }
  for (const { attribs } of candidates) {
    const classes = attribs.class ?? '';
    const bare = BARE_LANGUAGE_CLASS.exec(classes);
    const named = attribs['data-language'] ?? attribs['data-lang'] ?? LANGUAGE_CLASS.exec(classes)?.[1];
    const language = named ?? bare?.[1] ?? bare?.[2] ?? '';
    if (/^[\w+#.-]+$/.test(language) && !NO_LANGUAGE.test(language)) return language;
  }
  const badge = getCodeNeighbours(block).find(isLanguageBadge);
  return badge ? getLabelText(badge)!.toLowerCase() : '';
}

/** A fenced block whose fence is longer than any run of backticks inside it. */
export function formatCodeBlock(code: string, language: string): string {
  const fence = '`'.repeat(Math.max(3, getLongestBacktickRun(code) + 1));
  return `${fence}${language}\n${code}\n${fence}`;
}

export function formatCodeSpan(code: string): string {
  const fence = '`'.repeat(getLongestBacktickRun(code) + 1);
  const padding = code.startsWith('`') || code.endsWith('`') ? ' ' : '';
  return fence + padding + code + padding + fence;
}

function getLongestBacktickRun(code: string): number {
  return code.match(/`+/g)?.reduce((longest, run) => Math.max(longest, run.length), 0) ?? 0;
}
