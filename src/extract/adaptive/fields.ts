import { type Element, isTag } from 'domhandler';
import { getParentElement } from '../../page/matcher.ts';
import type { Page } from '../../page/page.ts';
import {
  getSelectorExpression,
  type FieldOptions,
  type FieldSelector,
  type FieldValues,
  isTextless,
  type FieldMatch,
  matchField,
  getMatchValue,
  getMatchValues,
} from '../fields/selector.ts';
import { isPlaceholder } from '../classification/placeholder.ts';
import { type Fingerprint, createFingerprint } from './fingerprint.ts';
import { locateElements } from './locate.ts';
import { type RelocationTarget, createRelocationTarget } from './target.ts';

/** Structured-cloneable, so that it can go to a worker thread. */
export interface AdaptiveSettings {
  adaptive?: boolean | undefined;
  autoSave?: boolean | undefined;
  threshold?: number | undefined;
  /** The site's saved fingerprints, from `FingerprintStore.load`. */
  fingerprints?: ReadonlyMap<string, Fingerprint> | undefined;
}

/** The relocation result for a selector that matched nothing. */
export type Relocation =
  | { strategy: 'adaptive' | 'healed'; score: number; selector?: string }
  | { strategy: 'none'; reason: string };

/** Structured-cloneable, so that it can come back from a worker thread. Both maps are by identifier. */
export interface AdaptiveOutcome {
  relocations: Map<string, Relocation>;
  /** For `FingerprintStore.save`, once the extraction result is accepted. */
  learned: Map<string, Fingerprint>;
}

interface AdaptiveFieldOptions extends FieldOptions {
  /** Default: the selector. */
  identifier?: string | undefined;
  /** The selector's matches, if the caller has already computed them. */
  direct?: FieldMatch[] | undefined;
}

interface ItemList {
  identifier: string;
  items: readonly Element[];
}

/** One selector's matches in each item of a list; the key is undefined for the whole page. */
type MatchesByScope = Map<Element | undefined, FieldMatch[]>;

/** A relocation with a lower score is returned, but does not replace the fingerprint. */
const MIN_SCORE_TO_SAVE = 0.7;

/** Reads the fields of one page as `readField` does, relocating those that miss. It has no side effects. */
export class AdaptiveFields {
  readonly outcome: AdaptiveOutcome = { relocations: new Map(), learned: new Map() };
  readonly #page: Page;
  readonly #settings: AdaptiveSettings;
  readonly #listByItem = new Map<Element | undefined, ItemList>();
  readonly #resolved = new Map<string, MatchesByScope>();

  constructor(page: Page, settings: AdaptiveSettings = {}) {
    this.#page = page;
    this.#settings = settings;
  }

  read(selector: FieldSelector, options: AdaptiveFieldOptions = {}): FieldValues {
    return getMatchValues(this.#page, this.match(selector, options), selector, options.limit);
  }

  /** The items of a list. A field is relocated within a `scope` only if the scope came from here. */
  items(selector: FieldSelector, options: AdaptiveFieldOptions = {}): Element[] {
    const items = filterElements(this.match(selector, options));
    const identifier = this.#getIdentifier(selector, options);
    const everywhere = this.#resolved.get(identifier);
    if (everywhere && this.#listByItem.get(items[0])?.identifier !== identifier) {
      const list = { identifier, items: filterElements([...everywhere.values()].flat()) };
      for (const item of list.items) this.#listByItem.set(item, list);
    }
    return items;
  }

  match(selector: FieldSelector, options: AdaptiveFieldOptions = {}): FieldMatch[] {
    const { adaptive, autoSave } = this.#settings;
    const { scope, direct } = options;
    const list = this.#listByItem.get(scope);
    if (!(adaptive || autoSave) || (scope && !list)) return direct ?? matchField(this.#page, selector, scope);
    const identifier = this.#getIdentifier(selector, options);
    const resolve = (): MatchesByScope => this.#resolve(selector, identifier, list?.items, direct);
    return this.#resolved.getOrInsertComputed(identifier, resolve).get(scope) ?? [];
  }

  #getIdentifier(selector: FieldSelector, { scope, identifier }: AdaptiveFieldOptions): string {
    const list = this.#listByItem.get(scope);
    return (
      identifier ?? (list ? `${list.identifier} ${getDefaultIdentifier(selector)}` : getDefaultIdentifier(selector))
    );
  }

  /** Resolves a field across all `items`. It is relocated only if no item matches. */
  #resolve(
    selector: FieldSelector,
    identifier: string,
    items?: readonly Element[],
    direct?: FieldMatch[],
  ): MatchesByScope {
    const page = this.#page;
    const scopes = items ?? [undefined];
    const target = createRelocationTarget(page, selector);
    const byScope: MatchesByScope = new Map(
      scopes.map((scope) => [scope, direct ?? matchField(page, selector, scope)]),
    );
    const matches = [...byScope.values()].flat();
    if (matches.length === 0) return this.#settings.adaptive ? this.#relocate(target, identifier, items) : byScope;
    if (this.#settings.autoSave) {
      const givesStrings = typeof matches[0] === 'string';
      const sources = givesStrings ? scopes.flatMap((scope) => matchField(page, target.elements, scope)) : matches;
      this.#recordFingerprint(identifier, target, filterElements(sources));
    }
    return byScope;
  }

  #relocate(target: RelocationTarget, identifier: string, items: readonly Element[] | undefined): MatchesByScope {
    const { autoSave, threshold, fingerprints } = this.#settings;
    const findItem =
      items && createItemFinder(items, /^\s*[+~]|following-sibling/.test(getSelectorExpression(target.elements)));
    const within = findItem && ((element: Element): boolean => findItem(element) !== undefined);
    const fingerprint = fingerprints?.get(identifier);
    const found = locateElements(this.#page, target.elements, { fingerprint, threshold, within });
    const byScope: MatchesByScope = new Map();
    if (found.strategy === 'none') {
      this.outcome.relocations.set(identifier, found);
      return byScope;
    }
    const { strategy, score, elements } = found;
    this.outcome.relocations.set(identifier, { strategy, score, selector: target.rewriteSelector(elements, items) });
    const isConfident = score >= MIN_SCORE_TO_SAVE && (strategy === 'adaptive' || !fingerprint);
    if (autoSave && isConfident) this.#recordFingerprint(identifier, target, elements);
    for (const element of elements) byScope.getOrInsert(findItem?.(element), []).push(...target.getMatches(element));
    return byScope;
  }

  /** Skips empty and placeholder elements, which would overwrite a valid fingerprint. */
  #recordFingerprint(identifier: string, target: RelocationTarget, elements: readonly Element[]): void {
    const isFilled = (element: Element): boolean => {
      const value = getMatchValue(this.#page, element, target.elements);
      return value === '' ? isTextless(element) : !isPlaceholder(value);
    };
    if (elements.some(isFilled)) this.outcome.learned.set(identifier, createFingerprint(this.#page, elements));
  }
}

function filterElements(matches: readonly FieldMatch[]): Element[] {
  return matches.filter((match) => typeof match !== 'string');
}

/** Finds the item that holds an element or, if records spread over siblings, the item that it follows. */
function createItemFinder(
  items: readonly Element[],
  spansSiblings: boolean,
): (element: Element) => Element | undefined {
  const owners = new Map(items.map((item) => [item, item]));
  for (const item of spansSiblings ? items : []) {
    for (let next = item.next; next && !owners.has(next as Element); next = next.next)
      if (isTag(next)) owners.set(next, item);
  }
  return (element) => {
    let ancestor = getParentElement(element);
    if (spansSiblings && owners.get(element) !== element) ancestor = element;
    while (ancestor && !owners.has(ancestor)) ancestor = getParentElement(ancestor);
    return ancestor && owners.get(ancestor);
  };
}

/** A sentence for a result's `notes`. */
export function formatRelocationNote(name: string, relocation: Relocation): string {
  if (relocation.strategy === 'none') return `"${name}" matched nothing and was not relocated. ${relocation.reason}`;
  const advice = relocation.selector === undefined ? '' : ` Its selector is now: ${relocation.selector}`;
  return `"${name}" matched nothing and was relocated (${relocation.strategy}, score ${relocation.score}).${advice}`;
}

/** The key of a fingerprint when the caller names none. */
export function getDefaultIdentifier(selector: FieldSelector): string {
  return selector.attribute === undefined
    ? getSelectorExpression(selector)
    : `${getSelectorExpression(selector)}@${selector.attribute}`;
}
