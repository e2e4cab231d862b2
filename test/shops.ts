import { APIS } from './shops/apis.ts';
import { LISTS } from './shops/lists.ts';
import { MARKUP } from './shops/markup.ts';
import { EDGE_CASES } from './shops/edge-cases.ts';
import { PLAIN } from './shops/plain.ts';
import { STATE } from './shops/state.ts';

/** Synthetic sites, each with a case that defeats a learner that relies on position or on the first match. */
export const SHOPS = { ...PLAIN, ...MARKUP, ...STATE, ...APIS, ...LISTS, ...EDGE_CASES };

/** What a user would give: the first page's values, or those of its first item. */
export function getExamples({ expected }: { expected: Record<string, unknown> }) {
  const record = (expected.items as object[] | undefined)?.[0] ?? expected;
  return Object.fromEntries(
    Object.entries(record).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]])),
  );
}
