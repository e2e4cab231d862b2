import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type * as Playwright from 'playwright';
import { GleanerError } from '../../core/errors.ts';
import { getErrorSummary } from '../errors.ts';

const require = createRequire(import.meta.url);

/** A connected Chromium. */
export interface BrowserHandle extends AsyncDisposable {
  readonly browser: Playwright.Browser;
  /** A remote browser cannot reach the forward proxy. */
  readonly isRemote?: boolean;
  acquireLease(): Disposable;
}

export interface ChromiumLaunchOptions {
  executablePath: string;
  args: readonly string[];
  env?: NodeJS.ProcessEnv | undefined;
}

/** Data segment limit (`ulimit -d`) of each Chromium process. It also bounds memory outside the JavaScript heap. */
const DATA_LIMIT_KIB = 4 * 1024 * 1024;

/**
 * Chromium exits when its pipe closes, even after SIGKILL of this process. The shell then removes the temporary
 * directory.
 */
const SUPERVISOR_SCRIPT = `ulimit -d ${DATA_LIMIT_KIB} 2>/dev/null; "$@"; rm -rf -- "$0" || { sleep 1; rm -rf -- "$0"; }`;

/**
 * A Chromium process that is spawned here and attached to Playwright. Playwright's launcher would spawn it only after
 * Playwright has loaded, leak the profile after SIGKILL, and keep an idle event loop alive.
 */
export class ChromiumProcess implements BrowserHandle {
  readonly #tempDirectory = mkdtempSync(join(tmpdir(), 'gleaner-chromium-'));
  readonly #child: ChildProcess;
  readonly #exited: Promise<unknown>;
  #stderrTail = '';
  #leaseCount = 0;
  browser!: Playwright.Browser;

  private constructor({ executablePath, args, env = process.env }: ChromiumLaunchOptions) {
    const switches = [...args, '--remote-debugging-pipe', `--user-data-dir=${join(this.#tempDirectory, 'profile')}`];
    const options: SpawnOptions = { env, stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'] };
    this.#child =
      process.platform === 'win32'
        ? spawn(executablePath, switches, options)
        : spawn('/bin/sh', ['-c', SUPERVISOR_SCRIPT, this.#tempDirectory, executablePath, ...switches], {
            ...options,
            detached: true,
          });
    this.#exited = new Promise((resolve) => this.#child.on('exit', resolve).on('error', resolve));
    this.#child.stderr?.on(
      'data',
      (chunk: Buffer) => (this.#stderrTail = (this.#stderrTail + chunk.toString()).slice(-8000)),
    );
  }

  /** Uses Chromium's sandbox wherever the system allows it. */
  static async start(
    launchOptions: ChromiumLaunchOptions,
    isSandboxed = process.getuid?.() !== 0,
  ): Promise<ChromiumProcess> {
    const started = new ChromiumProcess(
      isSandboxed ? launchOptions : { ...launchOptions, args: [...launchOptions.args, '--no-sandbox'] },
    );
    try {
      await started.#connect();
      return started;
    } catch (error) {
      await started[Symbol.asyncDispose]();
      if (isSandboxed && /sandbox|namespace/i.test(started.#stderrTail))
        return ChromiumProcess.start(launchOptions, false);
      const lines = started.#stderrTail.trim().split('\n');
      const cause =
        lines.find((line) => /FATAL|display|librar/i.test(line)) ?? (lines.at(-1) || getErrorSummary(error));
      const message = `${launchOptions.executablePath} does not start: ${cause}. Run "gleaner doctor".`;
      throw new GleanerError('BROWSER_UNAVAILABLE', message);
    }
  }

  /** Chromium's handles keep the event loop alive only while a lease is held. */
  acquireLease(): Disposable {
    if (this.#leaseCount++ === 0) for (const handle of this.#getHandles()) handle.ref();
    return {
      [Symbol.dispose]: () => {
        if (--this.#leaseCount === 0) for (const handle of this.#getHandles()) handle.unref();
      },
    };
  }

  /** The profile is temporary, so no graceful shutdown is needed. */
  async [Symbol.asyncDispose](): Promise<void> {
    using _lease = this.acquireLease();
    this.#kill();
    await this.#exited;
    await rm(this.#tempDirectory, { recursive: true, force: true, maxRetries: 5 });
  }

  async #connect(): Promise<void> {
    using _lease = this.acquireLease();
    const [commands, replies] = this.#child.stdio.slice(3) as Socket[];
    const transport = createPipeTransport(commands!, replies!);
    const { chromium } = require('playwright') as typeof Playwright;
    const artifactsDir = join(this.#tempDirectory, 'artifacts');
    this.browser = await chromium.connectOverCDP(transport, { artifactsDir, noDefaults: true });
  }

  #getHandles(): (ChildProcess | Socket)[] {
    return [this.#child, ...(this.#child.stdio.slice(2) as Socket[])];
  }

  #kill(): void {
    const { pid, exitCode, signalCode } = this.#child;
    if (pid === undefined || exitCode !== null || signalCode !== null) return;
    if (process.platform === 'win32') this.#child.kill();
    else process.kill(-pid, 'SIGKILL');
  }
}

/** CDP over a pipe: NUL-terminated JSON messages. */
function createPipeTransport(commands: Socket, replies: Socket): Playwright.ConnectOverCDPTransport {
  const transport: Playwright.ConnectOverCDPTransport = {
    send: (message) => void commands.write(`${JSON.stringify(message)}\0`),
    close: () => void replies.destroy(),
  };
  // Playwright expects each message in a task of its own.
  const dispatchMessage = (message: string): void => transport.onmessage?.(JSON.parse(message) as object);
  let partial = '';
  replies.setEncoding('utf8').on('data', (chunk: string) => {
    const pieces = chunk.split('\0');
    pieces[0] = partial + pieces[0];
    partial = pieces.pop()!;
    for (const piece of pieces) setImmediate(dispatchMessage, piece);
  });
  replies.on('close', () => setImmediate(() => transport.onclose?.()));
  for (const pipe of [commands, replies]) pipe.on('error', () => replies.destroy());
  return transport;
}
