// Times Gleaner beside its peers: npm run bench -- [--alone] [ROW...]
import { execSync } from 'node:child_process';
import { existsSync, mkdtempDisposableSync, mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { findChromium } from '../src/browser/launch/executable.ts';
import { measureProcess, type Measurement } from './measure.ts';
import { type Benchmark, BENCHMARKS } from './rows.ts';
import { startSite } from './site.ts';

const { values, positionals } = parseArgs({ options: { alone: { type: 'boolean' } }, allowPositionals: true });
const names = positionals.length > 0 ? positionals : Object.keys(BENCHMARKS);
if (!names.every((name) => name in BENCHMARKS)) throw new Error(`The rows are ${Object.keys(BENCHMARKS).join(', ')}.`);
if (!existsSync(join(import.meta.dirname, 'node_modules'))) {
  execSync('npm ci', { cwd: import.meta.dirname, stdio: 'inherit' });
}

using scratch = mkdtempDisposableSync(join(tmpdir(), 'gleaner-bench-'));
// Everyone gets the same browser, and Node's cache of compiled code.
const shared = { GLEANER_BROWSER: await findChromium(), NODE_COMPILE_CACHE: join(scratch.path, 'compiled') };
const { origin, server } = await startSite();
server.unref();

for (const name of names) {
  try {
    await compareContenders(name, await BENCHMARKS[name]!(origin, scratch.path));
  } catch (error) {
    console.error(`${name}: ${error.message}`);
    process.exitCode = 1;
  }
}

async function compareContenders(name: string, row: Benchmark): Promise<void> {
  console.log(`\n${name}: ${row.work}`);
  const table = {};
  let ownSeconds: number | undefined;
  for (const [contender, command] of Object.entries(row.commands).slice(0, values.alone ? 1 : undefined)) {
    const runs: Awaited<ReturnType<typeof runOnce>>[] = [];
    while (runs.length < (row.runs ?? 3)) runs.push(await runOnce(command, row));
    const median = (key: Exclude<keyof Measurement, 'stdout'>) =>
      runs.map((run) => run[key]).sort((a, b) => a - b)[runs.length >> 1]!;
    ownSeconds ??= median('seconds');
    table[contender] = {
      seconds: Number(median('seconds').toPrecision(3)),
      'CPU seconds': Number(median('cpuSeconds').toPrecision(3)),
      'peak MB': Math.round(median('megabytes')),
      "× Gleaner's time": Number((median('seconds') / ownSeconds).toFixed(1)),
      answer: runs[0]!.verdict,
    };
  }
  console.table(table);
}

async function runOnce(command: string[], row: Benchmark) {
  const cwd = mkdtempSync(join(scratch.path, 'run-'));
  const measured = await measureProcess(command, {
    cwd,
    env: { ...process.env, ...shared, GLEANER_HOME: join(cwd, 'home') },
  });
  const out = join(cwd, 'out.jsonl');
  return { ...measured, verdict: row.check(existsSync(out) ? readFileSync(out, 'utf8') : measured.stdout) };
}
