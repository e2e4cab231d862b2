import type { Element } from 'domhandler';
import { isBlank } from '../../core/record.ts';
import type { Page } from '../../page/page.ts';
import { matchesSelector } from '../../page/select.ts';
import { sortVisibleFirst } from '../../page/visibility.ts';
import {
  AdaptiveFields,
  type AdaptiveOutcome,
  type AdaptiveSettings,
  formatRelocationNote,
  type Relocation,
} from '../adaptive/fields.ts';
import { isPlaceholder, isUnfilled } from '../classification/placeholder.ts';
import { convertValue } from '../values/convert.ts';
import { getPageLocale } from '../values/locale.ts';
import type { Money } from '../values/money.ts';
import { getCurrencyColumn, type InvalidValue } from '../values/types.ts';
import { removeItemTemplates } from './item-templates.ts';
import { type FieldMatch, type FieldSelector, getMatchValue, matchField } from './selector.ts';
import { type FieldScope, readDataSource } from './sources.ts';
import { type FieldSpec, isRawField } from './spec.ts';
import { findCell } from './table-columns.ts';
import { dropFormerPrices, findSelfOrDescendant, getTypedText } from './typed-text.ts';

export type { FieldScope };

export interface ExtractorSettings extends AdaptiveSettings {
  /** Overrides the page's declared locale in type conversions. */
  locale?: string | undefined;
  /** The captured responses, which `json` sources read on an HTML page. */
  responses?: readonly { json?: unknown }[] | undefined;
}

/** The best state of a field on a page. `filler` is a value such as "$0.00", which a script may yet replace. */
type FieldState = 'empty' | 'filler' | 'filled';

const SCOPE_SELECTOR = ':scope';

/** Reads the fields of one page, and tracks which of them are missing. It has no side effects. */
export class FieldExtractor {
  readonly invalidValues: InvalidValue[] = [];
  readonly #page: Page;
  readonly #settings: ExtractorSettings;
  readonly #adaptive: AdaptiveFields;
  readonly #states = new Map<string, FieldState>();
  readonly #trackedValues = new Map<string, unknown[]>();
  readonly #rawFields = new Set<string>();
  readonly #placeholders = new Map<string, string>();
  readonly #relocations = new Map<string, Relocation>();
  readonly #listByItem = new Map<Element, readonly Element[]>();
  readonly #selfMatches = new Map<readonly Element[], Map<FieldSelector, boolean>>();

  constructor(page: Page, settings: ExtractorSettings = {}) {
    this.#page = page;
    this.#settings = settings;
    this.#adaptive = new AdaptiveFields(page, settings);
  }

  get outcome(): AdaptiveOutcome {
    return this.#adaptive.outcome;
  }

  /** The fields that rendering could improve: empty, filler, a placeholder or relocated. */
  get missing(): string[] {
    const unfilled = this.#states.keys().filter((name) => this.#states.get(name) !== 'filled');
    const names = new Set([...unfilled, ...this.#placeholders.keys(), ...this.#relocations.keys()]);
    return [...names.difference(this.#rawFields)];
  }

  /** The tracked values that scripts could change, by field. `auto` compares them with those of a render. */
  get fields(): Record<string, unknown[]> {
    return Object.fromEntries(this.#trackedValues.entries().filter(([name]) => !this.#rawFields.has(name)));
  }

  get placeholders(): string[] {
    return [...this.#placeholders.keys()];
  }

  /** The fields that had no value, and no placeholder, anywhere on the page. */
  get unmatched(): string[] {
    return [...this.#states.keys()].filter(
      (name) => this.#states.get(name) === 'empty' && !this.#placeholders.has(name),
    );
  }

  get notes(): string[] {
    const relocated = [...this.#relocations].filter(([, { strategy }]) => strategy !== 'none');
    return [
      ...relocated.map((entry) => formatRelocationNote(...entry)),
      ...Array.from(
        this.#placeholders,
        ([name, text]) => `"${name}" held the placeholder "${text}", which was left out.`,
      ),
    ];
  }

  /** Returns the items of `each`. A JSONPath that selects one array gives the array's values. */
  selectItems(spec: FieldSpec, scope: FieldScope = {}): FieldScope[] {
    const { source, identifier, optional } = spec;
    if (source.kind !== 'selector') {
      const values = this.readValues(spec, scope);
      const isListPath = source.kind === 'json' && !/(?:\*|[^'"]\])$/.test(source.path);
      const items = isListPath || source.kind === 'jsonld' ? values.flat() : values;
      return items.filter((json) => json != null).map((json) => ({ json }));
    }
    const options = { scope: scope.element, identifier };
    const matches = optional
      ? matchField(this.#page, source.selector, scope.element).filter((match) => typeof match !== 'string')
      : this.#watchRelocation(spec.name, () => this.#adaptive.items(source.selector, options));
    const elements = removeItemTemplates(matches);
    for (const element of elements) this.#listByItem.set(element, elements);
    return elements.map((element) => ({ element }));
  }

  /** Returns the matches of a selector field. `direct` replaces the search, but can still be relocated. */
  matchSelector(
    spec: FieldSpec,
    selector: FieldSelector,
    { element }: FieldScope = {},
    direct?: FieldMatch[],
  ): FieldMatch[] {
    const effective = element && this.#matchesOnlyItems(selector, element) ? scopeSelector(selector) : selector;
    if (spec.optional) return direct ?? matchField(this.#page, effective, element);
    const options = { scope: element, identifier: spec.identifier, direct };
    return this.#watchRelocation(spec.name, () => this.#adaptive.match(effective, options));
  }

  /** Returns up to `limit` raw values, without tracking or conversion. */
  readValues(spec: FieldSpec, scope: FieldScope = {}, limit = Infinity): unknown[] {
    const { source, type } = spec;
    const page = this.#page;
    if (source.kind === 'column') {
      const cell = scope.element && findCell(scope.element, source.header);
      const { attribute } = source;
      const element = cell && attribute ? findSelfOrDescendant(cell, `[${attribute}]`) : cell;
      return element ? [this.#readMatch(element, { css: SCOPE_SELECTOR, attribute }, spec)] : [];
    }
    if (source.kind !== 'selector') {
      return readDataSource(source, spec, { page, scope, responses: this.#settings.responses }, limit);
    }
    const found = this.matchSelector(spec, source.selector, scope);
    const matches = limit === 1 ? sortVisibleFirst(found) : found;
    const candidates = type === 'money' || type === 'number' ? dropFormerPrices(matches) : matches;
    return candidates.slice(0, limit).map((match) => this.#readMatch(match, source.selector, spec));
  }

  /** Records the state of the field `name`, and returns `value` without placeholders. */
  track<Value>(name: string, value: Value, optional = false): Value | undefined {
    this.#trackedValues.getOrInsert(name, []).push(value ?? null);
    const isList = Array.isArray(value);
    let state: FieldState = 'empty';
    let hasPlaceholder = false;
    for (const item of isList ? (value as unknown[]) : [value]) {
      if (item === undefined || item === null || item === '') continue;
      if (typeof item !== 'string' || !isUnfilled(item)) state = 'filled';
      else if (isPlaceholder(item)) {
        hasPlaceholder = true;
        this.#placeholders.getOrInsert(name, item);
      } else if (state === 'empty') state = 'filler';
    }
    if (!optional && (state === 'filled' || (this.#states.get(name) ?? 'empty') === 'empty'))
      this.#states.set(name, state);
    if (!hasPlaceholder) return value;
    return isList ? (value.filter((item) => typeof item !== 'string' || !isPlaceholder(item)) as Value) : undefined;
  }

  /** As `track`, for a field that may read raw data, which a render cannot improve. */
  trackField<Value>(spec: FieldSpec, value: Value): Value | undefined {
    if (isRawField(spec)) this.#rawFields.add(spec.name);
    if (spec.source.kind !== 'json') return this.track(spec.name, value, spec.optional);
    // In an API response, "Loading" and null are data.
    this.track(spec.name, (Array.isArray(value) ? value.length > 0 : value !== undefined) || undefined, spec.optional);
    return value;
  }

  /** Reads, tracks and converts `specs`. A field without a value is null, or an empty list. */
  extractRecord(specs: readonly FieldSpec[], scope: FieldScope = {}): Record<string, unknown> {
    const entries: [string, unknown][] = [];
    for (const spec of specs) {
      const { type } = spec;
      const values = this.readValues(spec, scope, type === 'list' ? Infinity : 1);
      const raw = type === 'list' ? values.flat().filter((item) => item != null && item !== '') : values[0];
      entries.push(...this.convert(spec, this.trackField(spec, raw)));
    }
    return Object.fromEntries(entries);
  }

  /** Converts `value` to the field's type, and returns its cells. An unreadable value is null and is recorded. */
  convert(
    spec: Pick<FieldSpec, 'name' | 'type'> & Partial<FieldSpec>,
    value: unknown,
  ): [column: string, value: unknown][] {
    const { name, type } = spec;
    let converted: unknown = isBlank(value) ? null : value;
    if (type && !isBlank(value)) {
      const locale = this.#settings.locale ?? getPageLocale(this.#page);
      const decimalMark = isMachineReadable(spec) && /^-?\d+\.\d+$/.test(value as string) ? '.' : undefined;
      const baseUrl = type === 'url' ? this.#page.resolveUrl('') : undefined;
      converted = convertValue(value, type, { locale, decimalMark, baseUrl }) ?? null;
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      if (converted === null) this.invalidValues.push({ field: name, type, text });
    }
    if (type !== 'money') return [[name, converted]];
    const money = converted as Money | null;
    return [
      [name, money?.amount ?? null],
      [getCurrencyColumn(name), money?.currency ?? null],
    ];
  }

  #readMatch(match: FieldMatch, selector: FieldSelector, { type }: FieldSpec): string {
    if (type === undefined || typeof match === 'string' || selector.attribute !== undefined) {
      return getMatchValue(this.#page, match, selector);
    }
    const link = type === 'url' ? findSelfOrDescendant(match, '[href], [src]') : undefined;
    if (link)
      return getMatchValue(this.#page, link, { ...selector, attribute: 'href' in link.attribs ? 'href' : 'src' });
    return getTypedText(match, type) ?? getMatchValue(this.#page, match, selector);
  }

  /** Whether `selector` matches `item` itself and nothing inside any item, as `a` does in a list of links. */
  #matchesOnlyItems(selector: FieldSelector, item: Element): boolean {
    const items = this.#listByItem.get(item);
    if (!items || !('css' in selector) || !matchesSelector(item, selector.css)) return false;
    return this.#selfMatches
      .getOrInsertComputed(items, () => new Map())
      .getOrInsertComputed(selector, () =>
        items.every((other) => matchField(this.#page, selector, other).length === 0),
      );
  }

  #watchRelocation<Matches>(name: string, search: () => Matches): Matches {
    const { relocations } = this.outcome;
    const earlierCount = relocations.size;
    const matches = search();
    if (relocations.size > earlierCount) this.#relocations.set(name, [...relocations.values()].at(-1)!);
    return matches;
  }
}

function scopeSelector({ attribute }: FieldSelector): FieldSelector {
  return { css: SCOPE_SELECTOR, attribute };
}

/** Structured data and data attributes write numbers with a decimal point, whatever the page's language. */
function isMachineReadable({ source }: Partial<FieldSpec>): boolean {
  if (source?.kind === 'selector') return /^(?:content|value|data-)/.test(source.selector.attribute ?? '');
  return source?.kind === 'json' || source?.kind === 'jsonld' || source?.kind === 'meta';
}
