import { accessSync, constants, mkdirSync } from 'node:fs';
import manifest from '../../../../package.json' with { type: 'json' };
import { getErrorMessage } from '../../../core/errors.ts';
import { isPackageInstalled } from '../../../browser/launch/backend.ts';
import { findChromium } from '../../../browser/launch/executable.ts';
import { callTool } from '../../../tools/call.ts';
import { TOOLS } from '../../../tools/index.ts';
import type { CallContext } from '../../../tools/tool.ts';
import { startSite } from '../../test/site.ts';
import { addExamples, type DefineCommand } from '../tool-command.ts';
import { printListing } from '../output.ts';

/** Each check returns a description, or throws an error that names the remedy. */
const CHECKS: Record<string, (call: CallContext) => string | Promise<string>> = {
  node: checkNode,
  home: checkHome,
  http: (call) => checkMode('fast', call),
  browser: async (call) => `${await checkMode('browser', call)}, with ${await findChromium()}`,
  fingerprint: (call) => checkMode('fingerprint', call),
  manifests: checkManifests,
  sessions: ({ runtime }) => `${runtime.fetcher.sessions.listSaved().length} saved`,
  model: ({ runtime }) => runtime.config.model?.id ?? 'none in config.yaml; only adhoc and summarize need one',
  cloak: () =>
    isPackageInstalled('cloakbrowser') ? 'installed' : 'not installed; optional, for browserBackend "cloak"',
};
/** Without these, no page can be read at all. */
const ESSENTIAL = ['node', 'http'];

export const define: DefineCommand = (command, call) => {
  command.description('Try each part of Gleaner on a local page, and say what is missing.').action(async () => {
    const checks = [];
    for (const [name, check] of Object.entries(CHECKS)) {
      const outcome = await Promise.try(check, call()).then(
        (detail) => ({ ok: true, detail }),
        (error: unknown) => ({ ok: false, detail: getErrorMessage(error) }),
      );
      checks.push({ name, ...outcome });
    }
    const rows = checks.map(({ name, ok, detail }) => [name, ok ? 'ok' : 'PROBLEM', detail]);
    const result = { status: 'ok', data: { version: manifest.version, checks }, notes: [] };
    printListing(result, [['CHECK', 'STATE', 'DETAIL'], ...rows], { ...command.optsWithGlobals(), width: Infinity });
    if (checks.some(({ name, ok }) => !ok && ESSENTIAL.includes(name))) process.exitCode = 1;
  });
  addExamples(command, ['doctor', 'doctor --json']);
};

function checkNode(): string {
  const needed = Number(/\d+/.exec(manifest.engines.node));
  if (parseInt(process.versions.node) >= needed) return process.version;
  throw new Error(`${process.version} is too old. Install Node.js ${needed} or later.`);
}

function checkHome({ runtime }: CallContext): string {
  mkdirSync(runtime.home, { recursive: true, mode: 0o700 });
  accessSync(runtime.home, constants.W_OK);
  return runtime.home;
}

async function checkMode(mode: string, call: CallContext): Promise<string> {
  await using site = await startSite({ '/': '<h1>Gleaner</h1>' });
  call.runtime.fetcher.addressFilter.allowUrl(site.url(), 'typed');
  await callTool(await TOOLS.scrape(), { url: site.url(), mode }, call);
  return 'read a local page';
}

async function checkManifests({ runtime }: CallContext): Promise<string> {
  const { run } = await import('../../../tools/extract/list.ts');
  const { extractors, diagnostics } = (await run({ action: 'list' }, { runtime })).data;
  if (!diagnostics.some(({ severity }) => severity === 'error')) return `${extractors.length} loaded`;
  throw new Error(`${extractors.length} loaded, and some are rejected. Run \`gleaner verticals check\`.`);
}
