import { hash } from 'node:crypto';
import { GleanerError } from '../../core/errors.ts';
import { isRecord } from '../../core/record.ts';
import type { Page } from '../../page/page.ts';
import { getText } from '../../page/text.ts';
import { FieldExtractor, type FieldScope } from '../fields/extractor.ts';
import type { RecordStage, StageContext, StageReading, StageRecord } from '../fields/record-job.ts';
import { type FieldSpec, getWaitSelectors, isRawField } from '../fields/spec.ts';
import { suggestAlternatives } from '../fields/suggest.ts';
import { expandDataRows, getRowHeaders } from '../fields/table-columns.ts';
import { expandColumns, type ValueType } from '../values/types.ts';
import { compileNextPage, type NextPageFinder } from './next-page.ts';
import { findPager, findStatedTotal } from './pager-detection.ts';

export interface FieldStageDefinition {
  each?: FieldSpec | undefined;
  fields: readonly FieldSpec[];
  /** Whether a table's headers or a JSON object's keys name the columns, in place of `fields`. */
  hasImplicitFields?: boolean | undefined;
  /** The types of such columns. */
  types?: Record<string, ValueType> | undefined;
  next?: string | undefined;
  follow?: FieldSpec | undefined;
  download?: FieldSpec | undefined;
}

export const FILES_COLUMN = 'files';
/** jQuery's filters, which cannot stand inside `:is()`. */
const POSITIONAL_FILTER = /:(?:first|last|eq|nth|gt|lt|even|odd)(?![\w-])/;
/** Suggestions cost a scan of the page, so only a field's first misses get them. */
const MAX_SUGGESTING_PAGES = 3;
/** Likewise, only the first pages are searched for a pager and a stated total. */
const MAX_INSPECTED_PAGES = 50;

/** The stage that `each`, `fields`, `next`, `follow` and `download` describe. */
export class FieldStage implements RecordStage {
  readonly columns: RecordStage['columns'];
  readonly selectors: RecordStage['selectors'];
  readonly #definition: FieldStageDefinition;
  readonly #findNextPage: NextPageFinder | undefined;
  readonly #suggestionCounts = new Map<string, number>();

  #inspectedPageCount = 0;

  constructor(definition: FieldStageDefinition) {
    const { each, fields, next, download } = definition;
    this.#definition = definition;
    this.#findNextPage = next === undefined ? undefined : compileNextPage(next, getItemSelector(definition));
    this.columns = [...expandColumns(fields), ...(download ? [{ name: FILES_COLUMN, type: 'list' } as const] : [])];
    this.selectors = getWaitSelectors(each ? [each] : fields);
  }

  read(page: Page, context: StageContext): StageReading {
    const { each, fields, follow, download } = this.#definition;
    const extractor = new FieldExtractor(page, context.settings);
    const scopes = each ? this.#selectScopes(extractor, each) : [{}];
    const getFields = this.#definition.hasImplicitFields ? this.#createColumnFinder() : () => fields;
    const records = scopes.map((scope) => {
      const record: StageRecord = { values: extractor.extractRecord(getFields(scope), scope), scope };
      if (follow) record.followUrl = readUrls(page, extractor, follow, scope, 1)[0];
      if (download) record.downloads = { [FILES_COLUMN]: readUrls(page, extractor, download, scope, Infinity) };
      return record;
    });
    const { missing, placeholders, notes, invalidValues, outcome } = extractor;
    const specs = [...(each ? [each] : []), ...fields];
    const reading: StageReading = {
      records,
      missing,
      placeholders,
      notes,
      invalidValues,
      fields: extractor.fields,
      readsRawData: specs.length > 0 && specs.every(isRawField),
      unmatched: this.#describeUnmatched(page, extractor.unmatched, scopes[0], context),
      learned: outcome.learned.size > 0 && placeholders.length === 0 ? [...outcome.learned] : undefined,
    };
    if (this.#findNextPage) {
      reading.next = this.#findNextPage(page, extractor, context);
      reading.digest = computeDigest(page, records);
    }
    if (each && scopes.length > 0 && this.#inspectedPageCount++ < MAX_INSPECTED_PAGES) {
      const items = new Set(scopes.flatMap(({ element }) => element ?? []));
      if (context.pageIndex === 0) reading.statedTotal = findStatedTotal(page, scopes.length, context.headers);
      if (!this.#findNextPage || (context.pageIndex === 0 && !reading.next))
        reading.pager = findPager(page, items, context.headers);
    }
    return reading;
  }

  #selectScopes(extractor: FieldExtractor, each: FieldSpec): FieldScope[] {
    let scopes = extractor.selectItems(each);
    if (readsTable(this.#definition) && scopes[0]?.element) {
      scopes = expandDataRows(scopes.map(({ element }) => element!)).map((element) => ({ element }));
    }
    extractor.trackField(each, scopes.length || undefined);
    return scopes;
  }

  /** Returns a function from an item to the fields that its table's headers or its JSON keys imply. */
  #createColumnFinder(): (scope: FieldScope) => readonly FieldSpec[] {
    const types = new Map(Object.entries(this.#definition.types ?? {}));
    const specsByName = new Map<string, FieldSpec>();
    const getSpec = (name: string, createSource: () => FieldSpec['source']): FieldSpec =>
      specsByName.getOrInsertComputed(name, () => ({
        name,
        source: createSource(),
        type: types.get(name),
        optional: true,
      }));
    return ({ element, json }) => {
      if (!element) {
        if (!isRecord(json)) return [getSpec('value', () => ({ kind: 'json', path: '$' }))];
        return Object.keys(json).map((key) =>
          getSpec(key, () => ({ kind: 'json', path: `$[${JSON.stringify(key)}]` })),
        );
      }
      const headers = element.name === 'tr' || element.attribs.role === 'row' ? getRowHeaders(element) : [];
      if (headers.length > 0) return headers.map((header) => getSpec(header, () => ({ kind: 'column', header })));
      throw new GleanerError(
        'INPUT_INVALID',
        '`each` matches no table or table row, so it needs a field, as in name=css:h2.',
      );
    };
  }

  #describeUnmatched(
    page: Page,
    names: string[],
    item: FieldScope | undefined,
    { settings }: StageContext,
  ): Record<string, string> {
    const { each, fields, follow, download } = this.#definition;
    const entries = names.map((name) => {
      const count = this.#suggestionCounts.get(name) ?? 0;
      this.#suggestionCounts.set(name, count + 1);
      const spec = [each, ...fields, follow, download].find((candidate) => candidate?.name === name);
      if (!spec || count >= MAX_SUGGESTING_PAGES) return [name, ''];
      return [name, suggestAlternatives(spec, { page, scope: item ?? {}, responses: settings.responses })];
    });
    return Object.fromEntries(entries) as Record<string, string>;
  }
}

function readsTable({ fields, hasImplicitFields }: FieldStageDefinition): boolean {
  return hasImplicitFields || fields.some(({ source }) => source.kind === 'column');
}

/** The selector that click pagination watches for new records. */
function getItemSelector(definition: FieldStageDefinition): string | undefined {
  const source = definition.each?.source;
  if (source?.kind !== 'selector') return undefined;
  if ('xpath' in source.selector) {
    const { xpath } = source.selector;
    return `xpath=${readsTable(definition) ? `(${xpath})/descendant-or-self::tr[td][not(parent::tfoot)]` : xpath}`;
  }
  const { css } = source.selector;
  const row = ':is(tbody > tr:has(td), [role=row]:has([role=cell], [role=gridcell]))';
  return readsTable(definition) && !POSITIONAL_FILTER.test(css) ? `:is(${css})${row}, :is(${css}) ${row}` : css;
}

/** Returns up to `limit` distinct HTTP(S) URLs. A matched element gives its link, or else its text. */
function readUrls(page: Page, extractor: FieldExtractor, spec: FieldSpec, scope: FieldScope, limit: number): string[] {
  const urls = extractor
    .readValues({ ...spec, type: 'url' }, scope)
    .flat()
    .map((value) => (typeof value === 'string' && value !== '' ? page.resolveUrl(value) : undefined))
    .filter((url): url is string => url !== undefined && /^https?:\/\/[^@/]+(?:\/|$)/.test(url));
  const distinct = [...new Set(urls)].slice(0, limit);
  extractor.trackField(spec, distinct);
  return distinct;
}

/** Hashes the items' full text beside their values, so that two pages with equal values are still told apart. */
function computeDigest(page: Page, records: StageRecord[]): string {
  const contents = records.map(({ values, followUrl, scope: { element, json } = {} }) => [
    values,
    followUrl,
    element ? getText(element) : (json ?? (page.kind === 'html' ? getText(page.document) : page.source)),
  ]);
  return hash('sha1', JSON.stringify(contents), 'base64url');
}
