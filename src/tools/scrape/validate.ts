import { GleanerError } from '../../core/errors.ts';
import { validateSelector } from '../../page/select.ts';
import { assertSingleSource } from '../source.ts';
import type { ScrapeParams } from './parameters.ts';

type ParameterName = keyof ScrapeParams;

const SCOPE_PARAMETERS: ParameterName[] = ['onlyMainContent', 'include', 'exclude'];
const SNAPSHOT_PARAMETERS: ParameterName[] = ['snapshotName', 'snapshotTag', 'diff'];
const SUMMARY_PARAMETERS: ParameterName[] = ['sentences', 'bullets'];
const CONTENT_PARAMETERS: ParameterName[] = [
  ...SCOPE_PARAMETERS,
  ...SNAPSHOT_PARAMETERS,
  ...SUMMARY_PARAMETERS,
  'task',
  'maxChars',
  'linesMatching',
  'chunks',
];

/** Rejects each parameter that could have no effect, before any request. */
export function validateScrapeParams(params: ScrapeParams): void {
  const { url, format } = params;
  const rejectParameters = (names: ParameterName[], reason: string): void => {
    const name = names.find((candidate) => isSet(params[candidate]));
    if (name) throw new GleanerError('INPUT_INVALID', `${name} ${reason}.`);
  };
  assertSingleSource(params);
  if (url === undefined) rejectParameters(['saveToFile', ...SNAPSHOT_PARAMETERS], 'needs a url. Give one');
  if (url === undefined && format === 'ax-tree')
    rejectParameters(['format'], 'ax-tree renders a page, so it needs a url. Give one');
  if (params.saveToFile) {
    const conversionParameters: ParameterName[] =
      format === 'raw' ? CONTENT_PARAMETERS : [...CONTENT_PARAMETERS, 'format'];
    rejectParameters(
      conversionParameters,
      'does not apply to saveToFile, which keeps the body as served. Scrape the saved file afterwards',
    );
  }
  if (format === 'raw' || format === 'json' || format === 'ax-tree') {
    rejectParameters(SCOPE_PARAMETERS, `does not apply to the format ${format}. Use markdown, text, llm or html`);
  }
  if (params.clearSession)
    rejectParameters(SNAPSHOT_PARAMETERS, 'works on snapshots, which clearSession deletes. Leave one out');
  if (!params.chunks) rejectParameters(['maxTokens', 'overlapTokens'], 'shapes chunks. Set chunks too');
  if (params.linesMatching === undefined)
    rejectParameters(['contextLines', 'caseSensitive'], 'needs linesMatching. Give it too');
  for (const selector of [params.include ?? [], params.exclude ?? []].flat()) validateSelector(selector);
}

export function usesSnapshots(params: ScrapeParams): boolean {
  return SNAPSHOT_PARAMETERS.some((name) => isSet(params[name]));
}

export function isSummary(params: ScrapeParams): boolean {
  return SUMMARY_PARAMETERS.some((name) => isSet(params[name])) || (isSet(params.task) && params.task !== 'read');
}

/** Agents often spell out a default as `false`, `0` or `[]`. */
function isSet(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : Boolean(value);
}
