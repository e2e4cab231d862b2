// Process management for the disposable instances in this directory. Each listens on loopback only.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposableSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type NetConnectOpts } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

export interface SoftwareInstance extends AsyncDisposable {
  origin: string;
  loginUrl: string;
  /** The administrator's account. */
  username: string;
  password: string;
}

export const ADMINISTRATOR = { username: 'Admin', password: 'disposable-instance-7' };

/** Removes PHP's HTTP, DNS and mail functions, so that an instance cannot contact another host. */
const PHP_OPTIONS = [
  'allow_url_fopen=0',
  'disable_functions=curl_exec,curl_multi_exec,fsockopen,pfsockopen,stream_socket_client,gethostbyname,gethostbynamel,dns_get_record,mail',
  'display_errors=0',
].flatMap((setting) => ['-d', setting]);

export const runCommand = promisify(execFile);

export function createTemporaryDirectory(stack: AsyncDisposableStack): string {
  return stack.use(mkdtempDisposableSync(join(tmpdir(), 'gleaner-software-'))).path;
}

export async function findFreePort(): Promise<number> {
  await using server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** Starts a server process that `stack` terminates, and resolves when it accepts connections on `address`. */
export async function startServer(
  stack: AsyncDisposableStack,
  [command, ...args]: string[],
  address: NetConnectOpts,
  env: Record<string, string> = {},
): Promise<void> {
  const child = spawn(command!, args, { stdio: 'ignore', env: { ...process.env, ...env } });
  await once(child, 'spawn');
  stack.defer(async () => {
    if (child.kill()) await once(child, 'exit');
  });
  while (!(await canConnect(address))) {
    if (child.exitCode !== null) throw new Error(`${command} exited with code ${child.exitCode} before it listened.`);
    await sleep(100);
  }
}

async function canConnect(address: NetConnectOpts): Promise<boolean> {
  const socket = connect(address);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

export function startPhpServer(
  stack: AsyncDisposableStack,
  documentRoot: string,
  port: number,
  { env, router }: { env?: Record<string, string>; router?: string } = {},
): Promise<void> {
  const sessions = `session.save_path=${createTemporaryDirectory(stack)}`;
  const command = ['php', ...PHP_OPTIONS, '-d', sessions, '-S', `127.0.0.1:${port}`, '-t', documentRoot];
  return startServer(stack, router ? [...command, router] : command, { host: '127.0.0.1', port }, env);
}

/** Runs `php` with `args` and returns its standard output. */
export async function runPhp(args: string[], env: Record<string, string> = {}, input = ''): Promise<string> {
  const running = runCommand('php', [...PHP_OPTIONS, ...args], { env: { ...process.env, ...env }, maxBuffer: 2 ** 28 });
  running.child.stdin!.end(input);
  return (await running).stdout;
}

/** Prints the address and login of `instance`, and keeps it running until SIGINT or SIGTERM. */
export async function serveUntilSignal(starting: Promise<SoftwareInstance>): Promise<void> {
  const signal = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  await using stack = new AsyncDisposableStack();
  const { origin, loginUrl, username, password } = stack.use(await starting);
  console.log(JSON.stringify({ origin, loginUrl, username, password, pid: process.pid }));
  await signal;
}
