import { GleanerError } from '../core/errors.ts';
import { truncateText } from '../extract/truncate.ts';
import { getJsonLd } from '../extract/metadata/json-ld.ts';
import { parseNumber } from '../manifest/language/numbers.ts';
import { getAllElements } from '../page/elements.ts';
import { getText, NON_RENDERED_TAGS } from '../page/text.ts';
import type { DataSource } from './candidate.ts';
import { getSourceJson } from './json-candidates.ts';
import { type FieldExample, isScalar, normalizeText } from './example.ts';
import { listJsonNodes } from './json-paths.ts';

const MAX_SUGGESTIONS = 5;

/** Creates the error for examples that no source has, with the most similar values for each. */
export function createNotFoundError(
  missing: readonly FieldExample[],
  sources: readonly DataSource[],
  isSecret: (text: string) => boolean,
): GleanerError {
  const values = [...new Set(sources.flatMap(listSourceValues))];
  const nearest = missing.map((example) => {
    const scored = values
      .map((value) => ({ value, score: computeSimilarity(example, value) }))
      .filter(({ value, score }) => score > 0.1 && !isSecret(value));
    return [
      example,
      scored
        .sort((left, right) => right.score - left.score)
        .slice(0, MAX_SUGGESTIONS)
        .map(({ value }) => truncateText(value, 100)),
    ] as const;
  });
  const sentences = nearest.map(([{ name, text }, suggestions]) => {
    const suggestionText =
      suggestions.length > 0
        ? `The nearest values are ${suggestions.map((value) => JSON.stringify(value)).join(', ')}.`
        : 'Nothing comes near it.';
    return `Cannot find ${name} = ${JSON.stringify(truncateText(text, 100))} on the page. ${suggestionText}`;
  });
  const candidates = Object.fromEntries(nearest.map(([{ name }, suggestions]) => [name, suggestions]));
  return new GleanerError('EXAMPLE_NOT_FOUND', `${sentences.join(' ')} Give each value as the page shows it.`, {
    candidates,
  });
}

function listSourceValues(source: DataSource): string[] {
  const data = source.kind === 'api' ? source.json : [getSourceJson(source), getJsonLd(source.page)];
  const leaves =
    source.kind === 'api'
      ? []
      : getAllElements(source.page).filter(
          ({ name, children }) =>
            !NON_RENDERED_TAGS.has(name) && children.some((child) => child.nodeType === 3 && child.data.trim() !== ''),
        );
  return [
    ...leaves.map(getText),
    ...listJsonNodes(data).flatMap(({ value }) => (isScalar(value) ? [String(value)] : [])),
  ];
}

/** From 0 to 1: the Dice coefficient of character bigrams, or for a number its relative closeness. */
function computeSimilarity({ normalized: plain, numbers: [number] }: FieldExample, value: string): number {
  if (value.length > 3 * plain.length + 40) return 0;
  const other = number === undefined ? undefined : parseNumber(value, '');
  if (other !== undefined) return 1 / (1 + Math.abs(other - number!) / (Math.abs(number!) || 1));
  const getBigrams = (text: string): Set<string> =>
    new Set(Array.from({ length: text.length + 1 }, (_, index) => ` ${text} `.slice(index, index + 2)));
  const [own, others] = [getBigrams(plain), getBigrams(normalizeText(value))];
  return (2 * own.intersection(others).size) / (own.size + others.size);
}
