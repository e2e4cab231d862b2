// What the xpath library exports beyond its own type declarations. Its version is pinned, and xpath.test.ts covers each use.

import type { XPathNode } from './xpath-steps.ts';

export interface XPathContext {
  contextNode: XPathNode;
  contextPosition: number;
  contextSize: number;
  functionResolver: { getFunction(name: string, namespace: string): unknown };
}

export interface XPathValue {
  stringValue(): string;
  /** Throws unless the value is a node-set. */
  nodeset(): NodeSet;
}

export interface NodeSet extends XPathValue {
  nodes: XPathNode[];
  size: number;
  first(): XPathNode | null;
}

/** A node of a parsed expression. Which members it has depends on its class. */
export interface XPathExpression {
  evaluate: (context: XPathContext) => XPathValue;
  lhs?: XPathExpression;
  rhs?: XPathExpression;
  num?: number;
  functionName?: string;
  arguments?: XPathExpression[];
  filter?: XPathExpression;
  filterPredicates?: XPathExpression[];
  locationPath?: {
    absolute: boolean;
    steps: { axis: number; nodeTest: { toString(): string }; predicates: XPathExpression[] }[];
  };
}

/** Classes used only with `instanceof`. */
type ExpressionClass = new () => { init(): void };

export interface XPathLibrary {
  parse(source: string): { expression: { expression: XPathExpression } };
  BarOperation: ExpressionClass;
  VariableReference: ExpressionClass;
  PathExpr: ExpressionClass & { predicateMatches(predicate: XPathExpression, context: XPathContext): boolean };
  Step: { STEPNAMES: Record<number, string> };
  FunctionResolver: new () => XPathContext['functionResolver'];
  XNodeSet: new () => NodeSet;
  XString: new (value: string) => XPathValue;
  XBoolean: new (value: boolean) => XPathValue;
}
