import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { test as base, expect } from '@playwright/test';
import { createGleaner } from '../src/index.ts';
import { startSite } from '../src/interfaces/test/site.ts';
import { readExamples } from '../src/manifest/examples/example-file.ts';

const ROOT = join(import.meta.dirname, '..');
const NAMES = readdirSync(join(ROOT, 'verticals')).flatMap((file) => /^(.+)\.yaml$/.exec(file)?.[1] ?? []);
const loadExamples = (name) => readExamples(join(ROOT, 'verticals', `${name}.example.json`));

function createCertificate(hosts, directory) {
  const [key, cert] = ['key', 'cert'].map((name) => join(directory, name));
  const names = `subjectAltName=${hosts.map((host) => `DNS:${host}`).join()}`;
  const options = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test'.split(' ');
  execFileSync('openssl', [...options, '-keyout', key, '-out', cert, '-addext', names], { stdio: 'ignore' });
  return { key: readFileSync(key), cert: readFileSync(cert) };
}

/** A proxy that ends every tunnel itself, and answers from `responses` over TLS. Nothing leaves the machine. */
async function startServices(directory) {
  const recorded = NAMES.flatMap(loadExamples).flatMap(({ responses }) => responses);
  const tls = createCertificate(
    [...new Set(recorded.map(({ url }) => new URL(url).hostname)), 'oauth.reddit.com'],
    directory,
  );
  const services = { responses: [], cert: tls.cert };
  const handleRequest = async (request, response) => {
    const [url, body] = [`https://${request.headers.host}${request.url}`, await text(request)];
    const found = services.responses.find((item) => item.url === url && (item.requestBody ?? '') === body);
    const { status, headers, contentType, json, text: lines } = found ?? { status: 404 };
    response.writeHead(status ?? 200, {
      'content-type': contentType ?? (json ? 'application/json' : 'text/html'),
      ...headers,
    });
    response.end(json ? JSON.stringify(json) : [lines].flat().join('\n'));
  };
  const secure = createTlsServer(tls, (request, response) => void handleRequest(request, response));
  const proxy = createServer().on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    secure.emit('connection', socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(services, { host: `127.0.0.1:${proxy.address().port}`, close: () => proxy.close() });
}

const test = base.extend({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  directory: async ({}, use, { outputDir }) => {
    const { env } = process;
    mkdirSync(outputDir, { recursive: true });
    process.env = { ...env, PI_SCRAPER_STORAGE_ROOT: outputDir };
    await use(outputDir);
    process.env = env;
  },
  runBuiltIn: async ({ directory }, use) => {
    const services = await startServices(directory);
    const trusted = getCACertificates();
    setDefaultCACertificates([services.cert]);
    const resolver = () => Promise.reject(new Error('Only the proxy knows these hosts.'));
    await use(async (extractor, { url, responses, npmRegistry }) => {
      services.responses = responses;
      if (npmRegistry) process.env.npm_config_registry = npmRegistry;
      await using gleaner = createGleaner({ home: directory, cwd: directory, allowPrivate: [services.host], resolver });
      return await gleaner.extract({ extractor, url, mode: 'fast', proxy: `http://${services.host}` });
    });
    setDefaultCACertificates(trusted);
    services.close();
  },
});

test('every built-in reproduces its examples over HTTPS', async ({ runBuiltIn }) => {
  for (const name of NAMES) {
    for (const example of loadExamples(name)) {
      expect((await runBuiltIn(name, example)).data.data, example.url).toEqual(example.result);
    }
  }
});

test('github_repo follows a redirect, and reports truncation and failed requests', async ({ runBuiltIn }) => {
  const [{ url, responses }] = loadExamples('github_repo');
  const [repository, readme, tree] = responses;
  const moved = 'https://api.github.com/repositories/1';
  const { data, notes } = await runBuiltIn('github_repo', {
    url,
    responses: [
      { url: repository.url, status: 301, headers: { location: moved } },
      { ...repository, url: moved },
      { ...readme, json: { content: Buffer.from('é'.repeat(10_001)).toString('base64') } },
      { ...tree, json: { tree: [], truncated: true } },
    ],
  });
  expect(data.data).toMatchObject({ stars: 80, readme: 'é'.repeat(10_000), readmeTruncated: true });
  expect(notes).toEqual([expect.stringContaining('fileTree is incomplete'), expect.stringContaining('cut readme')]);

  const partial = await runBuiltIn('github_repo', { url, responses: [repository, tree] });
  expect(partial.notes).toEqual([expect.stringContaining('"readme" failed')]);
  const limited = { ...repository, status: 403, json: { message: 'API rate limit exceeded' } };
  await expect(runBuiltIn('github_repo', { url, responses: [limited] })).rejects.toMatchObject({
    code: 'HTTP_ERROR',
    message: expect.stringContaining('API rate limit exceeded'),
  });
});

test("a service's reason for an error never repeats the token", async ({ runBuiltIn, directory }) => {
  writeFileSync(join(directory, 'config.yaml'), 'tokens: { api.github.com: token-of-mine }');
  const [{ url, responses }] = loadExamples('github_issue');
  const refused = { ...responses[0], status: 401, json: { message: 'token-of-mine has expired' } };
  await expect(runBuiltIn('github_issue', { url, responses: [refused] })).rejects.toThrow(
    'It says: "REDACTED has expired"',
  );
});

test('reddit_listing keeps 25 posts, with a note', async ({ runBuiltIn }) => {
  const [{ url, responses }] = loadExamples('reddit_listing');
  const children = Array(27).fill(responses[0].json.data.children[0]);
  const long = await runBuiltIn('reddit_listing', {
    url,
    responses: [{ ...responses[0], json: { data: { children } } }],
  });
  expect(long.data.data.posts).toHaveLength(25);
  expect(long.notes).toEqual([expect.stringContaining('cut posts from 27 to 25')]);
});

test('reddit fails without a token, and uses the OAuth API with one', async ({ runBuiltIn, directory }) => {
  const [{ url, responses, result }] = loadExamples('reddit');
  const robots = ['www', 'old', 'oauth'].map((label) => ({
    url: `https://${label}.reddit.com/robots.txt`,
    contentType: 'text/plain',
    text: ['User-agent: *', 'Disallow: /'],
  }));
  await expect(runBuiltIn('reddit', { url, responses: [...robots, ...responses] })).rejects.toMatchObject({
    code: 'BLOCKED',
    message: expect.stringContaining('OAuth token for oauth.reddit.com'),
  });

  writeFileSync(join(directory, 'config.yaml'), 'tokens: { oauth.reddit.com: token-of-mine }');
  const thread = { ...responses[1], url: 'https://oauth.reddit.com/comments/abc123?limit=50&raw_json=1' };
  const { data } = await runBuiltIn('reddit', { url, responses: [...robots, thread] });
  expect(data.data).toMatchObject({ title: result.title, source: { endpoint: thread.url } });
});

test('docsite renders by default', async ({ directory }) => {
  const fill = `document.querySelector('main').innerHTML = '<h1 id="a">Install</h1><p>Use pip.</p>'`;
  await using site = await startSite({
    '/docs/2.1/install': `<title>Docs</title><main></main><script>${fill}</script>`,
  });
  await using gleaner = createGleaner({ home: directory, cwd: directory, allowPrivate: [site.host] });
  const { data, mode } = await gleaner.extract({ extractor: 'docsite', url: site.url('/docs/2.1/install') });
  expect(mode).toBe('browser');
  expect(data.data).toMatchObject({ title: 'Install', version: '2.1', sections: [{ content: 'Use pip.' }] });
});

test('in browser mode, an API is still requested when its page does not load', async ({ directory }) => {
  const [{ responses }] = loadExamples('gitlab');
  await using site = await startSite({
    '/example-org/lantern': (_, response) => void response.destroy(),
    '/api/v4/projects/example-org%2Flantern': { json: responses[0].json },
  });
  await using gleaner = createGleaner({ home: directory, cwd: directory, allowPrivate: [site.host] });
  const { data } = await gleaner.extract({
    extractor: 'gitlab',
    url: site.url('/example-org/lantern'),
    mode: 'browser',
  });
  expect(data.data).toMatchObject({ name: 'Lantern', stars: 8 });
});

test("npm reads the registry that the project's .npmrc names", async ({ directory }) => {
  const config = { storage: join(directory, 'storage'), configPath: join(directory, 'verdaccio.yaml'), uplinks: {} };
  const settings = { packages: { '**': { access: '$all', publish: '$all' } }, web: { enable: false } };
  const { runServer } = await import('verdaccio');
  const server = await runServer({ ...config, ...settings, log: { type: 'stdout', level: 'fatal' } });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  using _ = { [Symbol.dispose]: () => server.close().closeAllConnections() };
  const host = `127.0.0.1:${server.address().port}`;
  const name = '@example-org/lantern';
  for (const version of ['1.0.0', '2.0.0']) {
    const file = `${name}-${version}.tgz`;
    const release = { name, version, license: 'MIT', dist: { tarball: `http://${host}/${name}/-/${file}` } };
    const _attachments = { [file]: { data: 'AAAA', length: 3 } };
    const body = JSON.stringify({
      name,
      'dist-tags': { latest: version },
      versions: { [version]: release },
      _attachments,
    });
    const headers = { 'content-type': 'application/json' };
    expect((await fetch(`http://${host}/${encodeURIComponent(name)}`, { method: 'PUT', headers, body })).status).toBe(
      201,
    );
  }
  writeFileSync(join(directory, 'package.json'), '{}');
  writeFileSync(join(directory, '.npmrc'), `registry=http://${host}/\n`);
  // `npm run` hands its own settings down, and they would outrank the file.
  const inherited = Object.entries(process.env).filter(([key]) => !/^npm_/i.test(key));
  const env = { ...Object.fromEntries(inherited), GLEANER_HOME: directory, GLEANER_ALLOW_PRIVATE: host };
  const extract = async (path) => {
    const args = ['extract', `https://www.npmjs.com/package/${path}`, '--extractor', 'npm'];
    const child = spawn(process.execPath, [join(ROOT, 'src/interfaces/cli/main.ts'), ...args], { cwd: directory, env });
    return JSON.parse(await text(child.stdout));
  };

  const [latest, pinned, unknown] = await Promise.all([name, `${name}/v/1.0.0`, `${name}/v/3.0.0`].map(extract));
  expect(latest.data.data).toEqual({ name, version: '2.0.0', latestVersion: '2.0.0', license: 'MIT' });
  expect(pinned.data.data).toEqual({ name, version: '1.0.0', requestedVersion: '1.0.0', license: 'MIT' });
  expect(unknown.error.code).toBe('HTTP_ERROR');
});
