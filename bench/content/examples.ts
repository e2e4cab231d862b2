import { hash } from 'node:crypto';
import { type HeadSummary, summarizeHead } from '../../src/extract/content/head.ts';
import { type Layout, buildLayout, type LayoutNodes } from '../../src/extract/content/layout.ts';
import { groupByTemplate } from '../../src/extract/content/templates.ts';
import { getGroupBox } from '../../src/extract/content/box.ts';
import { Page } from '../../src/page/page.ts';
import { type DataSetVariable, readHtml } from '../corpus.ts';
import { alignBlocks } from './align.ts';
import { tokenize } from './score.ts';

export interface Label {
  id: string;
  url: string;
  type: string;
  text: string;
}

/** Snippets that the main content must contain, and must not. */
export interface SnippetLabel {
  id: string;
  url: string;
  with: string[];
  without: string[];
}

const SNIPPET_WEIGHT = 8;

export interface Example {
  site: string;
  layout: Layout;
  head: HeadSummary;
  /** Per block: the fraction that is content, and the sample weight (its effect on the page's F1). */
  targets: Float32Array;
  weights: Float32Array;
}

/** `docs.acme.com` and `acme.co.uk` are one site, `acme`, since they are likely to share a design. */
export function getSite({ id, url }: Pick<Label, 'id' | 'url'>): string {
  return /([^.]+)(?:\.(?:com?|org|net|gov|edu|ac)\.\w\w|\.\w+)$/.exec(URL.parse(url)?.hostname ?? '')?.[1] ?? id;
}

/** All the pages of a site fall in the same fold. */
export function getFold(site: string, folds: number): number {
  return hash('sha256', site, 'buffer').readUInt32BE() % folds;
}

export function parsePage(id: string, dataSet: DataSetVariable): Page {
  // WCXB is all in UTF-8, whatever a page declares.
  const contentType = dataSet === 'WCXB_DIR' ? 'text/html; charset=utf-8' : 'text/html';
  return new Page({ body: readHtml(id, dataSet), contentType });
}

/** Labels each block of `page` by aligning it with the expected text. */
export function createExample(label: Label, page: Page): Example {
  const layout = buildLayout(page);
  const tokens = getBlockTexts(layout).map(tokenize);
  const expected = tokenize(label.text);
  const targets = Float32Array.from(alignBlocks(tokens, expected));
  const size = 0.85 * expected.length + 0.15 * layout.boxes[0].words + 50;
  const weights = Float32Array.from(tokens, ({ length }) => 100 * Math.min(0.1, (length + 1.5) / size));
  return { site: getSite(label), layout: detachLayout(layout), head: summarizeHead(page), targets, weights };
}

/**
 * Labels the blocks that contain a snippet. With a lower weight, the labels extend to the prose of the same template,
 * and to the blocks outside the element around the expected snippets. Other blocks get the weight 0.
 */
export function createSnippetExample(label: SnippetLabel, page: Page): Example | undefined {
  const layout = buildLayout(page);
  const { blocks } = layout;
  const texts = getBlockTexts(layout).map((text) => tokenize(text).join(''));
  const findBlocks = (snippets: string[]) =>
    snippets
      .map((snippet) => tokenize(snippet).join(''))
      .map((snippet) => texts.flatMap((text, i) => (snippet && text.includes(snippet) ? i : [])));
  const positives = findBlocks(label.with)
    .flatMap((matches) => (matches.length === 1 ? matches : []))
    .sort((a, b) => a - b);
  if (positives.length < 2) return undefined;
  const [first, last] = [positives[0], positives.at(-1)!];
  let container = getGroupBox(blocks[first].box);
  while (container.endBlock <= last) container = container.parent;
  const templates = groupByTemplate(layout, new Float32Array(blocks.length));
  const [targets, weights] = [new Float32Array(blocks.length), new Float32Array(blocks.length)];
  const size = container.words + 50;
  for (const [i, { words, linkWords }] of blocks.entries()) {
    const isInside = i >= container.firstBlock && i < container.endBlock;
    const isBody = isInside && linkWords <= words / 2 && positives.some((other) => templates[other] === templates[i]);
    const mayBeLead = i < first && i >= container.firstBlock - 8 && linkWords <= words / 2;
    targets[i] = Number(isBody);
    if (isBody ? i >= first && i <= last : !isInside && !mayBeLead)
      weights[i] = 70 * Math.min(0.1, (words + 1.5) / size);
  }
  for (const i of findBlocks(label.without).flatMap((matches) => matches.slice(0, 1)))
    [targets[i], weights[i]] = [0, SNIPPET_WEIGHT];
  for (const i of positives) [targets[i], weights[i]] = [1, SNIPPET_WEIGHT];
  return { site: getSite(label), layout: detachLayout(layout), head: summarizeHead(page), targets, weights };
}

export function getBlockTexts({ blocks, texts }: Layout & LayoutNodes): string[] {
  return blocks.map(({ firstText, endText }) =>
    texts
      .slice(firstText, endText)
      .map(({ data }) => data)
      .join(' '),
  );
}

/** Drops the references to the tree, so that it can be collected. */
function detachLayout({ boxes, blocks, words, names }: Layout): Layout {
  return { boxes, blocks, words, names };
}
