import { type Element, isTag } from 'domhandler';
import { getClasses, NAMING_ATTRIBUTES } from '../extract/adaptive/lexicon.ts';
import { IDENTIFIER, looksGenerated } from '../extract/adaptive/selector-generator.ts';
import { getAncestorsAndSelf } from '../manifest/rules/sole.ts';
import { getPreviousElement } from '../page/matcher.ts';
import type { Page } from '../page/page.ts';
import { matchesSelector, selectAll, selectFirst } from '../page/select.ts';
import { sortByCost, WEAK_COST } from './candidate.ts';
import { computeNameSimilarity, type FieldExample, normalizeName } from './example.ts';

export interface SelectorCandidate {
  css: string;
  cost: number;
  /** Whether it uses only the element's own names, and not its ancestors or position. */
  isOwn?: boolean;
}

export interface SelectorContext {
  example: Pick<FieldExample, 'name'>;
  /** The words of the examples and of the URL. A name or label that contains them is specific to this page. */
  pageSpecificWords: readonly string[];
  /** The list item that the selector is relative to. */
  scope?: Element | undefined;
}

/** CSS modules keep the author's name next to a hash: `Item_price__x7Qz1`, `_price_1b2c3_7`, `item-module__x7Qz1__price`. */
const MODULE_CLASS =
  /^([a-z]+_\w+?__)(?=.*[A-Z\d_-])[\w-]{5}$|^(_[a-z]+_)\w{5}_\d+$|module__[\w-]{6}(__\w+)$|^([a-z]{4,}[-_]+)(?=.*\d)[a-z\d]{5,8}$/i;
const UTILITY_CLASS =
  /^(?:[mp][trblxy]?|[wh]|text|font|leading|tracking|z|group|relative|absolute|hidden|truncate|uppercase|inline|bg|col|row|flex|grid|d|gap|items|justify|align|border|rounded|float|pull|is|has|fw|btn|container|clearfix|wrapper|inner|bold|small|large|left|right|block|value|val|data|cell)(?:$|-)/;
/** The same element has another class when the item is in another state. */
export const STATE_WORDS =
  /\b(?:regular|sale|special|discount\w*|new|now|active|selected|current|first|last|odd|even|in ?stock|out|available|success|green)\b/;
const PRESENTATION_ATTRIBUTE = /^(?:style|size|colou?r|bgcolor|face|colspan|width|align|valign|target)$/;
const TAG_COSTS: Record<string, number> = {
  h1: 0.8,
  time: 2.5,
  address: 2.5,
  main: 2.5,
  article: 2.5,
  h2: 3.5,
  h3: 3.5,
  title: 3.5,
};
const MAX_ANCESTORS = 8;

/** Returns selectors from the names of `element` and of one ancestor, cheapest first. They may match other elements. */
export function generateSelectors(element: Element, context: SelectorContext): SelectorCandidate[] {
  const { scope } = context;
  const own = getCompoundSelectors(element, context).slice(0, 4);
  const ancestors = getAncestorsAndSelf(element);
  const selectors: SelectorCandidate[] = own.map(({ css, cost }) => {
    const needsNoAncestor = scope || /^(?:#|\[id|h1$|title$)/.test(css);
    return { css, cost: cost + (needsNoAncestor ? 0 : 0.6), isOwn: true };
  });
  const outerElements = ancestors.slice(1, scope ? ancestors.indexOf(scope) : -2).slice(0, MAX_ANCESTORS);
  for (const [height, ancestor] of outerElements.entries()) {
    // The container of the heading describes the page's own item, and not a related one.
    const distance = height / 50 + (selectFirst(ancestor, 'h1') ? 0 : 0.25);
    for (const outer of getCompoundSelectors(ancestor, context).slice(0, 2)) {
      for (const { css, cost } of outer.cost < 4 ? own : []) {
        const combinator = height === 0 && css === element.name ? ' > ' : ' ';
        const nameCost = Math.min(cost, outer.cost + 1.5 + height * 0.7);
        selectors.push({ css: outer.css + combinator + css, cost: nameCost + outer.cost / 12 + distance });
      }
    }
  }
  return sortByCost(selectors);
}

/** Returns the compound selectors that match `element`, cheapest first. */
export function getCompoundSelectors(element: Element, context: SelectorContext): SelectorCandidate[] {
  const { example, scope } = context;
  const tag = getTagSelector(element);
  const selectors = [{ css: tag, cost: TAG_COSTS[tag] ?? (scope && /^(?:a|img)$/.test(tag) ? 3.6 : WEAK_COST) }];
  const addSelector = (css: string, name: string, cost: number): void => {
    if (isPageSpecific(name, context)) return;
    const similarity = computeNameSimilarity(example, name);
    const isState = STATE_WORDS.test(normalizeName(name)) && similarity < 1;
    selectors.push({ css, cost: cost + 1 - similarity + (isState ? 1.5 : 0) });
  };
  for (const [name, value] of Object.entries(element.attribs)) {
    const isWord = /^[A-Za-z][A-Za-z:_. -]{0,40}$/.test(value);
    if (name === 'id' && IDENTIFIER.test(value)) {
      // Server frameworks put a generated prefix before the author's id: `ctl00_Main_lblPhone`.
      const suffix = /[_-][A-Za-z]{4,}$/.exec(value)?.[0];
      if (!looksGenerated(value)) addSelector(`#${value}`, value, 0.6);
      else if (suffix && /\d/.test(value)) addSelector(`[id$="${suffix}"]`, suffix, 0.9);
      else if (!/\d{3}|\d\D+\d/.test(value)) addSelector(`#${value}`, value, 2.2);
    } else if (isWord && [...NAMING_ATTRIBUTES, 'rel'].includes(name)) addSelector(`[${name}="${value}"]`, value, 0.4);
    else if (/^data-[a-z-]+$/.test(name) && !/^data-(?:v|gleaner)-/.test(name)) {
      if (computeNameSimilarity(example, name) > 0) addSelector(`[${name}]`, name.slice(5), 0.8);
      if (isWord) addSelector(`[${name}="${value}"]`, value, computeNameSimilarity(example, value) > 0 ? 0.6 : 2.5);
    } else if (name === 'href') {
      // A link's scheme or first directory says what it links to: `tel:`, `/director/`.
      const type = /^(?:tel|mailto):|(?<![/:])\/[a-z][a-z_.-]+[/?]/i.exec(value)?.[0];
      if (type) addSelector(`a[href*="${type}"]`, type, 3.3);
    } else if (PRESENTATION_ATTRIBUTE.test(name) && /^[^"\\\n]{1,80}$/.test(value) && !value.includes('url('))
      addSelector(`${tag}[${name}="${value}"]`, '', 4);
  }
  const classes = getClasses(element).filter((name) => IDENTIFIER.test(name));
  for (const [index, name] of classes.entries()) {
    const stem = looksGenerated(name) && MODULE_CLASS.exec(name)?.slice(1).find(Boolean);
    // A short number, as in `body2`, is the author's.
    const generatedCost = scope || /^[a-z_-]+\d\d?[a-z_-]*$/i.test(name) ? 3.4 : WEAK_COST;
    const cost = UTILITY_CLASS.test(name) ? 3.8 : looksGenerated(name) ? generatedCost : 0.8 + index / 10;
    if (stem) addSelector(`[class*="${stem}"]`, stem, 1.2);
    else addSelector(`.${name}`, name, cost);
  }
  const utilities = classes.filter((name) => UTILITY_CLASS.test(name));
  if (utilities.length > 1) addSelector(`.${utilities.slice(0, 4).join('.')}`, '', 3.7);
  return sortByCost(selectors);
}

export function isPageSpecific(name: string, { pageSpecificWords }: SelectorContext): boolean {
  const words = ` ${normalizeName(name)} `;
  return pageSpecificWords.some((specific) => words.includes(` ${specific} `));
}

/**
 * Returns child paths to `element` from its nearest uniquely named ancestor: one of tags alone, and one that also
 * excludes the other matches of the first. A step is qualified only where such a match branches off: by a name, a
 * named descendant or the preceding sibling if one suffices, and else by its index.
 */
export function generatePaths(page: Page, element: Element, context: SelectorContext): SelectorCandidate[] {
  const ancestors = getAncestorsAndSelf(element);
  const getNames = (node: Element, maxCost: number): string[] =>
    getCompoundSelectors(node, context).flatMap(({ css, cost }) => (cost < maxCost && css !== node.name ? css : []));
  const findRootSelector = (node: Element): string | undefined =>
    context.scope
      ? node === context.scope
        ? ':scope'
        : undefined
      : [...getNames(node, 4.5), ...(/^(?:html|body|h1)$/.test(node.name) ? [node.name] : [])].find(
          (css) => selectAll(page.document, css).length === 1,
        );
  const rootHeight = ancestors.findIndex((node) => node !== element && findRootSelector(node));
  if (rootHeight < 0) return [];
  const root = findRootSelector(ancestors[rootHeight]!)!;
  const steps = ancestors.slice(0, rootHeight).reverse();
  const tags = steps.map(getTagSelector);
  let cost = 4.2;
  const qualified = steps.map((step, depth) => {
    const tag = tags[depth]!;
    const siblings = step.parent!.children.filter(isTag).filter(({ name }) => name === step.name);
    const remainder = [':scope', ...tags.slice(depth + 1)].join(' > ');
    const rivals = siblings.filter((other) => other !== step && (step === element || selectFirst(other, remainder)));
    if (rivals.length === 0) return tag;
    const previous = getPreviousElement(step);
    const qualifier = [
      ...getNames(step, WEAK_COST),
      ...selectAll(step, '[id], [class]')
        .slice(0, 5)
        .flatMap((inner) => getNames(inner, 2).map((css) => `${tag}:has(${css})`)),
      ...(previous ? getNames(previous, 2).map((css) => `${css} + ${tag}`) : []),
    ].find((css) => !rivals.some((rival) => matchesSelector(rival, css)));
    const index = siblings.indexOf(step);
    // The columns of a table row keep their indexes.
    const isColumn = step.parent === context.scope && step.name === 'td';
    cost += isColumn ? -1.7 : qualifier ? 0.3 : 1.4 + Math.log2(index + 1) / 4;
    return (!isColumn && qualifier) || `${tag}:nth-of-type(${index + 1})`;
  });
  return [
    { css: [root, ...tags].join(' > '), cost: 4.4 },
    { css: [root, ...qualified].join(' > '), cost: cost + 0.25 },
    // Other items or pages show whether the last element is meant.
    ...(qualified.at(-1)!.includes(':nth-') && !selectFirst(element, `~ ${tags.at(-1)}`)
      ? [{ css: [root, ...qualified.slice(0, -1), `${tags.at(-1)}:nth-last-of-type(1)`].join(' > '), cost: cost + 0.5 }]
      : []),
  ];
}

export function getTagSelector({ name }: Element): string {
  return IDENTIFIER.test(name) ? name : '*';
}
