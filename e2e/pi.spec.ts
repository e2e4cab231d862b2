import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from '@playwright/test';
import { test as base, parseReply, ROOT, writeProjectFile } from '../test/agent.ts';

/** An extension whose model makes these tool calls, one a turn. A string is its answer to a tool that asks it. */
const buildModelExtension = (turns) => `
  import { fauxAssistantMessage, fauxProvider, fauxToolCall } from '@earendil-works/pi-ai';
  export default (pi) => {
    const faux = fauxProvider();
    const turns = ${JSON.stringify([...turns, 'Done.'])};
    faux.setResponses(turns.map((turn) => fauxAssistantMessage(Array.isArray(turn) ? fauxToolCall(...turn) : turn)));
    pi.registerProvider(faux.provider);
  };`;

/** It loads before Gleaner, and so has to be asked for its offers. */
const ADAPTERS = `
  export default (pi) => {
    const offer = (id, priority) => pi.events.emit('pi:model-adapter/register', {
      id, priority, label: id, capabilities: ['summarize'], adapter: { run: async () => ({ data: id }) },
    });
    pi.events.on('pi:model-adapter/discover', () => {
      offer('small', 1), offer('large', 2), offer('gone', 3);
      pi.events.emit('pi:model-adapter/unregister', { id: 'gone' });
    });
  };`;

const test = base.extend({
  /** Runs the real Pi on the built package, and gives the result of each tool call. */
  pi: ({ directory, env }, use) =>
    use(async (turns, flags = []) => {
      writeProjectFile(directory, 'model.js', buildModelExtension(turns));
      const args = [...flags, '-e', ROOT, '-e', './model.js', '--provider', 'faux', '--model', 'faux-1'];
      const running = promisify(execFile)(
        join(ROOT, 'node_modules/.bin/pi'),
        [...args, '--no-session', '--mode', 'json', '-p', 'go'],
        {
          cwd: directory,
          env: { ...env, PI_OFFLINE: '1', PI_CODING_AGENT_DIR: join(directory, 'pi') },
          maxBuffer: 2 ** 26,
        },
      );
      running.child.stdin.end();
      const { stdout, stderr } = await running;
      expect(stderr).not.toMatch(/extension|gleaner/i);
      const events = stdout.trim().split('\n').map(JSON.parse);
      const ends = events.filter(({ type }) => type === 'tool_execution_end');
      return Object.assign(
        ends.map(({ result, isError }) => ({ ...result, isError })),
        { events },
      );
    }),
});

test("the tools work in Pi, with the host's model", async ({ pi, site }) => {
  site.route({ '/long': '<p>A line of a long page.</p>'.repeat(5000) });
  const results = await pi([
    ['web_extract', { url: site.url('/app'), selectors: { price: '.price' }, locale: 'nb-NO' }],
    ['web_scrape', { url: site.url('/long') }],
    ['web_scrape', { file: 'model.js' }],
    ['web_batch', { urls: [site.url('/lamp')], linesMatching: 'lamp' }],
    ['web_extract', { url: site.url('/lamp'), sentences: 1 }],
    'A lamp costs 49.00.',
  ]);
  const [rendered, long, refused, batch, summary] = results;
  expect(rendered.details).toMatchObject({ status: 'ok', mode: 'browser', data: { fields: { price: ['49.00'] } } });
  expect(site.requests.find(({ path }) => path === '/app').headers['accept-language']).toContain('nb-NO');
  expect(long.details.data).toMatchObject({ truncated: true, nextOffset: parseReply(long).body.length });
  expect(refused).toMatchObject({ isError: true, details: { error: { code: 'INPUT_INVALID' } } });
  expect(batch.details.data[0].result.data.matches).toHaveLength(1);
  expect(results.events.find(({ type }) => type === 'tool_execution_update').partialResult).toMatchObject({
    content: [{ text: '1 of 1 done' }],
  });
  expect(summary.details.data.summary).toBe('A lamp costs 49.00.');
});

test("a call's provider overrides the flag, which selects among other extensions' adapters", async ({
  pi,
  directory,
}) => {
  writeProjectFile(directory, 'adapters.js', ADAPTERS);
  const summarize = (provider) => ['web_extract', { content: 'A brass lamp.', sentences: 1, provider }];
  const flags = ['-e', './adapters.js', '--web-model-provider', 'small'];
  const [flagged, named, gone] = await pi([summarize(), summarize('large'), summarize('gone')], flags);
  expect([flagged.details.data.summary, named.details.data.summary]).toEqual(['small', 'large']);
  expect(gone.details.error.message).toMatch(/There are: host .*, large .*, small \(summarize\)\.$/);
});

for (const [flag, isTrusted] of [
  ['--approve', true],
  ['--no-approve', false],
]) {
  test(`with ${flag}, a project's manifests and flows are ${isTrusted ? 'used' : 'ignored'}`, async ({
    pi,
    site,
    directory,
  }) => {
    const manifest = {
      name: 'lamps',
      kind: 'html-extract',
      description: 'A lamp.',
      urlPatterns: [site.url('/lamp')],
      fields: { name: { css: 'h1' } },
    };
    writeProjectFile(directory, '.pi/scraper/verticals/lamps.yaml', JSON.stringify(manifest));
    writeProjectFile(
      directory,
      'sessions/shop.yaml',
      JSON.stringify({ version: 1, login: [{ navigate: site.url('/app') }] }),
    );
    const url = site.url('/lamp');
    const [extracted] = await pi(
      [
        ['web_extract', { url, extractor: 'lamps' }],
        ['web_scrape', { url, sessionId: 'shop' }],
      ],
      [flag],
    );
    expect(extracted.details).toMatchObject(
      isTrusted ? { data: { data: { name: 'Brass lamp' } } } : { error: { code: 'EXTRACTOR_NOT_FOUND' } },
    );
    expect(site.hits('/app')).toBe(isTrusted ? 1 : 0);
  });
}
