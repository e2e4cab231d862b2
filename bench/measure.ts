// Runs a program and measures it together with all that it starts. It reads /proc, and so needs Linux.
import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';

const TICKS_PER_SECOND = 100;

export interface Measurement {
  seconds: number;
  cpuSeconds: number;
  megabytes: number;
  stdout: string;
}

export async function measureProcess([program, ...words]: string[], options: SpawnOptions): Promise<Measurement> {
  const reapedBefore = readProcessStat('self')!.reapedTicks;
  const start = performance.now();
  const child = spawn(program!, words, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = Promise.all([text(child.stdout), text(child.stderr)]);
  const end = once(child, 'exit').then(() => performance.now());
  const ticks = new Map<string, number>();
  let megabytes = 0;
  // A sample costs about a millisecond, so the interval grows with the run time.
  const waitForNextSample = () => setTimeout(Math.min(200, 15 + (performance.now() - start) / 20));
  while (!(await Promise.race([end, waitForNextSample()]))) {
    const tree = getProcessTree(String(child.pid));
    for (const [pid, stat] of tree) ticks.set(pid, stat.ticks);
    megabytes = Math.max(megabytes, measureResidentMegabytes([...tree.keys()]));
  }
  const [stdout, stderr] = await output;
  if (child.exitCode !== 0) throw new Error(`${[program, ...words].join(' ')} failed:\n${stdout}${stderr}`);
  // The kernel's total misses orphaned processes; the samples miss the end of each process.
  const seenTicks = ticks.values().reduce((sum, own) => sum + own, 0);
  const cpuSeconds = Math.max(seenTicks, readProcessStat('self')!.reapedTicks - reapedBefore) / TICKS_PER_SECOND;
  return { seconds: ((await end) - start) / 1000, cpuSeconds, megabytes, stdout };
}

export function getProcessTree(root: string) {
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  const stats = pids.flatMap((pid) => readProcessStat(pid) ?? []);
  const tree = new Map(stats.filter(({ pid }) => pid === root).map((stat) => [root, stat]));
  for (const parent of tree.keys()) for (const stat of stats) if (stat.parent === parent) tree.set(stat.pid, stat);
  return tree;
}

function readProcessStat(pid: string) {
  const fields = readProc(pid, 'stat').split(') ').at(-1)!.split(' ');
  const sum = (first: number) => Number(fields[first]) + Number(fields[first + 1]);
  return fields.length > 1 ? { pid, parent: fields[1]!, ticks: sum(11), reapedTicks: sum(13) } : undefined;
}

/** Resident memory. Chromium's processes share their code, so mapped files count once for each program. */
export function measureResidentMegabytes(pids: string[]): number {
  const files = new Map<string, number>();
  let own = 0;
  for (const status of pids.map((pid) => readProc(pid, 'status'))) {
    const field = (name: string) => new RegExp(`^${name}:\\s*(\\S+)`, 'm').exec(status)?.[1] ?? '0';
    own += Number(field('RssAnon')) + Number(field('RssShmem'));
    files.set(field('Name'), Math.max(files.get(field('Name')) ?? 0, Number(field('RssFile'))));
  }
  return files.values().reduce((sum, size) => sum + size, own) / 1024;
}

/** Empty for a process that has just ended. */
function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}
