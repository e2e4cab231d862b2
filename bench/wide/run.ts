// Times every case through the library, the command and MCP, at two sizes: node bench/wide/run.ts [PATTERN]
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { createGleaner } from '../../dist/index.js';
import { startSite } from '../../src/interfaces/test/site.ts';
import { TOOLS } from '../../src/tools/index.ts';
import { buildCases, buildManifests, buildRoutes, HANDLERS_MODULE } from './cases.ts';

const COMMAND = join(import.meta.dirname, '../../dist/gleaner.js');
const pattern = new RegExp(process.argv[2] ?? '');

const table = {};
for (const n of [1000, 10_000]) await timeAll(n);
console.table(table);

async function timeAll(n: number): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const site = stack.use(await startSite(buildRoutes(n)));
  const cwd = stack.use(mkdtempDisposableSync(join(tmpdir(), 'gleaner-wide-'))).path;
  const directory = join(cwd, '.pi/scraper/verticals');
  mkdirSync(directory, { recursive: true });
  for (const [name, text] of buildManifests(n, site.url(''))) writeFileSync(join(directory, name), text);
  writeFileSync(join(cwd, 'handlers.mjs'), HANDLERS_MODULE);

  const env = { ...process.env, GLEANER_HOME: cwd, GLEANER_ALLOW_PRIVATE: site.host };
  const gleaner = stack.use(createGleaner({ home: cwd, cwd, allowPrivate: [site.host] }));
  const client = stack.adopt(new Client({ name: 'bench', version: '1' }), (client) => client.close());
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [COMMAND, 'mcp'], cwd, env }));
  const interfaces = {
    library: (tool, params) => gleaner[tool](params),
    command: (tool, params) =>
      promisify(execFile)(process.execPath, [COMMAND, tool, '--params', JSON.stringify(params)], {
        cwd,
        env,
        maxBuffer: Infinity,
      }),
    async MCP(tool, params) {
      const { isError, content } = await client.callTool({ name: `web_${tool}`, arguments: params });
      if (isError) throw new Error(content[0].text);
    },
  };

  let count = 0;
  for (const [label, tool, params, setupParams] of buildCases(n, site.url('')).filter(([label]) =>
    pattern.test(label),
  )) {
    for (const [name, call] of Object.entries(interfaces)) {
      if (name === 'MCP' && (await TOOLS[tool]()).localOnly?.some((key) => key in params)) continue;
      const fileName = `made${count++}`;
      const nameFiles = (template) => JSON.parse(JSON.stringify(template).replaceAll('UNIQUE', fileName));
      if (setupParams) await gleaner[tool](nameFiles(setupParams));
      const start = performance.now();
      const failure = await call(tool, nameFiles(params)).then(
        () => undefined,
        (error) => (console.error(`${label}, ${name}: ${error.stdout ?? error.message}`), 'failed'),
      );
      (table[label] ??= {})[`${name} ×${n / 1000}`] = failure ?? Math.round(performance.now() - start);
      if (failure) process.exitCode = 1;
    }
  }
}
