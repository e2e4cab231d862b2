import { parse, type Selector, SelectorType } from 'css-what';
import type { Element } from 'domhandler';
import { compileSelector, type ElementMatcher } from '../matcher.ts';
import { hasAttribute } from '../nodes.ts';
import { hashIdAndClasses, type KeyedSelector, splitSelectorList } from './selector-keys.ts';
import { type Declaration, parseDeclarations, type StyleRule } from './stylesheet.ts';

interface CompiledSelector {
  matcher: ElementMatcher;
  specificity: number;
}

/** Rules for pseudo-elements and for interaction states do not apply to the page as loaded. */
const INAPPLICABLE_SELECTOR = /^[^(\\]*:(?::|before|after|hover|focus|active|visited|target)/;
const NEVER_MATCHING: CompiledSelector = { matcher: () => false, specificity: 0 };

/** One complex selector of a style rule. It is parsed on first use, since most are never a candidate. */
export class IndexedRule {
  readonly rule: StyleRule;
  /** The rule's index in its style sheet. */
  readonly order: number;
  readonly requiredKey: number | undefined;
  readonly #selector: string;
  #compiled: CompiledSelector | undefined;
  #declarations: Declaration[] | undefined;

  constructor(rule: StyleRule, order: number, { text, requiredKey }: KeyedSelector) {
    this.rule = rule;
    this.order = order;
    this.requiredKey = requiredKey;
    this.#selector = text;
  }

  get compiled(): CompiledSelector {
    return (this.#compiled ??= compileOrIgnore(this.#selector));
  }

  get declarations(): Declaration[] {
    return (this.#declarations ??= parseDeclarations(this.rule.declarations));
  }
}

/** Every element is tested for each of these attribute names. */
const MAX_ATTRIBUTE_BUCKETS = 32;
const elementKeys: number[] = [];

/** The rules whose declarations match a pattern, indexed by the last compound of their selectors as in a browser. */
export class RuleIndex {
  readonly #byHash = new Map<number, IndexedRule[]>();
  readonly #byTag = new Map<string, IndexedRule[]>();
  readonly #byAttribute: { name: string; rules: IndexedRule[] }[] = [];
  readonly #universal: IndexedRule[] = [];

  constructor(rules: readonly StyleRule[], pattern: RegExp) {
    rules.forEach((rule, order) => {
      if (!pattern.test(rule.declarations)) return;
      for (const selector of splitSelectorList(rule.selectorList)) {
        this.#getBucket(selector.key).push(new IndexedRule(rule, order, selector));
      }
    });
  }

  /** Calls `visit` with each list of rules that may match `element`. */
  visitCandidates(element: Element, visit: (rules: IndexedRule[], element: Element) => void): void {
    if (this.#universal.length > 0) visit(this.#universal, element);
    const byTag = this.#byTag.get(element.name);
    if (byTag) visit(byTag, element);
    const keyCount = this.#byHash.size > 0 ? hashIdAndClasses(element, elementKeys) : 0;
    for (let index = 0; index < keyCount; index++) {
      const rules = this.#byHash.get(elementKeys[index]!);
      if (rules) visit(rules, element);
    }
    for (const { name, rules } of this.#byAttribute) if (hasAttribute(element, name)) visit(rules, element);
  }

  #getBucket(key: KeyedSelector['key']): IndexedRule[] {
    if (typeof key === 'number') return this.#byHash.getOrInsert(key, []);
    if (key === '*' || key === '[') return this.#universal;
    if (!key.startsWith('[')) return this.#byTag.getOrInsert(key, []);
    const name = key.slice(1);
    const bucket = this.#byAttribute.find((other) => other.name === name) ?? { name, rules: [] };
    if (bucket.rules.length > 0) return bucket.rules;
    if (this.#byAttribute.length === MAX_ATTRIBUTE_BUCKETS) return this.#universal;
    this.#byAttribute.push(bucket);
    return bucket.rules;
  }
}

/** As in a browser, an invalid selector matches nothing. */
function compileOrIgnore(selector: string): CompiledSelector {
  if (INAPPLICABLE_SELECTOR.test(selector)) return NEVER_MATCHING;
  try {
    const [tokens] = parse(selector.trim());
    return { matcher: compileSelector(tokens!), specificity: getSpecificity(tokens!) };
  } catch {
    return NEVER_MATCHING;
  }
}

/** The specificity as one number, with ten bits for each of its three components. */
function getSpecificity(tokens: Selector[]): number {
  let specificity = 0;
  for (const token of tokens) {
    if (token.type === SelectorType.Tag) specificity += 1;
    // css-what marks the `#id` and `.class` shorthands with the case sensitivity "quirks".
    else if (token.type === SelectorType.Attribute) {
      specificity += token.name === 'id' && token.ignoreCase === 'quirks' ? 1 << 20 : 1 << 10;
    } else if (token.type === SelectorType.Pseudo && token.name !== 'where') {
      specificity += Array.isArray(token.data) ? Math.max(0, ...token.data.map(getSpecificity)) : 1 << 10;
    }
  }
  return specificity;
}
