// CSS selector compiler. css-select matches attributes and pseudo-classes. Combinators, `:has` and `:nth-child` are
// implemented here with memoization, because css-select rescans siblings and ancestors for each element, which is
// quadratic on a long table.

import { compile } from 'css-select';
import { AttributeAction, isTraversal, parse, type PseudoSelector, type Selector, SelectorType } from 'css-what';
import { type AnyNode, type Element, isDocument, isTag, isText, type ParentNode } from 'domhandler';
import nthCheck from 'nth-check';
import { getAttribute, getRootNode } from './nodes.ts';

/** The state of one selector query. */
export interface MatchContext {
  scope: Element | undefined;
  /** In quirks mode, classes and ids match case-insensitively. */
  isQuirksMode: boolean;
  memo: Map<ElementMatcher, Map<Element, boolean>>;
  /** The text that `:contains` searches. Injected, because text depends on style sheets, which depend on this module. */
  getText(element: Element): string;
}

export function createMatchContext(scope: ParentNode, getText: MatchContext['getText']): MatchContext {
  const root = getRootNode(scope);
  const isQuirksMode = isDocument(root) && root['x-mode'] === 'quirks';
  return { scope: isTag(scope) ? scope : undefined, isQuirksMode, memo: new Map(), getText };
}

export type ElementMatcher = (element: Element, context: MatchContext) => boolean;
type Traversal = (element: Element) => Element | undefined;

export const getParentElement: Traversal = ({ parent }) => (parent && isTag(parent) ? parent : undefined);

/** The nearest `maxCount` ancestor elements of `node`, innermost first. */
export function getAncestors(node: AnyNode, maxCount = Infinity): Element[] {
  const ancestors: Element[] = [];
  for (let { parent } = node; parent && isTag(parent) && ancestors.length < maxCount; parent = parent.parent)
    ancestors.push(parent);
  return ancestors;
}

export function getPreviousElement({ prev }: Element): Element | undefined {
  while (prev && !isTag(prev)) prev = prev.prev;
  return prev ?? undefined;
}

export function getNextElement({ next }: Element): Element | undefined {
  while (next && !isTag(next)) next = next.next;
  return next ?? undefined;
}

const isScope: ElementMatcher = (element, { scope }) => (scope ? element === scope : !getParentElement(element));
export const isInsideScope: ElementMatcher = matchTransitive(getParentElement, isScope);

export function matchAny(matchers: ElementMatcher[]): ElementMatcher {
  return matchers.reduce((first, second) => (element, context) => first(element, context) || second(element, context));
}

export function matchAll(matchers: ElementMatcher[]): ElementMatcher {
  if (matchers.length === 0) return () => true;
  return matchers.reduce((first, second) => (element, context) => first(element, context) && second(element, context));
}

/** Compiles one complex selector to a right-to-left matcher. `leftmost` is an extra condition on its first compound. */
export function compileSelector(tokens: Selector[], leftmost?: ElementMatcher): ElementMatcher {
  const { compounds, combinators } = splitCompounds(tokens);
  let matcher = isTraversal(tokens[0]!) ? isScope : matchAll(leftmost ? [compounds[0]!, leftmost] : [compounds[0]!]);
  for (const [index, combinator] of combinators.entries()) {
    const traverse =
      combinator === SelectorType.Child || combinator === SelectorType.Descendant
        ? getParentElement
        : getPreviousElement;
    const isDirect = combinator === SelectorType.Child || combinator === SelectorType.Adjacent;
    matcher = matchAll([
      compounds[index + 1]!,
      isDirect ? matchAdjacent(traverse, matcher) : matchTransitive(traverse, matcher),
    ]);
  }
  return matcher;
}

/** Compiles a relative selector, the argument of `:has`, to a left-to-right matcher. */
function compileRelative(selector: Selector[]): ElementMatcher {
  const tokens = isScopeToken(selector[0]!) && selector.length > 1 ? selector.slice(1) : selector;
  const { compounds, combinators } = splitCompounds(
    isTraversal(tokens[0]!) ? tokens : [{ type: SelectorType.Descendant }, ...tokens],
  );
  let rest = matchAll([]);
  for (const [index, combinator] of [...combinators.entries()].reverse()) {
    const matcher = matchAll([compounds[index + 1]!, rest]);
    if (combinator === SelectorType.Adjacent) rest = matchAdjacent(getNextElement, matcher);
    else if (combinator === SelectorType.Sibling) rest = matchTransitive(getNextElement, matcher);
    else rest = combinator === SelectorType.Child ? matchAnyChild(matcher) : matchAnyDescendant(matcher);
  }
  return rest;
}

export function isScopeToken(token: Selector): boolean {
  return token.type === SelectorType.Pseudo && token.name === 'scope';
}

function splitCompounds(tokens: Selector[]): { compounds: ElementMatcher[]; combinators: SelectorType[] } {
  const parts: ElementMatcher[][] = [[]];
  const combinators: SelectorType[] = [];
  for (const token of tokens) {
    if (token.type === SelectorType.Parent || token.type === SelectorType.ColumnCombinator) {
      throw new Error('the combinators are a space, ">", "+" and "~"');
    }
    if (isTraversal(token)) {
      combinators.push(token.type);
      parts.push([]);
    } else parts.at(-1)!.push(compileSimple(token));
  }
  if (parts.at(-1)!.length === 0) throw new Error('it ends with a combinator');
  return { compounds: parts.map(matchAll), combinators };
}

function matchAdjacent(traverse: Traversal, matcher: ElementMatcher): ElementMatcher {
  return (element, context) => {
    const other = traverse(element);
    return other !== undefined && matcher(other, context);
  };
}

/** Matches if repeating `traverse` reaches a matching element. Memoized, so each element is visited once per query. */
function matchTransitive(traverse: Traversal, matcher: ElementMatcher): ElementMatcher {
  const isReachable: ElementMatcher = (element, context) => {
    const memo = context.memo.getOrInsertComputed(isReachable, createMemo);
    let result: boolean | undefined;
    let last = traverse(element);
    for (; last; last = traverse(last)) {
      result = memo.get(last) ?? (matcher(last, context) || undefined);
      if (result !== undefined) break;
    }
    for (let visited = traverse(element); visited !== last; visited = traverse(visited!))
      memo.set(visited!, result ?? false);
    if (last && result) memo.set(last, true);
    return result ?? false;
  };
  return isReachable;
}

function matchAnyChild(matcher: ElementMatcher): ElementMatcher {
  return (element, context) => element.children.some((child) => isTag(child) && matcher(child, context));
}

function matchAnyDescendant(matcher: ElementMatcher): ElementMatcher {
  const hasMatchingDescendant: ElementMatcher = (element, context) =>
    context.memo
      .getOrInsertComputed(hasMatchingDescendant, createMemo)
      .getOrInsertComputed(element, () => matchChildren(element, context));
  const matchChildren = matchAnyChild(matchAny([matcher, hasMatchingDescendant]));
  return hasMatchingDescendant;
}

function createMemo(): Map<Element, boolean> {
  return new Map();
}

function compileSimple(token: Selector): ElementMatcher {
  if (token.type === SelectorType.PseudoElement) {
    throw new Error(`::${token.name} is not an element. Select the element itself, and name an attribute with "@"`);
  }
  if (token.type === SelectorType.Tag) {
    const name = getQualifiedName(token);
    return (element) => element.name === name;
  }
  if (
    token.type === SelectorType.Attribute &&
    token.action === AttributeAction.Element &&
    token.ignoreCase === 'quirks'
  ) {
    return compileClass(token.value);
  }
  return (token.type === SelectorType.Pseudo ? compilePseudo(token) : undefined) ?? compileWithCssSelect(token);
}

/** The most common simple selector. css-select compiles a regular expression for each. */
function compileClass(className: string): ElementMatcher {
  const lowerCaseName = className.toLowerCase();
  return (element, { isQuirksMode }) => {
    const classes = getAttribute(element, 'class');
    if (classes === undefined) return false;
    return isQuirksMode ? hasToken(classes.toLowerCase(), lowerCaseName) : hasToken(classes, className);
  };
}

function hasToken(list: string, token: string): boolean {
  for (let start = list.indexOf(token); start >= 0; start = list.indexOf(token, start + 1)) {
    const end = start + token.length;
    if ((start === 0 || list.charCodeAt(start - 1) <= 0x20) && (end === list.length || list.charCodeAt(end) <= 0x20)) {
      return true;
    }
  }
  return false;
}

/** `dc|creator` is the element written `<dc:creator>`. */
export function getQualifiedName({ name, namespace }: { name: string; namespace: string | null }): string {
  return (namespace && namespace !== '*' ? `${namespace}:${name}` : name).toLowerCase();
}

function compileWithCssSelect(token: Selector): ElementMatcher {
  const compileForMode = (quirksMode: boolean): ((element: Element) => boolean) =>
    compile<AnyNode, Element>([[{ ...token }]], { quirksMode });
  const standard = compileForMode(false);
  let quirks: typeof standard | undefined;
  return (element, context) => (context.isQuirksMode ? (quirks ??= compileForMode(true)) : standard)(element);
}

function compilePseudo({ name, data }: PseudoSelector): ElementMatcher | undefined {
  if (Array.isArray(data)) {
    if (data.length === 0) throw new Error(`:${name}() is empty`);
    if (name === 'has') return matchAny(data.map(compileRelative));
    if (!/^(?:is|where|matches|not)$/.test(name)) return undefined;
    const matcher = compileList(data);
    return name === 'not' ? (element, context) => !matcher(element, context) : matcher;
  }
  const [, positionKind, kind] = /^(first|last|only|nth|nth-last)-(child|of-type)$/.exec(name) ?? [];
  if (positionKind) return compilePosition(positionKind, kind === 'of-type', data);
  if (name === 'scope') return isScope;
  if (name === 'empty') return ({ children }) => !children.some((child) => isTag(child) || isText(child));
  if (name !== 'contains' && name !== 'icontains') return undefined;
  if (data === null) throw new Error(`:${name} needs a text, as in :${name}("Price")`);
  const foldCase = (text: string): string => (name === 'icontains' ? text.toLowerCase() : text);
  const expected = foldCase(data.replace(/\s+/g, ' ').trim());
  return (element, context) => foldCase(context.getText(element)).includes(expected);
}

function compileList(selectors: Selector[][]): ElementMatcher {
  return matchAny(selectors.map((tokens) => compileSelector(tokens)));
}

/** Sibling indexes do not depend on the formula, so selectors share one cache for each direction and grouping. */
const sharedPositions = new Map<string, WeakMap<Element, number>>();

function compilePosition(positionKind: string, isOfType: boolean, argument: string | null): ElementMatcher {
  if (positionKind === 'only')
    return matchAll(['first', 'last'].map((end) => compilePosition(end, isOfType, argument)));
  const isNth = positionKind.startsWith('nth');
  if (isNth !== Boolean(argument))
    throw new Error(
      isNth ? `:${positionKind}-… needs a position, such as (2)` : `:${positionKind}-… takes no argument`,
    );
  const traverse = positionKind.endsWith('last') ? getNextElement : getPreviousElement;
  if (!isNth && !isOfType) return (element) => traverse(element) === undefined;

  const [, formula = '1', filter] = /^(.+?)(?:\sof\s(.+))?$/is.exec(argument ?? '') ?? [];
  const matchesFormula = nthCheck(formula);
  const isCounted = filter === undefined ? matchAll([]) : compileList(parse(filter.trim()));
  // The tree is immutable, so sibling indexes are computed once per parent. -1 marks siblings that the filter excludes.
  const positions =
    filter === undefined
      ? sharedPositions.getOrInsertComputed(`${positionKind.endsWith('last')} ${isOfType}`, () => new WeakMap())
      : new WeakMap<Element, number>();
  return (element, context) => {
    if (!positions.has(element)) {
      const siblings = element.parent?.children.filter(isTag) ?? [element];
      const totals = new Map<string, number>();
      for (const sibling of traverse === getNextElement ? siblings.reverse() : siblings) {
        const group = isOfType ? sibling.name : '';
        const position = isCounted(sibling, context) ? (totals.get(group) ?? 0) : -1;
        positions.set(sibling, position);
        if (position >= 0) totals.set(group, position + 1);
      }
    }
    const position = positions.get(element)!;
    return position >= 0 && matchesFormula(position);
  };
}
