import { GleanerError } from '../../core/errors.ts';
import { getDefaultIdentifier, type Relocation } from '../../extract/adaptive/fields.ts';
import { checkFieldSelector, parseFieldSelector } from '../../extract/fields/selector.ts';
import { type CallContext, type Result, createResult } from '../tool.ts';
import { type ElementField, readFields } from './read-fields.ts';
import type { ExtractParams } from './parameters.ts';

export interface FieldMapData {
  fields: Record<string, string[]>;
  matchedFields: number;
  totalSelectors: number;
  /** The total number of values of each field that `limit` truncated. */
  totals?: Record<string, number>;
  /** With `adaptive`, the relocation outcome of each field whose selector matched nothing. */
  relocations?: Record<string, Relocation>;
  /** With `autoSave`, the fields whose fingerprints were stored. */
  saved?: string[];
}

/** The actions `css-extract` and `xpath-extract`. */
export async function run(params: ExtractParams, call: CallContext): Promise<Result<FieldMapData>> {
  const fields = parseFields(params);
  const { readings, outcome, response, notes } = await readFields(fields, params.limit ?? 1, params, call);
  const data: FieldMapData = {
    fields: Object.fromEntries(readings.map(({ field, matches }) => [field.name, matches.map((m) => m.content)])),
    matchedFields: readings.filter(({ matches }) => matches.length > 0).length,
    totalSelectors: fields.length,
  };

  const truncated = readings.filter(({ matches, total }) => total > matches.length);
  if (truncated.length > 0) data.totals = Object.fromEntries(truncated.map(({ field, total }) => [field.name, total]));

  const relocations = fields.flatMap(({ name, identifier }) => {
    const relocation = outcome.relocations.get(identifier);
    return relocation ? [[name, relocation] as const] : [];
  });
  if (relocations.length > 0) data.relocations = Object.fromEntries(relocations);
  if (params.autoSave) data.saved = fields.filter((f) => outcome.learned.has(f.identifier)).map((f) => f.name);

  return createResult(data, response, notes);
}

function parseFields({ action, selectors = {}, attribute, identifier }: ExtractParams): ElementField[] {
  if (Object.keys(selectors).length === 0) {
    const example = action === 'xpath-extract' ? '{"title":"//h1"}' : '{"title":"h1"}';
    throw new GleanerError('STRATEGY_INPUT_MISSING', `The ${action} action needs selectors, such as ${example}.`);
  }
  return Object.entries(selectors).map(([name, text]) => {
    const selector = { attribute, ...(action === 'xpath-extract' ? { xpath: text } : parseFieldSelector(text)) };
    checkFieldSelector(selector, `Field "${name}"`);
    return {
      name,
      source: { kind: 'selector', selector },
      identifier: identifier === undefined ? getDefaultIdentifier(selector) : `${identifier}.${name}`,
    };
  });
}
