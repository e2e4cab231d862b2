import { type Element, isTag, type ParentNode } from 'domhandler';
import { GleanerError } from '../../core/errors.ts';
import { getElementIndex } from '../elements.ts';
import { createMatchContext, type MatchContext } from '../matcher.ts';
import { getAttribute, getRawText, type PageDocument } from '../nodes.ts';
import { copyString } from '../parser/names.ts';
import { matchesMedia } from './media-query.ts';
import { type IndexedRule, RuleIndex } from './rule-index.ts';
import { hashIdAndClasses } from './selector-keys.ts';
import { type Declaration, parseDeclarations, parseStyleSheet, type StyleSheet } from './stylesheet.ts';

/** The winning value of each property. */
export type CascadedValues = Record<string, string | undefined>;

interface IndexedSheet extends StyleSheet {
  indexes: Map<RegExp, RuleIndex>;
}

const NO_VALUES: CascadedValues = Object.freeze({});

/** This many selector tests take a few seconds. */
const MAX_SELECTOR_TESTS = 30_000_000;

/** Collecting a document's ids and classes pays off once this many rules have been tested. */
const MIN_TESTS_FOR_KEY_SET = 100;

/** No rule for text depends on the ids and classes of these, so their attributes stay unparsed. */
const IGNORED_TAGS: ReadonlySet<string> = new Set(['link', 'meta', 'path', 'script', 'source', 'style']);

/** The pages of a site repeat their style sheets, so a crawl parses and indexes each one once. */
const sheetCache = new Map<string, IndexedSheet>();
const MAX_CACHED_CHARACTERS = 2_000_000;
let cachedCharacters = 0;
/** A sheet is cached only when its length recurs, because retaining one that never does is slower than parsing it. */
const seenLengths = new Set<number>();
const MAX_SEEN_LENGTHS = 64;

/** The CSS cascade over a document's `<style>` elements and `style` attributes. */
export class Cascade {
  readonly #shadowHosts: ReadonlyMap<Element, Element> | undefined;
  /** By shadow host; the document's own sheet is under `undefined`. */
  readonly #sheets = new Map<Element | undefined, IndexedSheet>();
  readonly #documentSheet: IndexedSheet | undefined;
  readonly #context: MatchContext;
  readonly #document: ParentNode;
  /** The hashes of all ids and classes in the document. */
  #documentKeys: Set<number> | undefined;
  #matches: IndexedRule[] = [];
  #testCount = 0;

  /** With `readsSheets` false, only `style` attributes count. */
  constructor(document: ParentNode, readsSheets: boolean) {
    this.#document = document;
    this.#shadowHosts = (document as PageDocument).shadowHosts;
    this.#context = createMatchContext(document, getRawText);
    const styles = readsSheets ? (getElementIndex(document).byName.get('style') ?? []).filter(isActiveStyle) : [];
    for (const [host, elements] of Map.groupBy(styles, (style) => this.#shadowHosts?.get(style))) {
      this.#sheets.set(host, loadSheet(elements.map(getRawText).join('\n')));
    }
    this.#documentSheet = this.#sheets.get(undefined);
  }

  /** Whether a declaration that matches `pattern` applies to `element`, whether or not it wins the cascade. */
  hasDeclaration(element: Element, pattern: RegExp): boolean {
    const style = getAttribute(element, 'style');
    if (style !== undefined && pattern.test(style)) return true;
    return this.#sheets.size > 0 && this.#matchRules(element, pattern).length > 0;
  }

  /** Cascades the `style` attribute and the rules that match `pattern`, which must be a module-level constant. */
  getValues(element: Element, pattern: RegExp): CascadedValues {
    const style = getAttribute(element, 'style');
    const matches = this.#matchRules(element, pattern);
    if (matches.length === 0 && style === undefined) return NO_VALUES;
    const layerRanks = this.#getSheet(element)?.layerRanks;
    const getLayerRank = ({ rule }: IndexedRule): number => layerRanks!.get(rule.layer) ?? layerRanks!.size;
    matches.sort(
      (a, b) =>
        getLayerRank(a) - getLayerRank(b) || a.compiled.specificity - b.compiled.specificity || a.order - b.order,
    );
    const blocks = matches.map((match) => match.declarations);
    if (style !== undefined) blocks.push(parseDeclarations(style));
    const values: CascadedValues = { __proto__: null } as unknown as CascadedValues;
    for (const isImportant of [false, true]) {
      for (const block of blocks) {
        for (const declaration of block)
          if (declaration.isImportant === isImportant) assignDeclaration(values, declaration);
      }
    }
    return values;
  }

  #getSheet(element: Element): IndexedSheet | undefined {
    return this.#shadowHosts ? this.#sheets.get(this.#shadowHosts.get(element)) : this.#documentSheet;
  }

  #matchRules(element: Element, pattern: RegExp): IndexedRule[] {
    const sheet = this.#getSheet(element);
    if (!sheet) return [];
    let index = sheet.indexes.get(pattern);
    if (!index) sheet.indexes.set(pattern, (index = new RuleIndex(sheet.rules, pattern)));
    if (this.#matches.length > 0) this.#matches = [];
    index.visitCandidates(element, this.#testCandidates);
    return this.#matches;
  }

  readonly #testCandidates = (rules: IndexedRule[], element: Element): void => {
    this.#testCount += rules.length;
    if (this.#testCount > MAX_SELECTOR_TESTS) {
      const message = `The page's style sheets need more than ${MAX_SELECTOR_TESTS.toLocaleString('en')} selector tests. Read it with \`mode\` "browser".`;
      throw new GleanerError('LIMIT_EXCEEDED', message);
    }
    if (this.#testCount > MIN_TESTS_FOR_KEY_SET) this.#documentKeys ??= collectKeys(this.#document);
    for (const rule of rules) {
      if (rule.requiredKey !== undefined && this.#documentKeys?.has(rule.requiredKey) === false) continue;
      if (rule.compiled.matcher(element, this.#context)) this.#matches.push(rule);
    }
  };
}

function collectKeys(document: ParentNode): Set<number> {
  const keys = new Set<number>();
  const elementKeys: number[] = [];
  for (const element of getElementIndex(document).all) {
    if (IGNORED_TAGS.has(element.name)) continue;
    for (let count = hashIdAndClasses(element, elementKeys); count > 0;) keys.add(elementKeys[--count]!);
  }
  return keys;
}

/** Expands the `margin` and `padding` shorthands and logical properties to their left and right longhands. */
function assignDeclaration(values: CascadedValues, { property, value }: Declaration): void {
  const shorthand = /^(margin|padding)(-inline)?(-start|-end)?$/.exec(property);
  if (!shorthand) return void (values[property] = value);
  const [, box, axis, side] = shorthand;
  const parts = value.replace(/\([^()]*\)/g, '()').split(/\s+/, 4);
  const right = parts[1] ?? parts[0];
  if (side !== '-end') values[`${box}-left`] = axis ? parts[0] : (parts[3] ?? right);
  if (side !== '-start') values[`${box}-right`] = right;
}

/** Pages are written for browsers that run scripts, in which a `<style>` inside `<noscript>` does not apply. */
function isActiveStyle({ attribs: { media, type }, parent }: Element): boolean {
  if (parent && isTag(parent) && parent.name === 'noscript') return false;
  return (!type || type.toLowerCase() === 'text/css') && (media === undefined || matchesMedia(media));
}

function loadSheet(css: string): IndexedSheet {
  if (!seenLengths.has(css.length)) {
    if (seenLengths.size === MAX_SEEN_LENGTHS) seenLengths.clear();
    seenLengths.add(css.length);
    return { ...parseStyleSheet(css), indexes: new Map() };
  }
  let sheet = sheetCache.get(css);
  if (sheet) return sheet;
  if ((cachedCharacters += css.length) > MAX_CACHED_CHARACTERS) {
    sheetCache.clear();
    cachedCharacters = css.length;
  }
  const copy = copyString(css);
  sheetCache.set(copy, (sheet = { ...parseStyleSheet(copy), indexes: new Map() }));
  return sheet;
}
