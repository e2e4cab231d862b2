import { isRecord } from '../core/record.ts';
import type { Fingerprint } from '../extract/adaptive/fingerprint.ts';
import { type ExtractorSettings, FieldExtractor } from '../extract/fields/extractor.ts';
import { describeInvalidValues, summarizeInvalidValues } from '../extract/records/notes.ts';
import type { InvalidValue, ValueType } from '../extract/values/types.ts';
import type { ExtractionResult } from '../fetch/types.ts';
import type { Page } from '../page/page.ts';
import { type EvaluationContext, extendScope } from './evaluation-context.ts';
import type { ManifestStage } from './stage.ts';

/** One response, projected. `auto` may compute two of these and keep one, so computing it has no side effects. */
export interface StagePage extends Omit<ExtractionResult<unknown>, 'value'> {
  data: unknown;
  /** What the page says about the next one. */
  pointer: unknown;
  missing: string[];
  placeholders: string[];
  fields: Record<string, unknown>;
  /** The fields that have no value on the page. */
  unmatched: string[];
  invalidValues: InvalidValue[];
  notes: string[];
  /** Fingerprints to save once this result is known to be the final one. */
  learned: Map<string, Fingerprint>;
}

/** Projects `page`. For a JSON stage, `outer.current` is the parsed body. `requestedUrl` is the URL before redirects. */
export async function readStagePage(
  stage: ManifestStage,
  outer: EvaluationContext,
  page: Page,
  settings: ExtractorSettings,
  requestedUrl?: string,
): Promise<StagePage> {
  const extractor = new FieldExtractor(page, settings);
  const { responses } = settings;
  const url = stage.format === 'html' ? page.url : requestedUrl;
  const context = {
    ...extendScope(outer, { ...(stage.hasFieldRules && url && { url }), ...(responses && { responses }) }),
    page,
    extractor,
    notes: [],
  };
  if (stage.format === 'json') stage.check(context);
  const data = await stage.project(context);
  if (stage.format !== 'json') stage.check({ ...context, current: data });
  const converted = applyTypes(stage, data, extractor);
  const pointer = stage.pagination?.readPointer(context);
  const { missing, placeholders, unmatched, invalidValues, outcome } = extractor;
  const fields = Object.fromEntries(
    Object.entries(extractor.fields).filter(([name]) => stage.renderedFields.has(name)),
  );
  const notes = [...context.notes, ...extractor.notes];
  return {
    data: converted,
    pointer,
    missing,
    placeholders,
    fields,
    readsRawData: stage.renderedFields.size === 0,
    unmatched,
    invalidValues,
    notes,
    learned: outcome.learned,
  };
}

/** Applies the manifest's `types` to the top-level values of `data` and to its records. */
export function applyTypes(stage: ManifestStage, data: unknown, extractor: FieldExtractor): unknown {
  const { fieldTypes, recordsKey, format } = stage;
  if (fieldTypes.size === 0) return data;
  // JSON writes a decimal point, whatever the language.
  const source = format === 'html' || format === 'text' ? undefined : ({ kind: 'json', path: '$' } as const);
  const convertValue = (name: string, value: unknown, type: ValueType | undefined): [string, unknown][] =>
    type ? extractor.convert({ name, type, source }, value).filter(([, cell]) => cell !== null) : [[name, value]];
  const convertRecord = (record: unknown, prefix: string): unknown =>
    isRecord(record)
      ? Object.fromEntries(
          Object.entries(record).flatMap(([name, value]) =>
            !prefix && name === recordsKey && Array.isArray(value)
              ? [[name, value.map((item) => convertRecord(item, `${name}.`))]]
              : convertValue(name, value, fieldTypes.get(prefix + name)),
          ),
        )
      : record;
  return convertRecord(data, '');
}

/** The notes of a page that is read for one call. A crawl aggregates the same facts in its summary. */
export function describeProblems({
  unmatched,
  invalidValues,
}: Pick<StagePage, 'unmatched' | 'invalidValues'>): string[] {
  const invalid = describeInvalidValues(summarizeInvalidValues(invalidValues));
  return [...(unmatched.length > 0 ? [`The page has no value for ${unmatched.join(', ')}.`] : []), ...invalid];
}
