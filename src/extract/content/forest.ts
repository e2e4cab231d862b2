import { type FeatureTable, LEVELS } from './feature-table.ts';

/** `predictLogOdds` is unrolled for this depth. */
export const TREE_DEPTH = 5;
export const LEAVES = 2 ** TREE_DEPTH;

/**
 * Gradient-boosted oblivious trees. Each tree has `TREE_DEPTH` splits of the form `feature > level`, whose results form
 * the leaf index, most significant bit first.
 */
export interface Forest {
  features: readonly number[];
  levels: readonly number[];
  /** In thousandths of log-odds. */
  leaves: readonly number[];
}

/** SWAR masks: the lowest and the highest bit of each byte. */
const EACH_BYTE = 0x01010101;
const TOP_BITS = EACH_BYTE << 7;

/** Returns the log-odds that each block is content. */
export function predictLogOdds({ features, levels, leaves }: Forest, table: FeatureTable): Float32Array {
  const { height } = table;
  const bytes = new DataView(table.levels.buffer);
  const sums = new Int32Array(height);
  // Evaluates four blocks per integer: adding the carry sets a byte's top bit exactly when it exceeds the level.
  const computeCarry = (split: number) => Math.imul(LEVELS - 1 - levels[split]!, EACH_BYTE);
  for (let first = 0, q = 0; first < leaves.length; first += LEAVES, q += TREE_DEPTH) {
    const a = (features[q]! * height) | 0,
      b = (features[q + 1]! * height) | 0,
      c = (features[q + 2]! * height) | 0,
      d = (features[q + 3]! * height) | 0,
      e = (features[q + 4]! * height) | 0;
    const ca = computeCarry(q),
      cb = computeCarry(q + 1),
      cc = computeCarry(q + 2),
      cd = computeCarry(q + 3),
      ce = computeCarry(q + 4);
    for (let i = 0; i < height; i += 4) {
      const leafIndexes =
        (((bytes.getInt32(a + i, true) + ca) & TOP_BITS) >>> 3) |
        (((bytes.getInt32(b + i, true) + cb) & TOP_BITS) >>> 4) |
        (((bytes.getInt32(c + i, true) + cc) & TOP_BITS) >>> 5) |
        (((bytes.getInt32(d + i, true) + cd) & TOP_BITS) >>> 6) |
        (((bytes.getInt32(e + i, true) + ce) & TOP_BITS) >>> 7);
      sums[i]! += leaves[first + (leafIndexes & 0xff)]!;
      sums[i + 1]! += leaves[first + ((leafIndexes >> 8) & 0xff)]!;
      sums[i + 2]! += leaves[first + ((leafIndexes >> 16) & 0xff)]!;
      sums[i + 3]! += leaves[first + (leafIndexes >> 24)]!;
    }
  }
  const logOdds = new Float32Array(height);
  for (let i = 0; i < height; i++) logOdds[i] = sums[i]! / 1000;
  return logOdds;
}

export function sigmoid(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds));
}
