import { GleanerError } from '../../core/errors.ts';
import { isPlaceholderMatch } from '../../extract/pattern/placeholder-match.ts';
import { iterateMatches, compileRegex, runWithRegexTimeout } from '../../extract/regex.ts';
import { readSource } from '../source.ts';
import { type CallContext, type Result, createResult } from '../tool.ts';
import type { FieldMapData } from './field-map.ts';
import { chooseSearchFormat, getPageText } from './page-text.ts';
import type { ExtractParams } from './parameters.ts';

export type RegexExtractData = Pick<FieldMapData, 'fields' | 'matchedFields' | 'totalSelectors' | 'totals'>;

export async function run(params: ExtractParams, call: CallContext): Promise<Result<RegexExtractData>> {
  const { selectors = {}, flags = '', limit = 5 } = params;
  if (Object.keys(selectors).length === 0) {
    const message = 'The regex-extract action needs selectors, such as {"sku":"SKU-([0-9]+)"}.';
    throw new GleanerError('STRATEGY_INPUT_MISSING', message);
  }
  const regexes = Object.entries(selectors).map(([name, pattern]) => ({
    name,
    regex: compileRegex(pattern, flags, `Field "${name}"`),
  }));
  const { value: found, response } = await readSource(params, call, {
    async extract(page) {
      const text = await getPageText(page, params.format ?? chooseSearchFormat(Object.values(selectors), page), params);
      const value = regexes.map(({ name, regex }) => ({ name, ...matchValues(regex, text, limit) }));
      const placeholders = value.filter(({ pending }) => pending).map(({ name }) => name);
      const absent = value.filter(({ total }) => total === 0).map(({ name }) => name);
      return {
        value,
        missing: [...absent, ...placeholders],
        placeholders,
        fields: Object.fromEntries(value.map(({ name, values }) => [name, values])),
      };
    },
  });
  const truncated = found.filter(({ total, values }) => total > values.length);
  const data = {
    fields: Object.fromEntries(found.map(({ name, values }) => [name, values])),
    matchedFields: found.filter(({ values }) => values.length > 0).length,
    totalSelectors: found.length,
    ...(truncated.length > 0 && { totals: Object.fromEntries(truncated.map(({ name, total }) => [name, total])) }),
  };
  const notes = found.flatMap(({ name, pending }) =>
    pending ? `"${name}" matched "${pending}", a placeholder that was left out.` : [],
  );
  return createResult(data, response, notes);
}

function matchValues(
  regex: RegExp,
  text: string,
  limit: number,
): { values: string[]; total: number; pending?: string } {
  const values: string[] = [];
  let total = 0;
  runWithRegexTimeout(regex, () => {
    for (const match of iterateMatches(regex, text)) {
      const value = match[match.length > 1 ? 1 : 0]?.trim();
      if (value && ++total <= limit) values.push(value);
    }
  });
  const { real = [], pending = [] } = Object.groupBy(values, (value) =>
    isPlaceholderMatch(value, regex.source) ? 'pending' : 'real',
  );
  return { values: real, total: total - pending.length, pending: pending[0] };
}
