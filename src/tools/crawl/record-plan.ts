import { basename, join } from 'node:path';
import { createInputError } from '../../core/errors.ts';
import type { CrawlPlan, ExtractionPlan, QualityChecks } from '../../crawl/plan.ts';
import { parseRequirements } from '../../crawl/quality-checks.ts';
import {
  followsLinks,
  getInitialColumns,
  hasDynamicColumns,
  isBuiltInColumn,
  listRequestedColumns,
} from '../../crawl/records/columns.ts';
import { getDownloadsDirectory } from '../../store/downloads.ts';
import { resolveWritablePath } from '../output-path.ts';
import { listFieldDefinitions } from '../record-parameters.ts';
import type { CallContext } from '../tool.ts';
import { isDirectoryName } from './files.ts';
import type { CrawlParams } from './parameters.ts';

type RecordPlan = Pick<
  ExtractionPlan,
  'types' | 'next' | 'follow' | 'detailFields' | 'download' | 'downloadDirectory' | 'columns' | 'isDirectory' | 'chunks'
>;

/** Maps the data-set parameters to the plan. `base` is the plan of a resumed crawl. */
export function buildRecordPlan(params: CrawlParams, call: CallContext, base: ExtractionPlan | undefined): RecordPlan {
  const { chunks, maxTokens, overlapTokens } = params;
  const detailFields = listFieldDefinitions({ fields: params.detailFields });
  const download = params.download ?? base?.download;
  const wantsChunks = chunks ?? (maxTokens !== undefined || overlapTokens !== undefined);
  if (params.downloadDirectory !== undefined && download === undefined)
    throw createInputError('`downloadDirectory` needs `download`.');
  if (download !== undefined && params.queue !== undefined) {
    throw createInputError('`download` cannot be used with `queue`: the files would be spread over the workers.');
  }
  const keepsDirectory = params.downloadDirectory === undefined && base?.downloadDirectory !== undefined;
  return {
    types: params.types ?? base?.types,
    next: params.next ?? base?.next,
    follow: params.follow ?? base?.follow,
    detailFields: detailFields.length > 0 ? detailFields : base?.detailFields,
    download,
    downloadDirectory: keepsDirectory
      ? base.downloadDirectory
      : download && resolveDownloadDirectory(params.downloadDirectory, call),
    columns: params.columns === undefined ? base?.columns : splitList(params.columns),
    isDirectory: params.out === undefined ? base?.isDirectory : isDirectoryName(params.out) || undefined,
    chunks: wantsChunks ? { maxTokens, overlapTokens } : base?.chunks,
  };
}

export function buildQualityChecks(params: CrawlParams, base: QualityChecks | undefined): QualityChecks | undefined {
  const require = params.require === undefined ? (base?.require ?? []) : parseRequirements(splitList(params.require));
  const { minRows = base?.minRows, maxErrorRate = base?.maxErrorRate } = params;
  return require.length > 0 || minRows !== undefined || maxErrorRate !== undefined
    ? { require, minRows, maxErrorRate }
    : undefined;
}

/** Throws INPUT_INVALID for a parameter that would have no effect, or that names a column the table cannot have. */
export function validateRecordPlan(plan: CrawlPlan): void {
  const { reading, scope, checks } = plan;
  const { columns, types = {}, follow, detailFields, isDirectory, extractor } = reading;
  const requested = listRequestedColumns(reading).map(({ name }) => name);
  const assertKnown = (
    parameter: string,
    names: readonly string[],
    known: readonly string[],
    isOpen: boolean,
  ): void => {
    const unknown = isOpen ? undefined : names.find((name) => !known.includes(name));
    if (unknown === undefined) return;
    throw createInputError(
      `\`${parameter}\` names "${unknown}", which is not one of: ${known.join(', ') || '(no fields)'}.`,
    );
  };
  const isOpen = hasDynamicColumns(plan);
  assertKnown('types', Object.keys(types), requested, isOpen);
  assertKnown('columns', columns?.filter((name) => !isBuiltInColumn(name, reading)) ?? [], requested, isOpen);
  assertKnown('require', checks?.require.map(([name]) => name) ?? [], getInitialColumns(plan), isOpen && !columns);
  const duplicate = [columns ?? [], extractor ? [] : requested].flatMap((names) =>
    names.filter((name, index) => names.indexOf(name) < index),
  )[0];
  const pattern = (['include', 'exclude'] as const).find((name) => scope[name].length > 0);
  const conflicts = [
    duplicate !== undefined && `Two columns are named "${duplicate}". Rename one.`,
    columns?.length === 0 && '`columns` is empty.',
    detailFields && follow === undefined && '`detailFields` are read on the page that `follow` links to. Add `follow`.',
    extractor &&
      (follow ?? (extractor.records ? undefined : reading.download)) !== undefined &&
      'With `extractor`, `follow` and `download` need a manifest with `records` or `follow`.',
    pattern &&
      !followsLinks(plan) &&
      !scope.seeding &&
      `No ordinary link is followed with \`next\` or \`follow\`, so \`${pattern}\` has no effect.`,
    reading.chunks && !isDirectory && '`chunks` needs a directory as `out`.',
    isDirectory &&
      reading.format !== 'markdown' &&
      reading.format !== 'llm' &&
      'A directory holds markdown files. Omit `format`.',
    isDirectory &&
      reading.each !== undefined &&
      follow === undefined &&
      'A directory has one file for each page. Omit `each`, or add `follow`.',
    isDirectory &&
      columns &&
      !['url', 'content'].every((name) => columns.includes(name)) &&
      'For a directory, `columns` must have url and content.',
  ];
  const conflict = conflicts.find((message) => typeof message === 'string');
  if (conflict) throw createInputError(conflict);
}

/** An agent's files stay inside the downloads directory. */
function resolveDownloadDirectory(name: string | undefined, { runtime, caller }: CallContext): string {
  if (name !== undefined && caller === 'person') return resolveWritablePath(runtime.cwd, name, 'directory');
  return join(getDownloadsDirectory(runtime.home), basename(name ?? '').replace(/^\.+/, ''));
}

/** A list may also be written as one comma-separated string. */
function splitList(list: string | readonly string[]): string[] {
  const entries = [list].flat();
  return entries
    .flatMap((entry) => (entries.length === 1 ? entry.split(',') : entry))
    .map((entry) => entry.trim())
    .filter(Boolean);
}
