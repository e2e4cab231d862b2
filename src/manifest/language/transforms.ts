import { decodeXML } from 'entities';
import { truncateText } from '../../extract/truncate.ts';
import { listContainers } from '../../extract/json-path.ts';
import { compileRegex, matchRegex } from '../../extract/regex.ts';
import { convertValue } from '../../extract/values/convert.ts';
import type { Money } from '../../extract/values/money.ts';
import type { ValueType } from '../../extract/values/types.ts';
import { parseHtml } from '../../page/parse.ts';
import { collapseWhitespace, getText } from '../../page/text.ts';
import { isBlank, isRecord } from '../../core/record.ts';
import type { ManifestNode } from '../manifest-node.ts';
import { stringifyValue, type EvaluationContext } from '../evaluation-context.ts';
import { suggestSpelling } from '../load/suggestion.ts';
import { parseJson } from '../../store/json.ts';
import { getSoleValue } from '../rules/sole.ts';
import { parseNumber, parseSoleNumber, toNumber } from './numbers.ts';
import { compileLookup, compileScopePath, PATH_HEAD } from './path.ts';
import { chooseCaptionTrack, getRunsText, parseTranscript } from './youtube.ts';

export type ValueTransform = (value: unknown, context: EvaluationContext) => unknown;

/** The result of the `money` transform. As an object's field `x`, it becomes `x` and `x_currency`. */
export class MoneyValue {
  readonly money: Money;

  constructor(money: Money) {
    this.money = money;
  }

  toJSON(): number {
    return this.money.amount;
  }
}

/** The value types that are also transforms. `number` and `boolean` are JavaScript's conversions instead. */
const TYPE_TRANSFORMS = ['integer', 'money', 'date', 'datetime', 'url', 'list'] as const;

/** Transform factories. `argument` is the text after the colon. They serve as template filters and in expressions. */
const TRANSFORMS: Record<string, (argument: string, node: ManifestNode) => ValueTransform> = {
  encodeURIComponent: () => (value) => (value == null ? value : encodeComponent(stringifyValue(value))),
  encodePathSegments: () => (value) =>
    value == null ? value : stringifyValue(value).split('/').map(encodeComponent).join('/'),
  default: (fallback) => (value) => (isBlank(value) ? fallback : value),
  switch: compileSwitch,
  emptyToUndefined: () => (value) => (value === '' ? undefined : value),
  unlessCapture:
    (name) =>
    (value, { captures }) =>
      Object.hasOwn(captures, name) && captures[name] ? undefined : value,
  ifCapture: (pair) => {
    const [[name, expected] = ['']] = parsePairs(pair);
    return (value, { captures }) => (captures[name] === expected ? value : undefined);
  },

  ...Object.fromEntries(
    TYPE_TRANSFORMS.map((type) => [type, (_: string, node: ManifestNode) => compileConversion(type, node)]),
  ),
  number: () => toNumber,
  parseNumber: (mark) => (value) => (typeof value === 'string' ? parseNumber(value, mark) : toNumber(value)),
  soleNumber: (mark) => (value) => (typeof value === 'string' ? parseSoleNumber(value, mark) : toNumber(value)),
  divide: (divisor) => (value) => toNumber((toNumber(value) ?? NaN) / Number(divisor)),
  string: () => (value) => (value == null ? undefined : stringifyValue(value)),
  boolean: () => Boolean,
  trueOnly: () => (value) => value === true || undefined,
  equals: (text, node) => {
    const other = PATH_HEAD.test(text) ? compileScopePath(text, node) : () => text;
    return (value, context) => other(context) !== undefined && stringifyValue(value) === stringifyValue(other(context));
  },

  clean: () => cleanValue,
  trim: () => mapString((text) => text.trim()),
  lowercase: () => mapString((text) => text.toLowerCase()),
  uppercase: () => mapString((text) => text.toUpperCase()),
  cleanSection: () => mapString(cleanSection),
  htmlText: () => mapString((html) => getText(parseHtml(html))),
  truncate: (length) => mapString((text) => truncateText(text, Number(length))),
  after: (mark) =>
    mapString((text) => (mark && text.includes(mark) ? text.slice(text.lastIndexOf(mark) + mark.length) : text)),
  before: (mark) => mapString((text) => (mark ? text.split(mark, 1)[0] : text)),
  stripSuffix: (suffix) =>
    mapString((text) => (suffix && text.endsWith(suffix) ? text.slice(0, -suffix.length) : text)),
  split: (separator) => mapString((text) => text.split(separator || /\s+/).flatMap((part) => part.trim() || [])),
  match: (pattern, node) => {
    const regex = node.tryCompile((label) => compileRegex(pattern, 'u', label));
    return requireString((text) => matchRegex(regex!, text, 1)[0]?.[1]?.trim());
  },
  length: () => requireString((text) => text.length),
  isLongerThan: (length) => requireString((text) => text.length > Number(length)),
  firstLine: () => requireString(getFirstLine),
  base64: () => requireString((text) => Buffer.from(text, 'base64').toString()),
  json: () => requireString(parseJson),
  absoluteUrl: (base) => requireString((link, context) => resolveUrl(link, base, context)),

  compact: (_, { dialect }) =>
    mapArray((items) => items.filter((item) => (dialect === 'single' ? item != null : !isBlank(item)))),
  first: () => mapArray((items) => items[0]),
  sole: () => mapArray(getSoleValue),
  unique: () => mapArray((items) => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()]),
  join: (separator) => mapArray((items) => items.map(stringifyValue).join(separator || ', ')),
  count: () => requireArray((items) => items.length),
  pluck: (path, node) => {
    const lookup = compileLookup(path, node);
    return requireArray((items) => items.map(lookup));
  },
  map: compileMap,
  pick: compilePick,
  filterType: (list) => {
    const types: unknown[] = splitCommaList(list);
    return requireArray((items) => items.filter((item) => isRecord(item) && types.includes(item.type)));
  },
  filterDepth: (depth) => requireArray((items) => items.filter((item) => getPathDepth(item) <= Number(depth))),

  runsText: () => getRunsText,
  youtubeCaptionTrack: () => requireArray((tracks, { scope }) => chooseCaptionTrack(tracks, scope.language)),
  youtubeTranscript: (trackPath, node) => {
    const track = trackPath ? compileScopePath(trackPath, node) : undefined;
    return requireString((xml, context) => parseTranscript(xml, track?.(context)));
  },
};

const INTEGER_ARGUMENT_TRANSFORMS = new Set(['divide', 'truncate', 'isLongerThan', 'filterDepth']);

export function getTransformName(transform: string): string {
  return transform.split(':', 1)[0]!.trim();
}

export function isTransform(text: string): boolean {
  return Object.hasOwn(TRANSFORMS, getTransformName(text));
}

/** Compiles `name` or `name:argument`. An unknown one does nothing, with a warning. */
export function compileTransform(text: string, node: ManifestNode): ValueTransform {
  const name = getTransformName(text);
  const argument = text.includes(':') ? text.slice(text.indexOf(':') + 1).trim() : '';
  if (!isTransform(text)) {
    node.warn(`Unknown transform "${name}" does nothing.${suggestSpelling(name, Object.keys(TRANSFORMS))}`);
  } else if (INTEGER_ARGUMENT_TRANSFORMS.has(name) && !/^\d+$/.test(argument)) {
    node.warn(`"${text}" does nothing without a whole number. Write it like ${name}:10.`);
  } else {
    return TRANSFORMS[name]!(argument, node);
  }
  return (value) => value;
}

/** The transforms that a rule or an expression ends with, as written. */
export function listTransforms(node: ManifestNode): string[] {
  if (typeof node.value === 'string') return node.value.split('||', 1)[0]!.split('|').slice(1);
  return [...node.getStrings('transform'), ...node.getStrings('transforms')].flatMap((text) => text.split('|'));
}

export function getTransformType(transform: string | undefined): ValueType | undefined {
  return TYPE_TRANSFORMS.find((type) => type === transform?.trim());
}

function compileConversion(type: ValueType, node: ManifestNode): ValueTransform {
  const name = String(node.keys.findLast((key) => typeof key === 'string' && !key.startsWith('transform')));
  // JSON writes a decimal point, whatever the language.
  const source = node.dialect === 'fields' ? undefined : ({ kind: 'json', path: '$' } as const);
  return (value, { extractor, input }) => {
    if (!extractor) {
      const converted = convertValue(value, type, { baseUrl: input.href });
      return type === 'money' && converted ? new MoneyValue(converted as Money) : converted;
    }
    const [converted, currency] = extractor.convert({ name, type, source }, value).map(([, cell]) => cell ?? undefined);
    return type === 'money' && converted !== undefined
      ? new MoneyValue({ amount: converted, currency } as Money)
      : converted;
  };
}

export function composeTransforms(transforms: readonly ValueTransform[]): ValueTransform {
  return (value, context) => transforms.reduce((result, transform) => transform(result, context), value);
}

/** The transforms that a map lists under `transform` or `transforms`. */
export function compileTransformKeys(node: ManifestNode): ValueTransform {
  const items = [...node.getChild('transform').getItems(), ...node.getChild('transforms').getItems()];
  return composeTransforms(
    items.flatMap((item): ValueTransform[] => {
      if (item.has('firstStringByKey')) return [createFirstStringSearch(item.getStrings('firstStringByKey'))];
      return stringifyValue(item.value)
        .split('|')
        .map((text) => compileTransform(text, item));
    }),
  );
}

export function getFirstLine(text: string): string | undefined {
  return /\S.*/.exec(text)?.[0].trim();
}

export function cleanSection(text: string): string {
  return /[\p{L}\p{N}](?:.*[\p{L}\p{M}\p{N}&/._-])?/su.exec(text)?.[0] ?? '';
}

function mapString(change: (text: string, context: EvaluationContext) => unknown): ValueTransform {
  return (value, context) => (typeof value === 'string' ? change(value, context) : value);
}

function requireString(change: (text: string, context: EvaluationContext) => unknown): ValueTransform {
  return (value, context) => (typeof value === 'string' ? change(value, context) : undefined);
}

function mapArray(change: (items: unknown[]) => unknown): ValueTransform {
  return (value) => (Array.isArray(value) ? change(value) : value);
}

function requireArray(change: (items: unknown[], context: EvaluationContext) => unknown): ValueTransform {
  return (value, context) => (Array.isArray(value) ? change(value, context) : undefined);
}

function encodeComponent(text: string): string {
  return encodeURIComponent(text.toWellFormed());
}

function splitCommaList(list: string): string[] {
  return list.split(',').flatMap((word) => word.trim() || []);
}

/** Parses `a=b,c`; `c` has no value. */
function parsePairs(list: string): [string, string | undefined][] {
  return splitCommaList(list).map((pair) => {
    const [left = '', ...right] = pair.split('=');
    return [left.trim(), right.length > 0 ? right.join('=').trim() : undefined];
  });
}

function compileSwitch(argument: string): ValueTransform {
  const cases = parsePairs(argument);
  return (value) => {
    const text = stringifyValue(value);
    const output = cases.find(([key]) => key === text || key === '*')?.[1];
    return output?.replace(/\{value\}|\$value/g, () => text) ?? value;
  };
}

function compileMap(argument: string, node: ManifestNode): ValueTransform {
  const fields = parsePairs(argument).map(([name, path]) => [name, compileLookup(path ?? name, node)] as const);
  return requireArray((items) =>
    items.map((item) => Object.fromEntries(fields.map(([name, lookup]) => [name, lookup(item)]))),
  );
}

function compilePick(argument: string): ValueTransform {
  const keys = splitCommaList(argument);
  const pick = (item: unknown): unknown =>
    isRecord(item)
      ? Object.fromEntries(keys.filter((key) => Object.hasOwn(item, key)).map((key) => [key, item[key]]))
      : undefined;
  return (value) => (Array.isArray(value) ? value.map((item) => pick(item) ?? {}) : pick(value));
}

function cleanValue(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(cleanValue);
  return typeof value === 'string' ? collapseWhitespace(decodeXML(value)) || undefined : value;
}

function getPathDepth(item: unknown): number {
  return isRecord(item) && typeof item.path === 'string' ? item.path.split('/').length : Infinity;
}

function resolveUrl(link: string, base: string, { page, input }: EvaluationContext): string {
  if (!base) return link && ((page ? page.resolveUrl(link) : URL.parse(link, input)?.href) ?? link);
  if (link.startsWith('//')) return URL.parse(link, base)?.href ?? link;
  return link.startsWith('/') ? base.replace(/\/$/, '') + link : link;
}

function createFirstStringSearch(keys: string[]): ValueTransform {
  return (value) =>
    listContainers(value)
      .filter(isRecord)
      .flatMap((object) => keys.map((key) => object[key]))
      .find((found) => typeof found === 'string' && found !== '');
}
