import { type Element, type ParentNode } from 'domhandler';
import { getAllElements } from '../../page/elements.ts';
import { getParentElement, getPreviousElement } from '../../page/matcher.ts';
import type { Page } from '../../page/page.ts';
import { selectAll } from '../../page/select.ts';
import { getText } from '../../page/text.ts';
import { getSiblingIndex } from './node-context.ts';
import { getClasses, NAMING_ATTRIBUTES } from './lexicon.ts';

export type SelectorLanguage = 'css' | 'xpath';

type SelectorText = Record<SelectorLanguage, string>;

/** One compound selector, in both languages and as a predicate. A lower cost means that it is more stable. */
interface SelectorStep extends SelectorText {
  cost: number;
  test: (element: Element) => boolean;
}

export const IDENTIFIER = /^[A-Za-z_][\w-]*$/;
const QUOTABLE = /^[^"\\\n()]{1,60}$/;
const MAX_ANCESTORS = 8;
const MAX_COST = 9;
const MAX_ALTERNATIVES = 12;

/**
 * A short selector that matches exactly these elements, under the page or under each of `scopes`. It prefers what
 * has a meaning (an id, `itemprop`, a readable class, a label) to generated names, and those to positions.
 */
export function generateSelector(
  page: Page,
  elements: readonly Element[],
  scopes?: readonly Element[],
  language: SelectorLanguage = 'css',
): string | undefined {
  const roots = new Set<ParentNode>(scopes ?? [page.document]);
  const inScope = scopes ? [...new Set(scopes.flatMap((scope) => selectAll(scope, '*')))] : undefined;
  if (elements.length === 0 || (inScope && !new Set(inScope).isSupersetOf(new Set(elements)))) return undefined;
  const pool = inScope ?? getAllElements(page);
  const getScopedParent = (element: Element): Element | undefined =>
    element.parent && roots.has(element.parent) ? undefined : getParentElement(element);

  const buildSelector = (members: readonly Element[]): string | undefined => {
    const best = findShortSelector(members, pool, getScopedParent) ?? buildParentChain(members, pool, getScopedParent);
    return best && (language === 'css' ? best.css : `${scopes ? '.' : ''}//${best.xpath}`);
  };
  const whole = buildSelector(elements);
  if (whole !== undefined || elements.length > MAX_ALTERNATIVES) return whole;
  const parts = elements.map((element) => buildSelector([element]));
  if (parts.includes(undefined)) return undefined;
  return language === 'css' ? parts.join(', ') : `(${parts.join(' | ')})`;
}

type ParentGetter = (element: Element) => Element | undefined;

/** The cheapest selector of one step, or of one step under an ancestor. */
function findShortSelector(
  elements: readonly Element[],
  pool: readonly Element[],
  getScopedParent: ParentGetter,
): SelectorText | undefined {
  const targets = new Set(elements);
  const anchors: SelectorStep[] = [];
  let ancestor = getScopedParent(elements[0]!);
  for (let height = 0; ancestor && height < MAX_ANCESTORS; height++, ancestor = getScopedParent(ancestor)) {
    anchors.push(...getSteps(ancestor).map((step) => ({ ...step, cost: step.cost + height / 10 })));
  }
  anchors.sort(compareCost);
  const isUnder = (element: Element, anchor: SelectorStep): boolean => {
    for (let outer = getScopedParent(element); outer; outer = getScopedParent(outer))
      if (anchor.test(outer)) return true;
    return false;
  };

  let best: SelectorText | undefined;
  let limit = MAX_COST;
  for (const step of getSharedSteps(elements).sort(compareCost)) {
    if (step.cost >= limit) break;
    const matched = pool.filter(step.test);
    if (matched.length === elements.length) return step;
    const anchor = anchors.find(
      (other) =>
        step.cost + other.cost < limit && matched.every((element) => isUnder(element, other) === targets.has(element)),
    );
    if (!anchor) continue;
    best = { css: `${anchor.css} ${step.css}`, xpath: `${anchor.xpath}//${step.xpath}` };
    limit = step.cost + anchor.cost;
  }
  return best;
}

function compareCost(one: SelectorStep, other: SelectorStep): number {
  return one.cost - other.cost;
}

/** The fallback: a chain of parents, each with the step that excludes the most other elements. */
function buildParentChain(
  elements: readonly Element[],
  pool: readonly Element[],
  getScopedParent: ParentGetter,
): SelectorText | undefined {
  const chain: SelectorStep[] = [];
  let [own, others] = [[...elements], [...new Set(pool).difference(new Set(elements))]];
  while (own.length === elements.length) {
    const narrowed = getSharedSteps(own).map((step) => ({ step, left: others.filter(step.test) }));
    const { step, left } = narrowed.sort(
      (one, other) => one.left.length - other.left.length || compareCost(one.step, other.step),
    )[0]!;
    chain.unshift(step);
    if (left.length === 0)
      return { css: chain.map(({ css }) => css).join(' > '), xpath: chain.map(({ xpath }) => xpath).join('/') };
    [own, others] = [
      own.flatMap((element) => getScopedParent(element) ?? []),
      left.flatMap((element) => getScopedParent(element) ?? []),
    ];
  }
  return undefined;
}

function getSharedSteps(elements: readonly Element[]): SelectorStep[] {
  const any: SelectorStep = { css: '*', xpath: '*', cost: MAX_COST, test: () => true };
  return [...getSteps(elements[0]!), any].filter((step) => elements.every(step.test));
}

function getSteps(element: Element): SelectorStep[] {
  const { attribs } = element;
  // A name such as `o:p` would need escaping.
  const tag = IDENTIFIER.test(element.name) ? element.name : '*';
  const hasTag = (other: Element): boolean => tag === '*' || other.name === tag;
  const steps: SelectorStep[] = [];
  const add = (cost: number, css: string, xpath: string, test: SelectorStep['test']): number =>
    steps.push({ cost, css, xpath, test });
  const addAttribute = (cost: number, name: string, css = `[${name}="${attribs[name]}"]`): number =>
    add(cost, css, `*[@${name}="${attribs[name]}"]`, (other) => other.attribs[name] === attribs[name]);

  if (attribs.id && IDENTIFIER.test(attribs.id))
    addAttribute(looksGenerated(attribs.id) ? 5 : 1, 'id', `#${attribs.id}`);
  for (const name of [...NAMING_ATTRIBUTES, 'rel', 'role']) {
    if (QUOTABLE.test(attribs[name] ?? '')) addAttribute(NAMING_ATTRIBUTES.includes(name) ? 1.2 : 2.5, name);
  }
  for (const name of getClasses(element)
    .filter((name) => IDENTIFIER.test(name))
    .slice(0, 6)) {
    const xpath = `*[contains(concat(" ", normalize-space(@class), " "), " ${name} ")]`;
    const test = (other: Element): boolean => !!other.attribs.class?.includes(name) && getClasses(other).includes(name);
    add(looksGenerated(name) ? 4 : 1.5, `.${name}`, xpath, test);
  }

  add(/^(?:h1|main|article|time|title)$/.test(tag) ? 1.4 : 2.8, tag, tag, hasTag);

  const label = /^(?:td|dd)$/.test(tag) ? getPreviousElement(element) : undefined;
  const text = label && /^(?:th|td|dt)$/.test(label.name) && label.children.length === 1 ? getText(label) : '';
  if (label && QUOTABLE.test(text) && !/\d/.test(text)) {
    add(
      3,
      `${label.name}:contains("${text}") + ${tag}`,
      `${label.name}[contains(., "${text}")]/following-sibling::*[1][self::${tag}]`,
      (other) => {
        const previous = hasTag(other) ? getPreviousElement(other) : undefined;
        return previous?.name === label.name && getText(previous).includes(text);
      },
    );
  }
  const position = getSiblingIndex(element);
  add(
    6,
    `${tag}:nth-child(${position + 1})`,
    `*[${position + 1}][self::${tag}]`,
    (other) => hasTag(other) && getSiblingIndex(other) === position,
  );
  return steps;
}

/** Such as `css-1x9f2`, `sc-bdVaJa` or `post-4711`, which the next build or the next page will not have. */
export function looksGenerated(name: string): boolean {
  return /\d|^(?:css|sc|jsx|svelte)-|[A-Z][a-z]?[A-Z][a-z]?[A-Z]|^[^aeiouy]{4,}$/.test(name);
}
