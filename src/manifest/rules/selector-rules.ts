import type { Element } from 'domhandler';
import {
  checkFieldSelector,
  type FieldSelector,
  parseFieldSelector,
  readField,
} from '../../extract/fields/selector.ts';
import type { FieldSpec } from '../../extract/fields/spec.ts';
import type { ValueType } from '../../extract/values/types.ts';
import type { ManifestNode } from '../manifest-node.ts';
import { stringifyValue, type Evaluator } from '../evaluation-context.ts';
import { compileRegex } from '../../extract/regex.ts';
import { compileLabelQuery } from './label.ts';
import { readSoleValue, type SoleOptions } from './sole.ts';

/** A selector's position among the rules. */
export interface SelectorRuleOptions {
  /** The output field, such as `reviews.author`. */
  field: string;
  stageName: string;
  /** The type that the value is converted to, which selects the text that is read. */
  type?: ValueType | undefined;
  /** Collects the selectors that a render waits for. */
  waitSelectors: FieldSelector[];
  isInRecord: boolean;
  /** An optional selector is neither waited for nor relocated. */
  isOptional: boolean;
}

/** Reads `h1`, `a@href`, `{css, attribute}` or `{xpath, attribute}`. */
export function readSelector(node: ManifestNode): FieldSelector {
  const isXPath = node.has('xpath');
  const written = typeof node.value === 'string' ? node : node.getChild(isXPath ? 'xpath' : 'css');
  const text = stringifyValue(written.value);
  const selector: FieldSelector = isXPath ? { xpath: text } : parseFieldSelector(text);
  written.tryCompile((label) => checkFieldSelector(selector, label));
  return node.has('attribute') ? { ...selector, attribute: node.getString('attribute') } : selector;
}

/** The value of the first match, or with `all: true` of every match that has one. */
export function compileSelector(node: ManifestNode, options: SelectorRuleOptions): Evaluator {
  const selector = readSelector(node);
  const isAll = node.getBoolean('all') || options.type === 'list';
  const spec = createFieldSpec(selector, options);
  addWaitSelector(selector, options);
  if (node.getBoolean('sole')) {
    const soleOptions = readSoleOptions(node);
    return ({ page, element }) => readSoleValue(page!, selector, { ...soleOptions, scope: element });
  }
  return ({ extractor, element }) => {
    const values = extractor!.readValues(spec, { element }, isAll ? Infinity : 1);
    return isAll ? values.filter(Boolean) : values[0];
  };
}

/** `label`: the value that follows a label. */
export function compileLabel(node: ManifestNode): Evaluator {
  const [within, part] = ['within', 'part'].map((key) => readCss(node, key));
  const readValue = compileLabelQuery({
    label: node.getString('label') ?? '',
    within,
    part,
    below: node.getBoolean('below'),
  });
  const soleOptions = readSoleOptions(node);
  return ({ page, element }) => readValue(page!, { ...soleOptions, scope: element });
}

function readSoleOptions(node: ManifestNode): SoleOptions {
  const pattern = node.getString('matching');
  return {
    without: readCss(node, 'without'),
    matching: pattern ? node.getChild('matching').tryCompile((label) => compileRegex(pattern, 'u', label)) : undefined,
    textNode: node.getString('textNode') === 'each' ? 'each' : node.getNumber('textNode'),
    first: node.getBoolean('first'),
  };
}

function readCss(node: ManifestNode, key: string): string | undefined {
  if (node.has(key)) readSelector(node.getChild(key));
  return node.getString(key);
}

/** `selectorText`: the text of the first selector whose first match has any. */
export function compileSelectorText(node: ManifestNode, options: SelectorRuleOptions): Evaluator {
  const selectors = node.getItems().map(readSelector);
  const css = selectors.map((selector) => ('css' in selector ? selector.css : '')).join(', ');
  if (selectors.length > 0) addWaitSelector(selectors.length === 1 ? selectors[0]! : { css }, options);
  return (context) => {
    const hasText = (selector: FieldSelector): boolean =>
      Boolean(readField(context.page!, selector, { scope: context.element, limit: 1 }).values[0]);
    const selector = selectors.length > 1 ? (selectors.find(hasText) ?? selectors[0]) : selectors[0];
    return (
      (selector &&
        context.extractor!.readValues(createFieldSpec(selector, options), { element: context.element }, 1)[0]) ||
      undefined
    );
  };
}

/** The elements of `each`. */
export function compileItems(node: ManifestNode, options: SelectorRuleOptions): Evaluator<Element[]> {
  const selector = readSelector(node);
  const spec = createFieldSpec(selector, options);
  addWaitSelector(selector, options);
  return ({ extractor, element }) => extractor!.selectItems(spec, { element }).map((item) => item.element!);
}

function createFieldSpec(
  selector: FieldSelector,
  { field, stageName, type, isOptional }: SelectorRuleOptions,
): FieldSpec {
  return {
    name: field,
    source: { kind: 'selector', selector },
    type,
    optional: isOptional,
    identifier: `${stageName}.${field}`,
  };
}

function addWaitSelector(
  selector: FieldSelector,
  { isInRecord, isOptional, waitSelectors }: SelectorRuleOptions,
): void {
  if (!isInRecord && !isOptional) waitSelectors.push(selector);
}
