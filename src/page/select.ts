import { createRequire } from 'node:module';
import type * as Cheerio from 'cheerio/slim';
import { isTraversal, parse, type Selector, SelectorType } from 'css-what';
import { Document, type Element, isTag, type ParentNode } from 'domhandler';
import { GleanerError, getErrorMessage } from '../core/errors.ts';
import { memoizeCompiler } from './compile-cache.ts';
import { getElementIndex } from './elements.ts';
import {
  matchAll,
  matchAny,
  compileSelector,
  isInsideScope,
  isScopeToken,
  getNextElement,
  createMatchContext,
  getQualifiedName,
  type ElementMatcher,
} from './matcher.ts';
import { appendChild, ElementNode, getRootNode } from './nodes.ts';
import { getText } from './text.ts';

interface CompiledQuery {
  /** The matcher for a query on the whole document. */
  matcher: ElementMatcher;
  /** The matcher for a query on an element: no compound may match outside that element. */
  scopedMatcher: ElementMatcher;
  /** The tag name shared by all matches, if any. */
  tag: string | undefined;
  /** Whether it starts from the scope, by `:scope` or a combinator. */
  isRelative: boolean;
  /** How many of the scope's next siblings may hold a match. */
  siblingRange: number;
}

/** jQuery's positional filters, which index the list of matches and are not part of CSS. */
const POSITIONAL_PSEUDO_CLASSES = new Set(['first', 'last', 'eq', 'nth', 'gt', 'lt', 'even', 'odd']);

const getCompiledQuery = memoizeCompiler(compileQuery);

/**
 * The elements under `scope` that a CSS selector matches, in document order. A selector may start from the scope:
 * `> a`, `+ tr .age`, `:scope`.
 */
export function selectAll(scope: ParentNode, selector: string): Element[] {
  return findMatches(scope, selector, Infinity);
}

export function selectFirst(scope: ParentNode, selector: string): Element | undefined {
  return findMatches(scope, selector, 1)[0];
}

export function matchesSelector(element: Element, selector: string): boolean {
  const query = getCompiledQuery(selector);
  if (query === 'positional') return findWithCheerio(getRootNode(element), selector).includes(element);
  return query.matcher(element, createMatchContext(element, getText));
}

/** Throws INPUT_INVALID with the reason if `selector` is not supported. */
export function validateSelector(selector: string): void {
  getCompiledQuery(selector);
}

function findMatches(scope: ParentNode, selector: string, limit: number): Element[] {
  const query = getCompiledQuery(selector);
  if (query === 'positional') return findWithCheerio(scope, selector);
  const context = createMatchContext(scope, getText);
  const found: Element[] = [];
  if (!isTag(scope)) {
    const { all, byName } = getElementIndex(scope);
    for (const element of query.tag === undefined ? all : (byName.get(query.tag) ?? [])) {
      if (query.matcher(element, context) && found.push(element) === limit) break;
    }
    return found;
  }
  const collectFrom = (element: Element): boolean =>
    (query.scopedMatcher(element, context) && found.push(element) === limit) || collectFromChildren(element);
  const collectFromChildren = ({ children }: Element): boolean =>
    children.some((child) => isTag(child) && collectFrom(child));
  let isLimitReached = query.isRelative ? collectFrom(scope) : collectFromChildren(scope);
  for (
    let sibling = getNextElement(scope), count = 0;
    sibling && !isLimitReached && count < query.siblingRange;
    sibling = getNextElement(sibling), count++
  ) {
    isLimitReached = collectFrom(sibling);
  }
  return found;
}

function compileQuery(selector: string): CompiledQuery | 'positional' {
  try {
    const alternatives = parse(selector.trim());
    if (alternatives.length === 0) throw new Error('it is empty');
    if (!alternatives.flat().some(isPositional)) return planQuery(alternatives);
    // cheerio compiles a selector lazily, so it needs an element to match against.
    const sample = new Document([]);
    appendChild(sample, new ElementNode('html', {}, 0));
    findWithCheerio(sample, selector);
    return 'positional';
  } catch (error) {
    if (error instanceof GleanerError) throw error;
    throw createInvalidSelectorError(selector, error);
  }
}

function createInvalidSelectorError(selector: string, error: unknown): GleanerError {
  const reason = /^\s*[(.]*\//.test(selector)
    ? 'it looks like XPath, so give it as an XPath expression'
    : getErrorMessage(error).trim();
  return new GleanerError('INPUT_INVALID', `${JSON.stringify(selector)} is not a valid CSS selector: ${reason}.`);
}

function planQuery(alternatives: Selector[][]): CompiledQuery {
  const isRelative = alternatives.some(startsFromScope);
  const isWithinScope: ElementMatcher = (element, context) =>
    element === context.scope || isInsideScope(element, context);
  const compileScoped = (tokens: Selector[]): ElementMatcher => {
    if (startsFromScope(tokens)) return compileSelector(tokens);
    const matcher = compileSelector(tokens, tokens.some(isTraversal) ? isWithinScope : undefined);
    // For a relative alternative the search also visits elements that are not inside the scope.
    return isRelative ? matchAll([matcher, isInsideScope]) : matcher;
  };
  const tags = new Set(alternatives.map(getSubjectTagName));
  return {
    matcher: matchAny(alternatives.map((tokens) => compileSelector(tokens))),
    scopedMatcher: matchAny(alternatives.map(compileScoped)),
    tag: tags.size === 1 ? [...tags][0] : undefined,
    isRelative,
    siblingRange: Math.max(...alternatives.filter(startsFromScope).map(getSiblingRange), 0),
  };
}

function startsFromScope(tokens: Selector[]): boolean {
  return isTraversal(tokens[0]!) || tokens.some(isScopeToken);
}

function getSiblingRange(tokens: Selector[]): number {
  let siblingRange = 0;
  for (const { type } of tokens.slice(tokens.findIndex(isScopeToken) + 1).filter(isTraversal)) {
    if (type === SelectorType.Sibling) return Infinity;
    if (type !== SelectorType.Adjacent) break;
    siblingRange++;
  }
  return siblingRange;
}

function getSubjectTagName(tokens: Selector[]): string | undefined {
  const token = tokens[tokens.findLastIndex(isTraversal) + 1];
  return token?.type === SelectorType.Tag ? getQualifiedName(token) : undefined;
}

function isPositional(token: Selector): boolean {
  if (token.type !== SelectorType.Pseudo) return false;
  return Array.isArray(token.data)
    ? token.name === 'not' && token.data.flat().some(isPositional)
    : POSITIONAL_PSEUDO_CLASSES.has(token.name);
}

let cheerio: Cheerio.CheerioAPI | undefined;

function findWithCheerio(scope: ParentNode, selector: string): Element[] {
  cheerio ??= (createRequire(import.meta.url)('cheerio/slim') as typeof Cheerio).load('');
  try {
    // cheerio's types name an older domhandler, whose nodes have the same shape.
    return cheerio(scope as never)
      .find(selector)
      .toArray() as unknown as Element[];
  } catch (error) {
    throw createInvalidSelectorError(selector, error);
  }
}
