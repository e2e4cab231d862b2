import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync, crc32 } from 'node:zlib';
import { getDataDirectory, type SwdeSite } from '../corpus.ts';

/**
 * Returns the files of a split, or of `all`. In each vertical, the file name with the lowest CRC-32 is `held-out` and
 * the next is `validation`, whose errors were read once the learner was complete. The others are `tuning`.
 */
export function listSwdeFiles(split: string): string[] {
  const files = readdirSync(getDataDirectory('SWDE_DIR')).filter((file) => file.endsWith('.json.br'));
  return [...Map.groupBy(files, (file) => file.split('-')[0]).values()].flatMap((group) => {
    const ranked = group.toSorted((left, right) => crc32(left) - crc32(right));
    return group.filter((file) =>
      ['all', ['held-out', 'validation'][ranked.indexOf(file)] ?? 'tuning'].includes(split),
    );
  });
}

export function readSwdeFile(file: string): SwdeSite {
  return JSON.parse(brotliDecompressSync(readFileSync(join(getDataDirectory('SWDE_DIR'), file))).toString());
}
