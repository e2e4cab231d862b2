import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { decodeBuffer } from 'encoding-sniffer';
import { GleanerError, getErrorMessage } from '../core/errors.ts';

/** Reads a user's text file as UTF-8, or in the encoding of its BOM. */
export function readTextFile(path: string): string {
  return decodeText(readBytes(path), path);
}

export function readBytes(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new GleanerError('FILE_UNREADABLE', `Cannot read ${path}: ${getErrorMessage(error)}. Check the path.`);
  }
}

/** Throws for bytes in another encoding, which would otherwise be requested or typed as U+FFFD. */
export function decodeText(bytes: Buffer, name = 'The input'): string {
  const text = decodeBuffer(bytes, { transportLayerEncodingLabel: 'utf-8' });
  if (isUtf8(bytes) && !text.includes('\0')) return text;
  // A YAML comment is never used, so its encoding does not matter.
  const lines = (/\.ya?ml$/i.test(name) ? text.replace(/(?:^[ \t]*| )#[^\r\n'"]*$/gm, '') : text).split(/\r\n?|\n/);
  const lineIndex = lines.findIndex((line) => line.includes('\uFFFD') || line.includes('\0'));
  if (lineIndex === -1) return text;
  throw new GleanerError(
    'FILE_UNREADABLE',
    `${name} is not valid UTF-8 at line ${lineIndex + 1}. It is in another encoding, such as windows-1252. Save it as UTF-8.`,
  );
}
