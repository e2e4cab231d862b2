import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { GleanerError, getErrorMessage } from '../../../core/errors.ts';
import type { FetchOptions } from '../../../fetch/types.ts';
import { ManifestCatalog } from '../../../manifest/catalog.ts';
import { validateManifest, compileManifest, type Manifest } from '../../../manifest/compile.ts';
import type { AddressCheck } from '../../../manifest/manifest-node.ts';
import {
  getExamplePath,
  getPrivateExamplePath,
  readExamples,
  saveExample,
} from '../../../manifest/examples/example-file.ts';
import { recordExample } from '../../../manifest/examples/record.ts';
import { testExample } from '../../../manifest/examples/replay.ts';
import { type ManifestDiagnostic, formatDiagnostic } from '../../../manifest/load/parse.ts';
import { readTextFile } from '../../../store/text-file.ts';
import {
  getCatalogDirectories,
  createAddressCheck,
  createManifestContext,
  openCatalog,
} from '../../../tools/extract/catalog.ts';
import { run as listExtractors } from '../../../tools/extract/list.ts';
import { requireMatchingManifest, getManifestFetchOptions } from '../../../tools/extract/vertical.ts';
import { fetchParameters } from '../../../tools/parameters.ts';
import type { CallContext } from '../../../tools/tool.ts';
import { addExamples, type DefineCommand } from '../tool-command.ts';
import { createOption } from '../flags.ts';
import { sanitizeForTerminal, printJson, printListing, printWarning } from '../output.ts';

interface Flags extends FetchOptions {
  json?: boolean;
  record?: string;
}

interface ManifestLookup {
  manifests: Manifest[];
  diagnostics: ManifestDiagnostic[];
}

const RECORDING_PARAMETERS = ['mode', 'sessionId', 'respectRobots', 'timeoutSeconds', 'userAgent'] as const;
const DIFFERENCES_SHOWN = 10;

export const define: DefineCommand = (command, call) => {
  command.description('List, check and test manifests. A target is a name, a file or a directory; the default is all.');
  command
    .command('list', { isDefault: true })
    .description('List the active manifests, and say which files are rejected')
    .action(() => listManifests(call(), command.optsWithGlobals()));
  command
    .command('check [targets...]')
    .description('Report errors and warnings, without making a request')
    .action((targets: string[]) => checkManifests(targets, call(), command.optsWithGlobals()));
  const test = command
    .command('test [targets...]')
    .description('Replay the recorded examples offline, and compare the results')
    .option('--record <url>', 'Run the manifest on this URL, and save the responses and the result beside it')
    .action((targets: string[]) => {
      const flags = test.optsWithGlobals<Flags>();
      return flags.record === undefined
        ? replayAll(targets, call(), flags)
        : recordManifestExample(targets, flags.record, call(), flags);
    });
  for (const name of RECORDING_PARAMETERS) test.addOption(createOption(name, fetchParameters[name]));
  addExamples(command, [
    'verticals list',
    'verticals check .pi/scraper/verticals/shop.yaml',
    'verticals test shop --record https://shop.example/item/101',
    'verticals test shop',
  ]);
};

async function listManifests(call: CallContext, flags: Flags): Promise<void> {
  const result = await listExtractors({}, call);
  const { extractors, diagnostics } = result.data;
  const rows = extractors.map(({ name, kind, source, overridden, urlPatterns }) => [
    name,
    kind,
    overridden ? `${source} (overrides)` : source,
    urlPatterns.join(' '),
  ]);
  printListing(result, [['NAME', 'KIND', 'SOURCE', 'URLS'], ...rows], flags);
  if (!flags.json) for (const diagnostic of diagnostics) printWarning(formatDiagnostic(diagnostic));
}

async function checkManifests(targets: string[], call: CallContext, flags: Flags): Promise<void> {
  const { manifests, diagnostics } = findManifests(targets, call, undefined);
  const reported = new Set(diagnostics.map(formatDiagnostic));
  const guarded = findManifests(targets, call, createAddressCheck(call.runtime)).diagnostics;
  const refusals = guarded.filter((diagnostic) => !reported.has(formatDiagnostic(diagnostic)));
  for (const inFile of Map.groupBy(refusals, ({ file }) => file).values()) {
    // A manifest that names a private host only in its patterns works wherever the user types such a URL.
    const severity = inFile.every(({ field }) => field?.startsWith('urlPatterns')) ? 'warning' : 'error';
    diagnostics.push(...inFile.map((diagnostic) => ({ ...diagnostic, severity }) as const));
  }
  for (const manifest of manifests) diagnostics.push(...(await validateOutputSchema(manifest)));
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  const summary = `${manifests.length} loaded, ${errors} errors, ${diagnostics.length - errors} warnings`;
  const data = { manifests: manifests.map(({ name, file }) => ({ name, file })), diagnostics };
  printReport(
    data,
    [...diagnostics.map(formatDiagnostic), summary],
    errors > 0 && { code: 'INPUT_INVALID', message: summary },
    flags,
  );
}

async function validateOutputSchema(manifest: Manifest): Promise<ManifestDiagnostic[]> {
  try {
    for (const stage of manifest.stages) await stage.loadSchemaValidator();
    return [];
  } catch (error) {
    return [manifest.locateFinding({ severity: 'error', message: getErrorMessage(error), keys: ['outputSchema'] })];
  }
}

async function replayAll(targets: string[], call: CallContext, flags: Flags): Promise<void> {
  // A replay connects to nothing, so it needs no permission for private hosts.
  const { manifests, diagnostics } = findManifests(targets, call, undefined);
  const tests = [];
  const untested: string[] = [];
  for (const manifest of manifests) {
    const paths = [getExamplePath(manifest), getPrivateExamplePath(manifest, call.runtime.home)];
    const examples = paths.flatMap((path) => readExamples(path));
    if (examples.length === 0) untested.push(manifest.name);
    for (const example of examples) {
      const differences = await testExample(manifest, example);
      tests.push({ name: manifest.name, url: example.url, passed: differences.length === 0, differences });
    }
  }
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  const failed = tests.filter(({ passed }) => !passed).length;
  const summary = `${tests.length - failed} passed, ${failed} failed, ${untested.length} without an example, ${errors.length} errors`;
  const lines = [
    ...errors.map(formatDiagnostic),
    ...tests.flatMap(({ name, url, passed, differences }) => [
      `${passed ? 'ok  ' : 'FAIL'} ${name} ${url}`,
      ...formatDifferences(differences),
    ]),
    ...untested.map((name) => `none ${name}: record an example with \`gleaner verticals test ${name} --record URL\``),
  ];
  const hasFailed = failed > 0 || errors.length > 0 || (targets.length > 0 && tests.length === 0);
  printReport(
    { tests, untested, diagnostics },
    [...lines, summary],
    hasFailed && { code: 'EXTRACTION_FAILED', message: summary },
    flags,
  );
}

function formatDifferences(differences: string[]): string[] {
  const more = differences.length - DIFFERENCES_SHOWN;
  const lines = [
    ...differences.slice(0, DIFFERENCES_SHOWN),
    ...(more > 0 ? [`and ${more} more; --json shows all`] : []),
  ];
  return lines.map((line) => `     ${line}`);
}

async function recordManifestExample(
  [target, ...others]: string[],
  url: string,
  { runtime, signal }: CallContext,
  flags: Flags,
): Promise<void> {
  if (others.length > 0) throw new GleanerError('INPUT_INVALID', '--record takes one manifest. Name only that one.');
  runtime.fetcher.addressFilter.allowUrl(url, 'typed');
  const catalog = runtime.use(openCatalog);
  const manifest =
    target === undefined
      ? requireMatchingManifest(url, catalog)
      : isFile(target)
        ? compileManifest(readTextFile(target), resolve(target), createAddressCheck(runtime))
        : catalog.getManifest(target);
  const options = Object.fromEntries(RECORDING_PARAMETERS.map((name) => [name, flags[name]]));
  await using client = runtime.fetcher.createClient(getManifestFetchOptions(manifest, options), {
    signal,
    siteUrls: [url],
  });
  const example = await recordExample(manifest, url, createManifestContext(runtime, client));
  const isPrivate = flags.sessionId !== undefined || new URL(url).password !== '';
  const file = isPrivate ? getPrivateExamplePath(manifest, runtime.home) : getExamplePath(manifest);
  saveExample(file, example, isPrivate);
  const data = {
    name: manifest.name,
    file,
    url: example.url,
    responses: example.responses.length,
    result: example.result,
  };
  printJson({ status: 'ok', data, notes: manifest.warnings.map(formatDiagnostic) });
}

function findManifests(
  targets: string[],
  { runtime }: CallContext,
  checkAddress: AddressCheck | undefined,
): ManifestLookup {
  const catalog = new ManifestCatalog(getCatalogDirectories(runtime), checkAddress);
  if (targets.length === 0) return listCatalog(catalog);
  const found = targets.map((target): ManifestLookup => {
    if (isFile(target)) {
      const { manifest, diagnostics } = validateManifest(readTextFile(target), resolve(target), checkAddress);
      return { manifests: manifest ? [manifest] : [], diagnostics };
    }
    const rejected = catalog.getRejectionDiagnostics(target);
    const isKnown = rejected.length > 0 || catalog.findManifest(target);
    if (!isKnown && existsSync(target) && statSync(target).isDirectory())
      return listCatalog(new ManifestCatalog([['project', resolve(target)]], checkAddress));
    if (rejected.length > 0) return { manifests: [], diagnostics: rejected };
    const manifest = catalog.getManifest(target);
    return { manifests: [manifest], diagnostics: manifest.warnings };
  });
  return {
    manifests: found.flatMap(({ manifests }) => manifests),
    diagnostics: found.flatMap(({ diagnostics }) => diagnostics),
  };
}

function listCatalog(catalog: ManifestCatalog): ManifestLookup {
  const { active, diagnostics } = catalog.listManifests();
  return { manifests: active.map(({ manifest }) => manifest), diagnostics };
}

function isFile(target: string): boolean {
  return /\.(?:ya?ml|jsonc?)$/i.test(target);
}

/** Lines for a person at a terminal, else JSON. A failure sets the exit code. */
function printReport(
  data: unknown,
  lines: string[],
  error: { code: string; message: string } | false,
  { json }: Flags,
): void {
  if (process.stdout.isTTY && !json) process.stdout.write(`${sanitizeForTerminal(lines.join('\n'))}\n`);
  else printJson(error ? { status: 'error', error, data } : { status: 'ok', data, notes: [] });
  if (error) process.exitCode = 1;
}
