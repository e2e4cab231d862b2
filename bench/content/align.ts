const SEED_LENGTH = 3;
/** Bounds the work on pages that repeat one phrase thousands of times. */
const MAX_POSITIONS_PER_SEED = 30;

/**
 * Returns, per block, the fraction of its words that are in `label`. Each label word is aligned once, longest common
 * run first, so a table of contents does not match the headings that it repeats.
 */
export function alignBlocks(blocks: readonly string[][], label: readonly string[]): number[] {
  const page = blocks.flat();
  const labelIndexes = new Int32Array(page.length).fill(-1);
  const aligned = new Uint8Array(label.length);
  const markAligned = (from: number, to: number, length: number) => {
    for (let i = 0; i < length; i++) labelIndexes[from + i] = to + i;
    aligned.fill(1, to, to + length);
  };

  for (const { from, to, length } of findCommonRuns(page, label)) {
    let free = 0;
    for (let i = 0; i <= length; i++) {
      if (i < length && labelIndexes[from + i] < 0 && !aligned[to + i]) free++;
      else {
        if (free >= SEED_LENGTH) markAligned(from + i - free, to + i - free, free);
        free = 0;
      }
    }
  }

  // A block too short for a seed counts if the label has it soon after the text that came before it.
  let start = 0;
  let cursor = -1;
  return blocks.map((words) => {
    if (words.length < SEED_LENGTH && cursor >= 0 && labelIndexes[start] < 0) {
      for (let to = cursor; to < cursor + 8; to++) {
        if (!words.every((word, i) => label[to + i] === word && !aligned[to + i])) continue;
        markAligned(start, to, words.length);
        break;
      }
    }
    const positions = labelIndexes.subarray(start, (start += words.length)).filter((position) => position >= 0);
    cursor = positions.at(-1) ?? cursor;
    return positions.length / (words.length || 1);
  });
}

/** Longest first. */
function findCommonRuns(page: readonly string[], label: readonly string[]) {
  const getSeed = (words: readonly string[], index: number) => words.slice(index, index + SEED_LENGTH).join(' ');
  const positions = Map.groupBy(label.keys(), (index) => getSeed(label, index));
  const runs = [];
  for (let from = 0; from + SEED_LENGTH <= page.length; from++) {
    for (const to of positions.get(getSeed(page, from))?.slice(0, MAX_POSITIONS_PER_SEED) ?? []) {
      if (from > 0 && page[from - 1] === label[to - 1]) continue;
      let length = SEED_LENGTH;
      while (from + length < page.length && page[from + length] === label[to + length]) length++;
      runs.push({ from, to, length });
    }
  }
  return runs.sort((a, b) => b.length - a.length);
}
