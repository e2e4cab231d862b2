import { Option } from 'commander';
import { GleanerError } from '../../core/errors.ts';

/** The parts of a JSON Schema that decide how a parameter is typed on a command line. */
export interface ParameterSchema {
  type?: string;
  enum?: unknown[];
  anyOf?: ParameterSchema[];
  items?: ParameterSchema;
  patternProperties?: Record<string, ParameterSchema>;
  description?: string;
  /** The singular flag of a map or list, such as `type` for `types`. */
  flag?: string;
}

export function toFlagName(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** Creates a parameter's flag and, if the schema has one, its singular flag, which is then the one that help shows. */
export function createOptions(name: string, schema: ParameterSchema): Option[] {
  const option = createOption(name, schema);
  if (schema.flag === undefined) return [option];
  return [Object.assign(createOption(schema.flag, schema), { attributeName: () => name }), option.hideHelp()];
}

/** A list or a map is given by repeating the flag, or as JSON. */
export function createOption(name: string, schema: ParameterSchema): Option {
  const flag = toFlagName(name);
  const list = findVariant(schema, 'array');
  const isTextMap = findVariant(Object.values(schema.patternProperties ?? {})[0] ?? {}, 'string');
  const choices = schema.enum ? ` (${schema.enum.join(', ')})` : '';
  const description = `${schema.description ?? ''}${choices}${list || isTextMap ? '; repeatable' : ''}`;
  if (findVariant(schema, 'boolean')) {
    // `normalizeBooleanFlags` always supplies the value, so the help omits it.
    return Object.assign(new Option(flag, description), { optional: true }).argParser((text) =>
      parseJsonFlag(text, flag),
    );
  }
  if (list) {
    const add = (text: string, previous: unknown[] = []): unknown[] => [
      ...previous,
      ...parseItems(text, list.items ?? {}, flag),
    ];
    return new Option(`${flag} <${getPlaceholder(list.items ?? {})}>`, description).argParser(add);
  }
  if (isTextMap) {
    const add = (text: string, previous: object = {}): object => ({ ...previous, ...parseEntries(text, flag) });
    return new Option(`${flag} <name=value>`, description).argParser(add);
  }
  return new Option(`${flag} <${getPlaceholder(schema)}>`, description).argParser((text) =>
    parseValue(text, schema, flag),
  );
}

/**
 * Rewrites `--x`, `--no-x` and `--x false` as `--x=…`, so that a boolean flag never consumes the following argument.
 */
export function normalizeBooleanFlags(argv: readonly string[], options: readonly Option[]): string[] {
  const find = (flag: string): Option | undefined => options.find(({ long }) => long === flag);
  const words: string[] = [];
  for (let index = 0; index < argv.length; index++) {
    const word = argv[index]!;
    const negated = word.startsWith('--no-') ? find(`--${word.slice(5)}`) : undefined;
    if (negated?.optional) words.push(`${negated.long}=false`);
    else if (find(word)?.optional)
      words.push(`${word}=${/^(true$|false$|\{)/.test(argv[index + 1] ?? '') ? argv[++index] : true}`);
    else if (find(word)?.required && index + 1 < argv.length) words.push(word, argv[++index]!);
    else words.push(word);
  }
  return words;
}

/** Parses a repeatable flag whose values may also be comma-separated. */
export function collectList(text: string, previous: string[] = []): string[] {
  return [...previous, ...text.split(',')];
}

export function parseJsonFlag(text: string, flag: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's message quotes the text, which may hold a secret.
    const position = /at position \d+/.exec((error as Error).message)?.[0];
    throw new GleanerError(
      'INPUT_INVALID',
      `${flag} is not valid JSON${position ? ` ${position}` : ''}. Put it in single quotes.`,
    );
  }
}

function findVariant(schema: ParameterSchema, type: string): ParameterSchema | undefined {
  return (schema.anyOf ?? [schema]).find((variant) => (variant.enum ? 'string' : variant.type) === type);
}

function getPlaceholder(schema: ParameterSchema): string {
  if (schema.enum) return 'choice';
  if (findVariant(schema, 'string')) return 'text';
  return findVariant(schema, 'number') || findVariant(schema, 'integer') ? 'n' : 'json';
}

function parseValue(text: string, schema: ParameterSchema, flag: string): unknown {
  const placeholder = getPlaceholder(schema);
  if (placeholder === 'n') return text.trim() === '' || Number.isNaN(Number(text)) ? text : Number(text);
  const isJson = placeholder === 'json' || (findVariant(schema, 'object') && /^\s*\{\s*"/.test(text));
  return isJson ? parseJsonFlag(text, flag) : text;
}

/** `[data-price]` is a selector and `[0-9]` a regex; only `["…` and `[{"…` start a JSON list. */
function parseItems(text: string, schema: ParameterSchema, flag: string): unknown[] {
  return /^\s*\[\s*\{?\s*".*["}]\s*\]\s*$/s.test(text)
    ? (parseJsonFlag(text, flag) as unknown[])
    : [parseValue(text, schema, flag)];
}

function parseEntries(text: string, flag: string): object {
  if (/^\s*\{/.test(text)) return parseJsonFlag(text, flag) as object;
  const [, name, value] = (flag === '--headers' ? /^([^=:]+)[=:]\s*(.*)$/s : /^([^=]+)=(.*)$/s).exec(text) ?? [];
  if (name === undefined) throw new GleanerError('INPUT_INVALID', `${flag} takes name=value, or a JSON object.`);
  return { [name.trim()]: value };
}
