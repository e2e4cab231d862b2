import type { Element } from 'domhandler';
import type { FetchResponse } from '../fetch/types.ts';
import type { Page } from '../page/page.ts';

/** At this cost or above, a rule depends on a position or a coincidence, so other sources are tried too. */
export const WEAK_COST = 5.5;

/** A component of a page's URL that differs between pages. */
export interface UrlVariable {
  value: string;
  /** Its expression inside `{{ }}`. */
  template: string;
  /** Its expression inside a JSONPath filter. */
  script: string;
}

export interface PageSource {
  kind: 'served' | 'rendered';
  page: Page;
  response: FetchResponse;
}

/** A JSON response of the example page, and the request template that fetches it for any page. */
export interface ApiSource {
  kind: 'api';
  /** The step name under which a manifest stores it. */
  name: string;
  json: unknown;
  request: { urlTemplate: string; method?: string; headers?: Record<string, string>; bodyTemplate?: string };
  /** The values in the request that come from the page or from an earlier response, by name. */
  dependencies: Map<string, RuleCandidate>;
  /** Whether the request depends on the page. If not, it returns the same response for every page. */
  isPageDependent: boolean;
}

export type DataSource = PageSource | ApiSource;

/** One rule that extracts a value. */
export interface RuleCandidate {
  source: DataSource;
  /** A field rule, or a path into a response or a list's item, such as `.offer.price`. */
  rule: Record<string, unknown> | string;
  /** Paths to try in order instead of the rule's own, such as a sale price and then the regular price. */
  paths?: string[];
  /** Rules to try in order on a page where this one yields nothing. */
  fallbacks?: RuleCandidate[];
  /** Its results on other pages of the site. */
  otherValues?: unknown[];
  /** The element that it reads, if it is a markup rule. */
  element?: Element;
  /** Whether it matched nothing else on the example page, without an index. */
  isSpecific?: boolean | undefined;
  /** The label, name or path that it depends on. Rules of one family fail together. */
  family?: string;
  /** Another key that yields the example equally well, which makes this rule a guess. */
  ambiguousKey?: string | undefined;
  transforms: string[];
  /** A lower cost means that the rule is more likely to generalize to the site's other pages. */
  cost: number;
  /** Whether it selects one of several similar values, as in a list. */
  isOneOfMany?: boolean;
  /** The element that it reads, unless that has a unique name or label, which no list item has. */
  anonymousElement?: Element | undefined;
}

/** A manifest before serialization. */
export interface ManifestDraft {
  fields: Map<string, RuleCandidate>;
  /** For a list: the rule for its items. The fields are then relative to one item. */
  each?: RuleCandidate;
  paginate?: Record<string, unknown> | undefined;
  types?: Record<string, string>;
  /** For a list: the field with each item's detail URL, and the fields on that page. */
  follow?: { url: string; fields: Map<string, RuleCandidate>; exampleIndex: number } | undefined;
}

export function sortByCost<T extends { cost: number }>(items: readonly T[]): T[] {
  return items.toSorted((left, right) => left.cost - right.cost);
}

export function hasRegex({ transforms }: RuleCandidate): boolean {
  return transforms.some((transform) => transform.startsWith('match:'));
}

/** Whether the rule cuts the example out of another value, which may contain it by coincidence. */
export function isIncidental(candidate: RuleCandidate): boolean {
  return candidate.cost >= WEAK_COST && hasRegex(candidate);
}
