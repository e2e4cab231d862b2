import { createInputError } from '../../core/errors.ts';
import { compileJsonPath } from '../json-path.ts';
import { PRODUCT_KEYS, type ProductKey } from '../product/types.ts';
import { compileRegex } from '../regex.ts';
import type { ValueType } from '../values/types.ts';
import { checkFieldSelector, type FieldSelector, parseFieldSelector } from './selector.ts';

export type FieldSource =
  | { kind: 'selector'; selector: FieldSelector }
  | { kind: 'column'; header: string; attribute?: string | undefined }
  | { kind: 'meta'; name: string }
  | { kind: 'jsonld' | 'json'; path: string }
  | { kind: 'product'; key: ProductKey }
  | { kind: 'regex' | 'rawregex'; pattern: string };

/** What `selectors`, `--field` and manifest rules parse to. It is plain JSON. */
export interface FieldSpec {
  name: string;
  source: FieldSource;
  type?: ValueType | undefined;
  /** An optional field is never reported as missing, and is not relocated. */
  optional?: boolean | undefined;
  /** The key of the field's fingerprint. Default: its selector. */
  identifier?: string | undefined;
}

const SOURCE_PARSERS: Record<string, (argument: string, label: string) => FieldSource> = {
  css: (css) => ({ kind: 'selector', selector: parseFieldSelector(css) }),
  xpath: (xpath) => ({ kind: 'selector', selector: { xpath } }),
  tag: (tag) => createCssSource(tag.trim()),
  class: (names) => createCssSource(names.trim().split(/\s+/).map(createClassSelector).join('')),
  id: (id) => createCssSource(createNameSelector('#', 'id=', id.trim().replace(/^#/, ''))),
  column(text) {
    const { css: header, attribute } = parseFieldSelector(text);
    return { kind: 'column', header, attribute };
  },
  meta: (name) => ({ kind: 'meta', name: name.trim() }),
  jsonld(path, label) {
    if (/^[^.]+(\.[^.]+)+$/.test(path)) return { kind: 'jsonld', path: path.trim() };
    throw createInputError(`${label}: jsonld takes Type.path, as in Product.offers.price.`);
  },
  json: (path) => ({ kind: 'json', path: path.trim().replace(/^(?!\$)/, '$.') }),
  product(argument, label) {
    const key = PRODUCT_KEYS.find((name) => name.toLowerCase() === argument.trim().toLowerCase());
    if (key) return { kind: 'product', key };
    throw createInputError(`${label}: product takes one of ${PRODUCT_KEYS.join(', ')}, as in product:price.`);
  },
  regex: (pattern) => ({ kind: 'regex', pattern }),
  rawregex: (pattern) => ({ kind: 'rawregex', pattern }),
};

/** Parses `name=kind:argument` definitions. Throws INPUT_INVALID for a malformed or duplicate one. */
export function parseFieldSpecs(definitions: readonly string[], types: Record<string, ValueType> = {}): FieldSpec[] {
  const specs = new Map<string, FieldSpec>();
  for (const definition of definitions) {
    const [, name, text] = /^\s*([^=\s][^=]*?)\s*=\s*(\w+:.*\S.*)$/s.exec(definition) ?? [];
    if (!name || !text) {
      throw createInputError(`Field ${JSON.stringify(definition)} is not name=kind:argument, as in price=css:.price.`);
    }
    if (specs.has(name)) throw createInputError(`Two fields are named "${name}". Rename one.`);
    specs.set(name, { ...parseFieldSpec(name, text), ...(Object.hasOwn(types, name) && { type: types[name] }) });
  }
  return [...specs.values()];
}

/** Parses `kind:argument`, such as `css:.price` or `json:$.id`. Throws INPUT_INVALID if it is malformed. */
export function parseFieldSpec(name: string, text: string): FieldSpec {
  const label = `Field "${name}"`;
  const [, kind, argument] = /^\s*(\w+):(.*\S.*)$/s.exec(text) ?? [];
  if (!kind || !argument)
    throw createInputError(`${label}: ${JSON.stringify(text)} is not kind:argument, as in css:h2.`);
  if (!Object.hasOwn(SOURCE_PARSERS, kind.toLowerCase())) {
    const kinds = Object.keys(SOURCE_PARSERS).join(', ');
    throw createInputError(`${label}: "${kind}" is not a kind of field. The kinds are ${kinds}.`);
  }
  return { name, source: validateSource(SOURCE_PARSERS[kind.toLowerCase()]!(argument, label), label) };
}

/** Parses `each`, `next`, `follow` or `download`: `kind:argument`, a JSONPath, an XPath or a CSS selector. */
export function parseLocator(name: string, text: string): FieldSpec {
  const trimmed = text.trim();
  const [, prefix = '', argument = ''] = /^(\w+):(.*\S.*)$/s.exec(trimmed) ?? [];
  const inferredKind = trimmed.startsWith('$') ? 'json' : /^[(.]*\//.test(trimmed) ? 'xpath' : 'css';
  const source = Object.hasOwn(SOURCE_PARSERS, prefix)
    ? SOURCE_PARSERS[prefix]!(argument, name)
    : SOURCE_PARSERS[inferredKind]!(trimmed, name);
  return { name, source: validateSource(source, name) };
}

/** Whether the field reads data that the server sent, which rendering does not change. */
export function isRawField({ source: { kind } }: FieldSpec): boolean {
  return kind === 'jsonld' || kind === 'meta' || kind === 'rawregex' || kind === 'json';
}

/** Returns the selectors that a render should wait for. */
export function getWaitSelectors(specs: readonly FieldSpec[]): FieldSelector[] {
  return specs.flatMap(({ source, optional }) => (source.kind === 'selector' && !optional ? source.selector : []));
}

function validateSource(source: FieldSource, label: string): FieldSource {
  if (source.kind === 'selector') checkFieldSelector(source.selector, label);
  else if (source.kind === 'json') compileJsonPath(source.path, label);
  else if ('pattern' in source) compileRegex(source.pattern, 'g', label);
  return source;
}

function createCssSource(css: string): FieldSource {
  return { kind: 'selector', selector: { css } };
}

export function createClassSelector(name: string): string {
  return createNameSelector('.', 'class~=', name.replace(/^\./, ''));
}

/** Names such as `md:flex` or `2024` are not CSS identifiers, and need an attribute selector. */
export function createNameSelector(prefix: string, attributeTest: string, name: string): string {
  return /^[a-z_][\w-]*$/i.test(name) ? `${prefix}${name}` : `[${attributeTest}${JSON.stringify(name)}]`;
}
