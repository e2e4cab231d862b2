import { type Element, isTag, type Text } from 'domhandler';
import { getElementsByTagName } from '../../page/elements.ts';
import { getAncestors } from '../../page/matcher.ts';
import type { Page } from '../../page/page.ts';
import { collapseWhitespace, getText } from '../../page/text.ts';
import { isVisible } from '../../page/visibility.ts';
import { type Box, findCommonAncestor, getBlockBox } from '../content/box.ts';
import { Hint } from '../content/hints.ts';
import { getPageAnalysis } from '../content/page-analysis.ts';
import { Kind } from '../content/tags.ts';
import { getTitle } from '../metadata/identity.ts';
import { computeNameOverlap } from './structured.ts';

/** A text block that can describe the page's own product. */
export interface ProductBlock {
  texts: Text[];
  box: Box;
  wordCount: number;
  /** The number of blocks after the product's name; negative before it. */
  distance: number;
  /** The number of blocks in the smallest element that contains both this block and the name. */
  containerSize: number;
  /** The number of other headings between the name and this block. */
  headingCount: number;
}

export interface ProductRegion {
  /** The heading that names the product. */
  name: string | undefined;
  nameBox: Box | undefined;
  blocks: ProductBlock[];
}

const FOREIGN_HINTS =
  Hint.related | Hint.advert | Hint.consent | Hint.navigation | Hint.footer | Hint.comments | Hint.overlay;
const [MAX_BLOCKS_BEFORE, MAX_BLOCKS_AFTER] = [60, 400];
const MAX_CARD_BLOCKS = 12;
/** These bound the work per block and per card. Longer blocks are descriptions. */
const [MAX_BLOCK_WORDS, MAX_TEXT_LENGTH, MAX_CARD_IMAGES] = [40, 400, 20];
const RECOMMENDATION_HEADING =
  /also (?:like|bought|viewed|love|need)|(?:may|might) (?:also )?like|related (?:prod|item)|similar|recommend|bought together|recently viewed|ähnliche|kauften auch|auch (?:gefallen|interess)|aimerez|similaires|relacionad|correlati|похожие|покупают|関連商品|おすすめ|相关|推荐/i;
const CART_CONTROL = /add.{0,4}(?:cart|basket|bag)|(?:cart|basket)\/add|buy.?(?:now|button|btn)/i;

/** Returns the blocks around the product's name, without boilerplate. `declaredName` helps to find that name. */
export function findProductRegion(page: Page, declaredName: string | undefined): ProductRegion {
  const { layout, hints } = getPageAnalysis(page);
  const nameIndex = findNameBlock(page, declaredName);
  const anchor = Math.max(0, nameIndex);
  const nameBox = layout.blocks[anchor]?.box;
  const blocks: ProductBlock[] = [];
  const end = Math.min(layout.blocks.length, anchor + MAX_BLOCKS_AFTER);
  let headingCount = 0;
  for (let index = Math.max(0, anchor - MAX_BLOCKS_BEFORE); index < end; index++) {
    const { box, firstText, endText, words, numbers } = layout.blocks[index]!;
    const foreignHints = FOREIGN_HINTS | (index < anchor ? Hint.header : 0);
    if (
      words > MAX_BLOCK_WORDS ||
      endText - firstText > MAX_BLOCK_WORDS ||
      hints[box.index]! & ~hints[nameBox!.index]! & foreignHints
    )
      continue;
    const texts = layout.texts.slice(firstText, endText);
    if (texts.some(({ data }) => data.trim().length > MAX_TEXT_LENGTH)) continue;
    // A heading with a figure can be the price itself.
    if (index > anchor && getBlockBox(box).rank > 0 && numbers === 0) {
      if (RECOMMENDATION_HEADING.test(getBlockText(page, index))) {
        index = findSectionEnd(box, index) - 1;
        continue;
      }
      if (index > anchor + 1) headingCount++;
    }
    const container =
      box.index < nameBox!.index ? findCommonAncestor(box, nameBox!) : findCommonAncestor(nameBox!, box);
    const containerSize = container.endBlock - container.firstBlock;
    blocks.push({ texts, box, wordCount: words, distance: index - anchor, containerSize, headingCount });
  }
  return nameIndex < 0
    ? { name: undefined, nameBox: undefined, blocks }
    : { name: getBlockText(page, nameIndex), nameBox, blocks };
}

/** Returns the end of the smallest element that holds the heading at `index` and the blocks after it. */
function findSectionEnd(heading: Box, index: number): number {
  let section = heading;
  while (section.index > 0 && section.endBlock <= index + 1) section = section.parent;
  return Math.max(section.endBlock, index + 1);
}

function getBlockText(page: Page, index: number): string {
  const { layout } = getPageAnalysis(page);
  const { box, firstText, endText } = layout.blocks[index]!;
  if (box.endBlock - box.firstBlock <= 1 && box.index > 0) return getText(layout.elements[box.index]!);
  return collapseWhitespace(
    layout.texts
      .slice(firstText, endText)
      .map(({ data }) => data)
      .join(' '),
  );
}

/** Returns the index of the block that best matches the declared name or the title, preferring headings; or -1. */
function findNameBlock(page: Page, declaredName: string | undefined): number {
  const { layout, kinds, hints, titleShares, headline } = getPageAnalysis(page);
  const reference = (declaredName ?? getTitle(page) ?? '').slice(0, MAX_TEXT_LENGTH);
  let [bestIndex, bestScore] = [headline, 0.7];
  for (const [index, { box, linkWords, words }] of layout.blocks.entries()) {
    const rankScore =
      kinds[box.index]! & (1 << Kind.headline) ? 0.5 : kinds[box.index]! & (1 << Kind.heading) ? 0.2 : 0;
    if (words > 50 || (rankScore === 0 && titleShares[index]! < 0.6)) continue;
    const text = getBlockText(page, index);
    const similarity = (computeNameOverlap(text, reference) + computeNameOverlap(reference, text)) / 2;
    const penalty = (linkWords > 0 ? 0.3 : 0) + (hints[box.index]! & FOREIGN_HINTS ? 0.3 : 0);
    const score = similarity + rankScore - penalty;
    if (score > bestScore + 0.05 && isVisible(layout.elements[box.index] as Element))
      [bestIndex, bestScore] = [index, score];
  }
  return bestIndex;
}

/** True if `box` is part of a card: a small element without the product's name whose title or image links elsewhere. */
export function isInCard(page: Page, { nameBox }: ProductRegion, box: Box): boolean {
  const { boxes, elements } = getPageAnalysis(page).layout;
  for (
    let card = box;
    card.index > 0 && card.images <= MAX_CARD_IMAGES && card.endBlock - card.firstBlock <= MAX_CARD_BLOCKS;
    card = card.parent
  ) {
    if (nameBox && card.index <= nameBox.index && findCommonAncestor(card, nameBox) === card) return false;
    const links: Box[] = [];
    let hasHeading = false;
    for (let index = card.index; index === card.index || (boxes[index]?.depth ?? 0) > card.depth; index++) {
      const descendant = boxes[index]!;
      hasHeading ||= descendant.rank > 0;
      if (descendant.kind === Kind.link && linksElsewhere(page, elements[index] as Element)) links.push(descendant);
    }
    const hrefs = links.map(({ index }) => (elements[index] as Element).attribs.href);
    const isRepeated = hasSimilarSibling(elements[card.index] as Element);
    const hasTitledImage = links.some(
      (link, index) => link.images > 0 && (link.words > 1 || hrefs.lastIndexOf(hrefs[index]) > index),
    );
    const hasLinkedTitle = links.some(({ words, parent }) => words > 0 && parent.rank > 0);
    const isLinkedItem =
      card.kind === Kind.item &&
      links.some((link) => link.words > 1 && link.index < box.index + Number(box === card) * 2);
    if (links[0] === card || isLinkedItem || hasTitledImage || hasLinkedTitle) return true;
    if (
      isRepeated &&
      (links.some(({ words }) => words > 1) || hasHeading) &&
      (card.images > 0 || card.kind === Kind.item)
    )
      return true;
  }
  return false;
}

function linksElsewhere(page: Page, { attribs: { href = '#' } }: Element): boolean {
  if (/^\s*(?:#|javascript:|\?)|\.(?:jpe?g|png|webp)(?:\?|$)/i.test(href)) return false;
  return page.resolveUrl(href)?.split('#')[0] !== (page.url?.split('#')[0] ?? null);
}

function hasSimilarSibling(element: Element): boolean {
  const firstClass = (node: Element): string | undefined => node.attribs.class?.trim().split(/\s/, 1)[0];
  // The columns of a layout are siblings without a class too.
  if (element.name !== 'li' && !firstClass(element)) return false;
  const neighbours = [element.prev, element.prev?.prev, element.next, element.next?.next];
  return neighbours.some(
    (node) => node && isTag(node) && node.name === element.name && firstClass(node) === firstClass(element),
  );
}

/** True if the page has a control that adds to a cart. */
export function hasCartControl(page: Page): boolean {
  return ['form', 'button', 'input', 'a'].some((tag) => getElementsByTagName(page, tag).some(isCartControl));
}

/** Returns the `distance` of the first block that is the label of the product's own cart control. */
export function findCartDistance(page: Page, region: ProductRegion): number | undefined {
  const isControl = (element: Element): boolean => /^(?:button|a)$/.test(element.name) && isCartControl(element);
  return region.blocks.find(
    ({ texts, box, wordCount }) =>
      wordCount <= 8 && getAncestors(texts[0]!, 3).some(isControl) && !isInCard(page, region, box),
  )?.distance;
}

/** Class names are in English on the pages of any language. */
function isCartControl(element: Element): boolean {
  const { action, id, name, class: classes, value, alt } = element.attribs;
  return CART_CONTROL.test(
    [action, id, name, classes, value, alt, element.name === 'form' ? '' : getText(element)].join(' '),
  );
}
