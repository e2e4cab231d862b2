import { createInputError, GleanerError } from '../../core/errors.ts';
import { parseFieldSpecs, parseLocator } from '../../extract/fields/spec.ts';
import { FieldStage } from '../../extract/records/field-stage.ts';
import { describeInvalidValues, describeStatedTotal, summarizeInvalidValues } from '../../extract/records/notes.ts';
import { describePager } from '../../extract/records/pager-detection.ts';
import type { Page } from '../../page/page.ts';
import { listFieldDefinitions } from '../record-parameters.ts';
import { readSource } from '../source.ts';
import { type CallContext, createResult, type Result } from '../tool.ts';
import type { ExtractParams } from './parameters.ts';

export interface RecordsData {
  /** One for each item of `each`, or one for the page. */
  records: Record<string, unknown>[];
}

export async function run(params: ExtractParams, call: CallContext): Promise<Result<RecordsData>> {
  const { types = {}, adaptive, autoSave, threshold, locale } = params;
  const fields = parseFieldSpecs(listFieldDefinitions(params), types);
  const each = params.each === undefined ? undefined : parseLocator('each', params.each);
  if (!each && fields.length === 0)
    throw new GleanerError('EXTRACT_INPUT_MISSING', 'The records action needs `each` or `fields`.');
  const untyped = Object.keys(types).find((name) => fields.length > 0 && !fields.some((field) => field.name === name));
  if (untyped) throw createInputError(`\`types\` names "${untyped}", which is not a field.`);
  const stage = new FieldStage({ each, fields, types, hasImplicitFields: fields.length === 0 });
  const store =
    adaptive || autoSave ? call.runtime.use((await import('./fingerprints.ts')).openFingerprints) : undefined;
  const getSite = (page: Page): string | undefined => params.url ?? page.url;

  const {
    value: reading,
    page,
    response,
  } = await readSource(params, call, {
    selectors: stage.selectors,
    extract(candidate, candidateResponse) {
      const fingerprints = store?.load(getSite(candidate));
      const settings = { adaptive, autoSave, threshold, locale, fingerprints, responses: candidateResponse?.responses };
      const value = stage.read(candidate, {
        url: candidate.url ?? '',
        pageIndex: 0,
        headers: candidateResponse?.headers,
        settings,
      });
      return { ...value, value };
    },
  });
  store?.save(getSite(page), new Map(reading.learned));
  const { pager, statedTotal = 0, unmatched = {}, invalidValues = [] } = reading;
  const records = reading.records.map(({ values }) => values);
  const notes = [
    ...reading.notes,
    ...Object.entries(unmatched).map(([name, suggestion]) => `"${name}" matched nothing. ${suggestion}`.trim()),
    ...describeInvalidValues(summarizeInvalidValues(invalidValues)),
    ...(statedTotal > records.length ? [describeStatedTotal(statedTotal, records.length)] : []),
    ...(pager ? [describePager(pager)] : []),
  ];
  return createResult({ records }, response, notes);
}
