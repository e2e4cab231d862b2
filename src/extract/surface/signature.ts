export interface ApiParameter {
  name: string;
  type?: string;
  optional?: true;
  default?: string;
  description?: string;
}

export interface Signature {
  /** Qualified as in the source: `fs.readFile`. */
  name: string;
  /** On one line. */
  text: string;
  parameters: ApiParameter[];
  returns: string | undefined;
  /** True if a keyword or type marks this as a declaration rather than a call. */
  declared: boolean;
  /** What follows the parameters and the return type. */
  rest: string;
}

/** Also bounds the run time of the patterns below. */
export const MAX_SIGNATURE_LENGTH = 1500;

const NAME = String.raw`[\p{L}_$][\p{L}\p{N}_$]*`;
const PATH = String.raw`\.?${NAME}(?:(?:\.|::|#|->)${NAME}|\[Symbol\.\w+\])*[?!]?`;
const HEAD = new RegExp(String.raw`^((?:[\w<>[\],]+[ *&]+){0,6}?)(${PATH})(?:<[^()]{0,200}>)?( ?)\(`, 'u');
const KEYWORDS =
  /\b(?:export|default|declare|pub|public|private|protected|static|abstract|async|extern|function|def|fn|func|fun|class|new)\b/g;
const STATEMENTS = /\b(?:if|for|while|switch|catch|return|await|throw|import|typeof|assert|print)\b(?![.\w])/;
const ARROW = /^ ?(?::|->|=>|→|⇒) ?/;

/** Reads the call or declaration that a text starts with, such as `fs.open(path[, flags])` or `int f(char *s);`. */
export function parseSignature(source: string): Signature | undefined {
  if (!source.slice(0, 300).includes('(')) return undefined;
  const text = source.slice(0, MAX_SIGNATURE_LENGTH).replace(/\s+/g, ' ').trim();
  const [head, prefix = '', name = '', space] = HEAD.exec(text) ?? [];
  const close = head ? findClosingParenthesis(text, head.length) : -1;
  if (!head || close < 0 || STATEMENTS.test(prefix) || name === 'function' || name === 'async') return undefined;
  const inside = text.slice(head.length, close);
  const arrow = ARROW.exec(text.slice(close + 1))?.[0] ?? '';
  const returnType = arrow && readLeadingType(text.slice(close + 1 + arrow.length), arrow.includes('→'));
  const leadingType = prefix.replace(KEYWORDS, '').trim();
  const declared = Boolean(prefix.replace('new ', '') || returnType);
  // "Options (advanced)" and "Limits for file(s)" are prose.
  if ((space && !returnType && !/[._]|\p{Ll}\p{Lu}/u.test(name)) || (inside === 's' && !declared)) return undefined;
  const end = close + 1 + (returnType ? arrow.length + returnType.length : 0);
  if (leadingType && !/^ ?[;{]/.test(text.slice(end)) && !isType(leadingType)) return undefined;
  return {
    name: name.replace(/^\./, ''),
    text: text.slice(0, end),
    parameters: splitParameters(inside).flatMap((piece) => parseParameter(piece) ?? []),
    returns: returnType || leadingType || undefined,
    declared,
    rest: text.slice(end).trim(),
  };
}

/** Returns `readFile` for `fs.readFile`. */
export function getUnqualifiedName(name: string): string {
  return name.split(/\.|::|#|->/).at(-1)!;
}

/**
 * A type ends at the first top-level space that is not part of an operator. A SQL type can be several lower-case words.
 */
function readLeadingType(text: string, isSql: boolean): string {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(
    / ?(?:[|&]|=>|::) ?| (?:is|or) |\b(?:typeof|keyof|readonly|impl|dyn|mut) |./g,
  )) {
    if (/^[([{<]$/.test(token)) depth++;
    else if (/^[)\]}>]$/.test(token)) depth--;
    const continuesType = isSql && token === ' ' && /^ [a-z_]+\b(?! ?\()/.test(text.slice(index, index + 40));
    if (depth <= 0 && /^[ ;:]$/.test(token) && !continuesType) return text.slice(0, index);
  }
  return text;
}

function isType(text: string): boolean {
  return /[*&<[_]|\b(?:void|int|long|bool|boolean|char|float|double|[sS]tring)$/.test(text);
}

function findClosingParenthesis(text: string, from: number): number {
  let depth = 1;
  for (const { 0: token, index } of text.slice(from).matchAll(/"[^"]*"|'[^']*'|[()]/g)) {
    if (token === '(') depth++;
    if (token === ')' && --depth === 0) return from + index;
  }
  return -1;
}

/** Splits at top-level commas. A bracket that does not follow a type marks optional parameters, as in `a[, b]`. */
function splitParameters(list: string): { text: string; optional: boolean }[] {
  const pieces = [{ text: '', optional: false }];
  let nested = 0;
  let optional = 0;
  for (const { 0: token, index } of list.matchAll(/"[^"]*"|'[^']*'|[=-]>|\[\]|./g)) {
    const piece = pieces.at(-1)!;
    const opensOptional = token === '[' && (piece.text.trim() === '' || /^\[ ?,/.test(list.slice(index, index + 3)));
    if (nested === 0 && opensOptional) optional++;
    else if (nested === 0 && token === ']') optional--;
    else if (nested === 0 && token === ',') pieces.push({ text: '', optional: false });
    else {
      if (/^[([{<]$/.test(token)) nested++;
      if (/^[)\]}>]$/.test(token) && nested > 0) nested--;
      if (piece.text.trim() === '') piece.optional = optional > 0;
      piece.text += token;
    }
  }
  return pieces;
}

const NAME_FIRST = new RegExp(
  String.raw`^((?:\.\.\.|\*{1,2})?${NAME}|\{.*?\})(\?)?(?: ?: ?(.+?))?(?: ?=(?!>) ?(.+))?$`,
  'u',
);
const TYPE_FIRST = new RegExp(String.raw`^([\w ,.<>[\]*&:]+[ *&])(${NAME})((?:\[\w*\])*)$`, 'u');

function parseParameter(piece: { text: string; optional: boolean }): ApiParameter | undefined {
  const text = piece.text.trim();
  const [, leadingName, mark, trailingType, fallback] = NAME_FIRST.exec(text) ?? [];
  const [, leadingType, trailingName, dimensions = ''] = TYPE_FIRST.exec(text) ?? [];
  const name = leadingName ?? trailingName;
  const type = leadingName ? trailingType : leadingType?.trim().concat(dimensions);
  if (!name || ['void', 'self', 'cls'].includes(name)) return undefined;
  return {
    name,
    ...(type && { type }),
    ...((piece.optional || mark || fallback) && { optional: true }),
    ...(fallback && { default: fallback }),
  };
}
