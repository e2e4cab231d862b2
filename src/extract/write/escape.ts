/** The block that contains a run of inline content. Only in a paragraph can a line start another block. */
export type InlineContext = 'paragraph' | 'heading' | 'cell';

/** A range of a line that is page text; everything else is generated markup. */
interface TextRange {
  start: number;
  end: number;
  inLink: boolean;
}

const HAS_SPECIAL = /[_\\*~`[\]!<&]/;
const SPECIAL = /_+|[\\*~`[\]!<&]/g;

/** For each character that acts in pairs: what could open, and what could close after it. */
const DELIMITER_PAIRS: Record<string, [opener: RegExp, closer: RegExp]> = {
  '*': [/\*[^ *]/, /[^ *]\*/],
  '~': [/~[^ ~]/, /[^ ~]~/],
  '`': [/`[^`]/, /`/],
  _: [/(?<![\p{L}\p{N}_])_+[^ _]/u, /[^ _]_+(?![\p{L}\p{N}_])/u],
};

/** Sticky patterns that must match at a character for it to be parsed as markup. */
const MARKUP_PATTERNS: Record<string, RegExp> = {
  '\\': /\\[!-/:-@[-`{-~\n]/y,
  '<': /<(?:[a-z/!?]|[^\s<>@]+@)/iy,
  '&': /&#?[a-z\d]+;/iy,
  ']': /\]\(/y,
  '*': /(?<! ).|.(?! )/sy,
  '~': /(?<! ).|.(?! )/sy,
  '`': /`/y,
  _: /(?!(?<= )_+ )(?:(?<![\p{L}\p{N}])_|_+(?![\p{L}\p{N}_]))/uy,
};
const BRACKETED = /\[[^[\]]*\](?!\()/y;

/** The character that would make a line a heading, quote, item, rule, underline, table or fence. */
const BLOCK_START =
  /^(?=#{1,6}(?: |$)|>|[-+*](?: |$)|~~~|```+[^`\n]*$|=+$|([*_])(?: *\1){2,}$|[|: ]*-[-|: ]*$)|(?<=^\d{1,9})(?=[.)](?: |$))/gm;
const MAY_START_BLOCK = /^[-#>+*~`=_|:\d[]/;
/** A link definition, a task's box or an alert. */
const BRACKET_START = /^\[(?:[ xX]\](?:\s|$)|![A-Za-z]+\]$|(?:[^[\]\\]|\\.)*\]:)/s;

/** Joins markup and text, with the backslashes that keep the text from being read as markup and no others. */
export class EscapedLine {
  readonly #ranges: TextRange[] = [];
  #line = '';
  /** Most lines need no escaping; these flags skip the search. */
  #hasSpecial = false;
  #mayStartBlock = false;

  appendMarkup(markup: string): void {
    this.#line += markup;
  }

  appendText(text: string, inLink: boolean): void {
    const start = this.#line.length;
    const last = this.#ranges.at(-1);
    this.#hasSpecial ||= HAS_SPECIAL.test(text);
    this.#mayStartBlock ||= text.includes('\n') || (start === 0 && MAY_START_BLOCK.test(text));
    this.#line += text;
    if (last?.end === start) last.end += text.length;
    else this.#ranges.push({ start, end: start + text.length, inLink });
  }

  finish(context: InlineContext): string {
    const line = this.#hasSpecial ? escapeInline(this.#line, this.#ranges) : this.#line;
    if (context === 'heading') return line.endsWith('#') ? line.replace(/(?<=^| )(?=#+$)/, '\\') : line;
    if (context === 'cell') return line.replaceAll('|', '\\|').replaceAll('\n', '<br>');
    if (!this.#mayStartBlock) return line;
    const safe = line.replace(BLOCK_START, '\\');
    return (BRACKET_START.test(safe) ? '\\' : '') + safe.replaceAll('\n', '  \n');
  }
}

function escapeInline(line: string, ranges: readonly TextRange[]): string {
  const paired: Record<string, boolean> = {};
  let escaped = '';
  let copied = 0;
  let next = 0;
  let balancedAt = -1;
  SPECIAL.lastIndex = 0;
  for (let match; (match = SPECIAL.exec(line));) {
    const { index, 0: found } = match;
    while (next < ranges.length && ranges[next]!.end <= index) next++;
    const range = ranges[next];
    if (!range) break;
    if (index < range.start) {
      SPECIAL.lastIndex = range.start;
      continue;
    }
    const character = found[0]!;
    let isMarkup: boolean;
    if (character === '!') isMarkup = index + 1 === range.end && line[index + 1] === '[';
    else if (character === '[') {
      // A link's text may hold brackets that balance, as in a footnote's `[[1]](#note)`.
      const balances = range.inLink && matchesAt(BRACKETED, line, index) && BRACKETED.lastIndex <= range.end;
      if (balances) balancedAt = BRACKETED.lastIndex - 1;
      isMarkup = range.inLink && !balances;
    } else if (character === ']' && range.inLink) isMarkup = index !== balancedAt;
    else
      isMarkup =
        matchesAt(MARKUP_PATTERNS[character]!, line, index) && (paired[character] ??= canPair(character, line, ranges));
    if (!isMarkup) continue;
    escaped += line.slice(copied, index) + `\\${character}`.repeat(found.length);
    copied = index + found.length;
  }
  return escaped + line.slice(copied);
}

function matchesAt(sticky: RegExp, line: string, index: number): boolean {
  sticky.lastIndex = index;
  return sticky.test(line);
}

function canPair(character: string, line: string, ranges: readonly TextRange[]): boolean {
  const pair = DELIMITER_PAIRS[character];
  // Generated emphasis delimiters can also pair with it.
  if (!pair || ranges.some(({ start, end }) => line[start - 1] === character || line[end] === character)) return true;
  const opener = pair[0].exec(line);
  return opener !== null && pair[1].test(line.slice(opener.index + opener[0].length - 1));
}

/** Escapes a URL for use as a link destination, without changing its target. */
export function escapeLinkDestination(url: string): string {
  if (!/[\0- <>\\|`\x7f();]/.test(url)) return url;
  const hasPlainParentheses = /^[^()]*(?:\([^()]*\)[^()]*)*$/.test(url);
  return url
    .replace(hasPlainParentheses ? /[\0- <>\\|`\x7f]/g : /[\0- <>\\|`\x7f()]/g, percentEncode)
    .replace(/&(?=#?[a-z\d]+;)/gi, '&amp;');
}

function percentEncode(character: string): string {
  return `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
}
