import { isUtf8 } from 'node:buffer';
import { normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { percentEncodeAfterEncoding } from '@exodus/bytes/whatwg.js';
import { ResultType, Sniffer } from 'encoding-sniffer/sniffer';
import { GleanerError } from '../core/errors.ts';

/** The URL Standard's special-query percent-encode set, less the C0 controls. */
const QUERY_ENCODE_SET = ` "#'<>`;

/** Throws INPUT_INVALID unless `label` names an encoding of the WHATWG Encoding Standard. */
export function validateEncoding(label: string): void {
  const name = normalizeEncoding(label);
  if (name !== null && name !== 'replacement') return;
  const message = `\`encoding\` ${JSON.stringify(label)} is not a known encoding. Use a label such as windows-1252 or shift_jis.`;
  throw new GleanerError('INPUT_INVALID', message);
}

/** The encoding by the BOM, else by `label`, else by a declaration in the first `maxBytes`, else UTF-8. */
export function sniffEncoding(body: Uint8Array, label: string | undefined, maxBytes: number): string {
  const sniffer = new Sniffer({ transportLayerEncodingLabel: label, defaultEncoding: 'utf-8', maxBytes });
  // The sniffer consumes all its input even after it has a result, so it is fed in small chunks.
  let offset = 0;
  do sniffer.write(body.subarray(offset, (offset += offset === 0 ? 4 : 512)));
  while (sniffer.resultType === ResultType.DEFAULT && offset < Math.min(body.length, maxBytes));
  return sniffer.encoding;
}

export function decodeBytes(body: Uint8Array, encoding: string): string {
  return new TextDecoder(encoding).decode(body);
}

/** `TextEncoder` is faster than `Buffer.from` on long text. */
export function encodeUtf8(text: string): Buffer {
  return toBuffer(new TextEncoder().encode(text));
}

export function toBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function isValidEncoding(body: Uint8Array, encoding: string): boolean {
  if (encoding === 'UTF-8') return isUtf8(body);
  return !decodeBytes(body, encoding).includes('\ufffd');
}

/** Percent-encodes the query of `href` in a legacy `encoding`, as a browser does for a page in that encoding. */
export function encodeQuery(href: string, encoding: string): string {
  return href.replace(/^([^?#]*\?)([^#]*)/, (_, prefix: string, query: string) => {
    return prefix + percentEncodeAfterEncoding(encoding, query.replace(/[\t\n\r]/g, ''), QUERY_ENCODE_SET);
  });
}
