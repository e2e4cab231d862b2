import { stripMarkdown } from './plain-text.ts';

/** Offsets into a text; `end` is exclusive. */
export interface TextSpan {
  start: number;
  end: number;
}

export interface OutlineHeading extends TextSpan {
  type: 'heading';
  level: number;
  /** Without its markup. */
  title: string;
}

export interface OutlineCodeBlock extends TextSpan {
  type: 'code-block';
  language: string | undefined;
  code: string;
}

/** A table, a paragraph or one item of a list, as written. */
export interface OutlineTextBlock extends TextSpan {
  type: 'table' | 'paragraph' | 'item';
  text: string;
}

export type OutlineBlock = OutlineHeading | OutlineCodeBlock | OutlineTextBlock;

interface SourceLine extends TextSpan {
  text: string;
}

/** The block that starts on a line, if any, and the index of the first line after it. */
interface BlockParseResult {
  block?: OutlineBlock;
  next: number;
}

const FENCE = /^([ \t>]*(?:(?:[-*+]|\d{1,9}[.)]) +)?)(`{3,}(?=[^`]*$)|~{3,})[ \t]*([\w+#-]*)/;
const HEADING = /^ {0,3}(#{1,6})(?:[ \t]|$)/;
const UNDERLINE = /^ {0,3}(?:=+|-+)[ \t]*$/;
const RULE = /^ {0,3}([-*_])[ \t]*\1[ \t]*\1[-*_ \t]*$/;
const ITEM = /^[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]/;
const COMMENT = /^[ \t]*<!--/;
const INDENT = /^(?: {4}|\t)/;

/** The blocks of a Markdown text, in order and flat. A `#` or `|` inside code starts nothing. */
export function parseOutline(markdown: string): OutlineBlock[] {
  const lines = splitLines(markdown);
  const blocks: OutlineBlock[] = [];
  let inList = false;
  for (let index = skipFrontMatter(lines); index < lines.length;) {
    const { text } = lines[index]!;
    if (/^\S/.test(text) || ITEM.test(text)) inList = ITEM.test(text) && !RULE.test(text);
    const { block, next } = readBlock(lines, index, inList);
    if (block) blocks.push(block);
    index = next;
  }
  return blocks;
}

function splitLines(text: string): SourceLine[] {
  let start = text.startsWith('\ufeff') ? 1 : 0;
  return text
    .slice(start)
    .split(/\r\n?|\n/)
    .map((content) => {
      const line = { text: content, start, end: start + content.length };
      start = line.end + (text.startsWith('\r\n', line.end) ? 2 : 1);
      return line;
    });
}

function skipFrontMatter(lines: SourceLine[]): number {
  if (lines[0]?.text !== '---' || !/^[\w-]+:/.test(lines[1]?.text ?? '')) return 0;
  const close = findLineIndex(lines, 1, (text) => text === '---');
  return close < lines.length ? close + 1 : 0;
}

function readBlock(lines: SourceLine[], index: number, inList: boolean): BlockParseResult {
  const { text } = lines[index]!;
  if (isBlank(text)) return { next: index + 1 };
  if (INDENT.test(text) && !inList) return readIndentedCode(lines, index);
  if (RULE.test(text)) return { next: index + 1 };
  if (COMMENT.test(text)) return { next: findLineIndex(lines, index, (line) => line.includes('-->')) + 1 };
  return readFence(lines, index) ?? readHeading(lines, index) ?? readTable(lines, index) ?? readText(lines, index);
}

function readFence(lines: SourceLine[], index: number): BlockParseResult | undefined {
  const [, margin = '', fence, language] = FENCE.exec(lines[index]!.text) ?? [];
  if (!fence) return undefined;
  const lead = margin.includes('>') ? /^[ \t>]*/ : /^[ \t]*/;
  const getMarginLength = (text: string): number => lead.exec(text)![0].length;
  const close = findLineIndex(lines, index + 1, (text) => {
    const indent = getMarginLength(text);
    return indent < margin.length + 4 && text.startsWith(fence, indent) && /^(?:`+|~+)\s*$/.test(text.slice(indent));
  });
  const code = lines
    .slice(index + 1, close)
    .map(({ text }) => text.slice(Math.min(margin.length, getMarginLength(text))));
  const span = getSpan(lines, index, Math.min(close + 1, lines.length));
  return {
    block: { type: 'code-block', ...span, language: language || undefined, code: code.join('\n') },
    next: close + 1,
  };
}

function readIndentedCode(lines: SourceLine[], index: number): BlockParseResult {
  let next = findLineIndex(lines, index, (text) => !INDENT.test(text) && !isBlank(text));
  while (isBlank(lines[next - 1]!.text)) next--;
  const code = lines.slice(index, next).map(({ text }) => text.replace(INDENT, ''));
  return {
    block: { type: 'code-block', ...getSpan(lines, index, next), language: undefined, code: code.join('\n') },
    next,
  };
}

function readHeading(lines: SourceLine[], index: number): BlockParseResult | undefined {
  const { text, start, end } = lines[index]!;
  const [opener, hashes] = HEADING.exec(text) ?? [];
  if (!opener || !hashes) return undefined;
  const written = text.slice(opener.length).trim();
  const title = stripMarkdown(written.replace(/(?:^|[ \t])(?:#+|\{#[\w-]+\})$/, ''));
  return { block: { type: 'heading', start, end, level: hashes.length, title }, next: index + 1 };
}

function readTable(lines: SourceLine[], index: number): BlockParseResult | undefined {
  if (!startsTable(lines, index)) return undefined;
  const next = findLineIndex(lines, index + 2, (text) => !text.includes('|') || HEADING.test(text));
  return { block: { type: 'table', ...getSpan(lines, index, next), text: joinLines(lines, index, next) }, next };
}

function startsTable(lines: SourceLine[], index: number): boolean {
  const rule = lines[index + 1]?.text ?? '';
  return lines[index]!.text.includes('|') && /^[|:\s-]+$/.test(rule) && rule.includes('|') && rule.includes('-');
}

function readText(lines: SourceLine[], index: number): BlockParseResult {
  const interrupts = [UNDERLINE, RULE, FENCE, HEADING, ITEM, COMMENT];
  const next = findLineIndex(
    lines,
    index + 1,
    (text, lineIndex) => isBlank(text) || interrupts.some((start) => start.test(text)) || startsTable(lines, lineIndex),
  );
  const text = joinLines(lines, index, next);
  const type = ITEM.test(text) ? 'item' : 'paragraph';
  const below = lines[next]?.text ?? '';
  if (type === 'item' || !UNDERLINE.test(below)) return { block: { type, ...getSpan(lines, index, next), text }, next };
  const level = below.includes('=') ? 1 : 2;
  return {
    block: { type: 'heading', ...getSpan(lines, index, next + 1), level, title: stripMarkdown(text) },
    next: next + 1,
  };
}

function findLineIndex(
  lines: SourceLine[],
  from: number,
  predicate: (text: string, lineIndex: number) => boolean,
): number {
  let index = from;
  while (index < lines.length && !predicate(lines[index]!.text, index)) index++;
  return index;
}

function getSpan(lines: SourceLine[], first: number, next: number): TextSpan {
  return { start: lines[first]!.start, end: lines[next - 1]!.end };
}

function joinLines(lines: SourceLine[], first: number, next: number): string {
  return lines
    .slice(first, next)
    .map(({ text }) => text)
    .join('\n');
}

function isBlank(text: string): boolean {
  return text.trim() === '';
}
