import { parse, type Selector } from 'css-what';
import type { FieldSelector } from '../fields/selector.ts';

/** The tag, names and text that one step of a selector requires. */
export interface SelectorHints {
  tag?: string;
  /** Classes, ids and attribute values. */
  names: string[];
  text?: string;
}

/**
 * The steps of each alternative of a selector, outermost first. An alternative that depends on position, on a sibling
 * or on a negation is left out: without that condition it would mean some other element.
 */
export function parseSelectorHints(selector: FieldSelector): SelectorHints[][] {
  const alternatives = 'css' in selector ? parse(selector.css).map(parseCssSteps) : [parseXPathSteps(selector.xpath)];
  return alternatives.filter((steps) => steps !== undefined);
}

function parseCssSteps(tokens: readonly Selector[]): SelectorHints[] | undefined {
  const steps: SelectorHints[] = [{ names: [] }];
  for (const token of tokens) {
    const step = steps.at(-1)!;
    if (token.type === 'descendant' || token.type === 'child') steps.push({ names: [] });
    else if (token.type === 'tag') step.tag = token.name.toLowerCase();
    else if (token.type === 'attribute') step.names.push(token.value || token.name.replace(/^data-/, ''));
    else if (token.type === 'pseudo' && /^i?contains$/.test(token.name))
      step.text = String(token.data as string).replace(/^["']|["']$/g, '');
    else if (token.type !== 'universal' && !(token.type === 'pseudo' && token.name === 'scope')) return undefined;
  }
  return steps;
}

const XPATH_STEP = /\/{0,2}(\.|\*|[\w-]+)((?:\[(?:[^\]"']|"[^"]*"|'[^']*')*\])*)(?=\/|$)/gy;

function parseXPathSteps(expression: string): SelectorHints[] | undefined {
  const found = [...expression.trim().matchAll(XPATH_STEP)];
  if (found.map(([step]) => step).join('') !== expression.trim()) return undefined;
  const steps: SelectorHints[] = [];
  for (const [, name = '', predicates = ''] of found) {
    if (/\[\s*\d|\b(?:last|position|not)\(|::|!=/.test(predicates)) return undefined;
    const step: SelectorHints = { tag: /^\w/.test(name) ? name : undefined, names: [] };
    for (const [, subject = '', , literal = ''] of predicates.matchAll(/([^"']*)(["'])(.*?)\2/g)) {
      if (literal.trim() === '') continue;
      if (subject.includes('@')) step.names.push(...literal.trim().split(/\s+/));
      else step.text = literal;
    }
    steps.push(step);
  }
  return steps;
}
