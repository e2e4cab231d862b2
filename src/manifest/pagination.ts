import { hash } from 'node:crypto';
import { LIMITS } from '../core/limits.ts';
import { isBlank, isRecord } from '../core/record.ts';
import { readField } from '../extract/fields/selector.ts';
import { parseNextLinkHeader } from '../extract/records/next-page.ts';
import type { HttpRequest } from '../fetch/types.ts';
import { type EvaluationContext, type Evaluator, extendScope, stringifyValue } from './evaluation-context.ts';
import { compileExpression } from './language/expression.ts';
import { PATH_HEAD } from './language/path.ts';
import { parseTemplate } from './language/template.ts';
import type { ManifestNode } from './manifest-node.ts';
import { compileRule, type RuleOptions } from './rules/rules.ts';
import { readSelector } from './rules/selector-rules.ts';

/** A page of a list. It is plain JSON, so that a crawl can store it with the page's request. */
export interface PagePosition {
  request: HttpRequest;
  index: number;
  /** The page number or cursor that `request` carries. */
  parameter?: string | undefined;
  /** The digests of the first and the previous page's lists. */
  digests: string[];
  /** Set once the browser steps have led to another URL, because running them again would restart the list. */
  skipsSteps?: boolean | undefined;
}

export interface PaginatedPage {
  data: unknown;
  /** The value of `Pagination.readPointer` on the page. */
  pointer: unknown;
  finalUrl: string;
  linkHeader: string | undefined;
}

/** A state machine without I/O, so that one call and a crawl's frontier page a list alike. */
export interface Pagination {
  type: 'link' | 'number' | 'cursor';
  /** The next link or cursor that a page names. For numbered pages, whether there may be another. */
  readPointer: Evaluator;
  getFirstPosition(context: EvaluationContext): PagePosition;
  /** Whether the input URL names a page after the first. */
  startsLater(context: EvaluationContext): boolean;
  /** Adds the position's parameter to the scope. */
  bindParameter(context: EvaluationContext, position: PagePosition): EvaluationContext;
  /** Whether the page repeats the first or the previous one, as many sites do past their last page. */
  isRepeat(position: PagePosition, data: unknown): boolean;
  /** Whether the status of a failed request only means that the list has ended. */
  isEndOfList(position: PagePosition, httpStatus: number | undefined): boolean;
  getNextPosition(
    context: EvaluationContext,
    position: PagePosition,
    page: PaginatedPage,
    defaultMaxPages: number,
  ): PagePosition | undefined;
}

export interface PaginationInputs {
  buildRequest: Evaluator<HttpRequest>;
  /** The request as written, to see whether its templates use the parameter. */
  requestNode: ManifestNode;
  /** The output keys whose lists are joined. Empty for every top-level list. */
  listKeys: string[];
  ruleOptions: RuleOptions;
}

type Target = Pick<PagePosition, 'request' | 'parameter'>;

export function compilePagination(node: ManifestNode, inputs: PaginationInputs): Pagination {
  const type = node.has('next') ? 'link' : node.has('cursor') ? 'cursor' : 'number';
  const readNext =
    type === 'number'
      ? () => true
      : compilePointer(node.getChild(type === 'link' ? 'next' : 'cursor'), inputs, type === 'link');
  const shouldContinue = node.has('while') ? compilePointer(node.getChild('while'), inputs, false) : () => true;
  const name = node.getString('param') ?? '';
  const start = node.getNumber('start');
  const isInTemplate = parseTemplate(stringifyValue(inputs.requestNode.value)).some(
    (part) => typeof part === 'object' && part.key === name,
  );
  // As a capture, the value is escaped wherever a template puts it.
  const bindParameter = (context: EvaluationContext, { parameter }: Pick<Target, 'parameter'>): EvaluationContext =>
    parameter === undefined
      ? context
      : { ...extendScope(context, { [name]: parameter }), captures: { ...context.captures, [name]: parameter } };
  const createTarget = (context: EvaluationContext, parameter: string | undefined): Target => {
    const request = inputs.buildRequest(bindParameter(context, { parameter }));
    const url = new URL(request.url);
    if (!isInTemplate && parameter !== undefined) url.searchParams.set(name, parameter);
    return { request: { ...request, url: url.href }, parameter };
  };
  const getFirstParameter = (context: EvaluationContext): string | undefined => {
    if (type === 'link') return undefined;
    if (isInTemplate) return stringifyValue(context.scope[name]) || (type === 'cursor' ? '' : String(start ?? 1));
    return new URL(inputs.buildRequest(context).url).searchParams.get(name) || start?.toString();
  };
  const getTarget = (context: EvaluationContext, position: PagePosition, page: PaginatedPage): Target | undefined => {
    if (page.pointer === false) return undefined;
    if (type === 'link') {
      const link = node.getString('next') === 'link-header' ? parseNextLinkHeader(page.linkHeader ?? '') : page.pointer;
      const url = resolveNextLink(link, page.finalUrl, context.notes);
      return url === undefined ? undefined : { request: { ...position.request, url } };
    }
    if (type === 'cursor')
      return isBlank(page.pointer) ? undefined : createTarget(context, stringifyValue(page.pointer));
    const nextNumber = Number(position.parameter ?? 1) + (node.getNumber('step') ?? 1);
    return digestLists(page.data, inputs.listKeys) ? createTarget(context, String(nextNumber)) : undefined;
  };
  return {
    type,
    readPointer: (context) => (shouldContinue(context) ? readNext(context) : false),
    getFirstPosition: (context) => ({ ...createTarget(context, getFirstParameter(context)), index: 0, digests: [] }),
    startsLater(context) {
      const parameter = getFirstParameter(context);
      return type === 'cursor' ? Boolean(parameter) : Number(parameter) > (start ?? 1);
    },
    bindParameter,
    isRepeat: ({ digests }, data) => digests.includes(digestLists(data, inputs.listKeys) || 'empty'),
    isEndOfList: ({ index }, httpStatus) => type === 'number' && index > 0 && httpStatus === 404,
    getNextPosition(context, position, page, defaultMaxPages) {
      const target = getTarget(context, position, page);
      if (!target) return undefined;
      const maxPages = node.getNumber('maxPages') ?? defaultMaxPages;
      if (position.index + 1 >= maxPages) {
        const more = type === 'number' && !node.has('while') ? 'there may be more' : 'there are more';
        context.notes.push(`Pagination was cut at ${maxPages} pages, and ${more}. Raise paginate.maxPages.`);
        return undefined;
      }
      const digest = digestLists(page.data, inputs.listKeys);
      const skipsSteps = position.skipsSteps || page.finalUrl !== position.request.url;
      return { ...target, skipsSteps, index: position.index + 1, digests: [position.digests[0] ?? digest, digest] };
    },
  };
}

export function validatePagination(node: ManifestNode): void {
  const maxPages = node.getNumber('maxPages') ?? 1;
  if (maxPages < 1 || maxPages > LIMITS.manifestPages)
    node.getChild('maxPages').reject(`Give 1 to ${LIMITS.manifestPages} pages.`);
  if (['next', 'param', 'click'].filter((key) => node.has(key)).length !== 1) {
    node.reject(
      'Give either "next" (a link), "click" (a control) or "param" (for a page number, or with "cursor" for a cursor).',
    );
  }
}

/** Joins the lists of all pages into the first page's result. */
export function mergePages(pages: unknown[], listKeys: string[]): unknown {
  const [first] = pages;
  if (pages.length === 1 || !isRecord(first)) return Array.isArray(first) ? pages.flat() : first;
  const joinList = (key: string): unknown[] => pages.flatMap((page) => (isRecord(page) ? (page[key] ?? []) : []));
  return { ...first, ...Object.fromEntries(getListKeys(first, listKeys).map((key) => [key, joinList(key)])) };
}

function compilePointer(node: ManifestNode, { ruleOptions }: PaginationInputs, isLink: boolean): Evaluator {
  const { value } = node;
  if (value === 'link-header') return () => undefined;
  if (isRecord(value) && !node.has('css') && !node.has('xpath'))
    return compileRule(node, { ...ruleOptions, field: node.label, isOptional: true });
  const text = typeof value === 'string' ? value : '';
  if (PATH_HEAD.test(text) || /^xml:|\{\{/.test(text)) return compileExpression(text, node);
  if (ruleOptions.subject === 'json') node.reject(`In a JSON response, this must be a path, such as $.${text}.`);
  const selector = { attribute: isLink ? 'href' : undefined, ...readSelector(node) };
  return ({ page }) => readField(page!, selector, { limit: 1 }).values[0];
}

function resolveNextLink(link: unknown, baseUrl: string, notes: string[]): string | undefined {
  const url = typeof link === 'string' && link !== '' && !link.startsWith('#') && URL.parse(link, baseUrl);
  if (!url || !url.protocol.startsWith('http')) return undefined;
  url.hash = '';
  if (url.host === new URL(baseUrl).host) return url.href;
  notes.push(`Pagination was cut: the next link leads to another host, ${url.host}.`);
  return undefined;
}

function getListKeys(data: Record<string, unknown>, listKeys: string[]): string[] {
  return listKeys.length > 0 ? listKeys : Object.keys(data).filter((key) => Array.isArray(data[key]));
}

/** Returns `''` if every list is empty. */
function digestLists(data: unknown, listKeys: string[]): string {
  const lists = (isRecord(data) ? getListKeys(data, listKeys).map((key) => data[key]) : [data]).filter(Array.isArray);
  return lists.some((list) => list.length > 0) ? hash('sha1', JSON.stringify(lists), 'base64') : '';
}
