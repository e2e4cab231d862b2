import { createHash, hash } from 'node:crypto';
import { createReadStream, existsSync, lstatSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type DownloadedBody, streamToFile } from '../../fetch/download.ts';
import { sanitizeFileName } from '../../store/downloads.ts';
import type { NetworkContext } from '../handler.ts';
import { withWriteErrors } from '../sinks/output-file.ts';

/**
 * Saves the request's file in `directory` under its own name. If a different file has that name, the name gets a hash
 * of the URL, so that a later run finds the same path and makes no duplicate.
 */
export async function saveDownload(directory: string, { request, client, output }: NetworkContext): Promise<void> {
  const urlHash = hash('sha256', request.url).slice(0, 10);
  // A resumed crawl reuses the name, so a killed process leaves nothing behind.
  const temporaryPath = join(directory, `.${urlHash}.part`);
  const body = await streamToFile(client, request.url, temporaryPath);
  const { stem, extension } = sanitizeFileName(body.fileName);
  const plainPath = join(directory, stem + extension);
  const hashedPath = join(directory, `${stem}-${urlHash}${extension}`);
  const isKnown = !existsSync(hashedPath) && (await hasContents(plainPath, body));
  // No await separates the test from the rename, so concurrent downloads cannot take the same name.
  const isFree = !existsSync(hashedPath) && !lstatSync(plainPath, { throwIfNoEntry: false });
  const path = isKnown || isFree ? plainPath : hashedPath;
  withWriteErrors(path, () => (isKnown ? rmSync(temporaryPath) : renameSync(temporaryPath, path)));
  output.result = { status: body.response.status, finalUrl: body.response.finalUrl, cells: { path } };
}

async function hasContents(path: string, { bytes, sha256 }: DownloadedBody): Promise<boolean> {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size !== bytes) return false;
  const digest = createHash('sha256');
  for await (const chunk of createReadStream(path)) digest.update(chunk as Buffer);
  return digest.digest('hex') === sha256;
}
