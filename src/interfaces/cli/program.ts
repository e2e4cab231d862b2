import { Command, CommanderError, Option } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { toGleanerError, GleanerError } from '../../core/errors.ts';
import { redactSecrets } from '../../core/redact.ts';
import { Runtime } from '../../tools/runtime.ts';
import type { CallContext } from '../../tools/tool.ts';
import { addExamples, type DefineCommand } from './tool-command.ts';
import { collectList, normalizeBooleanFlags } from './flags.ts';
import { printJson, printWarning } from './output.ts';

/** Only the command that is asked for is loaded. */
const COMMANDS: Record<string, [summary: string, load: () => Promise<{ define: DefineCommand }>]> = {
  scrape: ['Read a page as markdown, text or HTML', () => import('./commands/scrape.ts')],
  extract: ['Get data from a page: selectors, manifests, patterns, a model', () => import('./commands/extract.ts')],
  crawl: ['Crawl a site into a table', () => import('./commands/crawl.ts')],
  map: ["List a site's URLs from its sitemaps", () => import('./commands/map.ts')],
  batch: ['Scrape several URLs', () => import('./commands/batch.ts')],
  learn: ['Write a manifest from example values on one page', () => import('./commands/learn.ts')],
  browser: ['Run steps in a browser', () => import('./commands/browser.ts')],
  login: ['Log in, with a flow or interactively, and save the session', () => import('./commands/login.ts')],
  record: ['Record browser steps or a login flow', () => import('./commands/record.ts')],
  sessions: ['List, show, import, export and clear saved sessions', () => import('./commands/sessions.ts')],
  trust: ["Trust a directory's manifests and login flows with your credentials", () => import('./commands/trust.ts')],
  verticals: ['List, check and test manifests', () => import('./commands/verticals.ts')],
  mcp: ['Serve the tools to an agent over standard input and output', () => import('./commands/mcp.ts')],
  worker: ['Fetch the pages of crawls that are shared through PostgreSQL', () => import('./commands/worker.ts')],
  result: ['Read a stored result', () => import('./commands/result.ts')],
  doctor: ['Say what is installed and what is missing', () => import('./commands/doctor.ts')],
};

const EXAMPLES = [
  'scrape https://example.com --only-main-content',
  'extract https://example.com --selectors title=h1 --selectors link=a@href',
  'crawl --start https://example.com --out pages.csv',
  'crawl --help',
];

interface GlobalFlags {
  allowPrivate?: string[];
  debugDirectory?: string;
  verbose?: boolean;
  logFormat?: 'text' | 'json';
}

/** Runs one command line, and resolves to its exit code. */
export async function runCommandLine(argv: readonly string[], signal: AbortSignal): Promise<number> {
  let runtime: Runtime | undefined;
  const program = new Command('gleaner')
    .description('Turn web pages into data.')
    .version(manifest.version)
    .option(
      '--allow-private <host[:port]>',
      'Allow a private address that you did not type as a URL; repeatable',
      collectList,
    )
    .option('--json', 'Print JSON, also where the default is content or a table')
    .option('--verbose', 'Log each request, retry, pause and rendering decision to standard error')
    .addOption(
      new Option('--log-format <format>', 'Format of that log').choices(['text', 'json']).implies({ verbose: true }),
    )
    .option(
      '--debug-directory <path>',
      'Save the HTML, screenshot and console log of each page that fails or lacks a field',
    )
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  addExamples(program, EXAMPLES);
  using subscriptions = new DisposableStack();
  program.hook('preAction', async () => {
    const { verbose, logFormat } = program.opts<GlobalFlags>();
    if (verbose) subscriptions.use((await import('./event-log.ts')).logEvents(logFormat));
  });
  const call = (): CallContext => {
    const { allowPrivate, debugDirectory } = program.opts<GlobalFlags>();
    runtime ??= new Runtime({ allowPrivate, debugDirectory });
    return { runtime, caller: 'person', signal };
  };
  try {
    const commandName = argv.find((word) => Object.hasOwn(COMMANDS, word));
    let words = argv.length > 0 ? [...argv] : ['--help'];
    for (const [name, [summary, load]] of Object.entries(COMMANDS)) {
      const command = program.command(name).summary(summary);
      if (name !== commandName) continue;
      (await load()).define(command, call);
      words = normalizeBooleanFlags(argv, command.options);
    }
    await program.parseAsync(words, { from: 'user' });
    return Number(process.exitCode ?? 0);
  } catch (error) {
    return reportError(error);
  } finally {
    await runtime?.[Symbol.asyncDispose]();
  }
}

function reportError(thrown: unknown): number {
  if (thrown instanceof CommanderError && /^commander\.(help|version)/.test(thrown.code)) return thrown.exitCode;
  const cause = thrown instanceof CommanderError ? createUsageError(thrown) : toGleanerError(thrown);
  const error = cause.withMessage(redactSecrets(cause.message));
  printJson({ status: 'error', error });
  if (process.stderr.isTTY && !process.stdout.isTTY) printWarning(error.message);
  if (error.code === 'INTERNAL_ERROR' && Error.isError(error.cause)) printWarning(error.cause.stack ?? '');
  return 1;
}

function createUsageError({ message }: CommanderError): GleanerError {
  // The value of a mistyped flag may be a secret.
  const [cause = '', suggestion] = message
    .replace(/^error: /, '')
    .replace(/^(unknown option '--[^=\s]+|unknown option '-\w)[^]*'/, "$1'")
    .replace(/^(too many arguments.* got \d+).*/, '$1')
    .split('\n');
  const advice = suggestion?.replace(/^\(|\)$/g, '') ?? 'Add --help to see the usage.';
  return new GleanerError(
    'INPUT_INVALID',
    `${cause.replace(/^./, (first) => first.toUpperCase()).replace(/\.$/, '')}. ${advice}`,
  );
}
