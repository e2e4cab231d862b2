import { createRequire } from 'node:module';
import { type Element, isTag, type ParentNode } from 'domhandler';
import { GleanerError, getErrorMessage } from '../core/errors.ts';
import { memoizeCompiler } from './compile-cache.ts';
import { getElementById } from './elements.ts';
import { ElementNode, memoizeOnTree } from './nodes.ts';
import { getRawText } from './text.ts';
import {
  applyPredicates,
  applyStep,
  getOwnerDocument,
  sortInDocumentOrder,
  type XPathPredicate,
  resetVisitBudget,
  type LocationStep,
  type XPathNode,
} from './xpath-steps.ts';
import type { XPathContext, XPathExpression, XPathLibrary, NodeSet, XPathValue } from './xpath-types.ts';

const NON_NUMERIC_FUNCTIONS = /^(?:not|contains|starts-with|boolean|true|false|lang|normalize-space|string)$/;

let loadedLibrary: XPathLibrary | undefined;
const loadLibrary = (): XPathLibrary => (loadedLibrary ??= createRequire(import.meta.url)('xpath') as XPathLibrary);
const getCompiledExpression = memoizeCompiler(compileXPath);

/**
 * Evaluates XPath 1.0. Elements come back in document order; text nodes, attributes, comments and a result that is
 * a string, a number or a boolean come back as strings. Names match in any letter case, and need no namespace.
 */
export function selectXPath(scope: ParentNode, expression: string): (Element | string)[] {
  const result = evaluateXPath(expression, scope);
  if (!(result instanceof loadLibrary().XNodeSet)) return [result.stringValue()];
  return result.nodes.flatMap<Element | string>((node) => {
    if (node.type === 'attribute') return node.nodeValue;
    if (isTag(node)) return node;
    return 'data' in node ? node.data : node.children.filter(isTag);
  });
}

/** Throws INPUT_INVALID with the reason if `expression` is not XPath 1.0. */
export function validateXPath(expression: string): void {
  selectXPath(new ElementNode('html', {}, 0), expression);
}

function evaluateXPath(expression: string, scope: ParentNode): XPathValue {
  resetVisitBudget();
  try {
    return getCompiledExpression(expression).evaluate(createContext(scope, 1, 1));
  } catch (error) {
    if (error instanceof GleanerError) throw error;
    const reason = getErrorMessage(error).replace(/^XPath parse error$/, 'check its brackets, quotes and slashes');
    throw new GleanerError('INPUT_INVALID', `${JSON.stringify(expression)} is not valid XPath 1.0: ${reason}.`);
  }
}

function compileXPath(source: string): XPathExpression {
  if (source.trim() === '') throw new Error('it is empty');
  const { expression } = loadLibrary().parse(source).expression;
  adaptExpression(expression);
  return expression;
}

/** Replaces the library's tree traversal with xpath-steps.ts, and rejects unknown variables and functions up front. */
function adaptExpression(expression: XPathExpression): void {
  const { BarOperation, PathExpr, VariableReference } = loadLibrary();
  const { lhs, rhs, functionName, filterPredicates = [], locationPath } = expression;
  const predicates = [...filterPredicates, ...(locationPath?.steps.flatMap((step) => step.predicates) ?? [])];
  for (const part of [...getOperands(expression), ...predicates]) adaptExpression(part);

  if (expression instanceof VariableReference) throw new Error('it has a variable, and none is defined');
  if (functionName !== undefined) adaptCall(expression, functionName);
  if (expression instanceof BarOperation) {
    expression.evaluate = (context) =>
      createNodeSet(sortInDocumentOrder([lhs!, rhs!].flatMap((side) => evaluateNodeSet(side, context))));
  }
  if (expression instanceof PathExpr) {
    const inner = unwrapExpression(expression);
    expression.evaluate = inner === expression ? compilePath(expression) : (context) => inner.evaluate(context);
  }
}

function getOperands({ lhs, rhs, filter, arguments: values = [] }: XPathExpression): XPathExpression[] {
  return [lhs, rhs, filter, ...values].filter((part) => part != null);
}

function compilePath({ filter, filterPredicates = [], locationPath }: XPathExpression): XPathExpression['evaluate'] {
  const predicates = filterPredicates.map(compilePredicate);
  const steps: LocationStep[] = [];
  for (const parsed of locationPath?.steps ?? []) {
    const step = {
      axis: loadLibrary().Step.STEPNAMES[parsed.axis]!,
      nodeTest: parsed.nodeTest.toString(),
      predicates: parsed.predicates.map(compilePredicate),
    };
    if (
      isDoubleSlash(steps.at(-1)) &&
      step.axis === 'child' &&
      step.predicates.every(({ dependsOn: needs }) => needs === 'node')
    ) {
      steps[steps.length - 1] = { ...step, axis: 'descendant' };
    } else steps.push(step);
  }
  const applySteps = (start: XPathNode[]): NodeSet =>
    createNodeSet(steps.reduce((nodes, step) => applyStep(step, nodes), start));
  if (filter)
    return (context) => applySteps(applyPredicates(predicates, evaluateNodeSet(filter, context).values()).toArray());
  if (!locationPath?.absolute) return (context) => applySteps([context.contextNode]);
  // An absolute path inside a predicate is the same for every node that is tested.
  const evaluateFromRoot = (root: ParentNode): NodeSet => applySteps([root]);
  return (context) => memoizeOnTree(getOwnerDocument(context.contextNode), evaluateFromRoot);
}

function isDoubleSlash(step: LocationStep | undefined): boolean {
  return step?.axis === 'descendant-or-self' && step.nodeTest === 'node()' && step.predicates.length === 0;
}

function compilePredicate(expression: XPathExpression): XPathPredicate {
  const { num } = unwrapExpression(expression);
  const isPositional = callsFunction(expression, 'position') || mayBeNumber(unwrapExpression(expression));
  return {
    dependsOn: callsFunction(expression, 'last') ? 'size' : isPositional ? 'position' : 'node',
    literal: num !== undefined && Number.isSafeInteger(num) && num > 0 ? num : undefined,
    test: (node, position, size) =>
      loadLibrary().PathExpr.predicateMatches(expression, createContext(node, position, size)),
  };
}

/** The parser wraps every literal, call and bracket in a path without steps. */
function unwrapExpression(expression: XPathExpression): XPathExpression {
  const { filter, filterPredicates, locationPath } = expression;
  return filter && !filterPredicates?.length && !locationPath ? unwrapExpression(filter) : expression;
}

function mayBeNumber(expression: XPathExpression): boolean {
  if (expression.functionName !== undefined) return !NON_NUMERIC_FUNCTIONS.test(expression.functionName);
  return !/^(?:PathExpr|(?:Or|And|Bar|Equals|NotEqual|Less\w+|Greater\w+)Operation)$/.test(expression.constructor.name);
}

function callsFunction(expression: XPathExpression, name: string): boolean {
  return expression.functionName === name || getOperands(expression).some((part) => callsFunction(part, name));
}

function adaptCall(call: XPathExpression, name: string): void {
  const { XBoolean, XString } = loadLibrary();
  if (!getFunctionResolver().getFunction(name, '')) throw new Error(`it has no function ${name}()`);
  const [argument] = call.arguments ?? [];
  // The library's own versions of these four need a W3C DOM.
  if (name === 'name' || name === 'local-name') {
    call.evaluate = (context) => {
      const node = argument ? evaluateNodeSet(argument, context)[0] : context.contextNode;
      const fullName = node && 'name' in node ? node.name : '';
      return new XString(name === 'name' ? fullName : fullName.slice(fullName.indexOf(':') + 1));
    };
  } else if (name === 'id' && argument) {
    call.evaluate = (context) =>
      createNodeSet(getElementsByIds(argument.evaluate(context), getOwnerDocument(context.contextNode)));
  } else if (name === 'lang' && argument) {
    call.evaluate = (context) => {
      const expected = argument.evaluate(context).stringValue().toLowerCase();
      return new XBoolean(`${getLanguage(context.contextNode)}-`.startsWith(`${expected}-`));
    };
  }
}

function getElementsByIds(ids: XPathValue, document: ParentNode): XPathNode[] {
  const lists =
    ids instanceof loadLibrary().XNodeSet
      ? ids.nodes.map((node) => (node.type === 'attribute' ? node.nodeValue : getRawText(node)))
      : [ids.stringValue()];
  return sortInDocumentOrder((lists.join(' ').match(/\S+/g) ?? []).flatMap((id) => getElementById(document, id) ?? []));
}

function getLanguage(node: XPathNode | null): string | undefined {
  if (!node) return undefined;
  const language = 'attribs' in node ? (node.attribs['xml:lang'] ?? node.attribs.lang) : undefined;
  return language?.toLowerCase() ?? getLanguage(node.parent);
}

function evaluateNodeSet(expression: XPathExpression, context: XPathContext): XPathNode[] {
  return expression.evaluate(context).nodeset().nodes;
}

/** The library's node-set, over nodes that are known to be distinct and in document order. */
function createNodeSet(nodes: XPathNode[]): NodeSet {
  const set = new (loadLibrary().XNodeSet)();
  set.nodes = nodes;
  set.size = nodes.length;
  set.first = () => nodes[0] ?? null;
  return set;
}

let resolver: XPathContext['functionResolver'] | undefined;
const getFunctionResolver = (): XPathContext['functionResolver'] =>
  (resolver ??= new (loadLibrary().FunctionResolver)());

function createContext(contextNode: XPathNode, contextPosition: number, contextSize: number): XPathContext {
  return { contextNode, contextPosition, contextSize, functionResolver: getFunctionResolver() };
}
