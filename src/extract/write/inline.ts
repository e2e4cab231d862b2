import { formatCodeSpan } from './code.ts';
import { isLink, type InlineMark, type InlineSegment, resolveEmphasis, type MarkSpan } from './emphasis.ts';
import { EscapedLine, type InlineContext } from './escape.ts';

const NO_MARKS: readonly InlineMark[] = [];
const NO_SPANS: readonly MarkSpan[] = [];

/**
 * The inline content of one paragraph, heading or cell. A mark opens only before content and closes only when other
 * content follows, so white space stays outside, empty marks vanish and equal neighbours merge.
 */
export class InlineRun {
  #segments: InlineSegment[] = [];
  #marks = NO_MARKS;
  #code: object | undefined;
  readonly #open: MarkSpan[] = [];
  readonly #formulas = new Set<InlineSegment>();
  #gap: '' | ' ' | '\n' = '';

  get isEmpty(): boolean {
    return this.#segments.length === 0;
  }

  get isAtLineStart(): boolean {
    return this.isEmpty || this.#gap === '\n';
  }

  addSpace(): void {
    if (!this.isAtLineStart) this.#gap = ' ';
  }

  addLineBreak(): void {
    if (!this.isEmpty) this.#gap = '\n';
  }

  /**
   * `text` has no white space at its ends. `marks` is outermost first, and is never changed afterwards. `code` is the
   * element that makes the text code, if any does.
   */
  add(text: string, marks: readonly InlineMark[], code?: object): void {
    const isCode = code !== undefined;
    const gap = this.#gap;
    const last = this.#segments.at(-1);
    const shared = marks === this.#marks ? marks.length : getCommonPrefixLength(marks, this.#marks);
    const isSame = shared === marks.length && shared === this.#open.length && code === this.#code;
    if (last && isSame && !(isCode && gap === '\n')) last.text += gap + text;
    else this.#segments.push({ closes: this.#closeSpans(shared), gap, opens: this.#openSpans(marks), text, isCode });
    this.#marks = marks;
    this.#code = code;
    this.#gap = '';
  }

  addFormula(tex: string, marks: readonly InlineMark[]): void {
    this.add(tex, marks, {});
    this.#formulas.add(this.#segments.at(-1)!);
  }

  /** Returns the markdown and resets the run. */
  flush(context: InlineContext): string {
    const segments = this.#segments;
    segments.push({ closes: this.#closeSpans(0), gap: '', opens: [], text: '', isCode: false });
    this.#segments = [];
    this.#marks = NO_MARKS;
    this.#gap = '';
    resolveEmphasis(segments);
    const line = new LineWriter(context);
    for (const segment of segments) {
      const { closes, gap, opens, text, isCode } = segment;
      for (const span of closes) line.writeDelimiter(span, span.mark.close, -1);
      line.writeText(gap);
      for (const span of opens) line.writeDelimiter(span, span.mark.open, 1);
      if (!isCode) line.writeText(text);
      else if (this.#formulas.delete(segment)) line.writeFormula(text);
      else line.writeCode(text);
    }
    return line.finish();
  }

  #closeSpans(depth: number): readonly MarkSpan[] {
    if (depth === this.#open.length) return NO_SPANS;
    const closed = this.#open.splice(depth).reverse();
    for (const span of closed) span.closesAt = this.#segments.length;
    return closed;
  }

  #openSpans(marks: readonly InlineMark[]): readonly MarkSpan[] {
    if (marks.length === this.#open.length) return NO_SPANS;
    const opensAt = this.#segments.length;
    return marks.slice(this.#open.length).map((mark) => {
      const span = { mark, parent: this.#open.at(-1), opensAt, closesAt: opensAt, isDropped: false };
      this.#open.push(span);
      return span;
    });
  }
}

function getCommonPrefixLength(a: readonly InlineMark[], b: readonly InlineMark[]): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** Serializes segments whose emphasis is resolved. */
class LineWriter {
  readonly #context: InlineContext;
  readonly #line = new EscapedLine();
  #linkDepth = 0;
  /** Buffered, because two adjacent code spans would be parsed as one that contains backticks. */
  #code = '';

  constructor(context: InlineContext) {
    this.#context = context;
  }

  writeDelimiter(span: MarkSpan, markup: string, step: 1 | -1): void {
    if (span.isDropped) return;
    this.#flushCode();
    this.#line.appendMarkup(markup);
    if (isLink(span)) this.#linkDepth += step;
  }

  writeText(text: string): void {
    if (text === '') return;
    this.#flushCode();
    this.#line.appendText(text, this.#linkDepth > 0);
  }

  writeCode(code: string): void {
    this.#code += code;
  }

  /** TeX is written unescaped. Spaces, which TeX ignores, keep it from being parsed as HTML or as a link. */
  writeFormula(tex: string): void {
    if (this.#linkDepth > 0 || tex.includes('`')) return this.writeText(tex);
    this.#flushCode();
    const inert = tex.replace(/<(?=[^\s=])|\](?=[(:])/g, '$& ').replace(/\\$/, '\\ ');
    this.#line.appendMarkup(this.#context === 'cell' ? inert.replaceAll('\\|', '\\Vert ') : inert);
  }

  finish(): string {
    this.#flushCode();
    return this.#line.finish(this.#context);
  }

  #flushCode(): void {
    const code = this.#code;
    if (code === '') return;
    this.#code = '';
    // A code span has no escapes, yet these two would end a cell or turn a link into a definition.
    const isUnsafe = (this.#context === 'cell' && code.includes('\\|')) || (this.#linkDepth > 0 && code.includes(']:'));
    if (isUnsafe) this.writeText(code);
    else this.#line.appendMarkup(formatCodeSpan(code));
  }
}
