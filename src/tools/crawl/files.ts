import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { createInputError, GleanerError } from '../../core/errors.ts';
import type { CrawlRecord, CrawlRegistry } from '../../crawl/registry.ts';
import { TABLE_EXTENSIONS } from '../../crawl/sinks/file-sink.ts';
import { createOverwriteError, getOutputState } from '../../crawl/sinks/output-file.ts';
import { getDownloadsDirectory, reserveDownload } from '../../store/downloads.ts';
import { resolveWritablePath } from '../output-path.ts';
import type { CallContext } from '../tool.ts';
import type { CrawlParams } from './parameters.ts';

const SUFFIXES = { out: TABLE_EXTENSIONS, changes: TABLE_EXTENSIONS, report: ['.html', '.htm'] };

type FileParameter = keyof typeof SUFFIXES;

/** The path that `out` or `report` names: for an agent, always in the downloads directory. */
export function resolveOutputPath(
  parameter: FileParameter,
  params: CrawlParams,
  { runtime, caller }: CallContext,
): string | undefined {
  const name = params[parameter];
  if (name === undefined) return undefined;
  const isDirectory = parameter === 'out' && isDirectoryName(name);
  if (!isDirectory && !SUFFIXES[parameter].includes(extname(name).toLowerCase())) {
    const suffixes = [...SUFFIXES[parameter], ...(parameter === 'out' ? ['/ for a directory of markdown files'] : [])];
    throw createInputError(`\`${parameter}\` must end in ${suffixes.join(' or ')}, not ${JSON.stringify(name)}.`);
  }
  if (caller === 'agent') return join(getDownloadsDirectory(runtime.home), basename(name).replace(/^\.*$/, 'pages'));
  const path = resolveWritablePath(runtime.cwd, name, isDirectory ? 'directory' : 'file');
  const source = [params.urlsFile, params.input].find((file) => {
    const sourcePath = file && resolve(runtime.cwd, file);
    return sourcePath && existsSync(sourcePath) && realpathSync(sourcePath) === path;
  });
  if (source)
    throw createInputError(`\`${parameter}\` would replace the URL list or input ${source}. Choose another name.`);
  return path;
}

export function isDirectoryName(name: string): boolean {
  return /[/\\]$/.test(name) || (name !== '' && extname(name) === '');
}

/** The path that this run writes. An agent replaces no file but its own crawl's, in the downloads directory. */
export function reserveOutputPath(
  parameter: FileParameter,
  params: CrawlParams,
  call: CallContext,
  earlier?: CrawlRecord,
): string | null {
  const { home } = call.runtime;
  const path = resolveOutputPath(parameter, params, call) ?? earlier?.[parameter] ?? null;
  if (call.caller === 'person' || path === null) return path;
  if (dirname(path) !== getDownloadsDirectory(home)) {
    throw new GleanerError(
      'INPUT_INVALID',
      'That crawl writes outside the downloads directory, so only the command or the library can resume it.',
    );
  }
  // An existing directory is checked by `findReplacedPaths`.
  return path === earlier?.[parameter] || (parameter === 'out' && isDirectoryName(params.out ?? ''))
    ? path
    : reserveDownload(home, basename(path));
}

/**
 * Returns the outputs of `record` that may be replaced without a backup. Throws FILE_UNWRITABLE if a new output would
 * replace a file that Gleaner did not write. The edited output of a resumed crawl is backed up when it is replaced.
 */
export async function findReplacedPaths(
  record: CrawlRecord,
  earlier: CrawlRecord | undefined,
  { overwrite }: CrawlParams,
  { runtime: { home }, caller }: CallContext,
  registry: CrawlRegistry,
): Promise<string[]> {
  const replacedPaths: string[] = [];
  for (const parameter of ['out', 'report', 'changes'] as const) {
    const path = record[parameter];
    if (!path || path === earlier?.[parameter]) continue;
    const isDirectory = parameter === 'out' && record.plan.reading.isDirectory;
    const state = isDirectory
      ? (await import('../../crawl/sinks/directory-sink.ts')).getDirectoryState(path, home)
      : getOutputState(path, home);
    if (caller === 'agent' && state !== 'absent') throw createInputError(`${path} is not empty. Choose another name.`);
    // Release 0.1 kept no receipts, but its finished crawls name the files that they wrote.
    const isFromRelease = (crawl: CrawlRecord): boolean =>
      crawl[parameter] === path && crawl.hasQueuedRequests === undefined && crawl.status === 'done';
    if (overwrite || (state === 'unknown' && registry.listCrawls().some(isFromRelease))) replacedPaths.push(path);
    else if (state === 'unknown' || state === 'edited') throw createOverwriteError(path, state);
  }
  return replacedPaths;
}
