// The tokenization stage of the HTML standard, for a document that is complete in memory. It finds the boundaries of
// tokens with native searches and decodes nothing, which a streaming tokenizer's state machine cannot do.

import type { Text } from 'domhandler';
import { LazyTextNode } from '../nodes.ts';
import { AttributeList, isWhitespace } from './attributes.ts';
import type { MarkupSource } from './markup-source.ts';
import { internName } from './names.ts';
import type { Tag } from './tags.ts';

export interface TokenSink {
  /** Returns true when what follows, up to the matching end tag, is text and not markup. */
  startTag(tag: Tag, attributes: AttributeList, selfClosing: boolean): boolean;
  endTag(tag: Tag): void;
  /** `node` is not empty. */
  text(node: Text): void;
  comment(data: string): void;
  doctype(declaration: string): void;
  /** Whether `<![CDATA[` starts a section here. In HTML it starts a comment. */
  allowsCdata(): boolean;
}

const [EXCLAMATION_MARK, SLASH, LESS_THAN, GREATER_THAN, QUESTION_MARK] = [0x21, 0x2f, 0x3c, 0x3e, 0x3f];
const COMMENT_END = /--!?>/g;

export function tokenizeMarkup(source: MarkupSource, sink: TokenSink): void {
  const { bytes } = source;
  const { length } = source.markup;
  for (let index = 0; index < length;) {
    index = startsMarkup(bytes, index, length) ? readTag(source, index, sink) : readText(source, index, sink);
  }
}

/** A `<` that starts no tag, comment or declaration is text. */
function startsMarkup(bytes: Uint8Array, index: number, length: number): boolean {
  if (index + 1 >= length || bytes[index] !== LESS_THAN) return false;
  const code = bytes[index + 1]!;
  return isLetter(code) || (code === SLASH ? index + 2 < length : code === EXCLAMATION_MARK || code === QUESTION_MARK);
}

/** Reads the text at `start`, and returns the offset after it. */
function readText(source: MarkupSource, start: number, sink: TokenSink): number {
  const { bytes, markup } = source;
  const { length } = markup;
  let end = start;
  while (end < length && isWhitespace(bytes[end]!)) end++;
  const contentStart = end;
  while (end < length && !startsMarkup(bytes, end, length)) {
    const next = markup.indexOf('<', end + 1);
    end = next < 0 ? length : next;
  }
  sink.text(new LazyTextNode(source, start, end, end === contentStart ? 'blank' : 'text'));
  return end;
}

/** Reads the tag, comment or declaration at `start`, and returns the offset after it. */
function readTag(source: MarkupSource, start: number, sink: TokenSink): number {
  const { bytes } = source;
  const { length } = source.markup;
  const isEndTag = bytes[start + 1] === SLASH;
  const nameStart = start + (isEndTag ? 2 : 1);
  if (!isLetter(bytes[nameStart]!)) return readDeclaration(source, start, sink);
  let nameEnd = nameStart + 1;
  while (nameEnd < length && !endsName(bytes[nameEnd]!)) nameEnd++;
  const tag = internName(source, nameStart, nameEnd);
  if (isEndTag && nameEnd < length && bytes[nameEnd] === GREATER_THAN) {
    sink.endTag(tag);
    return nameEnd + 1;
  }
  const attributes = new AttributeList(source, nameEnd);
  // A tag that the end of the markup cuts short is dropped.
  if (attributes.length < 0) return length;
  const end = nameEnd + attributes.length;
  if (isEndTag) sink.endTag(tag);
  else if (sink.startTag(tag, attributes, attributes.isSelfClosing)) return readRawText(source, end, tag.name, sink);
  return end;
}

function isLetter(code: number): boolean {
  return (code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a;
}

function endsName(code: number): boolean {
  return code <= GREATER_THAN && (code === GREATER_THAN || code === SLASH || isWhitespace(code));
}

/** Reads the comment, CDATA section, doctype or bogus comment at `start`, and returns the offset after it. */
function readDeclaration(source: MarkupSource, start: number, sink: TokenSink): number {
  const { markup } = source;
  const findOrEnd = (text: string): number => {
    const index = markup.indexOf(text, start + 2);
    return index < 0 ? markup.length : index;
  };
  if (markup.startsWith('<!--', start)) {
    // `<!-->` and `<!--->` are whole comments.
    COMMENT_END.lastIndex = start + (/^-?>/.test(markup.slice(start + 4, start + 6)) ? 2 : 4);
    const match = COMMENT_END.exec(markup);
    sink.comment(source.decode(start + 4, Math.max(start + 4, match?.index ?? markup.length), 'raw'));
    return match ? match.index + match[0].length : markup.length;
  }
  if (markup.startsWith('<![CDATA[', start) && sink.allowsCdata()) {
    const end = findOrEnd(']]>');
    if (end > start + 9) sink.text(new LazyTextNode(source, start + 9, end, 'raw'));
    return end + 3;
  }
  const end = findOrEnd('>');
  const data = source.decode(start + (markup[start + 1] === '?' ? 1 : 2), end, 'raw');
  if (markup[start + 1] === '!' && /^doctype/i.test(data)) sink.doctype(data);
  else if (!markup.startsWith('</>', start)) sink.comment(data);
  return end + 1;
}

/** Reads the content of a raw text element, and returns the offset of its end tag. */
function readRawText(source: MarkupSource, start: number, name: string, sink: TokenSink): number {
  const { markup } = source;
  const end = name === 'script' ? findScriptEnd(markup, start) : findRawTextEnd(markup, start, name);
  if (end > start)
    sink.text(new LazyTextNode(source, start, end, name === 'title' || name === 'textarea' ? 'text' : 'raw'));
  return end;
}

function findRawTextEnd(markup: string, start: number, name: string): number {
  if (name === 'plaintext') return markup.length;
  for (let index = markup.indexOf('<', start); index >= 0; index = markup.indexOf('<', index + 1)) {
    if (markup[index + 1] === '/' && isNameAt(markup, index + 2, name)) return index;
  }
  return markup.length;
}

/** Between `<!--` and `-->`, a script may contain a whole `<script></script>` without ending. */
function findScriptEnd(markup: string, start: number): number {
  let state: 'code' | 'comment' | 'inner script' = 'code';
  let previous = start;
  for (let index = markup.indexOf('<', start); index >= 0; index = markup.indexOf('<', index + 1)) {
    if (state !== 'code' && markup.slice(previous, index).includes('-->')) state = 'code';
    previous = index;
    if (markup[index + 1] === '/' && isNameAt(markup, index + 2, 'script')) {
      if (state !== 'inner script') return index;
      state = 'comment';
    } else if (state === 'code' && markup.startsWith('<!--', index)) state = 'comment';
    else if (state === 'comment' && isNameAt(markup, index + 1, 'script')) state = 'inner script';
  }
  return markup.length;
}

function isNameAt(markup: string, start: number, name: string): boolean {
  if (start + name.length >= markup.length) return false;
  for (let index = 0; index < name.length; index++) {
    if ((markup.charCodeAt(start + index) | 0x20) !== name.charCodeAt(index)) return false;
  }
  return endsName(markup.charCodeAt(start + name.length));
}
