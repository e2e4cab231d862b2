import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createGleaner } from '../src/index.ts';
import { test as base, expect } from '../src/interfaces/test/index.ts';

const MAIN = join(import.meta.dirname, '../src/interfaces/cli/main.ts');

export { expect };

export const test = base.extend({
  /**
   * A temporary directory that is the working directory, `GLEANER_HOME` and `TMPDIR` of the commands that run in it.
   */
  // oxlint-disable-next-line no-empty-pattern
  project: async ({}, use) => {
    await using stack = new AsyncDisposableStack();
    const directory = stack.use(mkdtempDisposableSync(join(tmpdir(), 'gleaner-e2e-'))).path;
    const start = (args: string[], env = {}) => {
      const { promise: output, resolve } = Promise.withResolvers();
      const options = { cwd: directory, env: { ...process.env, GLEANER_HOME: directory, TMPDIR: directory, ...env } };
      const child = execFile(process.execPath, [MAIN, ...args, '--json'], options, (_error, stdout, stderr) =>
        resolve(stdout ? JSON.parse(stdout) : stderr),
      );
      stack.defer(() => stopProcess(child));
      return { child, output };
    };
    await use({
      directory,
      start,
      /** Runs the command to completion, and returns its parsed JSON output. */
      run: (args: string[], env = {}) => start(args, env).output,
      /** A library instance with its own Chromium. */
      open: (host: string) => stack.use(createGleaner({ home: directory, cwd: directory, allowPrivate: [host] })),
      write(name: string, text: string) {
        mkdirSync(dirname(join(directory, name)), { recursive: true });
        writeFileSync(join(directory, name), text);
      },
      /** Spawns a process that is stopped when the test ends. */
      launch(command: string, args: string[], options = {}) {
        const child = spawn(command, args, { cwd: directory, stdio: 'ignore', ...options });
        stack.defer(() => stopProcess(child));
        return child;
      },
    });
  },
});

async function stopProcess(child: ChildProcess) {
  if (child.kill()) await once(child, 'exit');
}

export function skipUnlessInstalled(...paths: string[]) {
  test.skip(!process.env.CI && !paths.every(existsSync), `Needs ${paths.join(' and ')}.`);
}

export async function findFreePort() {
  await using server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

export async function waitForServer(url: string) {
  await expect(() => fetch(url)).toPass({ intervals: [100], timeout: 60_000 });
}

/** Returns the running processes whose command line contains `text`. */
export function findProcesses(text: string) {
  return execFileSync('ps', ['-Aww', '-o', 'pid=,command='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(text))
    .map((line) => ({ pid: parseInt(line), command: line.replace(/^\s*\d+ /, '') }));
}
