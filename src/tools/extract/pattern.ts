import { GleanerError } from '../../core/errors.ts';
import { checkFieldSelector } from '../../extract/fields/selector.ts';
import { compileSchema, type SchemaValidator } from '../../extract/json-schema.ts';
import { PatternSource } from '../../extract/pattern/pattern-source.ts';
import { truncateStrings, compileJsonPaths, type JsonPathResult, joinLeafValues } from '../../extract/pattern/json.ts';
import { buildObject } from '../../extract/pattern/object.ts';
import {
  compileOperations,
  type PatternResults,
  listPlaceholderOperations,
  listSearchTerms,
  listUnmatchedOperations,
} from '../../extract/pattern/operations.ts';
import {
  compileFilters,
  type MarkdownFilter,
  type MarkdownSelection,
  PRESETS,
} from '../../extract/pattern/selection.ts';
import type { OutputFormat } from '../../extract/write/format.ts';
import type { Page } from '../../page/page.ts';
import { selectFirst } from '../../page/select.ts';
import { readSource, type SourceResult } from '../source.ts';
import { type CallContext, type Result, createResult } from '../tool.ts';
import { chooseSearchFormat, getPageText } from './page-text.ts';
import type { ExtractParams } from './parameters.ts';

export interface PatternData extends PatternResults {
  source: {
    url: string | undefined;
    finalUrl: string | undefined;
    source: SourceResult<never>['origin'];
    sourceFormat: OutputFormat;
    length: number;
    inspectedLength: number;
    /** The whole source is always read. */
    truncated: false;
    json?: { paths: { path: string; matched: number; missing: boolean }[]; selectedLength: number };
  };
  jsonPaths?: JsonPathResult[];
  selection?: PatternSelection;
  /** Filled in when `extractSchema` is a JSON Schema. */
  object?: Record<string, unknown>;
}

interface PatternSelection extends Omit<MarkdownSelection, 'unmatched'> {
  extractSchema: string | undefined;
  include: (string | MarkdownFilter)[];
  /** What the CSS selectors of `include` keep. */
  text?: string;
  truncated?: true;
  unmatched: (string | MarkdownFilter)[];
}

/** One page as the operations read it. */
interface PatternInput {
  format: OutputFormat;
  fullText: string;
  text: string;
  paths: JsonPathResult[] | undefined;
  /** The CSS selectors of `include` that match nothing. */
  unmatched: string[];
  getTextAs(format: OutputFormat): Promise<string>;
}

const MAX_LENGTHS = { short: 500, medium: 2000, long: 10_000, full: Infinity };

export async function run(params: ExtractParams, call: CallContext): Promise<Result<PatternData>> {
  const { contains, length, extractSchema } = params;
  const maxLength = length && MAX_LENGTHS[length];
  const filters = collectFilters(params);
  const readInput = compileInput(params, filters.size > 0);
  const runOperations = compileOperations(params);
  const select = compileSelection(params, filters, maxLength);
  const schema = typeof extractSchema === 'object' ? extractSchema : undefined;
  const check = schema && (await compileSchema(schema, 'extractSchema', 'PATTERN_INPUT_INVALID'));

  const { value, response, origin, page } = await readSource(params, call, {
    async extract(candidate) {
      const input = await readInput(candidate);
      const outcomes = runOperations(new PatternSource(input.text, contains, maxLength));
      const selection = await select(input);
      // A preset asks for several kinds of part, and few pages have them all.
      const isEmpty = selection && selection.unmatched.length === selection.include.length;
      const placeholders = listPlaceholderOperations(outcomes);
      const missing = [
        ...listUnmatchedOperations(outcomes),
        ...placeholders,
        ...input.unmatched,
        ...(isEmpty ? ['include'] : []),
      ];
      return { value: { input, outcomes, selection }, missing, placeholders };
    },
  });

  const { input, outcomes, selection } = value;
  const paths = input.paths?.map((found) => filterValues(found, contains));
  const data: PatternData = {
    source: { url: response?.url ?? page.url, finalUrl: page.url, source: origin, ...describeInput(input) },
    ...outcomes,
    ...(params.jsonPaths && paths && { jsonPaths: paths.map((found) => truncateStrings(found, maxLength)) }),
    ...(selection && { selection }),
  };
  const notes = listPlaceholderOperations(outcomes).map(
    (name) => `"${name}" matched a placeholder. A script may fill it in.`,
  );
  if (schema && check) {
    // `length` shortens what is shown, never a value of the object.
    const findings = runOperations(new PatternSource(input.text, contains, Infinity));
    data.object = validateObject(buildObject(schema, { ...findings, jsonPaths: paths }), check);
    if (findings.regexes?.some(({ truncated }) => truncated)) notes.push('A list in `object` stops at its maxMatches.');
  }
  return createResult(data, response, notes);
}

function validateObject<T>(object: T, check: SchemaValidator): T {
  const violations = check(object).slice(0, 10).join('; ');
  if (!violations) return object;
  const hint = 'Name a regex, a section or a JSON path for each property, and check what it matches.';
  throw new GleanerError('EXTRACTION_FAILED', `What was found breaks extractSchema: ${violations}. ${hint}`);
}

/** Collects the filters from `extractSchema`, `include` and `extract`, keyed by the parameter path used in errors. */
function collectFilters({ include = [], extractSchema, extract }: ExtractParams): Map<string, MarkdownFilter> {
  const filters = new Map<string, MarkdownFilter>();
  const preset: MarkdownFilter[] = typeof extractSchema === 'string' ? PRESETS[extractSchema] : [];
  for (const [index, filter] of preset.entries()) filters.set(`extractSchema[${index}]`, filter);
  for (const [index, filter] of include.entries())
    if (typeof filter !== 'string') filters.set(`include[${index}]`, filter);
  if (extract === 'symbol-ref') filters.set('extract', { type: 'symbol' });
  return filters;
}

function getIncludeSelectors({ include = [] }: ExtractParams): string[] {
  return include.filter((entry) => typeof entry === 'string');
}

function compileInput(params: ExtractParams, hasFilters: boolean): (page: Page) => Promise<PatternInput> {
  const { jsonPaths = [], sourceFormat, format: fetchFormat } = params;
  const selectors = getIncludeSelectors(params);
  for (const css of selectors) checkFieldSelector({ css }, 'include');
  const findPaths = compileJsonPaths(jsonPaths.length > 0 ? jsonPaths : ['$']);
  const explicitFormat =
    jsonPaths.length > 0 ? 'json' : (sourceFormat ?? fetchFormat ?? (hasFilters ? 'markdown' : undefined));
  return async (page) => {
    const format = explicitFormat ?? chooseSearchFormat(listSearchTerms(params), page);
    const unmatched = selectors.filter((selector) => page.kind !== 'html' || !selectFirst(page.document, selector));
    const scope = selectors.length > 0 ? { include: selectors, onlyMainContent: false } : {};
    const keepsNothing = selectors.length > 0 && unmatched.length === selectors.length;
    const getTextAs = async (as: OutputFormat): Promise<string> =>
      keepsNothing ? '' : getPageText(page, as, params, scope);
    // Only `format: json` turns an HTML page into its metadata; otherwise the source itself must be JSON.
    const fullText = await getTextAs(format === 'json' && fetchFormat !== 'json' ? 'text' : format);
    const paths = format === 'json' ? findPaths(fullText) : undefined;
    const text = paths ? joinLeafValues(paths.flatMap(({ values }) => values)) : fullText;
    return { format, fullText, text, paths, unmatched, getTextAs };
  };
}

function compileSelection(
  params: ExtractParams,
  filters: Map<string, MarkdownFilter>,
  maxLength: number | undefined,
): (input: PatternInput) => Promise<PatternSelection | undefined> {
  const selectors = getIncludeSelectors(params);
  const findParts = compileFilters(filters);
  return async (input) => {
    if (filters.size + selectors.length === 0) return undefined;
    const isMarkdown = input.format === 'markdown' || input.paths || filters.size === 0;
    const markdown = isMarkdown ? input.text : await input.getTextAs('markdown');
    const source = new PatternSource(markdown, params.contains, maxLength);
    const parts = findParts(source);
    return {
      extractSchema: typeof params.extractSchema === 'string' ? params.extractSchema : undefined,
      include: [...selectors, ...filters.values()],
      ...(selectors.length > 0 && { text: source.truncate(input.text), ...source.getTruncationFlag(input.text) }),
      ...parts,
      unmatched: [...input.unmatched, ...parts.unmatched],
    };
  };
}

function describeInput({
  format,
  fullText,
  text,
  paths,
}: PatternInput): Omit<PatternData['source'], 'url' | 'finalUrl' | 'source'> {
  const counts = paths?.map(({ path, values }) => ({ path, matched: values.length, missing: values.length === 0 }));
  return {
    sourceFormat: format,
    length: fullText.length,
    inspectedLength: text.length,
    truncated: false,
    ...(counts && { json: { paths: counts, selectedLength: text.length } }),
  };
}

function filterValues(found: JsonPathResult, contains: readonly string[] = []): JsonPathResult {
  if (contains.length === 0) return found;
  const containsNeedle = (text: string): boolean => contains.some((needle) => text.includes(needle));
  return { ...found, values: found.values.filter((value) => containsNeedle(joinLeafValues([value]))) };
}
