import { closeSync, mkdirSync, openSync } from 'node:fs';
import { extname, join } from 'node:path';
import { GleanerError, getErrorMessage } from '../core/errors.ts';

/** File names are limited to 255 bytes; the remainder is reserved for an extension and a numeric suffix. */
const MAX_STEM_BYTES = 200;
const MAX_EXTENSION_LENGTH = 12;

export function getDownloadsDirectory(home: string): string {
  return join(home, 'downloads');
}

/** Reserves a safe, unused path in the downloads directory by creating an empty file. */
export function reserveDownload(home: string, name: string): string {
  return reserveFile(getDownloadsDirectory(home), name);
}

/** Creates an empty file in `directory` with the sanitized `name`, adding a numeric suffix if the name exists. */
export function reserveFile(directory: string, name: string): string {
  const { stem, extension } = sanitizeFileName(name);
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    for (let copy = 1; ; copy++) {
      const path = join(directory, `${stem}${copy > 1 ? `-${copy}` : ''}${extension}`);
      if (createIfAbsent(path)) return path;
    }
  } catch (error) {
    throw createUnwritableError(directory, error);
  }
}

export function createUnwritableError(directory: string, error: unknown): GleanerError {
  const message = `Cannot write in ${directory}: ${getErrorMessage(error)}. Check the free space and the directory's permissions.`;
  return new GleanerError('FILE_UNWRITABLE', message, {}, { cause: error });
}

function createIfAbsent(path: string): boolean {
  try {
    closeSync(openSync(path, 'wx'));
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}

/** Converts an untrusted name to a non-hidden file name that is valid on every platform. */
export function sanitizeFileName(proposed: string): { stem: string; extension: string } {
  const name = (proposed.split(/[/\\]/).at(-1) ?? '')
    .replace(/[\p{C}<>:"|?*]/gu, '_')
    .replace(/^[\s.-]+|(?<![\s.])[\s.]+$/g, '')
    .replace(/^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))/i, '_');
  const extension =
    /\.tar\.\w{2,3}$/.exec(name)?.[0] ?? (extname(name).length > MAX_EXTENSION_LENGTH ? '' : extname(name));
  const stem = name.slice(0, name.length - extension.length);
  const { read } = new TextEncoder().encodeInto(stem, new Uint8Array(MAX_STEM_BYTES));
  return { stem: stem.slice(0, read) || 'download', extension };
}
