import { isBlank } from '../core/record.ts';
import { convertValue } from '../extract/values/convert.ts';
import { getPageLocale } from '../extract/values/locale.ts';
import type { ValueType } from '../extract/values/types.ts';
import { computeNameSimilarity, type FieldExample } from './example.ts';
import type { ListDraft } from './lists.ts';
import type { InferenceContext } from './record.ts';

/** Returns the type that each example's format suggests, provided that every value seen in its column converts. */
export function inferColumnTypes(
  { rows, follow }: ListDraft,
  { examples, page }: InferenceContext,
): Record<string, ValueType> {
  const options = { locale: getPageLocale(page), baseUrl: page.url };
  const types = examples.flatMap((example) => {
    const type = suggestType(example);
    const detailField = follow?.fields.get(example.name);
    const values = detailField ? [example.text, ...detailField.otherValues!] : rows.map((row) => row[example.name]);
    const present = values.filter((value) => !isBlank(value));
    const isValid =
      type && present.length > 0 && present.every((value) => convertValue(value, type, options) !== undefined);
    return isValid ? [[example.name, type] as const] : [];
  });
  return Object.fromEntries(types);
}

function suggestType(example: FieldExample): ValueType | undefined {
  const { text, isNumber, numbers, days = [] } = example;
  const wordCount = text.match(/\p{L}{3,}/gu)?.length ?? 0;
  if (isNumber) return 'number';
  if (/^https?:\/\//.test(text)) return 'url';
  // A title may mention a date.
  const isDate = days.length > 0 && wordCount <= (computeNameSimilarity(example, 'date') > 0 ? 4 : 1);
  if (isDate) return /\d:\d\d/.test(text) ? 'datetime' : 'date';
  return numbers.length > 0 && wordCount <= 1 ? 'money' : undefined;
}
