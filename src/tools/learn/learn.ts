import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { GleanerError, createInputError, getErrorMessage } from '../../core/errors.ts';
import { isBlank } from '../../core/record.ts';
import { moveCredentialsToHeaders, removeCredentials } from '../../network/request.ts';
import { truncateText } from '../../extract/truncate.ts';
import { type ManifestDraft, type RuleCandidate, WEAK_COST } from '../../learn/candidate.ts';
import { createExample, matchesExample } from '../../learn/example.ts';
import { learnManifest, type LearnResult, type LearnTask } from '../../learn/learn.ts';
import type { ContextFactory, ExtractedRow } from '../../learn/draft-validator.ts';
import { buildManifest, getDraftSources, formatYaml } from '../../learn/manifest-writer.ts';
import { getProjectManifestDirectory } from '../../manifest/catalog.ts';
import { compileManifest, type Manifest } from '../../manifest/compile.ts';
import {
  type ManifestExample,
  getExamplePath,
  getPrivateExamplePath,
  saveExample,
} from '../../manifest/examples/example-file.ts';
import { recordExample, findTokens } from '../../manifest/examples/record.ts';
import { COMMON_KEYS } from '../../manifest/load/key-schemas.ts';
import { runManifest } from '../../manifest/run.ts';
import { createAddressCheck, createManifestContext, openCatalog } from '../extract/catalog.ts';
import type { CallContext, Result } from '../tool.ts';
import type { LearnParams } from './parameters.ts';

export interface LearnData {
  name: string;
  /** The manifest's file, and its text. */
  file: string;
  manifest: string;
  exampleFile: string;
  urlPatterns: string[];
  requiresBrowser: boolean;
  /** What the manifest extracts from `url`. A list is under `items`. */
  data: Record<string, unknown>;
  /** What it extracts from each page of `also`. */
  also: { url: string; data: Record<string, unknown> }[];
  /** The similar pages that were found and checked. */
  siblings: string[];
}

const DEFAULT_SIBLING_COUNT = 3;
const SAMPLE_RECORD_COUNT = 10;
const PAGE_KINDS = { auto: ['served', 'rendered'], fast: ['served'], browser: ['rendered'] } as const;

export async function run(requested: LearnParams, call: CallContext): Promise<Result<LearnData>> {
  const [plainUrl, withLogin] = moveCredentialsToHeaders(requested.url, requested);
  const params = { ...withLogin, url: plainUrl, also: requested.also?.map(removeCredentials) };
  const task = createTask(params);
  const name =
    params.name ??
    new URL(task.url).hostname
      .replace(/^www\./, '')
      .replace(/\W/g, '_')
      .replace(/^(?![a-z])/, 'site_');
  const file = resolveManifestPath(name, params.overwrite ?? false, call);
  const {
    url,
    name: _,
    examples: _examples,
    also: _also,
    list: _list,
    siblings: _siblings,
    overwrite: _overwrite,
    waitFor,
    ...options
  } = params;
  const createContext: ContextFactory = (kind) => {
    const modeOptions = kind === 'served' ? ({ mode: 'fast' } as const) : ({ mode: 'browser', waitFor } as const);
    return createManifestContext(
      call.runtime,
      call.runtime.fetcher.createClient({ ...options, ...modeOptions }, { signal: call.signal, headerUrls: [url] }),
    );
  };

  const learned = await learnManifest(task, createContext);
  const manifest = compileManifest(formatManifest(learned, name, params), file, createAddressCheck(call.runtime));
  const { requiresBrowser } = manifest.requirements;
  // Each record of a job costs a request, so only the first ones are read here.
  const { follow } = learned.draft;
  const maxRecords = follow && Math.max(SAMPLE_RECORD_COUNT, follow.exampleIndex + 1);
  const context = { ...createContext(requiresBrowser ? 'rendered' : 'served'), maxRecords };
  await using _client = context.client;
  const notes = buildNotes(learned, params);
  const example = await recordExample(manifest, url, context, learned.secrets);
  assertExamplesExtracted(example.result as ExtractedRow, learned, url);
  if (getRows(example.result as ExtractedRow, learned).length === maxRecords)
    notes.push(`These are the first ${maxRecords} records. For all of them, crawl the URL with \`extractor\` ${name}.`);
  const also: LearnData['also'] = [];
  for (const other of task.also) {
    const { data } = await runManifest(manifest, other, context);
    const absent = learned.draft.fields
      .keys()
      .filter((field) => getRows(data as ExtractedRow, learned).every((row) => isBlank(row[field])));
    notes.push(...absent.map((field) => `${other} gives no value for ${field}.`));
    also.push({ url: other, data: data as ExtractedRow });
  }

  const exampleFile = saveManifest(manifest, example, params, call.runtime.home);
  const { text, urlPatterns } = manifest;
  const data = {
    name,
    file,
    manifest: text,
    exampleFile,
    urlPatterns,
    requiresBrowser,
    data: example.result as ExtractedRow,
    also,
    siblings: learned.siblings ?? [],
  };
  return { status: 'ok', data, url, mode: requiresBrowser ? 'browser' : 'fast', notes };
}

function createTask(params: LearnParams): LearnTask {
  const { url, also = [], examples = {}, list, mode = 'auto', waitFor } = params;
  // With a login, a link that the user did not choose may change state.
  const siblingCount = params.siblings ?? (isPrivate(params) ? 0 : DEFAULT_SIBLING_COUNT);
  const invalidUrl = [url, ...also].find((text) => !/^https?:$/.test(URL.parse(text)?.protocol ?? ''));
  if (invalidUrl !== undefined)
    throw createInputError(`"${invalidUrl}" is not an HTTP(S) URL. Write it like https://example.com/page.`);
  const given = Object.entries(examples).map(([name, value]) => createExample(name, value));
  const blank = given.find(({ name, text }) => name.trim() === '' || text === '');
  if (blank) throw createInputError(`The example "${blank.name}" needs both a name and a value, as in price=19.95.`);
  if (list === false && given.length === 0)
    throw createInputError('Only a list can be learned without examples. Give some.');
  if (waitFor && mode === 'fast')
    throw createInputError('waitFor needs a browser, which mode "fast" does not use. Leave out either.');

  return { url, also, examples: given, list, siblingCount, pageKinds: PAGE_KINDS[mode] };
}

function isPrivate({ sessionId, headers = {} }: LearnParams): boolean {
  return sessionId !== undefined || Object.keys(headers).length > 0;
}

/** Returns the manifest's path. A conflict is reported before any request is made. */
function resolveManifestPath(name: string, overwrite: boolean, { runtime }: CallContext): string {
  if (!new RegExp(COMMON_KEYS.properties.name.pattern).test(name)) {
    throw createInputError('name must be a letter, then up to 63 letters, digits, _ or -, such as shop.');
  }
  if (runtime.options.trustProject === false) {
    throw new GleanerError(
      'FILE_UNWRITABLE',
      'This project is not trusted, so no manifest is written to it. Trust it first.',
    );
  }
  const directory = getProjectManifestDirectory(runtime.cwd);
  const file = join(directory, `${name}.yaml`);
  const existingFile = runtime.use(openCatalog).findManifest(name)?.file;
  const conflictingFile = [file, getExamplePath({ file, name })].find((path) => existsSync(path)) ?? existingFile;
  if (conflictingFile !== undefined && !overwrite) {
    throw new GleanerError(
      'FILE_UNWRITABLE',
      `The name "${name}" is taken by ${conflictingFile}. Choose another, or replace it with gleaner learn --overwrite.`,
    );
  }
  if (existingFile !== undefined && existingFile !== file && dirname(existingFile) === directory) {
    throw new GleanerError(
      'FILE_UNWRITABLE',
      `${existingFile} has the name "${name}" too. Delete it, or choose another name.`,
    );
  }
  return file;
}

function formatManifest({ draft, pattern, examples }: LearnResult, name: string, params: LearnParams): string {
  const { host, origin, pathname } = new URL(params.url);
  const fields = getAllFields(draft);
  const description = `${[...fields.keys()].join(', ')} ${draft.each ? 'of each item in a list on' : 'from'} ${host}`;
  const comments = examples.map(({ name: field, text }) => {
    const uncertainty = describeUncertainty(fields.get(field));
    // A proposed column may be a token, and the values of a private page stay out of the project.
    const isSecret = isPrivate(params) || findTokens(`${field}=${text}`).length > 0;
    return [
      field,
      `Such as ${isSecret ? 'REDACTED' : truncateText(text, 80)}${uncertainty ? ` (it ${uncertainty})` : ''}`,
    ] as const;
  });
  const reads = { served: 'the page as it is served', rendered: 'the rendered page', api: "the site's API" };
  const sources = [...new Set(getDraftSources(draft).map(({ kind }) => reads[kind]))].join(' and ');
  const comment = `Learned from ${origin}${pathname}\nIt reads ${sources}. Test it offline with: gleaner verticals test ${name}`;
  return formatYaml(buildManifest(draft, { name, description, urlPatterns: [pattern] }), comment, new Map(comments));
}

function describeUncertainty(field: RuleCandidate | undefined): string | undefined {
  if (field?.ambiguousKey) return `has the same value as ${field.ambiguousKey} on this page, and may be that`;
  return field && field.cost >= WEAK_COST ? 'is selected by its position' : undefined;
}

function getAllFields({ fields, follow }: ManifestDraft): Map<string, RuleCandidate> {
  return new Map([...fields, ...(follow?.fields ?? [])]);
}

function buildNotes({ draft, examples }: LearnResult, params: LearnParams): string[] {
  const notes = examples.flatMap(({ name }) => {
    const field = getAllFields(draft).get(name);
    if (!field) return [`The column ${name} is omitted: no rule reproduces its values.`];
    const uncertainty = describeUncertainty(field);
    return uncertainty ? [`${name} ${uncertainty}. Check it on other pages with \`also\`.`] : [];
  });
  if (isPrivate(params))
    notes.push(
      'The manifest contains no session or headers: pass them again when you use it. Its example is stored under the home directory.',
    );
  return notes;
}

function getRows(data: ExtractedRow, { draft }: LearnResult): ExtractedRow[] {
  return draft.each ? ((data.items ?? []) as ExtractedRow[]) : [data];
}

function assertExamplesExtracted(data: ExtractedRow, learned: LearnResult, url: string): void {
  const rows = getRows(data, learned);
  const lost = learned.examples.find(
    (example) =>
      getAllFields(learned.draft).has(example.name) &&
      !rows.some((row) => matchesExample(example, row[example.name], url)),
  );
  if (!lost) return;
  const message = `The learned manifest did not give ${lost.name} on a second visit, so it was not saved. Use a value that stays the same.`;
  throw new GleanerError('EXTRACTION_FAILED', message);
}

function saveManifest(manifest: Manifest, example: ManifestExample, params: LearnParams, home: string): string {
  const { overwrite } = params;
  const [projectFile, privateFile] = [getExamplePath(manifest), getPrivateExamplePath(manifest, home)];
  const exampleFile = isPrivate(params) ? privateFile : projectFile;
  try {
    mkdirSync(dirname(manifest.file), { recursive: true });
    writeFileSync(manifest.file, manifest.text, { flag: overwrite ? 'w' : 'wx' });
    // The replaced manifest's recording would fail the new manifest's test.
    for (const path of [projectFile, privateFile]) rmSync(path, { force: true });
  } catch (error) {
    throw new GleanerError(
      'FILE_UNWRITABLE',
      `Cannot write ${manifest.file}: ${getErrorMessage(error)}. Check the directory's permissions.`,
    );
  }
  saveExample(exampleFile, example, isPrivate(params));
  return exampleFile;
}
