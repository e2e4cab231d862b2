import { type OutlineBlock, type OutlineHeading, parseOutline } from '../outline.ts';
import { stripMarkdown } from '../plain-text.ts';
import { parseDetails, isLabel, type ReturnValue, parseTableRows } from './details.ts';
import {
  type ApiParameter,
  parseSignature,
  getUnqualifiedName,
  type Signature,
  MAX_SIGNATURE_LENGTH,
} from './signature.ts';

export interface ApiFunction {
  name: string;
  signature: string;
  description: string | undefined;
  parameters?: ApiParameter[];
  returns?: ReturnValue;
  examples: string[];
  url: string | undefined;
}

export interface ApiClass {
  name: string;
  description: string | undefined;
  methods: ApiFunction[];
  url: string | undefined;
}

export interface ApiModule {
  name: string;
  description: string | undefined;
  url: string | undefined;
  functions: ApiFunction[];
  classes: ApiClass[];
}

export interface ApiSurface {
  project: string;
  version: string | undefined;
  modules: ApiModule[];
  /** The pages that could not be read. */
  errors?: { url: string; code: string; message: string }[];
  fallback?: { kind: 'flat-markdown'; reason: string; pageCount: number };
}

/** A heading and its blocks, including subsections such as "Parameters" and "Examples". */
interface DocumentationSection {
  heading: OutlineHeading;
  blocks: OutlineBlock[];
}

const MAX_HEADING_LEVEL = 4;

/** Extracts the classes and functions of one documentation page. */
export function extractApiModule(markdown: string, url: string | undefined): ApiModule {
  const sections = splitSections(parseOutline(markdown));
  const title = sections.find(({ heading }) => heading.level === 1) ?? sections[1] ?? sections[0]!;
  const name =
    title.heading.title ||
    (URL.parse(url ?? '')
      ?.pathname.split('/')
      .findLast(Boolean) ??
      'document');
  const module: ApiModule = {
    name,
    description: parseDetails(title.blocks).description,
    url,
    functions: [],
    classes: [],
  };
  const classNames = new Set(sections.map(({ heading }) => parseClassName(heading.title)));
  let owner: { level: number; methods: ApiFunction[] } | undefined;
  for (const section of sections) {
    const { level, title } = section.heading;
    if (owner && level <= owner.level) owner = undefined;
    if (level > MAX_HEADING_LEVEL && !owner) continue;
    const className = parseClassName(title);
    if (className) {
      owner = { level, methods: findListedFunctions(section, url) };
      module.classes.push({
        name: className,
        description: parseDetails(section.blocks).description,
        methods: owner.methods,
        url,
      });
      continue;
    }
    const signature = classNames.has(title) ? undefined : findSectionSignature(section);
    const found = signature ? [buildApiFunction(signature, section.blocks, url)] : findListedFunctions(section, url);
    for (const entry of found) (owner?.methods ?? module.functions).push(entry);
  }
  return module;
}

/** Joins the modules of one site. The first one names the project. */
export function joinModules(modules: ApiModule[], errors: ApiSurface['errors'] = []): ApiSurface {
  const { name = 'document', url } = modules[0] ?? {};
  const path = URL.parse(url ?? '')?.pathname ?? '';
  const version = /(?:\bv|[ @])(\d+(?:\.\d+){1,3})\b/.exec(name) ?? /[/@]v?(\d+(?:\.\d+){1,3})(?:\/|$)/.exec(path);
  const isEmpty = modules.every(({ functions, classes }) => functions.length + classes.length === 0);
  const reason = 'No heading or code block documents a class or a function. Scrape the page as markdown instead.';
  return {
    project: name,
    version: version?.[1],
    modules,
    ...(errors.length > 0 && { errors }),
    ...(isEmpty && { fallback: { kind: 'flat-markdown', reason, pageCount: modules.length } }),
  };
}

/** `Class: fs.Dir`, `class Client` or `The Client class`, but not "Using the class in tests". */
export function parseClassName(title: string): string | undefined {
  if (title.length > MAX_SIGNATURE_LENGTH || !/\bclass\b/i.test(title)) return undefined;
  const leading =
    /^(?:(?:export|abstract|public|final) )*class:? ([\w$.]+)(?:$|[(<:]| (?:extends|implements|[-–—({]))/i;
  const trailing = /(?:^|^[Tt]he |\b(?=[A-Z]))([\w$.]+) \(?[Cc]lass\)?(?: [Rr]eference)?$/;
  const inner = /\b[Cc]lass ([A-Z][\w$.]*)$|\b(?!The |A )([A-Z][\w$.]*) class\b/;
  return (leading.exec(title) ?? trailing.exec(title) ?? inner.exec(title))?.slice(1).find(Boolean);
}

/** Parses a heading that is a signature, such as `Static method: Buffer.from(array)`. */
export function parseHeadingSignature(title: string): Signature | undefined {
  return parseSignature(title.replace(/^(?:[\d.]+ )?(?:(?:static )?(?:method|function|constructor): |\w+ = )?/i, ''));
}

function splitSections(blocks: OutlineBlock[]): DocumentationSection[] {
  const sections: DocumentationSection[] = [
    { heading: { type: 'heading', level: 0, title: '', start: 0, end: 0 }, blocks: [] },
  ];
  for (const block of blocks) {
    const open = sections.at(-1)!;
    const isPart = block.type === 'heading' && isLabel(block.title) && open.heading.level > 0;
    if (block.type === 'heading' && !isPart) sections.push({ heading: block, blocks: [] });
    else open.blocks.push(block);
  }
  return sections;
}

/**
 * A section documents one function if its heading is a signature, or names a function that its code declares or calls.
 */
function findSectionSignature({ heading, blocks }: DocumentationSection): Signature | undefined {
  const written = parseHeadingSignature(heading.title);
  const name = written?.name ?? /^(?:function )?\.?([\w$.:#]+)(?: (?:function|method))?$/i.exec(heading.title)?.[1];
  if (!name || written?.parameters.length || heading.title.length > MAX_SIGNATURE_LENGTH) return written;
  const mention = new RegExp(`(?<![\\w$])${RegExp.escape(getUnqualifiedName(name))}(?:<[^()\\n]{0,200}>)? ?\\(`);
  for (const block of blocks) {
    const call = block.type === 'code-block' && mention.exec(block.code);
    if (!call) continue;
    const line = parseSignature(block.code.slice(block.code.lastIndexOf('\n', call.index) + 1));
    const isOwn = line && getUnqualifiedName(line.name) === getUnqualifiedName(name);
    if (isOwn && (line.declared || (!written && hasOnlyParameterNames(line)))) return { ...line, name };
    // Literal arguments indicate an example call, which does not give the parameter names.
    const use = written ? undefined : parseSignature(block.code.slice(call.index));
    if (use)
      return hasOnlyParameterNames({ ...use, rest: '' })
        ? { ...use, name }
        : { ...use, name, text: `${name}(…)`, parameters: [] };
  }
  return written;
}

/** True if the parentheses contain only parameter names and nothing follows them. */
function hasOnlyParameterNames({ text, rest }: Signature): boolean {
  return /^;?$/.test(rest) && !/(?<![=] ?)['"`]|[(,] ?[\d{]|=>/.test(text.replace(/= ?(['"]).*?\1/g, ''));
}

/** The functions that a section lists without headings: as prototypes, terms, list items or the rows of a table. */
function findListedFunctions({ blocks }: DocumentationSection, url: string | undefined): ApiFunction[] {
  const entries: { signature: Signature; blocks: OutlineBlock[] }[] = [];
  let open: OutlineBlock[] = [];
  for (const block of blocks) {
    const signatures = findBlockSignatures(block);
    if (signatures.length === 0) open.push(block);
    else open = [];
    for (const signature of signatures) {
      const text = signature.rest.replace(/^[;:–—-]/, '');
      const own: OutlineBlock[] = [{ ...block, type: 'paragraph', text }];
      // Prototypes in one block share the prose below it, and a row has only its own.
      entries.push({ signature, blocks: text || block.type === 'table' ? own : open });
    }
  }
  return entries.map((entry) => buildApiFunction(entry.signature, entry.blocks, url));
}

function findBlockSignatures(block: OutlineBlock): Signature[] {
  if (block.type === 'table') {
    return parseTableRows(block.text)
      .slice(1)
      .flatMap(([first = '', ...others]) => {
        const row = parseSignature(first);
        return row && (row.declared || hasOnlyParameterNames(row))
          ? [{ ...row, rest: [row.rest, ...others].join(' ') }]
          : [];
      });
  }
  if (block.type === 'heading' || block.end - block.start > MAX_SIGNATURE_LENGTH) return [];
  if (block.type === 'code-block') {
    const prototypes = block.code
      .trim()
      .split(/(?<=;)\n/)
      .map(parseSignature);
    return prototypes.every((entry) => entry?.declared && /^[;:]?$/.test(entry.rest))
      ? (prototypes as Signature[])
      : [];
  }
  const isItem = block.type === 'item';
  const signature = parseSignature(
    stripMarkdown(isItem ? (/^[-*+] +([*[]*`[^]*)/.exec(block.text)?.[1] ?? '') : block.text),
  );
  // A bare name in a list only refers to a function.
  if (isItem && signature?.text.endsWith('()') && signature.rest === '') return [];
  const standsAlone = signature && (isItem ? /^(?:[:–—-] |$)/ : /^[;:]?$/).test(signature.rest);
  return standsAlone && (signature.declared || hasOnlyParameterNames({ ...signature, rest: '' })) ? [signature] : [];
}

function buildApiFunction(signature: Signature, blocks: OutlineBlock[], url: string | undefined): ApiFunction {
  const details = parseDetails(blocks);
  const notes = new Map([...details.described, ...details.parameters].reverse().map((entry) => [entry.name, entry]));
  const written = signature.parameters.map((parameter) => ({
    ...notes.get(parameter.name.replace(/^[.*]+/, '')),
    ...parameter,
  }));
  const parameters = written.length > 0 ? written : details.parameters;
  const returns = signature.returns ? { ...details.returns, type: signature.returns } : details.returns;
  const isSignature = (code: string): boolean => {
    const own = parseSignature(code);
    return own?.text === signature.text && own.declared && /^[;:]?$/.test(own.rest);
  };
  return {
    name: signature.name,
    signature: signature.text,
    description: details.description,
    ...(parameters.length > 0 && { parameters }),
    ...(returns && { returns }),
    examples: details.examples.filter((code) => !isSignature(code)),
    url,
  };
}
