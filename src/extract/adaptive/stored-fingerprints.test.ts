import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from '../../../test/gleaner.ts';

// Release 0.1 wrote fingerprints-0.1.db with autoSave, for the same kettle at $19.99 and 1.2 kg.
const REDESIGNED = `<h2>Blue kettle</h2><del>$29.99</del><div><b>$17.49</b></div>
  <dl><dt>Height<dd>24 cm<dt>Weight<dd>1.4 kg</dl><ol><li>Steel<li>Cordless<li>Quiet<li>Light</ol>`;

test.for([
  ['.price', ['$17.49']],
  ['#weight', ['1.4 kg']],
  ['.tag', ['Steel', 'Cordless', 'Quiet', 'Light']],
] as const)('relocates %s with a fingerprint that release 0.1 stored', async ([selector, expected]) => {
  const { gleaner, home } = await setUp();
  copyFileSync(join(import.meta.dirname, 'fingerprints-0.1.db'), join(home, 'fingerprints.db'));
  const { data } = await gleaner.extract({ content: REDESIGNED, selector, adaptive: true });
  expect(data.strategy).toBe('adaptive');
  expect(data.matches.map(({ content }) => content)).toEqual(expected);
});
