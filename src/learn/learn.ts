import type { Element } from 'domhandler';
import { GleanerError } from '../core/errors.ts';
import { classifyPage } from '../extract/classification/classify-page.ts';
import type { CapturedExchange } from '../fetch/types.ts';
import { parseJson } from '../store/json.ts';
import { getAncestorsAndSelf, findTitleHeading } from '../manifest/rules/sole.ts';
import { getElementsByTagName } from '../page/elements.ts';
import type { Page } from '../page/page.ts';
import { getText } from '../page/text.ts';
import { inferUrlTemplate, getExactPattern } from './url-template.ts';
import {
  type ApiSource,
  isIncidental,
  type RuleCandidate,
  sortByCost,
  type ManifestDraft,
  type PageSource,
  type DataSource,
  WEAK_COST,
} from './candidate.ts';
import { type FieldExample, createExample, matchesExample, normalizeName } from './example.ts';
import { getSourceJson } from './json-candidates.ts';
import { findLists, type ListDraft, selectBestList } from './lists.ts';
import { inferColumnTypes } from './column-types.ts';
import { inferListWithDetails } from './detail-pages.ts';
import { findSiblingPages } from './sibling-pages.ts';
import { createNotFoundError } from './not-found-error.ts';
import { inferPagination } from './pagination.ts';
import { proposeExamples, proposeJsonExamples } from './propose.ts';
import {
  selectBestDraft,
  findCandidates,
  generateCandidates,
  rankCandidates,
  isWeak,
  type InferenceContext,
} from './record.ts';
import { createApiSource, collectSecrets } from './api-templates.ts';
import { type ContextFactory, DraftValidator } from './draft-validator.ts';
import { getDraftSources } from './manifest-writer.ts';

export interface LearnTask {
  url: string;
  also: readonly string[];
  /** How many similar pages to find and validate the rules on, if `also` is empty. */
  siblingCount: number;
  /** If empty, the page's main list is proposed. */
  examples: readonly FieldExample[];
  /** Whether the examples are from one item of a list. Default: detect it. */
  list: boolean | undefined;
  /** The ways to load the page, cheapest first. A later one is used only if the earlier result is weak. */
  pageKinds: readonly PageSource['kind'][];
}

export interface LearnResult {
  draft: ManifestDraft;
  pattern: string;
  examples: readonly FieldExample[];
  /** Tokens that the page's scripts sent, which no saved file may contain. */
  secrets: string[];
  /** The pages that were found and used for validation. */
  siblings?: string[];
}

/** Locates the example values on a page, and infers rules that extract the same fields from the site's other pages. */
export async function learnManifest(task: LearnTask, createContext: ContextFactory): Promise<LearnResult> {
  const validator = new DraftValidator(createContext, task.examples);
  const pages: PageSource[] = [];
  const exchanges: CapturedExchange[] = [];
  let outcome: LearnResult | GleanerError | undefined;
  for (const kind of task.pageKinds) {
    try {
      pages.push(await validator.loadPage(task.url, kind, (exchange) => exchanges.push(exchange)));
    } catch (error) {
      if (!(error instanceof GleanerError)) throw error;
      if (error.details.reason === 'challenge' && kind !== task.pageKinds.at(-1)) continue;
      if (error.code !== 'BROWSER_UNAVAILABLE' || !outcome || classifyPage(pages[0]!.page).isShell) throw error;
      break;
    }
    outcome = await inferManifest(task, pages, exchanges, validator);
    const { hasScripts } = classifyPage(pages[0]!.page);
    // Without examples, nothing shows that the served page has the main list, and not only a menu.
    const isConclusive = !(outcome instanceof GleanerError) && !isWeak(outcome.draft) && task.examples.length > 0;
    if (isConclusive || !hasScripts) break;
  }
  if (outcome instanceof GleanerError) throw outcome;
  return outcome!;
}

async function inferManifest(
  task: LearnTask,
  pages: PageSource[],
  exchanges: CapturedExchange[],
  validator: DraftValidator,
): Promise<LearnResult | GleanerError> {
  const { page } = pages.at(-1)!;
  const isProposed = task.examples.length === 0;
  const examples = isProposed ? proposeSourceExamples(pages.at(-1)!) : task.examples;
  const noListError = new GleanerError(
    'EXAMPLE_NOT_FOUND',
    isProposed
      ? 'The page has no list of similar items. Give example values from it.'
      : 'No list on the page has all the examples in one item. Take them from one item, or omit `list`.',
  );
  if (examples.length === 0) return noListError;
  const urlTemplate = inferUrlTemplate(task.url, task.also, page, task.examples);
  // The field `kind` with the example "price" must not rule out the class `price` for the field `price`.
  const fieldNames = examples.map(({ name }) => normalizeName(name));
  const pageSpecificWords = [...examples.map(({ text }) => text), ...urlTemplate.variables.map(({ value }) => value)]
    .map(normalizeName)
    .filter((words) => words !== '' && !fieldNames.includes(words));
  const context: InferenceContext = {
    urlTemplate,
    examples,
    pageSpecificWords,
    page,
    validator,
    siblingCount: task.siblingCount,
  };
  const learned = { pattern: urlTemplate.pattern, examples, secrets: collectSecrets(exchanges) };
  const isSecret = (text: string): boolean =>
    learned.secrets.some((secret) => text.includes(secret)) || validator.containsCredential(text);
  const sources =
    page.kind === 'json'
      ? [createSelfApiSource(pages[0]!)]
      : [...pages, ...createApiSources(exchanges, pages, context, isSecret)];

  const createListResult = async (list: ListDraft): Promise<LearnResult> => {
    const { source } = list.each;
    // A request that does not depend on the URL is valid for this URL only.
    const pattern = source.kind === 'api' && !source.isPageDependent ? getExactPattern(task.url) : urlTemplate.pattern;
    return {
      ...learned,
      pattern,
      draft: { ...(await inferPagination(list, context)), types: inferColumnTypes(list, context) },
    };
  };

  const candidatesByField = isProposed || task.list ? undefined : await findCandidates(sources, context);
  const areFieldsStandalone = (items?: readonly Element[]): boolean => {
    const isStandalone = ({ cost, isOneOfMany, anonymousElement }: RuleCandidate): boolean =>
      cost < WEAK_COST &&
      !isOneOfMany &&
      !getAncestorsAndSelf(anonymousElement).some((element) => items?.includes(element) ?? true);
    return candidatesByField?.values().every((candidates) => candidates.some(isStandalone)) ?? false;
  };
  if (task.list !== false && !(candidatesByField && isDetailPage(page, examples)) && !areFieldsStandalone()) {
    // An API need not have every column that was proposed from the markup, such as a link.
    const lists = await findLists(sources, context, isProposed ? Math.floor(examples.length / 3) : 0);
    const list = selectBestList(lists);
    if (!list || !areFieldsStandalone(lists.flatMap(({ item }) => item))) {
      // Another page is searched only if this one has no reliable rule for some example.
      const isReliable = ({ cost, isOneOfMany }: RuleCandidate): boolean => cost < WEAK_COST && !isOneOfMany;
      const isComplete =
        isProposed ||
        (list
          ? !list.fields.values().some(isIncidental)
          : candidatesByField?.values().every((candidates) => candidates.some(isReliable)));
      const best = (isComplete ? undefined : await inferListWithDetails(sources, task.pageKinds, context)) ?? list;
      if (best) return createListResult(best);
    }
  }
  if (!candidatesByField) return noListError;
  const missing = examples.filter(({ name }) => candidatesByField.get(name)!.length === 0);
  if (missing.length > 0) return createNotFoundError(missing, sources, isSecret);
  const siblings = task.also.length > 0 || page.kind === 'json' ? [] : await findSiblingPages(pages[0]!, context);
  const draft = selectBestDraft(await rankCandidates(candidatesByField, [...task.also, ...siblings], context), sources);
  if (!draft) {
    const message =
      'Some examples are only in the rendered page, and others only in its responses. Learn a manifest for each.';
    return new GleanerError('EXAMPLE_NOT_FOUND', message);
  }
  const hasSlashes = !/\d/.test(urlTemplate.variables[0]?.value ?? '') && acceptsSlashes(draft, urlTemplate.pattern);
  return { ...learned, draft, siblings, pattern: urlTemplate.pattern + (hasSlashes ? '+' : '') };
}

/** A page whose heading is an example, or whose title has them all, is about that item even if a list repeats it. */
function isDetailPage(page: Page, examples: readonly FieldExample[]): boolean {
  const heading = findTitleHeading(page);
  const title = getElementsByTagName(page, 'title').slice(0, 1).map(getText).join();
  return (
    (heading !== undefined && examples.some((example) => matchesExample(example, getText(heading), page.url!))) ||
    examples.every(({ text }) => text.length > 3 && title.includes(text))
  );
}

function proposeSourceExamples(source: PageSource): FieldExample[] {
  if (source.page.kind === 'json') return proposeJsonExamples(createSelfApiSource(source).json);
  const shown = proposeExamples(source.page);
  return shown.length === 0 && classifyPage(source.page).isShell ? proposeJsonExamples(getSourceJson(source)) : shown;
}

/** Returns the responses that can be requested for any page. An id in a request may come from an earlier source. */
function createApiSources(
  exchanges: readonly CapturedExchange[],
  pages: readonly PageSource[],
  context: InferenceContext,
  isSecret: (text: string) => boolean,
): ApiSource[] {
  const apis: ApiSource[] = [];
  const traceValue = (name: string, value: string): RuleCandidate | undefined => {
    const id = { ...createExample(name, value), numbers: [], isNumber: false };
    const earlier: DataSource[] = [...pages.filter(({ kind }) => kind === 'served'), ...apis];
    return (
      sortByCost(earlier.flatMap((source) => generateCandidates(id, source, context))).find(
        ({ cost, isOneOfMany }) => cost < WEAK_COST && !isOneOfMany,
      ) ?? findIdInScript(pages[0]!, value)
    );
  };
  const distinct = new Map(
    exchanges
      .filter(({ status }) => status < 300)
      .map((exchange) => [exchange.request.url + exchange.request.body, exchange]),
  );
  for (const exchange of distinct.values()) {
    const api = createApiSource(exchange, `api${apis.length === 0 ? '' : apis.length + 1}`, {
      variables: context.urlTemplate.variables,
      traceValue,
      isSecret,
      pageOrigin: new URL(context.urlTemplate.url).origin,
    });
    if (api) apis.push(api);
  }
  return apis;
}

/** Finds an id that a script assigns, as in `var productId = "1313"`, if that name has one value. */
function findIdInScript(source: PageSource, value: string): RuleCandidate | undefined {
  const assignment = String.raw`["']?\s*[:=]\s*["']?`;
  const name = new RegExp(String.raw`\b(\w+(?:id|sku))${assignment}${RegExp.escape(value)}(?![\w-])`, 'i').exec(
    source.page.source,
  )?.[1];
  const regex = String.raw`\b${name}${assignment}([\w-]+)`;
  const values = new Set(Array.from(source.page.source.matchAll(new RegExp(regex, 'g')), ([, found]) => found));
  const isSole = name !== undefined && source.kind === 'served' && values.size === 1;
  return isSole ? { source, rule: { regex }, transforms: [], cost: WEAK_COST - 1 } : undefined;
}

/** A name that is inserted unescaped into an API's path may contain slashes, as `@scope/package` does. */
function acceptsSlashes(draft: ManifestDraft, pattern: string): boolean {
  const passesName = (source: DataSource): boolean =>
    source.kind === 'api' && /^[^?]*\/\{\{id\}\}$/.test(source.request.urlTemplate);
  return /\/\/[^/]+\/[^:]+\/:id$/.test(pattern) && getDraftSources(draft).every(passesName);
}

function createSelfApiSource({ page }: PageSource): ApiSource {
  return {
    kind: 'api',
    name: 'api',
    json: parseJson(page.source),
    request: { urlTemplate: '{{url}}' },
    dependencies: new Map(),
    isPageDependent: true,
  };
}
