/** Markup around inline content: emphasis, a link or an image. */
export interface InlineMark {
  open: string;
  close: string;
}

export const STRONG: InlineMark = { open: '**', close: '**' };
export const EMPHASIS: InlineMark = { open: '*', close: '*' };
export const STRIKE: InlineMark = { open: '~~', close: '~~' };

/** One use of a mark. */
export interface MarkSpan {
  mark: InlineMark;
  parent: MarkSpan | undefined;
  /** The indexes of the segments that open and close it. */
  opensAt: number;
  closesAt: number;
  isDropped: boolean;
}

/** Text under one set of marks, preceded by its boundary with the previous segment: closers, plain text, openers. */
export interface InlineSegment {
  closes: readonly MarkSpan[];
  gap: string;
  opens: readonly MarkSpan[];
  text: string;
  isCode: boolean;
}

/** Parsers disagree about non-ASCII symbols, so each check assumes the worst case for them. */
const UNAMBIGUOUS_PUNCTUATION = /[\p{P}$+<=>^`|~\n]/u;
const STARTS_WITH_SYMBOL = /^[\p{P}\p{S}]/u;
const ENDS_WITH_SYMBOL = /[\p{P}\p{S}]$/u;
const LEADING_PUNCTUATION = /^[\p{P}$+<=>^`|~ \n]+/u;
const TRAILING_PUNCTUATION = /(?<![\p{P}$+<=>^`|~ \n])[\p{P}$+<=>^`|~ \n]+$/u;

export function isLink({ mark }: MarkSpan): boolean {
  return mark.open !== mark.close;
}

/**
 * CommonMark parses `**` as emphasis only if the delimiter run is left- or right-flanking. This moves punctuation
 * outside the span where that suffices (`**Note**:text`), and drops emphasis that would still be misparsed. The last
 * segment contains only closers.
 */
export function resolveEmphasis(segments: InlineSegment[]): void {
  for (let index = 1; index < segments.length - 1; index++) movePunctuation(segments[index - 1]!, segments[index]!);
  for (const { opens } of segments) {
    for (const span of opens) span.isDropped = !isLink(span) && !(canOpen(span, segments) && canClose(span, segments));
  }
}

function movePunctuation(before: InlineSegment, segment: InlineSegment): void {
  const { closes, opens } = segment;
  if (segment.gap !== '' || before.isCode || segment.isCode || closes.some(isLink) || opens.some(isLink)) return;
  const trailing =
    closes.length > 0 && isWordCharacter(segment.text[0]) ? TRAILING_PUNCTUATION.exec(before.text) : null;
  const leading =
    opens.length > 0 && isWordCharacter(before.text.at(-1)) ? LEADING_PUNCTUATION.exec(segment.text) : null;
  if (trailing && trailing.index > 0) {
    segment.gap = trailing[0];
    before.text = before.text.slice(0, trailing.index);
  } else if (leading && leading[0] !== segment.text) {
    segment.gap = leading[0];
    segment.text = segment.text.slice(leading[0].length);
  }
}

function canOpen(span: MarkSpan, segments: InlineSegment[]): boolean {
  const { closes, gap, opens, text, isCode } = segments[span.opensAt]!;
  const position = opens.indexOf(span);
  const outer = opens.slice(0, position);
  const adjacentClosers = gap === '' && !outer.some(isLink) ? closes.slice(closes.findLastIndex(isLink) + 1) : [];
  // Closers and openers in one run of asterisks are told apart only in the simplest case, `**a***b*`.
  const isMixedRun = adjacentClosers.some((other) => !other.isDropped && hasSameDelimiter(other, span));
  if (isMixedRun && (closes.length > 1 || opens.length > 1)) return false;

  const previous = segments[span.opensAt - 1];
  const followsBracket = outer.some(isLink) || (gap === '' && closes.some(isLink));
  const before = followsBracket ? '[' : (gap.at(-1) ?? previous?.text.at(-1) ?? ' ');
  const hasSymbolInside =
    isCode || STARTS_WITH_SYMBOL.test(text) || opens.slice(position).some((s) => !hasSameDelimiter(s, span));
  if (hasSymbolInside && isWordCharacter(before)) return false;

  // An opener that could also close would be matched with the emphasis around it.
  const isAlone = outer.every((other) => hasSameDelimiter(other, span));
  const couldClose = isWordCharacter(before) || (hasSymbolInside && (before !== ' ' || !isAlone));
  for (let other = span.parent; couldClose && other && !isLink(other); other = other.parent) {
    if (!other.isDropped && hasSameDelimiter(other, span) && !(isAlone && other.opensAt === span.opensAt)) return false;
  }
  return true;
}

function canClose(span: MarkSpan, segments: InlineSegment[]): boolean {
  const { closes, gap, opens, text } = segments[span.closesAt]!;
  const last = segments[span.closesAt - 1]!;
  const position = closes.indexOf(span);
  const precedesBracket = closes.slice(position).some(isLink) || (gap === '' && opens.some(isLink));
  if (precedesBracket || !isWordCharacter(gap[0] ?? text[0])) return true;
  const hasOtherInside = closes.slice(0, position).some((other) => !hasSameDelimiter(other, span));
  return !(last.isCode || hasOtherInside || ENDS_WITH_SYMBOL.test(last.text.slice(-2)));
}

function hasSameDelimiter(a: MarkSpan, b: MarkSpan): boolean {
  return a.mark.open[0] === b.mark.open[0];
}

function isWordCharacter(character: string | undefined): boolean {
  return character !== undefined && character !== ' ' && !UNAMBIGUOUS_PUNCTUATION.test(character);
}
