import { type OutlineBlock, type OutlineCodeBlock, parseOutline, type TextSpan } from '../outline.ts';
import { compileRegex, runWithRegexTimeout } from '../regex.ts';
import type { PatternSource } from './pattern-source.ts';
import { type CodeSymbol, findSymbols } from './symbols.ts';

export interface MarkdownFilter {
  type: 'heading' | 'section' | 'code-block' | 'table' | 'symbol';
  name?: string;
  pattern?: string;
  level?: number;
  language?: string;
}

interface MarkdownSection extends TextSpan {
  type: 'heading' | 'section';
  title: string;
  level: number;
  text: string;
}

interface MarkdownTable extends TextSpan {
  type: 'table';
  text: string;
}

type MarkdownItem = (MarkdownSection | OutlineCodeBlock | MarkdownTable | CodeSymbol) & { truncated?: true };

export interface MarkdownSelection {
  sections: Extract<MarkdownItem, MarkdownSection>[];
  codeBlocks: Extract<MarkdownItem, OutlineCodeBlock>[];
  tables: Extract<MarkdownItem, MarkdownTable>[];
  symbols: Extract<MarkdownItem, CodeSymbol>[];
  /** The filters without a match. */
  unmatched: MarkdownFilter[];
}

export const PRESETS = {
  'api-reference': [
    { type: 'section', level: 2 },
    { type: 'section', level: 3 },
    { type: 'code-block' },
    { type: 'table' },
  ],
  changelog: [{ type: 'section', pattern: String.raw`\bv?\d+\.\d+|changelog|release` }],
  faq: [{ type: 'section', pattern: String.raw`(?:faqs?|questions?|[?？])$` }],
  'compatibility-table': [{ type: 'table', pattern: 'browser|version|node|support|compat' }],
} satisfies Record<string, MarkdownFilter[]>;

const LANGUAGES = new Map(
  Object.entries({
    js: 'javascript',
    mjs: 'javascript',
    cjs: 'javascript',
    ts: 'typescript',
    py: 'python',
    rs: 'rust',
    sh: 'bash',
    shell: 'bash',
    yml: 'yaml',
  }),
);

/**
 * Validates `filters` and returns a function that selects the matching Markdown items, deduplicated and in document
 * order.
 */
export function compileFilters(
  filters: ReadonlyMap<string, MarkdownFilter>,
): (source: PatternSource) => MarkdownSelection {
  const compiled = Array.from(filters, ([field, filter]) => ({ filter, narrow: compileFilter(field, filter) }));
  return (source) => {
    const blocks = parseOutline(source.text);
    const byType = new Map<MarkdownFilter['type'], MarkdownItem[]>();
    const chosen = new Set<MarkdownItem>();
    const unmatched: MarkdownFilter[] = [];
    for (const { filter, narrow: applyFilter } of compiled) {
      const candidates = byType.getOrInsertComputed(filter.type, (type) => collectItems(type, source.text, blocks));
      const found = applyFilter(candidates).filter(({ start, end }) => source.containsNeedle(start, end));
      if (found.length === 0) unmatched.push(filter);
      for (const item of found) chosen.add(item);
    }
    const items = Array.from(chosen, (item) => truncateItem(source, item)).sort((a, b) => a.start - b.start);
    return {
      sections: items.filter((item) => 'title' in item),
      codeBlocks: items.filter((item) => item.type === 'code-block'),
      tables: items.filter((item) => item.type === 'table'),
      symbols: items.filter((item) => item.type === 'symbol'),
      unmatched,
    };
  };
}

function compileFilter(
  field: string,
  { name, pattern, level, language }: MarkdownFilter,
): (items: MarkdownItem[]) => MarkdownItem[] {
  const regex = pattern ? compileRegex(pattern, 'i', `${field}.pattern`, 'PATTERN_INPUT_INVALID') : undefined;
  const matchesFilter = (item: MarkdownItem): boolean =>
    (!level || ('level' in item && item.level === level)) &&
    (!language || ('language' in item && normalizeLanguage(item.language) === normalizeLanguage(language))) &&
    (!name || getSearchableTexts(item).some((text) => text.toLowerCase().includes(name.toLowerCase())));
  return (items) => {
    const matching = items.filter(matchesFilter);
    if (!regex) return matching;
    return runWithRegexTimeout(regex, () =>
      matching.filter((item) => getSearchableTexts(item).some((text) => regex.test(text))),
    );
  };
}

function normalizeLanguage(name = ''): string {
  return LANGUAGES.get(name.toLowerCase()) ?? name.toLowerCase();
}

function getSearchableTexts(item: MarkdownItem): string[] {
  if (item.type === 'symbol') return [item.name, item.signature];
  if (item.type === 'code-block') return [item.code];
  return item.type === 'table' ? [item.text] : [item.title, item.text];
}

function collectItems(type: MarkdownFilter['type'], markdown: string, blocks: OutlineBlock[]): MarkdownItem[] {
  if (type === 'symbol') return findSymbols(markdown, blocks);
  if (type === 'code-block') return blocks.filter((block) => block.type === 'code-block');
  if (type === 'table') return blocks.filter((block): block is MarkdownTable => block.type === 'table');
  const headings = blocks.filter((block) => block.type === 'heading');
  if (type === 'heading') return headings.map((heading) => ({ ...heading, text: heading.title }));
  return headings.map(({ title, level, start }, index) => {
    // Each heading is scanned once per higher level, so at most five times.
    let next = index + 1;
    while (next < headings.length && headings[next]!.level > level) next++;
    const text = markdown.slice(start, headings[next]?.start).trimEnd();
    return { type, start, end: start + text.length, title, level, text };
  });
}

function truncateItem(source: PatternSource, item: MarkdownItem): MarkdownItem {
  if (item.type === 'code-block')
    return { ...item, code: source.truncate(item.code), ...source.getTruncationFlag(item.code) };
  if (item.type !== 'symbol')
    return { ...item, text: source.truncate(item.text), ...source.getTruncationFlag(item.text) };
  const { signature, description } = item;
  const texts = { signature: source.truncate(signature), description: description && source.truncate(description) };
  return { ...item, ...texts, ...source.getTruncationFlag(signature, description) };
}
