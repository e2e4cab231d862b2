import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import { getErrorMessage } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import type { PathKey } from '../manifest-node.ts';

const require = createRequire(import.meta.url);

/** Bounds the recursion of the compiler. */
const MAX_DEPTH = 64;

const QUOTING_ADVICE = 'Put quotes around a value that starts with {{ or *, or that holds ": ".';

export interface SourcePosition {
  line: number;
  column: number;
}

export interface ManifestDiagnostic extends SourcePosition {
  severity: 'error' | 'warning';
  message: string;
  /** The key's path, such as `request.urlTemplate`. */
  field?: string;
  file: string;
}

export type ParsedManifest =
  | { value: unknown; getPosition(keys: readonly PathKey[]): SourcePosition }
  | { diagnostic: ManifestDiagnostic };

interface ParseError {
  message: string;
  offset: number;
}

export function formatDiagnostic({ file, line, column, severity, field, message }: ManifestDiagnostic): string {
  return `${file}:${line}:${column}: ${severity}: ${field ? `${field}: ` : ''}${message}`;
}

export function parseManifest(rawText: string, file: string): ParsedManifest {
  const text = rawText.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const isJson = /\.jsonc?$/i.test(file);
  const source = isJson ? blankComments(text) : text;
  // JSON is valid YAML, so one parser locates keys in both. A JSON manifest without findings never needs it.
  let tree: Yaml.Document | undefined;
  const getDocument = (): Yaml.Document =>
    (tree ??= loadYaml().parseDocument(source, { schema: 'core', prettyErrors: false }));
  const result =
    text.length > LIMITS.manifestBytes
      ? { message: `A manifest may hold ${LIMITS.manifestBytes} bytes. Split this one.`, offset: 0 }
      : isJson
        ? readJson(source)
        : readYaml(getDocument(), source);
  const createFailure = ({ message, offset }: ParseError): ParsedManifest => ({
    diagnostic: { severity: 'error', message, file, ...getPositionAtOffset(source, offset) },
  });
  if ('message' in result) return createFailure(result);
  if (isTooDeep(result.value, MAX_DEPTH))
    return createFailure({ message: `A manifest may nest ${MAX_DEPTH} levels deep.`, offset: 0 });
  return { value: result.value, getPosition: (keys) => getPositionAtOffset(source, findOffset(getDocument(), keys)) };
}

function loadYaml(): typeof Yaml {
  return require('yaml') as typeof Yaml;
}

/** Replaces comments and trailing commas with spaces, preserving offsets. */
function blankComments(text: string): string {
  const blank = (token: string): string => (token.startsWith('"') ? token : token.replace(/[^\n]/g, ' '));
  return text
    .replace(/"(?:\\.|[^"\\\n])*"?|\/\/.*|\/\*[^]*?(?:\*\/|$)/g, blank)
    .replace(/"(?:\\.|[^"\\\n])*"?|,(?=\s*[\]}])/g, blank);
}

function readJson(source: string): { value: unknown } | ParseError {
  try {
    return { value: JSON.parse(source) };
  } catch (error) {
    const message = getErrorMessage(error);
    const position = /position (\d+)/.exec(message)?.[1];
    const offset = position
      ? Number(position)
      : (loadYaml().parseDocument(source, { schema: 'json' }).errors[0]?.pos[0] ?? source.length);
    return {
      message: `This is not valid JSON: ${message.replace(/ in JSON at position.*|, (?:\.\.\.)?".*/s, '')}.`,
      offset,
    };
  }
}

function readYaml(tree: Yaml.Document, source: string): { value: unknown } | ParseError {
  const noBreakSpace = /^[ -]*(?:[\w-]+:)?\u00A0/m.exec(source);
  // YAML reserves a leading `@`, but expressions start with it, and the parser recovers the value.
  const error = tree.errors.find(({ code, pos }) => code !== 'BAD_SCALAR_START' || source[pos[0]] !== '@');
  if (error && noBreakSpace) {
    const message = 'YAML needs an ordinary space here, not a no-break space. Type it again.';
    return { message, offset: noBreakSpace.index + noBreakSpace[0].length - 1 };
  }
  if (error) {
    const isQuoting = /^(?:UNEXPECTED_TOKEN|BLOCK_AS_IMPLICIT_KEY|BAD_SCALAR_START)$/.test(error.code);
    return {
      message: `This is not valid YAML: ${error.message}.${isQuoting ? ` ${QUOTING_ADVICE}` : ''}`,
      offset: error.pos[0],
    };
  }
  const { visit, isCollection } = loadYaml();
  let firstError: ParseError | undefined;
  visit(tree, {
    Alias(_, { range }) {
      firstError ??= {
        message: `A manifest may not use YAML aliases. Write the value out. ${QUOTING_ADVICE}`,
        offset: range?.[0] ?? 0,
      };
    },
    Pair(_, { key }) {
      if (isCollection(key))
        firstError ??= { message: `YAML reads this as a map. ${QUOTING_ADVICE}`, offset: (key.range?.[0] ?? 1) - 1 };
    },
  });
  return firstError ?? { value: tree.toJS() };
}

function isTooDeep(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === 0 || Object.values(value).some((child) => isTooDeep(child, depth - 1));
}

/** The offset of the deepest of `keys` that exists. */
function findOffset(tree: Yaml.Document, keys: readonly PathKey[]): number {
  const { isMap, isSeq, isScalar, isNode } = loadYaml();
  let node: unknown = tree.contents;
  let offset = tree.contents?.range?.[0] ?? 0;
  for (const key of keys) {
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const keyNode = pair?.key ?? node;
    if (isNode(keyNode)) offset = keyNode.range?.[0] ?? offset;
  }
  return offset;
}

function getPositionAtOffset(source: string, offset: number): SourcePosition {
  const lines = source.slice(0, offset).split('\n');
  return { line: lines.length, column: lines.at(-1)!.length + 1 };
}
