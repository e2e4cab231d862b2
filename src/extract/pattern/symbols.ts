import type { OutlineBlock, OutlineCodeBlock, OutlineHeading, TextSpan } from '../outline.ts';
import { parseDetails, truncateDescription } from '../surface/details.ts';
import { parseSignature, MAX_SIGNATURE_LENGTH } from '../surface/signature.ts';
import { parseClassName, parseHeadingSignature } from '../surface/surface.ts';

export interface CodeSymbol extends TextSpan {
  type: 'symbol';
  name: string;
  kind: 'function' | 'class' | 'interface' | 'type' | 'enum' | 'variable';
  signature: string;
  description: string | undefined;
  language: string | undefined;
}

const KINDS: Record<string, CodeSymbol['kind']> = {
  function: 'function',
  def: 'function',
  fn: 'function',
  func: 'function',
  class: 'class',
  struct: 'class',
  interface: 'interface',
  trait: 'interface',
  type: 'type',
  enum: 'enum',
  const: 'variable',
  let: 'variable',
  var: 'variable',
};

const MODIFIERS = String.raw`(?:(?:export|default|declare|abstract|async|public|final|unsafe|pub(?:\(\w+\))?) ){0,4}`;
const DECLARATION = new RegExp(
  String.raw`^([ \t]*)${MODIFIERS}(${Object.keys(KINDS).join('|')})\*? (?:\([^()\n]{1,80}\) |mut )?([\p{L}_$][\p{L}\p{N}_$]*)` +
    String.raw`(?= ?(?:[(<{:=;]|$)| (?:extends|implements|struct|interface)\b)`,
  'gmu',
);
const FUNCTION_VALUE = /= ?(?:async )?(?:function\b|(?:\([^()]*\)|\w+)(?::[^=]+)? ?=>)/;

/** Returns the declarations in a Markdown text's code blocks, and the functions and classes named by its headings. */
export function findSymbols(markdown: string, blocks: readonly OutlineBlock[]): CodeSymbol[] {
  const symbols = blocks.flatMap((block, index) => {
    if (block.type === 'heading') return findHeadingSymbols(block, blocks[index + 1]);
    return block.type === 'code-block' ? findDeclarations(markdown, block) : [];
  });
  // A text without a fence may be a source file, whose indented lines only look like code blocks.
  if (/^[ \t>]*(?:```|~~~)/m.test(markdown)) return symbols;
  const inFile = findDeclarations(markdown, { start: 0, end: markdown.length, language: undefined });
  return inFile.length > 0 ? inFile : symbols;
}

function findHeadingSymbols({ title, start, end }: OutlineHeading, next: OutlineBlock | undefined): CodeSymbol[] {
  const className = parseClassName(title);
  const name = className ?? parseHeadingSignature(title)?.name;
  if (!name) return [];
  const { description } = parseDetails(next ? [next] : []);
  const kind = className ? 'class' : 'function';
  return [{ type: 'symbol', start, end, name, kind, signature: title, description, language: undefined }];
}

function findDeclarations(markdown: string, block: Pick<OutlineCodeBlock, 'start' | 'end' | 'language'>): CodeSymbol[] {
  const code = markdown.slice(block.start, block.end);
  const margin = /^[ \t]*/.exec(code)![0].length;
  return Array.from(code.matchAll(DECLARATION)).flatMap(({ 1: indent = '', 2: keyword = '', 3: name = '', index }) => {
    const offset = index + indent.length;
    const lookahead = code.slice(offset, offset + MAX_SIGNATURE_LENGTH);
    const line = /^.*/.exec(lookahead)![0];
    const declaredKind = KINDS[keyword]!;
    if (declaredKind === 'variable' && (indent.length > margin || /= ?require\(/.test(line))) return [];
    const kind = declaredKind === 'variable' && FUNCTION_VALUE.test(line) ? 'function' : declaredKind;
    const signature =
      (declaredKind === 'function' && parseSignature(lookahead)?.text) || line.replace(/ ?[{:;]?\s*$/, '');
    const description =
      findDocstring(lookahead) ?? findLeadingComment(code.slice(Math.max(0, index - MAX_SIGNATURE_LENGTH), index));
    const start = block.start + offset;
    return [
      { type: 'symbol', start, end: start + line.length, name, kind, signature, description, language: block.language },
    ];
  });
}

function findDocstring(declaration: string): string | undefined {
  const text = /^[^:\n]*(?:\([^()]*\)[^:\n]*)?:\s+("""|''')([^]*?)\1/.exec(declaration)?.[2];
  return truncateDescription(text?.replace(/\s+/g, ' ') ?? '');
}

function findLeadingComment(code: string): string | undefined {
  const lines: string[] = [];
  for (const line of code.split('\n').slice(0, -1).reverse()) {
    const text = /^(?:\/\/[/!]?|\/?\*+\/?|#(?= ))(.*)$/.exec(line.trim())?.[1];
    if (text === undefined) break;
    lines.unshift(text.replace(/\*\/$/, '').trim());
  }
  const firstTag = lines.findIndex((line) => line.startsWith('@'));
  return truncateDescription(lines.slice(0, firstTag < 0 ? undefined : firstTag).join(' '));
}
