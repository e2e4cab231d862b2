// Runs the built command in a temporary directory. Run `npm run build` first.
import { execFile } from 'node:child_process';
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { readFileSync } from 'node:fs';

const COMMAND = join(import.meta.dirname, '../../dist/gleaner.js');

export function createWorkspace() {
  const stack = new AsyncDisposableStack();
  const { path } = stack.use(mkdtempDisposableSync(join(tmpdir(), 'gleaner-trial-')));
  return {
    path,
    startCommand(args: string[], env: Record<string, string> = {}) {
      const { promise: exited, resolve } = Promise.withResolvers<{ signal: string | null; output }>();
      const options = { cwd: path, env: { ...process.env, GLEANER_HOME: join(path, 'home'), ...env } };
      const child = execFile(process.execPath, [COMMAND, ...args], options, (_error, stdout) =>
        resolve({ signal: child.signalCode, output: JSON.parse(stdout || 'null') }),
      );
      const kill = () => (child.kill('SIGKILL'), exited);
      stack.defer(async () => {
        await kill();
      });
      return { exited, kill };
    },
    readCsv: (name: string) =>
      parse<Record<string, string>>(readFileSync(join(path, name)), { bom: true, columns: true }),
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}
