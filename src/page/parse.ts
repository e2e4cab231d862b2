import type { Document } from 'domhandler';
import { encodeUtf8 } from './encoding.ts';
import { HtmlBuilder } from './parser/html-builder.ts';
import { LiteralBuilder } from './parser/literal-builder.ts';
import { MarkupSource } from './parser/markup-source.ts';
import { tokenizeMarkup } from './parser/tokenizer.ts';

/** Prefix of markup that a browser serialized from its DOM. Such markup is parsed without HTML error recovery. */
export const SERIALIZED_DOM_PREFIX = '<!--dom-->';

/** The tree that Chromium builds from this markup with scripts off, with every name in lower case. Bytes are UTF-8. */
export function parseHtml(html: string | Buffer, { isXhtml = false } = {}): Document {
  const bytes = typeof html === 'string' ? encodeUtf8(html) : html;
  const { length } = SERIALIZED_DOM_PREFIX;
  if (bytes.toString('latin1', 0, length) === SERIALIZED_DOM_PREFIX)
    return parseWithoutRecovery(bytes.subarray(length), 'html');
  const builder = new HtmlBuilder(bytes.length, isXhtml);
  tokenizeMarkup(new MarkupSource(bytes), builder);
  builder.finish();
  builder.tree.deferredContent.apply(builder.tree.document);
  return builder.tree.document;
}

/** Names are lower-cased as in HTML, so one selector engine serves both. */
export function parseXml(xml: string): Document {
  return parseWithoutRecovery(encodeUtf8(xml), 'xml');
}

function parseWithoutRecovery(markup: Buffer, language: 'xml' | 'html'): Document {
  const builder = new LiteralBuilder(markup.length, language);
  tokenizeMarkup(new MarkupSource(markup), builder);
  if (language === 'html') builder.tree.deferredContent.apply(builder.tree.document);
  return builder.tree.document;
}
