// Archives Debian's postgresql-doc-15 under nginx, with Gleaner (killed once) and with wget, and replays both with the
// server stopped: node bench/archive/replay.ts [DIRECTORY_TO_KEEP]
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdtempDisposableSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { measureProcess } from '../measure.ts';

const MANUAL = '/usr/share/doc/postgresql-doc-15/html';
const COMMAND = join(import.meta.dirname, '../../dist/gleaner.js');

using scratch = mkdtempDisposableSync(join(tmpdir(), 'gleaner-archive-'));
const cwd = scratch.path;
const env = { ...process.env, GLEANER_HOME: join(cwd, 'home') };
const port = await findFreePort();
const origin = `http://127.0.0.1:${port}`;
const results: Record<string, object> = {};

const nginx = startNginx();
try {
  await sleep(1000);
  await runCrawl('live');
  await runCrawl('archiving', '--archive', 'site.warc.gz');
  await killCrawl('resumed', '--archive', 'killed.warc.gz');
  await runCrawl('resumed', '--archive', 'killed.warc.gz', '--resume');
  const wgetOptions = '--quiet --no-proxy --recursive --level=inf --delete-after --warc-file=wget'.split(' ');
  spawnSync('wget', [...wgetOptions, `${origin}/index.html`], { cwd });
} finally {
  nginx.kill();
  await once(nginx, 'exit');
}
await runCrawl('replay', '--replay', 'site.warc.gz');
await runCrawl('replay-resumed', '--replay', 'killed.warc.gz');
await runCrawl('replay-wget', '--replay', 'wget.warc.gz');

console.table(results);
for (const name of Object.keys(results))
  assert.deepEqual(readRows(name), readRows('live'), `${name} differs from live.`);
console.log(`All tables are equal. The archive has ${(statSync(join(cwd, 'site.warc.gz')).size / 1e6).toFixed(1)} MB.`);
if (process.argv[2]) cpSync(cwd, process.argv[2], { recursive: true });

async function findFreePort(): Promise<number> {
  await using server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

function startNginx() {
  const temporaryPaths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (name) => `${name}_temp_path ${cwd};`,
  );
  const server = `server { listen 127.0.0.1:${port}; root ${MANUAL}; }`;
  const http = `http { include /etc/nginx/mime.types; access_log off; ${temporaryPaths.join(' ')} ${server} }`;
  writeFileSync(join(cwd, 'nginx.conf'), `daemon off; master_process off; pid ${cwd}/nginx.pid; events {} ${http}`);
  return spawn('nginx', ['-e', 'stderr', '-c', join(cwd, 'nginx.conf')], { stdio: 'inherit' });
}

function buildCommand(name: string, flags: string[]): string[] {
  const limits = '--delay 0 --per-host-concurrency 8 --max-pages 5000'.split(' ');
  return [
    process.execPath,
    COMMAND,
    'crawl',
    `${origin}/index.html`,
    ...limits,
    '--field',
    'heading=css:h1, h2',
    '--out',
    `${name}.jsonl`,
    ...flags,
  ];
}

async function runCrawl(name: string, ...flags: string[]): Promise<void> {
  const { seconds, cpuSeconds, megabytes } = await measureProcess(buildCommand(name, flags), { cwd, env });
  results[name] = {
    rows: readRows(name).length,
    seconds: seconds.toFixed(2),
    'CPU seconds': cpuSeconds,
    'peak MB': Math.round(megabytes),
  };
}

/** Kills the crawl once its archive has passed 1 MB. */
async function killCrawl(name: string, ...flags: string[]): Promise<void> {
  const [program, ...words] = buildCommand(name, flags);
  const child = spawn(program!, words, { cwd, env, stdio: 'ignore' });
  const path = join(cwd, flags.at(-1)!);
  while (child.exitCode === null && !(existsSync(path) && statSync(path).size > 1e6)) await sleep(5);
  assert.ok(child.kill('SIGKILL'), 'The crawl ended before it was killed.');
  await once(child, 'exit');
}

function readRows(name: string): string[] {
  return readFileSync(join(cwd, `${name}.jsonl`), 'utf8')
    .trim()
    .split('\n')
    .sort();
}
