#!/usr/bin/env node
import { enableCompileCache } from 'node:module';

// Before the rest is imported, so that the next run finds it compiled.
enableCompileCache();
const { runCommandLine } = await import('./program.ts');

// The first signal starts a graceful shutdown; the second exits immediately.
const abortController = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => (abortController.signal.aborted ? process.exit(130) : abortController.abort()));
}
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  abortController.abort();
  // A reader such as `head` may close the pipe early.
  if (error.code === 'EPIPE') return;
  process.stderr.write(`Cannot write to standard output: ${error.message}.\n`);
  process.once('exit', () => (process.exitCode = 1));
});
// Standard error carries only diagnostics, so a failure to write them does not fail the command.
process.stderr.on('error', () => {});

process.exitCode = await runCommandLine(process.argv.slice(2), abortController.signal);
