import { isTag, type ParentNode } from 'domhandler';
import { GleanerError } from '../../core/errors.ts';
import { getDefaultIdentifier } from '../../extract/adaptive/fields.ts';
import { getAttribute, checkFieldSelector, parseFieldSelector } from '../../extract/fields/selector.ts';
import type { Page } from '../../page/page.ts';
import { collapseWhitespace, getText, NON_RENDERED_TAGS } from '../../page/text.ts';
import { type CallContext, type Result, createResult } from '../tool.ts';
import { type ElementField, type MatchedContent, type TextMatches, readFields } from './read-fields.ts';
import type { ExtractParams } from './parameters.ts';

export interface SelectorMatch {
  content: string;
  /** `#text` for an XPath result that is not an element. */
  tag: string;
  attributes: Record<string, string>;
}

export interface SelectorData {
  strategy: 'direct' | 'adaptive' | 'healed' | 'none';
  directMatches: number;
  adaptiveMatches: number;
  /** The confidence of a relocation, from 0 to 1. */
  score?: number;
  /** After a relocation, a selector that matches the same elements on this page. */
  selector?: string;
  /** Why `adaptive` found nothing. */
  reason?: string;
  saved: boolean;
  matches: SelectorMatch[];
  /** The contents, joined by blank lines. */
  text: string;
  /** The total number of matches, if `limit` truncated them. */
  totalMatches?: number;
  matchesPreview?: true;
}

export async function run(params: ExtractParams, call: CallContext): Promise<Result<SelectorData>> {
  const field = parseField(params);
  const { readings, outcome, response, notes } = await readFields([field], params.limit ?? 10, params, call);
  const { matches, total } = readings[0]!;
  const relocation = outcome.relocations.get(field.identifier);
  const data: SelectorData = {
    strategy: total > 0 ? 'direct' : 'none',
    ...relocation,
    directMatches: relocation ? 0 : total,
    adaptiveMatches: relocation ? total : 0,
    saved: outcome.learned.has(field.identifier),
    matches: matches.map(describeMatch),
    text: matches.map(({ content }) => content).join('\n\n'),
    ...(total > matches.length && { totalMatches: total, matchesPreview: true }),
  };
  return createResult(data, response, notes);
}

function parseField({ selector: name = '', selectorType = 'css', attribute, identifier }: ExtractParams): ElementField {
  if (name.trim() === '') {
    throw new GleanerError('EXTRACT_INPUT_MISSING', 'The selector action needs a selector, such as "h1".');
  }
  if (selectorType === 'text') {
    // The CSS form passes the words to selector healing; the search itself uses the visible text.
    const selector = { css: `:icontains("${name.replace(/[^\p{L}\p{N}]+/gu, ' ')}")`, attribute };
    return {
      name,
      source: { kind: 'selector', selector },
      identifier: identifier ?? name,
      search: (page) => findElementsByText(page, name, attribute),
    };
  }
  const selector = { attribute, ...(selectorType === 'xpath' ? { xpath: name } : parseFieldSelector(name)) };
  checkFieldSelector(selector, 'selector');
  return { name, source: { kind: 'selector', selector }, identifier: identifier ?? getDefaultIdentifier(selector) };
}

/** Finds the elements whose text contains `text`, ignoring case, and that have `attribute` if it is given. */
function findElementsByText(page: Page, text: string, attribute: string | undefined): TextMatches {
  const needle = collapseWhitespace(text).toLowerCase();
  const textMatches: TextMatches = { innermost: [], ancestors: [] };
  const search = (parent: ParentNode): boolean => {
    let found = false;
    for (const child of parent.children.filter(isTag)) {
      if (NON_RENDERED_TAGS.has(child.name) || !getText(child).toLowerCase().includes(needle)) continue;
      const hasInner = search(child);
      const qualifies = attribute === undefined || getAttribute(child, attribute) !== undefined;
      if (qualifies) textMatches[hasInner ? 'ancestors' : 'innermost'].push(child);
      found ||= hasInner || qualifies;
    }
    return found;
  };
  search(page.document);
  return textMatches;
}

function describeMatch({ match, content }: MatchedContent): SelectorMatch {
  if (typeof match === 'string') return { content, tag: '#text', attributes: {} };
  return { content, tag: match.name, attributes: { ...match.attribs } };
}
