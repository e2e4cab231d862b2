import { isRecord } from '../core/record.ts';
import type { FieldSelector, HttpRequest } from '../fetch/types.ts';
import { type BrowserSteps, compileBrowserSteps } from './browser-steps.ts';
import type { Evaluator } from './evaluation-context.ts';
import { PATH_HEAD } from './language/path.ts';
import {
  compileProjection,
  compileValue,
  createObjectEvaluator,
  createRecordsEvaluator,
  isRecordList,
} from './language/projection.ts';
import type { DocumentFormat, NormalizedStage } from './load/normalize.ts';
import type { ManifestNode } from './manifest-node.ts';
import { compilePagination, type Pagination, validatePagination } from './pagination.ts';
import { compilePostprocessor, type Postprocessor } from './postprocess.ts';
import { compileRecordShape, type OutputNodes, type RecordShape } from './records.ts';
import { compileRequest } from './requests/request.ts';
import { compileChecks, type ResponseCheck } from './response-checks.ts';
import { compileCodeRule } from './rules/code-rule.ts';
import { compileFields, createRuleOptions, type RuleOptions } from './rules/rules.ts';
import { compileAllMatches } from './rules/text-rules.ts';

/** A compiled stage: what to request, how to read each page of it, and which part of the output is its records. */
export interface ManifestStage extends Postprocessor, RecordShape {
  /** Undefined for a stage that projects the scope, and requests nothing. */
  format: DocumentFormat | undefined;
  /** Whether the stage is a level of `follow`. */
  isDetail: boolean;
  buildRequest: Evaluator<HttpRequest>;
  /** Whether the request is anything but a GET of the input URL. */
  hasOwnRequest: boolean;
  /** Undefined if the stage has neither `browserSteps` nor `paginate.click`. */
  browserSteps: BrowserSteps | undefined;
  /** Whether the request is a plain load of the input page. */
  readsInputPage: boolean;
  /** False for a page that is read as it is served, even if it is an app shell. */
  mayRender: boolean;
  pagination: Pagination | undefined;
  /** The output keys whose lists are joined across pages. Empty for every top-level list. */
  listKeys: string[];
  check: ResponseCheck;
  project: Evaluator;
  /** In field rules, `{{url}}` is the URL that was fetched. */
  hasFieldRules: boolean;
  /** The output's top-level keys; empty when they depend on the response. */
  outputKeys: string[];
  waitSelectors: FieldSelector[];
  /** The fields whose values scripts could change. */
  renderedFields: ReadonlySet<string>;
}

export function compileStage(stage: NormalizedStage, types: ManifestNode): ManifestStage {
  const { format, syntax, getKey } = stage;
  const outputNodes = listOutputNodes(stage);
  const shape = compileRecordShape(stage, outputNodes, types);
  const subject = format === 'html' || format === 'json' ? format : 'text';
  const ruleOptions: RuleOptions = {
    ...createRuleOptions(subject, stage.name, getKey('clean')),
    stringsSelect: syntax === 'selectors',
    types: shape.fieldTypes,
  };
  const requestNode = getKey('request');
  const buildRequest: Evaluator<HttpRequest> = requestNode.exists
    ? compileRequest(requestNode)
    : ({ input }) => ({ url: input.href });
  const isInputUrl =
    Object.keys(requestNode.value ?? {}).length === 1 &&
    /^\{\{\s*url\s*\}\}$/.test(requestNode.getString('urlTemplate')!);
  const mayRender = getKey('render').value !== false;
  const paginate = getKey('paginate');
  if (paginate.exists && !format) paginate.reject('Pagination needs a kind with one request, such as api-json.');
  if (paginate.exists) validatePagination(paginate);
  const listKeys = paginate.has('list')
    ? paginate.getStrings('list')
    : [...outputNodes.keys()].filter((key) => key === shape.recordsKey || outputNodes.get(key)!.items);
  const hasOwnRequest = requestNode.exists && !isInputUrl;
  const browserSteps = compileBrowserSteps(stage, outputNodes.get(shape.recordsKey ?? listKeys[0] ?? '')?.node);
  return {
    ...compilePostprocessor(stage),
    ...shape,
    format,
    isDetail: stage.output.keys.includes('follow'),
    buildRequest,
    hasOwnRequest,
    browserSteps,
    readsInputPage: !hasOwnRequest && !browserSteps && mayRender && format !== undefined && format !== 'json',
    mayRender,
    pagination:
      paginate.exists && !paginate.has('click')
        ? compilePagination(paginate, { buildRequest, requestNode, listKeys, ruleOptions })
        : undefined,
    listKeys,
    check: compileChecks(stage),
    project: compileOutput(stage, ruleOptions),
    hasFieldRules: syntax === 'rules' || syntax === 'selectors',
    outputKeys: [...outputNodes.keys()],
    waitSelectors: ruleOptions.waitSelectors,
    renderedFields: ruleOptions.renderedFields,
  };
}

function compileOutput({ format, syntax, output, getKey }: NormalizedStage, ruleOptions: RuleOptions): Evaluator {
  if (syntax === 'code') return compileCodeRule(getKey);
  if (syntax === 'regexes') return createObjectEvaluator(output.mapEntries(compileAllMatches));
  if (syntax !== 'projection') return compileFields(output, ruleOptions);
  if (format && getKey('extractList').exists) return compileExtractList(getKey);
  if (output.exists) return compileProjection(output);
  if (format || output.dialect === 'workflow') return ({ current }) => current;
  // A chain's result has `url` only if a step stored one.
  return ({ scope, input }) =>
    URL.parse(scope.url as string)?.href === input.href ? { ...scope, url: undefined } : scope;
}

function compileExtractList(getKey: NormalizedStage['getKey']): Evaluator {
  const list = getKey('extractList');
  if (!PATH_HEAD.test(list.getString('path') ?? ''))
    list.getChild('path').warn('The list is always empty: its path must start with $.');
  const readRecords = createRecordsEvaluator(
    compileValue(list.getChild('path')),
    compileProjection(list.getChild('fields')),
  );
  return createObjectEvaluator([
    ...getKey('extract').mapEntries(compileValue),
    ...getKey('extractListWrapper').mapEntries(compileValue),
    [list.getString('as') ?? 'items', (context) => readRecords(context) ?? []],
  ]);
}

function listOutputNodes({ format, syntax, output, getKey }: NormalizedStage): OutputNodes {
  if (syntax === 'code')
    return new Map(['file', 'exports'].map((key) => [key, { node: getKey('extract').getChild(key) }]));
  const list = getKey('extractList');
  // A workflow may end at any of its `extract` steps.
  const endings = format
    ? []
    : getKey('steps')
        .getItems()
        .map((step) => step.getChild('extract'));
  const maps = [...endings, output, getKey('extractListWrapper')].filter(({ value }) => isRecord(value));
  const nodes: OutputNodes = new Map(
    maps.flatMap((map) =>
      map.mapEntries((node) => ({ node, items: isRecordList(node) ? node.getChild('fields') : undefined })),
    ),
  );
  if (format && list.exists) nodes.set(list.getString('as') ?? 'items', { node: list, items: list.getChild('fields') });
  return nodes;
}
