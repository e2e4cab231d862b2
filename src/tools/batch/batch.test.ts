import { micromark } from 'micromark';
import { expect, test } from 'vitest';
import { buildPage } from '../../../test/crawl.ts';
import { setUp } from '../../../test/gleaner.ts';

test('entries keep their order and fail independently', async () => {
  const { site, gleaner } = await setUp({
    '/slow': { body: buildPage('Slow'), delayMs: 50 },
    '/quick': buildPage('Quick'),
  });
  const urls = [site.url('/slow'), site.url('/gone'), 'nonsense', site.url('/quick')];
  const { data, diagnostics, responseId } = await gleaner.batch({ urls, compile: true });
  expect(data).toMatchObject([
    { ok: true, index: 0, url: urls[0], result: { data: { markdown: expect.stringContaining('# Slow') } } },
    { ok: false, index: 1, error: { code: 'HTTP_ERROR', httpStatus: 404 } },
    { ok: false, index: 2, error: { code: 'INPUT_INVALID' } },
    { ok: true, index: 3 },
  ]);
  expect((await gleaner.getResult(diagnostics)).data).toMatchObject({ total: 4, failed: 2, responseId });
  expect((await gleaner.getResult({ responseId })).data.text).toContain('1. [Slow](#page-1)\n2. [Quick](#page-2)');
});

test('requests to a host stay within perHostConcurrency', async () => {
  let [running, maxConcurrent] = [0, 0];
  const { site, gleaner } = await setUp({
    '*': (_request, response) => {
      maxConcurrent = Math.max(maxConcurrent, ++running);
      setTimeout(() => (running--, response.end(buildPage('Page', [], '<p>Price: 5</p>'))), 20);
    },
  });
  const urls = Array.from({ length: 8 }, (_, n) => site.url(`/${n}`));
  const { data } = await gleaner.batch({ urls, linesMatching: 'price' });
  expect(data.map(({ result }) => result.data.matches[0].text)).toEqual(urls.map(() => 'Price: 5'));
  expect(maxConcurrent).toBeLessThanOrEqual(2);
});

test('aborting a batch rejects the call', async () => {
  const controller = new AbortController();
  const { site, gleaner } = await setUp({ '/a': () => controller.abort() });
  await expect(gleaner.batch({ urls: [site.url('/a')] }, { signal: controller.signal })).rejects.toMatchObject({
    code: 'ABORTED',
  });
});

test('compile keeps the markup of a plain-text page as text, in a batch and in a crawl', async () => {
  const body = '```\n<img src=x onerror=alert(1)>';
  const { site, gleaner } = await setUp({ '/a': { headers: { 'content-type': 'text/plain' }, body } });
  const params = { urls: [site.url('/a')], compile: true };
  for (const { responseId } of [await gleaner.batch(params), await gleaner.crawl(params)]) {
    const html = micromark((await gleaner.getResult({ responseId })).data.text, { allowDangerousHtml: true });
    expect([html.includes('<img'), html.includes('&lt;img src=x')]).toEqual([false, true]);
  }
});
