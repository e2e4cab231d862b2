import { isDeepStrictEqual } from 'node:util';
import { createRoutes } from '../../crawl/handlers/routes.ts';
import { PageRunner } from '../../crawl/page-runner.ts';
import { getRequestUrl, type RequestInput } from '../../crawl/request.ts';
import type { CrawlPlan, CrawlLimits, ExtractionPlan, InputPlan, ScopePlan } from '../../crawl/plan.ts';
import type { CrawlRecord } from '../../crawl/registry.ts';
import { getHostAlias, removeFragment } from '../../crawl/urls.ts';
import { createInputError } from '../../core/errors.ts';
import { validateFetchOptions, needsBrowser } from '../../fetch/options.ts';
import { parseWebUrl, removeCredentials } from '../../network/request.ts';
import type { FetchOptions } from '../../fetch/types.ts';
import { fetchParameters } from '../parameters.ts';
import { listFieldDefinitions } from '../record-parameters.ts';
import { type ListingCall, readListedUrls, getOrigins } from './listed-urls.ts';
import { buildQualityChecks, buildRecordPlan, validateRecordPlan } from './record-plan.ts';
import { type CrawlParams, DEFAULT_DELAY_SECONDS } from './parameters.ts';

const DEFAULT_MAX_PAGES = 200;
/** `next` and `follow` name a finite set of pages, so their limit only stops a list that never ends. */
const DEFAULT_MAX_LIST_PAGES = 10_000;
/** Their values may be secret, so the plan stores only their names. */
const WITHHELD = ['headers', 'proxy', 'queue'] as const;
const LINK_PARAMETERS = ['sitemap', 'seedSitemap', 'include', 'exclude', 'strategy'] as const;
const TABLE_PARAMETERS = [
  'field',
  'fields',
  'each',
  'next',
  'follow',
  'detailFields',
  'types',
  'download',
  'input',
  'tables',
  'extractor',
  'format',
  'textChars',
  'extract',
  'compile',
] as const;
/** The parts of a plan that a resumed crawl may change, because they do not invalidate its rows. */
const CHANGEABLE = [
  'origins',
  'keepLinks',
  'fingerprints',
  'adaptive',
  'autoSave',
  'followUnsafe',
  'isDirectory',
  'chunks',
];

export interface Starts {
  requests: RequestInput[];
  isList: boolean;
  input?: InputPlan | undefined;
  notes: string[];
}

export async function parseStarts(params: CrawlParams, call: ListingCall): Promise<Starts> {
  if (params.input !== undefined || params.urlColumn !== undefined)
    return (await import('./input.ts')).readInputStarts(params, call);
  const given = [params.start ?? [], params.url ?? []].flat();
  if (params.urls === undefined && params.urlsFile === undefined)
    return { requests: given.map(parseStartUrl), isList: false, notes: [] };
  const conflict =
    given.length > 0 ? 'start' : LINK_PARAMETERS.find((name) => [params[name] ?? []].flat().some(Boolean));
  if (conflict)
    throw createInputError(
      `A URL list is visited exactly as it stands, so ${conflict} cannot go with it. Leave one out.`,
    );
  const listed = readListedUrls(params, call);
  listed.urls.forEach(assertNoPassword);
  return { requests: listed.urls, notes: listed.notes, isList: true };
}

/** Builds the plan of a new crawl or, with `earlier`, of a resumed one. Throws INPUT_INVALID before any request. */
export async function buildPlan(
  callParams: CrawlParams,
  starts: Starts,
  call: ListingCall,
  hasHandlers: boolean,
  earlier?: CrawlRecord,
): Promise<CrawlPlan> {
  const base = earlier?.plan;
  const { params, extractor } =
    callParams.extractor === undefined
      ? { params: callParams, extractor: base?.reading.extractor }
      : (await import('./manifest-plan.ts')).applyManifest(callParams.extractor, callParams, call.runtime);
  const scope = buildScopePlan(params, starts, base?.scope);
  const reading = await buildExtractionPlan(params, extractor, scope.seed, call, base?.reading);
  reading.input = starts.input ?? base?.reading.input;
  const limits = buildLimits(params, starts, reading, earlier);
  reading.keepLinks ||= limits.maxDepth !== undefined;
  const withheld = [...WITHHELD.filter((name) => params[name] !== undefined), ...(hasHandlers ? ['handlers'] : [])];
  const checks = buildQualityChecks(params, base?.checks);
  const changes = buildChangesPlan(params, base?.changes);
  const plan = {
    scope,
    reading,
    limits,
    checks,
    changes,
    fetch: { ...base?.fetch, ...getStorableOptions(params) },
    withheld,
  };
  validateFetchOptions(plan.fetch);
  if (base) assertResumable(base, plan);
  const conflict = hasHandlers && TABLE_PARAMETERS.find((name) => params[name] !== undefined && params[name] !== false);
  if (conflict)
    throw createInputError(
      `With \`handlers\`, the table holds only their records, so \`${conflict}\` has no effect. Omit it.`,
    );
  // These compile every pattern, field and manifest, so that a malformed one is reported now.
  new PageRunner(plan, await createRoutes(plan));
  validateRecordPlan(plan);
  if ((plan.fetch.mode ?? 'auto') !== 'auto' || needsBrowser(plan.fetch)) return plan;
  if (await requiresBrowser(reading)) plan.fetch.mode = 'browser';
  else if (reading.format === 'raw') plan.fetch.mode = 'fast';
  return plan;
}

function buildChangesPlan({ changes, key }: CrawlParams, base: CrawlPlan['changes']): CrawlPlan['changes'] {
  const keyColumns =
    key === undefined ? base?.key : [key].flat().flatMap((names) => names.split(',').map((name) => name.trim()));
  if (changes !== undefined || base) return { key: keyColumns?.length ? keyColumns : undefined };
  if (key !== undefined)
    throw createInputError('`key` identifies the rows that `changes` compares. Set `changes` too.');
  return undefined;
}

async function requiresBrowser({ extractor }: ExtractionPlan): Promise<boolean> {
  if (!extractor) return false;
  const { compileManifest } = await import('../../manifest/compile.ts');
  return Boolean(compileManifest(extractor.text, extractor.file).requirements.requiresBrowser);
}

function parseStartUrl(text: string): string {
  if (/\{\{[^{}"]+\}\}/.test(text)) throw createInputError('`start` has a {{column}} template, which needs `input`.');
  const url = parseWebUrl(text);
  if (!url)
    throw createInputError(
      `The start URL ${JSON.stringify(removeCredentials(text))} is not absolute. Write it as https://example.com/.`,
    );
  assertNoPassword(url.href);
  return removeFragment(url.href);
}

function assertNoPassword(url: string): void {
  const redactedUrl = removeCredentials(url);
  if (redactedUrl === url) return;
  throw createInputError(
    `The URL ${redactedUrl} has a password, which would stand in its row. Send an Authorization header with headers.`,
  );
}

function buildScopePlan(params: CrawlParams, { requests, isList }: Starts, base: ScopePlan | undefined): ScopePlan {
  const urls = requests.map(getRequestUrl);
  const seed = (isList && base?.seed) || urls[0] || base?.seed;
  if (seed === undefined) throw createInputError('A crawl needs start or url, or a list in urls or urlsFile.');
  return {
    seed,
    origins: getOrigins([...(base?.origins ?? []), ...urls]),
    hostAlias: base ? base.hostAlias : isList ? undefined : getHostAlias(seed),
    isList: urls.length > 0 ? isList : base!.isList,
    seeding: params.seedSitemap ? 'map' : params.sitemap ? 'sitemaps' : base?.seeding,
    include: [params.include ?? base?.include ?? []].flat(),
    exclude: [params.exclude ?? base?.exclude ?? []].flat(),
    followUnsafe: [params.followUnsafe ?? base?.followUnsafe ?? []].flat(),
    keepQuery: params.keepQuery ?? base?.keepQuery ?? false,
    sameOrigin: params.sameOrigin ?? base?.sameOrigin ?? true,
    strategy: params.strategy ?? base?.strategy ?? 'bfs',
  };
}

function buildLimits(
  params: CrawlParams,
  { requests, isList }: Starts,
  reading: ExtractionPlan,
  earlier: CrawlRecord | undefined,
): CrawlLimits {
  const base = earlier?.plan.limits;
  const isRecordJob =
    (reading.next ?? reading.follow ?? reading.extractor?.records) !== undefined || /^\s*\$/.test(reading.each ?? '');
  const defaultMaxPages = isList ? Number.MAX_SAFE_INTEGER : isRecordJob ? DEFAULT_MAX_LIST_PAGES : DEFAULT_MAX_PAGES;
  // Repeating the command of a finished trial run without its `maxPages` removes that limit.
  const dropsLimit = earlier?.status === 'done' && requests.length > 0;
  return {
    maxPages:
      params.maxPages ?? (dropsLimit ? Math.max(base!.maxPages, defaultMaxPages) : (base?.maxPages ?? defaultMaxPages)),
    maxDepth: params.maxDepth ?? base?.maxDepth,
    delaySeconds: params.delay ?? base?.delaySeconds ?? DEFAULT_DELAY_SECONDS,
    perHostConcurrency: params.perHostConcurrency ?? base?.perHostConcurrency ?? 1,
    concurrency: params.concurrency ?? base?.concurrency ?? 32,
    maxOutageSeconds: params.maxOutageSeconds ?? base?.maxOutageSeconds,
  };
}

async function buildExtractionPlan(
  params: CrawlParams,
  extractor: ExtractionPlan['extractor'],
  seed: string,
  call: ListingCall,
  base?: ExtractionPlan,
): Promise<ExtractionPlan> {
  const { runtime } = call;
  const fields = listFieldDefinitions(params);
  const recordPlan = buildRecordPlan(params, call, base);
  const adaptive = params.adaptive ?? base?.adaptive ?? false;
  const saved =
    adaptive || extractor ? runtime.use((await import('../extract/fingerprints.ts')).openFingerprints).load(seed) : [];
  const reading: ExtractionPlan = {
    ...recordPlan,
    fields: fields.length > 0 ? fields : (base?.fields ?? []),
    each: params.each ?? base?.each,
    tables: params.tables ?? base?.tables ?? false,
    textChars: params.textChars ?? base?.textChars ?? 600,
    format: params.format ?? base?.format ?? (recordPlan.isDirectory ? 'markdown' : undefined),
    onlyMainContent: params.onlyMainContent ?? base?.onlyMainContent ?? false,
    extractor,
    adaptive,
    autoSave: params.autoSave ?? base?.autoSave ?? false,
    fingerprints: [...saved],
    compile: params.compile ?? base?.compile ?? false,
    apiSurface: params.extract !== undefined || (base?.apiSurface ?? false),
    keepLinks: params.report !== undefined || (base?.keepLinks ?? false),
  };
  const unused = (['adaptive', 'autoSave'] as const).find(
    (name) => reading[name] && reading.fields.length === 0 && !reading.detailFields,
  );
  if (unused) throw createInputError(`${unused} works on fields, and there is none. Add one, as in name=css:h2.`);
  if (reading.onlyMainContent && !reading.format && !reading.compile && !reading.apiSurface) {
    throw createInputError('onlyMainContent narrows the content that format adds. Give a format, such as markdown.');
  }
  return reading;
}

function getStorableOptions(params: CrawlParams): FetchOptions {
  const isStorable = (name: string): boolean => name in fetchParameters && !WITHHELD.some((secret) => secret === name);
  return Object.fromEntries(Object.entries(params).filter(([name]) => isStorable(name)));
}

function assertResumable(base: CrawlPlan, plan: CrawlPlan): void {
  const missing = base.withheld.find((name) => !plan.withheld.includes(name));
  if (missing)
    throw createInputError(
      `The crawl was started with ${missing}, whose value is never stored. Give it again to resume.`,
    );
  const added = ['queue', 'handlers'].find((name) => plan.withheld.includes(name) && !base.withheld.includes(name));
  if (added)
    throw createInputError(`The crawl was started without ${added}. Omit it to resume, or start again with overwrite.`);
  const before: Record<string, unknown> = { ...base.scope, ...base.reading };
  for (const [name, value] of Object.entries({ ...plan.scope, ...plan.reading })) {
    if (CHANGEABLE.includes(name) || isDeepStrictEqual(value, before[name])) continue;
    const setting = { seed: 'start', isList: 'start', seeding: 'sitemap', apiSurface: 'extract' }[name] ?? name;
    throw createInputError(
      `The crawl was started with another value of ${setting}. Leave it out to resume, or start again with overwrite.`,
    );
  }
}
