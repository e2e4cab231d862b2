import type { Element } from 'domhandler';
import { GleanerError } from '../../core/errors.ts';
import { type AdaptiveOutcome, formatRelocationNote } from '../../extract/adaptive/fields.ts';
import { FieldExtractor } from '../../extract/fields/extractor.ts';
import { type FieldMatch, type FieldSelector, getMatchValue, isTextless } from '../../extract/fields/selector.ts';
import type { FieldSpec } from '../../extract/fields/spec.ts';
import { describeUnmatchedField } from '../../extract/fields/suggest.ts';
import type { FetchResponse } from '../../fetch/types.ts';
import type { Page } from '../../page/page.ts';
import { getOuterHtml } from '../../page/serialize.ts';
import { sortVisibleFirst } from '../../page/visibility.ts';
import { readSource } from '../source.ts';
import type { CallContext } from '../tool.ts';
import type { ExtractParams } from './parameters.ts';

export interface ElementField extends FieldSpec {
  source: { kind: 'selector'; selector: FieldSelector };
  identifier: string;
  /** Finds the matches in place of the selector. Their ancestors are returned after them, and never relocated. */
  search?(page: Page): TextMatches;
}

export interface TextMatches {
  innermost: Element[];
  ancestors: Element[];
}

export interface MatchedContent {
  match: FieldMatch;
  content: string;
}

interface FieldReading {
  field: ElementField;
  /** Up to the limit, without placeholders. */
  matches: MatchedContent[];
  total: number;
}

interface FieldReadings {
  readings: FieldReading[];
  outcome: AdaptiveOutcome;
  response: FetchResponse | undefined;
  notes: string[];
}

/** What `selector`, `css-extract` and `xpath-extract` share: one fetch, the relocations and their fingerprints. */
export async function readFields(
  fields: readonly ElementField[],
  limit: number,
  params: ExtractParams,
  call: CallContext,
): Promise<FieldReadings> {
  const { adaptive, autoSave, threshold } = params;
  const asHtml = isHtmlFormat(params.format);
  const store =
    adaptive || autoSave ? call.runtime.use((await import('./fingerprints.ts')).openFingerprints) : undefined;
  // Keyed by the requested host, not the redirect target, so that a site that moves keeps its fingerprints.
  const getSite = (page: Page): string | undefined => params.url ?? page.url;

  const { value, page, response } = await readSource(params, call, {
    selectors: fields.filter((field) => !field.search).map((field) => field.source.selector),
    extract(page) {
      assertMarkup(page);
      const fingerprints = store?.load(getSite(page));
      const extractor = new FieldExtractor(page, { adaptive, autoSave, threshold, fingerprints });
      const readings = fields.map((field) => readField(page, extractor, field, limit, asHtml));
      const { missing, placeholders, fields: values } = extractor;
      return { value: { readings, extractor }, missing, placeholders, fields: values };
    },
  });
  const { readings, extractor } = value;
  const { outcome, placeholders } = extractor;
  store?.save(getSite(page), outcome.learned);
  const unmatchedNotes = readings
    .filter(({ field, total }) => total === 0 && !placeholders.includes(field.name))
    .map(({ field }) => {
      const relocation = outcome.relocations.get(field.identifier);
      if (relocation) return formatRelocationNote(field.name, relocation);
      return field.search ? `No element contains "${field.name}".` : describeUnmatchedField(page, field);
    });
  return { readings, outcome, response, notes: [...extractor.notes, ...unmatchedNotes] };
}

function readField(
  page: Page,
  extractor: FieldExtractor,
  field: ElementField,
  limit: number,
  asHtml: boolean,
): FieldReading {
  const { selector } = field.source;
  const searched = field.search?.(page);
  const all = sortVisibleFirst(extractor.matchSelector(field, selector, {}, searched?.innermost)).concat(
    searched?.ancestors ?? [],
  );
  const readsElement = selector.attribute === undefined;
  // The limit applies first, so that the match after a placeholder, perhaps another product's price, cannot replace it.
  const limited = all.slice(0, limit).map((match) => ({ match, content: getMatchValue(page, match, selector) }));
  if (limited.length === 0) extractor.track(field.name, undefined);
  const matches = limited.filter(({ match, content }) => {
    const isComplete = content === '' && readsElement && typeof match !== 'string' && isTextless(match);
    return extractor.track(field.name, isComplete || content) !== undefined;
  });
  const total = all.length - (limited.length - matches.length);
  return { field, matches: asHtml && readsElement ? matches.map(withMarkup) : matches, total };
}

function withMarkup({ match, content }: MatchedContent): MatchedContent {
  return { match, content: typeof match === 'string' ? content : getOuterHtml(match) };
}

function isHtmlFormat(format: ExtractParams['format'] = 'text'): boolean {
  if (format === 'text' || format === 'markdown') return false;
  if (format === 'html' || format === 'raw') return true;
  throw new GleanerError('INPUT_INVALID', `Selectors give text or html, not "${format}". Change format.`);
}

function assertMarkup({ kind }: Page): void {
  if (kind === 'html' || kind === 'xml' || kind === 'text') return;
  const hint = kind === 'json' ? 'Use jsonPaths' : 'Use scrape, or the pattern action';
  throw new GleanerError('UNSUPPORTED_CONTENT', `Selectors read HTML and XML, and this source is ${kind}. ${hint}.`);
}
