/** Returns ` Did you mean "x"?` for the nearest of `known`, or `''` if none is close to `word`. */
export function suggestSpelling(word: string, known: Iterable<string>): string {
  const maxDistance = word.length < 5 ? 1 : word.length < 12 ? 2 : 3;
  const [nearest] = [...known]
    .filter((name) => Math.abs(name.length - word.length) <= maxDistance)
    .map((name) => ({ name, distance: computeEditDistance(word.toLowerCase(), name.toLowerCase()) }))
    .filter(({ distance }) => distance <= maxDistance)
    .sort((a, b) => a.distance - b.distance);
  return nearest ? ` Did you mean "${nearest.name}"?` : '';
}

/** Optimal string alignment distance: insertions, deletions, substitutions and adjacent transpositions. */
function computeEditDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const above = rows[i - 1]!;
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const isSwap = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const changed = isSwap ? rows[i - 2]![j - 2]! + 1 : above[j - 1]! + Number(a[i - 1] !== b[j - 1]);
      row.push(Math.min(changed, above[j]! + 1, row[j - 1]! + 1));
    }
    rows.push(row);
  }
  return rows[a.length]![b.length]!;
}
