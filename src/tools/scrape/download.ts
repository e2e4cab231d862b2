import { randomUUID } from 'node:crypto';
import { rename, rm } from 'node:fs/promises';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { GleanerError } from '../../core/errors.ts';
import { streamToFile } from '../../fetch/download.ts';
import type { FetchClient } from '../../fetch/types.ts';
import { removeCredentials } from '../../network/request.ts';
import { getDownloadsDirectory, reserveFile, createUnwritableError } from '../../store/downloads.ts';
import { type CallContext, type Result, createResult } from '../tool.ts';
import type { ScrapeData } from './data.ts';
import { getRawFileUrl } from './follow.ts';

interface DownloadDestination {
  dir?: string;
  filename?: string;
  maxBytes?: number;
}

/** Streams a URL's body to a temporary file, which is renamed when it is complete. */
export async function downloadFile(
  client: FetchClient,
  url: string,
  destination: true | DownloadDestination,
  call: CallContext,
): Promise<Result<ScrapeData>> {
  const { dir, filename, maxBytes } = destination === true ? {} : destination;
  const directory = resolveDownloadDirectory(dir, call);
  const temporaryPath = join(directory, `.${randomUUID()}.part`);
  const { response, fileName, ...written } = await streamToFile(
    client,
    getRawFileUrl(url) ?? url,
    temporaryPath,
    maxBytes,
  );
  try {
    const path = reserveFile(directory, filename || fileName);
    await rename(temporaryPath, path);
    const data = { route: 'file', contentType: response.headers['content-type'], file: { path, ...written } } as const;
    return createResult(data, { ...response, url: removeCredentials(url) });
  } catch (error) {
    await rm(temporaryPath, { force: true });
    throw error instanceof GleanerError ? error : createUnwritableError(directory, error);
  }
}

function resolveDownloadDirectory(dir: string | undefined, { caller, runtime }: CallContext): string {
  const downloads = getDownloadsDirectory(runtime.home);
  if (dir === undefined) return downloads;
  if (caller === 'person') return resolve(runtime.cwd, dir);
  const directory = resolve(downloads, dir);
  const path = relative(downloads, directory);
  if (path.split(sep)[0] !== '..' && !isAbsolute(path)) return directory;
  throw new GleanerError('INPUT_INVALID', `saveToFile.dir must lie inside ${downloads}. Give a plain directory name.`);
}
