import { truncateText } from '../truncate.ts';
import type { OutlineBlock } from '../outline.ts';
import { stripMarkdown } from '../plain-text.ts';
import type { ApiParameter } from './signature.ts';

export interface ReturnValue {
  type?: string;
  description?: string;
}

/** The documentation that follows a symbol. */
export interface SymbolDetails {
  description: string | undefined;
  /** Every name that a list or table describes. Some are options or properties, not parameters. */
  described: ApiParameter[];
  /** The entries under a label such as "Parameters". */
  parameters: ApiParameter[];
  returns: ReturnValue | undefined;
  examples: string[];
}

const MAX_DESCRIPTION_LENGTH = 700;
const LABEL =
  /^(parameters?|params|arguments?|args|returns?(?: values?)?|examples?|synopsis|syntax|description)(?::|$) ?/i;
const BOILERPLATE = /^(?:Added in|Since|Stability|Source Code|Defined in|Kind|History)\b(?::|$)|^\[[^\]]+\]: /;
const ENTRY = /^(?:\.\.\.)?([\p{L}_$][\p{L}\p{N}_$]*)\??(?=$|[ :])/u;

/** Whether a heading or a line introduces one part of a symbol's documentation. */
export function isLabel(text: string): boolean {
  return LABEL.exec(text)?.[0].length === text.length;
}

export function parseDetails(blocks: readonly OutlineBlock[]): SymbolDetails {
  const details: SymbolDetails = {
    description: undefined,
    described: [],
    parameters: [],
    returns: undefined,
    examples: [],
  };
  let label = '';
  let prose = '';
  const addEntries = (entries: ApiParameter[], labelled: boolean): void => {
    for (const entry of entries) (labelled ? details.parameters : details.described).push(entry);
  };
  for (const block of blocks) {
    const listsParameters = /^(?:param|arg)/.test(label);
    if (block.type === 'code-block') details.examples.push(block.code);
    else if (block.type === 'heading') label = block.title.toLowerCase();
    else if (block.type === 'table')
      addEntries(parseTableEntries(block.text), listsParameters || /^\W*(?:param|arg)/i.test(block.text));
    else if (block.type === 'paragraph' || !/^\s{2}/.test(block.text)) {
      let text = stripMarkdown(block.text.replace(/^\s*(?:>|[-*+] |\d+[.)] )/, ''));
      const [introduction, name] = LABEL.exec(text) ?? [];
      if (introduction) [label, text] = [name!.toLowerCase(), text.slice(introduction.length)];
      if (text === '' || BOILERPLATE.test(text)) continue;
      if (label.startsWith('return')) [details.returns, label] = [details.returns ?? parseTypedDescription(text), ''];
      else if (block.type === 'item') addEntries(parseListEntry(text), listsParameters);
      else if (prose.length < MAX_DESCRIPTION_LENGTH && !label.startsWith('example')) prose += `${text} `;
    }
  }
  return { ...details, description: truncateDescription(prose) };
}

/** Truncates `text` to `MAX_DESCRIPTION_LENGTH` characters, with an ellipsis. */
export function truncateDescription(text: string): string | undefined {
  const whole = text.trim();
  return whole.length > MAX_DESCRIPTION_LENGTH
    ? `${truncateText(whole, MAX_DESCRIPTION_LENGTH - 1)}…`
    : whole || undefined;
}

export function parseTableRows(table: string): string[][] {
  const splitCells = (row: string): string[] =>
    row
      .trim()
      .replace(/^\||\|$/g, '')
      .split(/(?<!\\)\|/)
      .map((cell) => stripMarkdown(cell.replaceAll('\\|', '|').replace(/<br ?\/?>/g, ' ')));
  return table.split('\n').toSpliced(1, 1).map(splitCells);
}

function parseListEntry(text: string): ApiParameter[] {
  const [whole, name] = ENTRY.exec(text) ?? [];
  return whole && name ? [{ name, ...parseTypedDescription(text.slice(whole.length)) }] : [];
}

function parseTableEntries(table: string): ApiParameter[] {
  const [header = [], ...rows] = parseTableRows(table);
  const typeIndex = header.findIndex((title) => /type/i.test(title));
  const descriptionIndex = header.findIndex((title) => /description|meaning|notes/i.test(title));
  return rows.flatMap((cells) => {
    const name = ENTRY.exec(cells[0]!.replace(/^\[|\]$/g, ''))?.[1];
    const [type, description] = [cells[typeIndex], truncateDescription(cells[descriptionIndex] ?? '')];
    return name ? [{ name, ...(type && { type }), ...(description && { description }) }] : [];
  });
}

/** A type in brackets, or one word before a dash, and then prose: `{string|URL} The file`, `number - How many`. */
const TYPED =
  /^[ :]*(?:\{([^{}]+)\}|\(([^()]+)\)|(<[\w.[\]]+>(?: \| <[\w.[\]]+>){0,20})|([\w.<>[\]|]+(?: \| [\w.<>[\]]+){0,20})(?= [-–—] |$))?[ :–—-]*/;

function parseTypedDescription(text: string): ReturnValue {
  const [whole = '', braces, parentheses, angles, bare] = TYPED.exec(text) ?? [];
  const type = braces ?? parentheses ?? angles?.replace(/[<>]/g, '') ?? bare;
  const description = truncateDescription(text.slice(whole.length));
  return { ...(type && { type }), ...(description && { description }) };
}
