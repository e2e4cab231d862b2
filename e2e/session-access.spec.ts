import { expect } from '@playwright/test';
import { join } from 'node:path';
import { createGleaner } from '../src/index.ts';
import { parseReply, writeProjectFile } from '../test/agent.ts';
import { test } from '../test/mcp.ts';

const ROUTES = {
  '/login': { headers: { 'set-cookie': 'member=1' }, body: '<h1>Welcome</h1>' },
  '/orders': ({ headers }) => `<h1>${headers.cookie ? 'Private' : 'Public'}</h1>`,
};

const getErrorCode = (reply) => parseReply(reply).head.error?.code;
const openGleaner = (directory, site) => createGleaner({ home: join(directory, 'home'), allowPrivate: [site.host] });

test("an agent cannot use, clear or copy the user's session, or read what was stored under it", async ({
  connect,
  site,
  directory,
}) => {
  site.route(ROUTES);
  const [url, sessionId] = [site.url('/orders'), 'shop'];
  await using gleaner = openGleaner(directory, site);
  await gleaner.scrape({ url: site.url('/login'), sessionId, saveSession: true });
  const { responseId } = (await gleaner.scrape({ url, sessionId, store: true })).data;
  await gleaner.scrape({ url, sessionId: 'unsaved', snapshotName: 'first' });
  writeProjectFile(
    directory,
    'sessions/flow.yaml',
    `login: [navigate: "${url}", fill: { selector: input, secret: PASSWORD }]`,
  );
  const { crawl_id: crawlId } = await gleaner.crawl({ start: url, sessionId: 'crawled' });
  const requestCount = site.requests.length;

  const { call } = await connect();
  for (const [name, params] of [
    ['web_scrape', { url, sessionId }],
    ['web_scrape', { url, sessionId: 'flow' }],
    ['web_batch', { urls: [url], sessionId, clearSession: true }],
    ['web_browser', { sessionId, action: 'evaluate', script: 'document.cookie' }],
    ['web_browser', { sessionId: 'own', action: 'exportCookies', targetSessionId: sessionId }],
    ['web_browser', { sessionId: 'own', steps: [{ exportCookies: { targetSessionId: sessionId } }] }],
    ['web_crawl', { crawlId }],
    ['web_crawl', { crawlId, resume: true }],
    ['web_crawl', { start: url, sessionId: 'crawled' }],
    ['web_get_result', { snapshotUrl: url, sessionId: 'unsaved' }],
  ]) {
    expect(getErrorCode(await call(name, params)), JSON.stringify(params)).toBe('SESSION_NOT_ALLOWED');
  }
  for (const name of ['web_get_result', 'web_scrape']) {
    expect(getErrorCode(await call(name, { responseId }))).toBe('STORED_RESULT_NOT_FOUND');
  }
  expect(parseReply(await call('web_crawl', { action: 'list' })).head).toMatchObject({ crawls: [], total: 0 });
  expect(site.requests).toHaveLength(requestCount);

  const granted = await connect(['--allow-session', sessionId]);
  expect(parseReply(await granted.call('web_scrape', { url, sessionId })).body).toBe('# Private');
  expect(getErrorCode(await granted.call('web_get_result', { responseId }))).toBeUndefined();
});

test('an agent keeps its own session across restarts, until the user takes it over', async ({
  connect,
  site,
  directory,
}) => {
  site.route(ROUTES);
  const params = { url: site.url('/orders'), sessionId: 'own' };
  await (await connect()).call('web_scrape', { ...params, url: site.url('/login'), saveSession: true });
  const { call } = await connect();
  expect(parseReply(await call('web_scrape', params)).body).toBe('# Private');

  await using gleaner = openGleaner(directory, site);
  await gleaner.scrape(params);
  expect(getErrorCode(await call('web_scrape', params))).toBe('SESSION_NOT_ALLOWED');
});
