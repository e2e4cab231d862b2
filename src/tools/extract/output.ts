import { extname } from 'node:path';
import { createInputError, GleanerError } from '../../core/errors.ts';
import { isRecord } from '../../core/record.ts';
import type { Cells } from '../../crawl/row.ts';
import { TABLE_EXTENSIONS, writeTableFile } from '../../crawl/sinks/file-sink.ts';
import { createOverwriteError, getOutputState } from '../../crawl/sinks/output-file.ts';
import { reserveDownload } from '../../store/downloads.ts';
import { resolveWritablePath } from '../output-path.ts';
import type { CallContext, Result } from '../tool.ts';
import type { FieldMapData } from './field-map.ts';
import type { RecordsData } from './records.ts';
import type { SelectorData } from './selector.ts';
import type { ExtractParams } from './parameters.ts';
import type { VerticalData } from './vertical.ts';

/** Checks `out` before any request, and returns a function that writes it and adds `out` to the result's data. */
export function prepareOutput(
  params: ExtractParams,
  { runtime, caller }: CallContext,
): (result: Result<unknown>) => Promise<Result<unknown>> {
  const { out, overwrite, types = {} } = params;
  const { home, cwd } = runtime;
  if (out === undefined) throw createInputError('`overwrite` applies to `out`, which is not set.');
  if (!TABLE_EXTENSIONS.includes(extname(out).toLowerCase())) {
    throw createInputError(`\`out\` must end in one of ${TABLE_EXTENSIONS.join(', ')}, not ${JSON.stringify(out)}.`);
  }
  const namedPath = caller === 'person' ? resolveWritablePath(cwd, out) : undefined;
  const state = namedPath && !overwrite ? getOutputState(namedPath, home) : 'absent';
  if (state === 'edited' || state === 'unknown') throw createOverwriteError(namedPath!, state);
  return async (result) => {
    const rows =
      params.action === 'vertical'
        ? await getManifestRows(result.data as VerticalData, runtime)
        : getRows(result.data, params);
    if (!rows.some((row) => Object.values(row).some((value) => value !== null))) {
      throw new GleanerError(
        'EXTRACTION_FAILED',
        `No record was found, so ${out} was not written. ${result.notes.join(' ')}`.trim(),
      );
    }
    const path = namedPath ?? reserveDownload(home, out);
    const names = [...new Set(rows.flatMap(Object.keys))];
    const blankRow = Object.fromEntries(names.map((name) => [name, null]));
    const columnTypes = new Map(Object.entries(types));
    const completeRows = rows.map((row) => ({ ...blankRow, ...row }));
    const notes = await writeTableFile(path, names, completeRows, { home, overwrite, columnTypes });
    return { ...result, data: { ...(result.data as object), out: path }, notes: [...result.notes, ...notes] };
  };
}

function getRows(data: unknown, { action, limit }: ExtractParams): Cells[] {
  if (action === 'records') return (data as RecordsData).records;
  if (action === 'selector') return (data as SelectorData).matches.map(({ content }) => ({ content }));
  // Separate selectors may match different numbers of elements, so their lists cannot be aligned into rows.
  const isSingle = (limit ?? (action === 'regex-extract' ? 5 : 1)) === 1;
  const entries = Object.entries((data as FieldMapData).fields);
  return [Object.fromEntries(entries.map(([name, values]) => [name, isSingle ? (values[0] ?? null) : values]))];
}

/** Without `records`, a result with one list of objects gives a row for each, and any other result is one row. */
async function getManifestRows(
  { extractor, data }: Pick<VerticalData, 'extractor'> & { data: unknown },
  runtime: CallContext['runtime'],
): Promise<Cells[]> {
  const { stages } = runtime.use((await import('./catalog.ts')).openCatalog).getManifest(extractor);
  if (stages.some(({ recordsKey }) => recordsKey !== undefined))
    return (await import('../../manifest/records.ts')).flattenRecords(stages, data);
  const isRecordList = (value: unknown): value is Cells[] =>
    Array.isArray(value) && value.length > 0 && value.every(isRecord);
  if (!isRecord(data)) return isRecordList(data) ? data : [{ data }];
  const [list, ...otherLists] = Object.entries(data).filter(([, value]) => isRecordList(value));
  if (!list || otherLists.length > 0) return [data];
  const { [list[0]]: records, ...shared } = data;
  return (records as Cells[]).map((record) => ({ ...shared, ...record }));
}
