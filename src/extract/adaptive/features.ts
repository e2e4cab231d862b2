import type { Element } from 'domhandler';
import { getElementsByTagName } from '../../page/elements.ts';
import { getParentElement } from '../../page/matcher.ts';
import type { Page } from '../../page/page.ts';
import { getText } from '../../page/text.ts';
import { NO_KEY, type PageIndex, getPageIndex, type TextRun, type IndexedNode } from './page-index.ts';
import { findCaption, findColumnHeader, findLabel } from './node-context.ts';
import { combineHashes, hashText, getElementNames, splitName, splitWords } from './lexicon.ts';

/** Independent feature categories. Their numbers are stored, so they never change. */
export const CHANNELS = {
  /** The whole text. */
  text: 0,
  /** The words and pieces of the text. */
  content: 1,
  /** The form of the text, such as `$9.9`. */
  shape: 2,
  tag: 3,
  /** Classes, id and attributes, exactly. */
  name: 4,
  /** The words of its names and of its caption. */
  meaning: 5,
  before: 6,
  after: 7,
  /** The texts that share its parent, in any order. */
  row: 8,
  /** The texts under a higher ancestor. */
  block: 9,
  /** The tags of its ancestors and neighbours. */
  structure: 10,
  /** Its rank among siblings and among values of its kind. */
  order: 11,
  /** Its column header, its label, or else the preceding heading. */
  heading: 12,
  /** Its index among nodes with the same text, or among amounts in the same format. */
  copy: 13,
  /** The names of its ancestors. */
  ancestry: 14,
  /** That the page's title repeats its text. */
  title: 15,
} as const;

export type Channel = keyof typeof CHANNELS;

/** One property of a node: a hash, with the channel in its low four bits. The text cannot be recovered from it. */
export type Feature = number;

export function getChannel(feature: Feature): number {
  return feature & 15;
}

export function getFeatureHash(feature: Feature): number {
  return feature >>> 4;
}

function createFeature(channel: number, code: number): Feature {
  return (code << 4) | channel;
}

/** Attributes that contain user input, secrets or volatile values. */
const UNSAVED_ATTRIBUTE =
  /^(?:class|id|style|value|content|nonce|srcset|sizes|on.*|data-gleaner-.*)$|token|csrf|secret|auth|session/;

/** The features of each node of a page, computed lazily. */
export class PageFeatures {
  readonly #pageIndex: PageIndex;
  readonly #mainHeading: Element | undefined;
  readonly #ranks = new Map<IndexedNode, number[]>();
  readonly #copies = new Map<IndexedNode, number[]>();
  readonly #featureCache = new Map<IndexedNode, Feature[]>();
  readonly #names = new Map<Element, number[]>();
  readonly #title: string;
  readonly #nameWords = new Map<string, number[]>();

  static forPage(page: Page): PageFeatures {
    return page.memoize(PageFeatures.#create);
  }

  static readonly #create = (page: Page): PageFeatures => new PageFeatures(page);

  constructor(page: Page) {
    this.#pageIndex = getPageIndex(page);
    this.#title = getElementsByTagName(page, 'title').slice(0, 1).map(getText).join().toLowerCase();
    this.#mainHeading = ['h1', 'h2', 'h3'].map((tag) => getElementsByTagName(page, tag)[0]).find(Boolean);
    this.#computeRanks();
    this.#numberCopies((node) => node.key, 2, Infinity);
    this.#numberCopies((node) => (node.kind === 'money' ? hashTextPattern(node) : NO_KEY), 1, 4);
  }

  getFeatures(node: IndexedNode): Feature[] {
    return this.#featureCache.getOrInsertComputed(node, () => {
      const features: Feature[] = [];
      const add: AddFeature = (channel, code) => {
        const feature = createFeature(channel, code);
        if (!features.includes(feature)) features.push(feature);
      };
      this.#addValue(node, add);
      this.#addMarkup(node, add);
      this.#addContext(node, add);
      this.#addPosition(node, add);
      return features;
    });
  }

  #addValue(node: IndexedNode, add: AddFeature): void {
    const { text, kind, first, end } = node;
    const { runs } = this.#pageIndex;
    if (node.key !== NO_KEY) add(CHANNELS.text, node.key);
    if (kind === 'blank') return;
    for (const word of splitWords(text).slice(0, 10)) add(CHANNELS.content, hashText(word));
    if (end - first > 1 && kind === 'text') {
      for (const index of [first, (first + end) >> 1, end - 2, end - 1]) add(CHANNELS.content, runs[index]!.key);
    }
    if (text.length > 3 && text.length * 3 > this.#title.length && this.#title.includes(text)) add(CHANNELS.title, 0);
    const scale = Math.log2(node.length);
    add(CHANNELS.shape, combineHashes(hashText(kind), Math.round(scale)));
    add(CHANNELS.shape, combineHashes(hashText(kind), 64 + Math.floor(scale)));
    const pattern = hashTextPattern(node);
    if (pattern !== NO_KEY) {
      add(CHANNELS.shape, pattern);
      add(CHANNELS.shape, hashText(text.replace(/\d/g, '9').replace(/\p{L}+/gu, 'a')));
    }
  }

  #addMarkup(node: IndexedNode, add: AddFeature): void {
    for (const element of node.elements.slice(-4)) {
      add(CHANNELS.tag, hashText(element.name));
      if (/^h[1-6]$/.test(element.name)) add(CHANNELS.tag, 0);
      if (element === this.#mainHeading) add(CHANNELS.tag, 1);
      for (const name of getElementNames(element).slice(0, 8)) {
        add(CHANNELS.name, hashText(name));
        for (const word of this.#getWordHashes(name)) add(CHANNELS.meaning, word);
      }
      for (const name in element.attribs) {
        if (UNSAVED_ATTRIBUTE.test(name)) continue;
        add(CHANNELS.name, combineHashes(hashText(name), hashText(element.attribs[name]!.slice(0, 200))));
        add(CHANNELS.tag, hashText(`@${name}`));
      }
    }
    let ancestor = getParentElement(node.elements.at(-1)!);
    let tags = hashText(node.elements.at(-1)!.name);
    for (let height = 1; ancestor && height <= 5; height++, ancestor = getParentElement(ancestor)) {
      for (const name of this.#getNameHashes(ancestor)) add(CHANNELS.ancestry, name);
      tags = combineHashes(tags, hashText(ancestor.name));
      if (height % 2 === 1) add(CHANNELS.structure, tags);
    }
    add(CHANNELS.structure, node.path);
  }

  #addContext(node: IndexedNode, add: AddFeature): void {
    const { runs } = this.#pageIndex;
    const [before, after] = [runs[node.first - 1], runs[node.end]];
    if (before) add(CHANNELS.before, before.key);
    if (after) add(CHANNELS.after, after.key);
    const caption = findCaption(this.#pageIndex, node);
    const captionWords =
      caption && caption !== runs[node.first]?.heading && !/\d|\.$/.test(caption.text) ? splitWords(caption.text) : [];
    if (captionWords.length <= 3 && (node.kind !== 'text' || findLabel(this.#pageIndex, node)))
      for (const word of captionWords) add(CHANNELS.meaning, hashText(word));

    let container = node.parent;
    if (container) addTexts(runs, node, container, 4, (key) => add(CHANNELS.row, key));
    while (container?.parent && container.end - container.first < node.end - node.first + 6)
      container = container.parent;
    if (container) addTexts(runs, node, container, 7, (key) => add(CHANNELS.block, key));

    const heading = runs[node.first]?.heading;
    const label = findColumnHeader(this.#pageIndex, node) ?? findLabel(this.#pageIndex, node);
    if (label !== undefined) add(CHANNELS.heading, hashText(label.replace(/\W+$/, '')));
    else if (heading) add(CHANNELS.heading, heading.key);
  }

  #addPosition(node: IndexedNode, add: AddFeature): void {
    const { runs } = this.#pageIndex;
    const kind = hashText(node.kind);
    const siblings = node.parent?.children.length ?? 0;
    add(CHANNELS.order, combineHashes(combineHashes(kind, node.index), siblings));
    add(CHANNELS.order, combineHashes(combineHashes(node.level, node.index), node.parent?.index ?? 0));
    for (const rank of this.#ranks.get(node) ?? []) add(CHANNELS.order, combineHashes(kind, rank));
    for (const copy of this.#copies.get(node) ?? []) add(CHANNELS.copy, copy);
    const hashTag = (run: TextRun | undefined): number => hashText(run?.element.name ?? '');
    add(CHANNELS.structure, combineHashes(hashTag(runs[node.first - 1]), hashTag(runs[node.end])));
  }

  /** Such as "the second price on the page" and "the first price under an h1". */
  #computeRanks(): void {
    const onPage = new Map<string, number>();
    const underHeading = new Map<string, number>();
    const incrementCount = (counts: Map<string, number>, kind: string): number => {
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
      return counts.get(kind)!;
    };
    let heading: TextRun | undefined;
    for (const node of this.#pageIndex.nodes) {
      if (node.children.length > 0) continue;
      const kind = node.kind === 'blank' ? node.elements[0]!.name : node.kind;
      const above = this.#pageIndex.runs[node.first]?.heading;
      if (above !== heading) underHeading.clear();
      heading = above;
      const local = combineHashes(hashText(heading?.element.name ?? ''), incrementCount(underHeading, kind));
      this.#ranks.set(node, [incrementCount(onPage, kind), local]);
    }
  }

  #numberCopies(getCopyKey: (node: IndexedNode) => number, minCount: number, maxCount: number): void {
    for (const [code, copies] of Map.groupBy(this.#pageIndex.nodes, getCopyKey)) {
      if (code === NO_KEY || copies.length < minCount || copies.length > maxCount) continue;
      for (const [index, node] of copies.entries())
        this.#copies.getOrInsert(node, []).push(combineHashes(combineHashes(code, index), copies.length));
    }
  }

  #getNameHashes(element: Element): number[] {
    return this.#names.getOrInsertComputed(element, () => getElementNames(element).slice(0, 3).map(hashText));
  }

  #getWordHashes(name: string): number[] {
    return this.#nameWords.getOrInsertComputed(name, () =>
      splitName(name)
        .filter((word) => word.length > 2)
        .slice(0, 5)
        .map(hashText),
    );
  }
}

type AddFeature = (channel: number, code: number) => void;

/** `$1,299.00` and `$5` have one pattern, and so have `AB-12` and `XY-345`. */
function hashTextPattern({ text, kind }: IndexedNode): number {
  if (text.length > 60 || !/\d/.test(text)) return NO_KEY;
  const numbers = text.replace(/\d(?:[\d,.]*\d)?/g, '9');
  return hashText((kind === 'number' ? numbers.replace(/\p{L}+(?=[-_]?9)/gu, 'a') : numbers).replaceAll(' ', ''));
}

/** Adds the runs of `container` that are at most `maxDistance` runs from `node`. */
function addTexts(
  runs: readonly TextRun[],
  node: IndexedNode,
  container: IndexedNode,
  maxDistance: number,
  add: (key: number) => void,
): void {
  for (let index = Math.max(container.first, node.first - maxDistance); index < node.first; index++)
    add(runs[index]!.key);
  for (let index = node.end; index < Math.min(container.end, node.end + maxDistance); index++) add(runs[index]!.key);
}
