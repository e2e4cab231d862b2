import { resolve } from 'node:path';
import { createInputError } from '../core/errors.ts';
import type { FetchOptions } from '../fetch/types.ts';

/** Makes `archive` and `replay` absolute, and checks their files, so that a bad one fails the call and not each page. */
export async function resolveArchiveParameters(params: FetchOptions, cwd: string): Promise<void> {
  if (params.archive !== undefined && params.replay !== undefined) {
    throw createInputError('`replay` makes no request, so `archive` would record nothing. Give only one.');
  }
  if (params.replay !== undefined) {
    params.replay = resolve(cwd, params.replay);
    await (await import('../fetch/archive/archive-index.ts')).assertReplayable(params.replay);
  }
  if (params.archive !== undefined) {
    if (!/\.warc\.gz$/i.test(params.archive)) throw createInputError('`archive` must end in .warc.gz.');
    params.archive = resolve(cwd, params.archive);
    await (await import('../fetch/archive/warc-writer.ts')).assertAppendable(params.archive);
  }
}
