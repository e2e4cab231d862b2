import { expect, test } from 'vitest';
import { startTestSite } from '../../test/gleaner.ts';
import { Session } from '../session/session.ts';
import { ForwardProxy } from '../network/forward-proxy.ts';
import { AddressFilter } from '../network/address-filter.ts';
import { ContextPool } from './context-pool.ts';
import { resolveIdentity } from './identity.ts';
import { SessionRenderer } from './renderer.ts';

async function createFixture(routes, idleMs) {
  const site = await startTestSite(routes);
  const stack = new AsyncDisposableStack();
  const proxy = stack.use(await ForwardProxy.start(new AddressFilter([site.host])));
  const contexts = stack.use(new ContextPool(async () => proxy, idleMs));
  const session = new Session();
  const renderer = new SessionRenderer(contexts, session, {});
  const render = (path, signal = AbortSignal.timeout(40_000)) =>
    renderer.render({ url: site.url(path), headers: {}, selectors: [], signal, remainingMs: 40_000 });
  const { playwright } = await contexts.getContext(session, resolveIdentity(session, {}, undefined));
  return { site, render, playwright, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

test('aborted renders leak no pages, and an idle browser closes', async () => {
  await using fixture = await createFixture(
    { '/': 'Text', '/hangs': () => {}, '/spins': '<script>for (;;);</script>' },
    2000,
  );
  const { render, playwright } = fixture;
  const browser = playwright.browser();
  const renderWithTimeout = (path, ms) => render(path, AbortSignal.timeout(ms)).catch(() => 'cut');

  for (let round = 0; round < 6; round++) {
    const results = await Promise.all([
      render('/'),
      render('/'),
      renderWithTimeout(round % 2 ? '/hangs' : '/spins', round * 60),
    ]);
    expect(results).toMatchObject([{ status: 200 }, { status: 200 }, 'cut']);
  }

  await expect.poll(() => playwright.pages().length, { timeout: 10_000 }).toBeLessThanOrEqual(2);
  await expect.poll(() => browser.isConnected(), { timeout: 10_000 }).toBe(false);
  expect((await render('/')).body).toContain('Text');
});

test('a page that exhausts its heap does not affect other pages', async () => {
  const greedy = '<script>for (const all = []; ; ) all.push(new Array(1e7).fill(0.5))</script>';
  await using fixture = await createFixture({ '/': 'Text', '/greedy': greedy }, 60_000);
  await expect(fixture.render('/greedy')).rejects.toMatchObject({ code: 'BROWSER_ACTION_FAILED' });
  expect((await fixture.render('/')).body).toContain('Text');
});

test('a renderer crash during navigation is a retryable error', async () => {
  await using fixture = await createFixture({ '/': 'Text' }, 60_000);
  const { site, render, playwright } = fixture;
  await render('/');
  const cdp = await playwright.browser().newBrowserCDPSession();
  const { processInfo } = await cdp.send('SystemInfo.getProcessInfo');
  const kill = () => processInfo.forEach(({ type, id }) => type === 'renderer' && process.kill(id, 'SIGKILL'));
  site.route({ '/next': () => (kill(), 'Next') });
  await expect(render('/next')).rejects.toMatchObject({ details: { retryable: true } });
});
