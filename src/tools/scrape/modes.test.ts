import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createGleaner } from '../../index.ts';
import { startSite } from '../../interfaces/test/site.ts';

const CSS = `.k7 { display: none } .row { display: flex } .cents { vertical-align: super } .tag { margin-right: 4px }
  .label { position: absolute; clip: rect(0 0 0 0) } .ghost { visibility: hidden }`;

/** Each case is the markup of a paragraph and its text. */
const CASES = [
  ['<span class=k7>8</span>49.00', '49.00'],
  ['<span class=ghost>8</span>49.00', '49.00'],
  ['<span style="font-size: 0">8</span>49.00', '8 49.00'],
  ['$13<span class=cents>27</span>', '$13.27'],
  ['<span class=row><span>12</span><span>34</span></span>', '12 34'],
  ['<span class=tag>red</span><span class=tag>blue</span>', 'red blue'],
  ['<span class=label>Now $24.50</span><span aria-hidden=true>$24.50</span>', 'Now $24.50'],
  ['<math><mfrac><mn>3</mn><mn>4</mn></mfrac></math>', '$\\frac{3}{4}$'],
  ['<x-price><template shadowrootmode=open>€<slot></slot></template>5</x-price>', '€5'],
];

test("fast mode with the page's own CSS reads what a render with linked CSS does", { timeout: 120_000 }, async () => {
  const body = CASES.map(([html]) => `<p>${html}</p>`).join('');
  await using site = await startSite({
    '/inline': `<!doctype html><style>${CSS}</style>${body}`,
    '/linked': `<!doctype html><link rel=stylesheet href=/site.css>${body}`,
    '/site.css': { headers: { 'content-type': 'text/css' }, body: CSS },
  });
  using home = mkdtempDisposableSync(join(tmpdir(), 'gleaner-'));
  await using gleaner = createGleaner({ home: home.path, allowPrivate: [site.host] });
  const expected = CASES.map(([, text]) => text);
  for (const [path, mode] of [
    ['/inline', 'fast'],
    ['/linked', 'browser'],
  ]) {
    const params = { url: site.url(path), mode, timeoutSeconds: 90 };
    expect((await gleaner.scrape(params)).data.markdown.split('\n\n')).toEqual(expected);
    expect((await gleaner.extract({ ...params, selectors: { text: 'p' }, limit: 20 })).data.fields.text).toEqual(
      expected,
    );
  }
});
