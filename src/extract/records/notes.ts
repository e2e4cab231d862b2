import { formatCount } from '../../core/format.ts';
import { truncateText } from '../truncate.ts';
import type { InvalidValue, ValueType } from '../values/types.ts';

/** The values of one field that could not be converted. */
export interface InvalidValueGroup {
  field: string;
  type: ValueType;
  count: number;
  examples: string[];
}

const MAX_EXAMPLES = 3;
const MAX_EXAMPLE_LENGTH = 80;

export function summarizeInvalidValues(values: readonly InvalidValue[]): InvalidValueGroup[] {
  return mergeInvalidValues(
    values.map(({ field, type, text }) => ({
      field,
      type,
      count: 1,
      examples: [truncateText(text, MAX_EXAMPLE_LENGTH)],
    })),
  );
}

export function mergeInvalidValues(groups: readonly InvalidValueGroup[]): InvalidValueGroup[] {
  const merged = new Map<string, InvalidValueGroup>();
  for (const { field, type, count, examples } of groups) {
    const group = merged.getOrInsert(field, { field, type, count: 0, examples: [] });
    group.count += count;
    if (group.examples.length < MAX_EXAMPLES)
      group.examples = [...new Set([...group.examples, ...examples])].slice(0, MAX_EXAMPLES);
  }
  return [...merged.values()];
}

export function describeInvalidValues(groups: readonly InvalidValueGroup[]): string[] {
  return groups.map(({ field, type, count, examples }) => {
    const shown = examples.map((text) => JSON.stringify(text)).join(', ');
    const dependsOnLocale = type !== 'url' && type !== 'boolean' && examples.some((text) => /\d[.,/-]\d/.test(text));
    const hint = dependsOnLocale ? ' If the format depends on the country, set `locale`, such as en-GB.' : '';
    return `"${field}" is null in ${formatCount(count, 'record')} whose value is ambiguous or unreadable as ${type}: ${shown}.${hint}`;
  });
}

export function describeStatedTotal(statedTotal: number, recordCount: number): string {
  return `The source says that it has ${statedTotal} records, but the result has ${recordCount}. A crawl with \`next\`, or \`scroll\`, reads the rest.`;
}
