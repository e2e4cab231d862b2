import { copyString } from '../parser/names.ts';

/** The values of the media features in `browser` mode: a desktop viewport. Lengths are in CSS pixels. */
const FEATURES: Record<string, number | string> = {
  width: 1280,
  height: 720,
  'device-width': 1280,
  'device-height': 720,
  orientation: 'landscape',
  hover: 'hover',
  'any-hover': 'hover',
  pointer: 'fine',
  'any-pointer': 'fine',
  scripting: 'enabled',
  'prefers-color-scheme': 'light',
  'prefers-reduced-motion': 'no-preference',
};

const PIXELS_PER_EM = 16;

/** Style sheets repeat a few breakpoints hundreds of times. */
const resultCache = new Map<string, boolean>();
const [MAX_CACHED_QUERIES, MAX_CACHED_LENGTH] = [1000, 200];

/** Evaluates a media query list. A query with an unknown feature does not match. */
export function matchesMedia(queryList: string): boolean {
  const cached = resultCache.get(queryList);
  if (cached !== undefined) return cached;
  const result = evaluateQueryList(queryList);
  if (resultCache.size === MAX_CACHED_QUERIES) resultCache.clear();
  if (queryList.length <= MAX_CACHED_LENGTH) resultCache.set(copyString(queryList), result);
  return result;
}

function evaluateQueryList(queryList: string): boolean {
  return queryList
    .toLowerCase()
    .split(/,|\bor\b/)
    .some((query) => {
      const isNegated = /^\s*not\b/.test(query);
      const conditions = query.replace(/^\s*(?:not|only)\b/, '').split(/\band\b/);
      return conditions.every(matchesCondition) !== isNegated;
    });
}

function matchesCondition(condition: string): boolean {
  const text = condition.replace(/[()\s]/g, '');
  if (text === '' || text === 'all' || text === 'screen') return true;
  const [, bound, feature, value] = /^(min-|max-)?([a-z-]+):(.*)$/.exec(text) ?? [];
  if (feature === undefined) return matchesRange(text.split(/([<>]=?|=)/));
  if (bound === undefined && FEATURES[feature] === value) return true;
  return matchesRange([feature, bound === 'min-' ? '>=' : bound === 'max-' ? '<=' : '=', value!]);
}

/** `parts` alternates operands and operators, as in `400px`, `<=`, `width`, `<`, `60em`. */
function matchesRange(parts: string[]): boolean {
  for (let index = 1; index < parts.length; index += 2) {
    const difference = toPixels(parts[index - 1]!) - toPixels(parts[index + 1]!);
    if (Number.isNaN(difference) || !parts[index]!.includes(difference < 0 ? '<' : difference > 0 ? '>' : '='))
      return false;
  }
  return parts.length > 1;
}

/** A length or a numeric media feature in pixels; NaN for anything else. */
export function toPixels(value: string): number {
  if (Object.hasOwn(FEATURES, value)) return Number(FEATURES[value]);
  return Number.parseFloat(value) * (value.endsWith('em') ? PIXELS_PER_EM : 1);
}
