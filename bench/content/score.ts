/** Lower-case runs of letters, digits and `_`, as the corpus defines words. */
export function tokenize(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
}

/** F1 of two bags of words. */
export function computeF1(actual: readonly string[], expected: readonly string[]): number {
  const remaining = new Map<string, number>();
  for (const word of expected) remaining.set(word, (remaining.get(word) ?? 0) + 1);
  let shared = 0;
  for (const word of actual) {
    const count = remaining.get(word);
    if (!count) continue;
    remaining.set(word, count - 1);
    shared++;
  }
  return (2 * shared) / (actual.length + expected.length || 1);
}

export function computeMean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** Every run of four words, so that order counts too. */
export function getShingles(words: readonly string[]): string[] {
  return words.slice(0, -3).map((_, i) => words.slice(i, i + 4).join(' '));
}
