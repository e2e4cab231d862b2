import { getAppState } from '../../extract/metadata/app-state.ts';
import { getJsonLdValue } from '../../extract/metadata/json-ld.ts';
import { getMetaContent } from '../../extract/metadata/meta-tags.ts';
import type { ValueType } from '../../extract/values/types.ts';
import type { Page } from '../../page/page.ts';
import { getOuterHtml } from '../../page/serialize.ts';
import { isBlank, isRecord } from '../../core/record.ts';
import type { ManifestNode } from '../manifest-node.ts';
import { stringifyValue, type EvaluationContext, type Evaluator } from '../evaluation-context.ts';
import { compileExpression, coalesceEvaluators } from '../language/expression.ts';
import { compileLookup, PATH_HEAD } from '../language/path.ts';
import { createListEvaluator, createObjectEvaluator, createRecordsEvaluator } from '../language/projection.ts';
import { compileTemplate } from '../language/template.ts';
import { compileTransformKeys, getTransformType, listTransforms } from '../language/transforms.ts';
import { compileWalk } from '../language/walk.ts';
import { compileColumn } from './column.ts';
import { compileDocumentRule } from './document-rules.ts';
import {
  compileItems,
  compileLabel,
  compileSelector,
  compileSelectorText,
  type SelectorRuleOptions,
} from './selector-rules.ts';
import { readSoleJsonLdValue, getSoleValue } from './sole.ts';
import {
  type TextCleaner,
  compileCleaner,
  compileFirstMatch,
  compileMarkupRegex,
  compileSectionList,
  compileTokens,
} from './text-rules.ts';

export interface RuleOptions extends SelectorRuleOptions {
  /** What the rules read. Inside `each` over JSON, it is `json` whatever the response was. */
  subject: 'html' | 'text' | 'json';
  /** Whether a plain string is a selector, as in the `selector` kind and inside `each` over elements. */
  stringsSelect: boolean;
  cleaner: TextCleaner;
  /** The manifest's `types`, by field path. */
  types: ReadonlyMap<string, ValueType>;
  /** Collects the fields whose values scripts could change. */
  renderedFields: Set<string>;
}

type RuleCompiler = (node: ManifestNode, options: RuleOptions) => Evaluator;

/** A map uses the first row whose key it has. */
const RULES: Record<string, RuleCompiler> = {
  value: compileConstant,
  object: (node, options) => compileFields(node.getChild('object'), options),
  each: compileEach,
  firstOf: compileFallbackRule,
  collect: compileJsonRule,
  walkObjects: compileJsonRule,
  path: compileJsonRule,
  regex: compileRegexRule,
  tokens: (node, options) => applyToText(compileTokens(node.getChild('tokens')), options),
  sectionList: (node, options) => applyToText(compileSectionList(node.getChild('sectionList')), options),
  selectorText: (node, options) => compileSelectorText(node.getChild('selectorText'), options),
  css: compileSelector,
  xpath: compileSelector,
  column: compileColumn,
  label: compileLabel,
  meta: (node) => coalescePageReaders(node.getStrings('meta').map((name) => (page) => getMetaContent(page, name))),
  jsonLd: (node) => {
    const read = node.getBoolean('sole') ? readSoleJsonLdValue : getJsonLdValue;
    return coalescePageReaders(node.getStrings('jsonLd').map((path) => (page) => read(page, path)));
  },
  state: (node) => coalesceEvaluators(node.getChild('state').getItems().map(compileStatePath)),
  kind(node, { field, renderedFields }) {
    renderedFields.add(field);
    return compileDocumentRule(node);
  },
};

const JSON_RULES = ['collect', 'walkObjects', 'path'];
/** These read nothing from the page themselves, or give a value on any page, so a blank does not mean a missing field. */
const UNTRACKED_RULES = ['value', 'object', 'kind', ...JSON_RULES];
/** These read data that the server sent, or only combine other rules. */
const STATIC_RULES = ['meta', 'jsonLd', 'state', 'firstOf', 'each'];
const EXPRESSION = /^(?:[$@](?:\.[^\s\d]|\[)|xml:(?:first|all|attrs?):)|\{\{/;

/** The options of a stage's top-level rules. `stageName` prefixes the identifiers of their fingerprints. */
export function createRuleOptions(
  subject: RuleOptions['subject'],
  stageName: string,
  clean: ManifestNode,
): RuleOptions {
  return {
    subject,
    stageName,
    field: '',
    cleaner: compileCleaner(clean),
    stringsSelect: false,
    isInRecord: false,
    isOptional: false,
    types: new Map(),
    waitSelectors: [],
    renderedFields: new Set(),
  };
}

/** Compiles `fields`: a map from output names to rules. */
export function compileFields(node: ManifestNode, options: RuleOptions): Evaluator {
  return createObjectEvaluator(
    node.mapEntries((rule, name) => {
      const field = options.field ? `${options.field}.${name}` : name;
      return compileRule(rule, { ...options, field, type: options.types.get(field) });
    }),
  );
}

export function compileRule(node: ManifestNode, outer: RuleOptions): Evaluator {
  const { value } = node;
  if (typeof value === 'string') return compileString(value, node, outer);
  if (Array.isArray(value)) {
    return createListEvaluator(
      node.getItems().map((item, index) => compileRule(item, { ...outer, field: `${outer.field}[${index}]` })),
    );
  }
  if (!isRecord(value)) return () => value;

  const transforms = listTransforms(node);
  const type = transforms.length > 0 ? getTransformType(transforms[0]) : outer.type;
  const options = { ...outer, type, isOptional: outer.isOptional || node.getBoolean('optional') };
  const key = Object.keys(RULES).find(
    (name) => node.has(name) && (options.subject === 'json' || !JSON_RULES.includes(name)),
  );
  if (key === undefined) {
    node.warn('This is always absent: it has no rule that applies here, such as css, regex, jsonLd or object.');
    return () => undefined;
  }
  const rule = RULES[key]!(node, options);
  const read = UNTRACKED_RULES.includes(key) ? rule : trackField(rule, options, !STATIC_RULES.includes(key));
  // A JSON rule has applied its own.
  if (key === 'path' || transforms.length === 0) return read;
  const transform = compileTransformKeys(node);
  if (node.getBoolean('all') && type !== 'list')
    return (context) =>
      (read(context) as unknown[]).map((item) => transform(item, context)).filter((item) => item !== undefined);
  return coalesceEvaluators([(context) => transform(read(context), context)], (result) => result === '');
}

function compileString(text: string, node: ManifestNode, options: RuleOptions): Evaluator {
  if (EXPRESSION.test(text) || (text === '$' && options.subject === 'json' && options.isInRecord)) {
    // Around a template alone, spaces are part of the text.
    return text.includes('|') || !text.includes('{{') ? compileExpression(text, node) : compileTemplate(text, node);
  }
  return options.stringsSelect ? trackField(compileSelector(node, options), options, true) : () => text;
}

function compileConstant(node: ManifestNode): Evaluator {
  const { value } = node.getChild('value');
  return typeof value === 'string' ? compileTemplate(value, node.getChild('value')) : () => value;
}

function compileFallbackRule(node: ManifestNode, options: RuleOptions): Evaluator {
  // Any one alternative may be missing; only the whole is asked for.
  const alternatives = node
    .getChild('firstOf')
    .getItems()
    .map((item) => compileRule(item, { ...options, isOptional: true }));
  if (!node.getBoolean('sole')) return coalesceEvaluators(alternatives, isEmpty);
  return (context) => getSoleValue(alternatives.map((read) => read(context)).filter((value) => !isEmpty(value)));
}

function compileEach(node: ManifestNode, options: RuleOptions): Evaluator {
  const each = node.getChild('each');
  const isPath = typeof each.value === 'string' && PATH_HEAD.test(each.value);
  const isSelector = typeof each.value === 'string' ? !isPath : each.has('css') || each.has('xpath');
  if (!node.has('fields')) node.reject('"each" needs "fields" beside it: the rules for one record.');
  const inner: RuleOptions = {
    ...options,
    isInRecord: true,
    stringsSelect: isSelector,
    subject: isSelector ? 'html' : 'json',
  };
  const record = compileFields(node.getChild('fields'), inner);
  if (isSelector) {
    const items = compileItems(each, options);
    return (context) => items(context).map((element) => record({ ...context, element }));
  }
  const list = isPath
    ? compileExpression(stringifyValue(each.value), each)
    : compileRule(each, { ...options, isOptional: true });
  // JSON-LD writes a list of one as the item alone.
  return createRecordsEvaluator((context) => [list(context) ?? []].flat(), record);
}

function compileJsonRule(node: ManifestNode): Evaluator {
  const walk = compileWalk(node);
  return (context) => walk(context.current, context);
}

function compileRegexRule(node: ManifestNode, options: RuleOptions): Evaluator {
  if (options.subject === 'html' && !options.isInRecord)
    return coalescePageReaders([compileMarkupRegex(node, options.cleaner)]);
  return coalesceEvaluators([applyToText(compileFirstMatch(node, 'regex'), options)]);
}

/** The scope stands beside the state, so that a filter can compare with a capture: `items[?(@.id==$.id)]`. */
function compileStatePath(node: ManifestNode): Evaluator {
  const lookup = compileLookup(stringifyValue(node.value).replace(/^window\./, ''), node);
  return ({ page, scope }) => lookup({ ...scope, ...getAppState(page!) });
}

function coalescePageReaders(readers: ((page: Page) => unknown)[]): Evaluator {
  return coalesceEvaluators(readers.map((read) => (context: EvaluationContext) => read(context.page!)));
}

function applyToText(read: (text: string) => unknown, { cleaner, subject, isInRecord }: RuleOptions): Evaluator {
  if (!isInRecord) return ({ page }) => read(page!.memoize(cleaner.getPageText));
  return ({ element, current }) =>
    read(cleaner.clean(subject === 'json' ? stringifyValue(current) : getOuterHtml(element!)));
}

/** Reports the field's value to the extractor, which is how `auto` learns that a page needs rendering. */
function trackField(rule: Evaluator, { field, isOptional, renderedFields }: RuleOptions, readsDom: boolean): Evaluator {
  if (readsDom) renderedFields.add(field);
  return (context) => context.extractor!.track(field, rule(context), isOptional);
}

function isEmpty(value: unknown): boolean {
  return isBlank(value) || (Array.isArray(value) && value.length === 0);
}
