// Data augmentation. The labelled pages are long and in English or German; news pages in other languages are neither.
import type { Element } from 'domhandler';
import { getGroupBox } from '../../src/extract/content/box.ts';
import { buildLayout } from '../../src/extract/content/layout.ts';
import { extendHash } from '../../src/extract/content/words.ts';
import { getOuterHtml } from '../../src/page/serialize.ts';
import { Page } from '../../src/page/page.ts';
import { createExample, type Example, getBlockTexts, type Label } from './examples.ts';
import { createSeededRandom } from './random.ts';
import { tokenize } from './score.ts';

/** Returns `example` as if it were in a language that the lexicon lacks. Equal words stay equal. */
export function hideLanguage(example: Example): Example {
  const { layout, head, site } = example;
  const salt = site.length + (site.codePointAt(0) ?? 0) * 31 + layout.words.length * 977;
  // The hash 1 stands for every number.
  const scramble = (words: readonly number[]) => words.map((word) => (word === 1 ? word : extendHash(word, salt)));
  return {
    ...example,
    layout: { ...layout, words: scramble(layout.words) },
    head: { ...head, titleWords: scramble(head.titleWords), descriptionWords: scramble(head.descriptionWords) },
  };
}

/**
 * Turns an article into a short news item among long lists of teasers without descriptive class names.
 * It mutates `page`. `sentences` supplies the teasers' text.
 */
export function createNewsBrief(label: Label, page: Page, { targets }: Example, sentences: readonly string[][]) {
  const random = createSeededRandom(Number(label.id) * 7919);
  const pick = (min: number, max: number) => min + Math.floor(random() * (max - min + 1));
  const layout = buildLayout(page);
  const texts = getBlockTexts(layout);
  const paragraphs = layout.blocks.flatMap(({ words }, i) => (targets[i] > 0.8 && words >= 20 ? i : []));
  const last = paragraphs[pick(1, 5)];
  if (last === undefined) return undefined;
  const end = targets.findLastIndex((target) => target > 0.5);
  for (const text of layout.texts.slice(layout.blocks[last].endText, layout.blocks[end].endText)) text.data = '';

  const createText = (min: number, max: number) =>
    sentences[pick(0, sentences.length - 1)].slice(0, pick(min, max)).join(' ');
  const createList = () => {
    const [hasTime, hasImage, hasSummary] = [random() < 0.5, random() < 0.4, random() < 0.25];
    const [item, title] = [['li', 'div'][pick(0, 1)], ['div', 'span', 'h3', 'p'][pick(0, 3)]];
    const items = Array.from({ length: pick(5, 40) }, (_, i) => {
      const time = hasTime ? `<div class=q2>${pick(0, 23)}:${pick(10, 59)}</div>` : '';
      const summary = hasSummary ? `<p>${createText(14, 32)}.</p>` : '';
      return `<${item} class=q1>${hasImage ? '<img src=a.jpg>' : ''}${time}<${title}><a href=/${i}>${createText(6, 14)}</a></${title}>${summary}</${item}>`;
    });
    return `<div class=q0><div>${createText(1, 3)}</div><${item === 'li' ? 'ul' : 'div'}>${items.join('')}</${item === 'li' ? 'ul' : 'div'}></div>`;
  };
  let body = getGroupBox(layout.blocks[paragraphs[0]].box);
  while (body.endBlock <= last) body = body.parent;
  // Text nodes mark the positions, and are replaced by lists after serialization.
  for (
    let box = body, count = pick(1, 3);
    box.depth > 2 && count-- > 0;
    box = box.parent.depth > 3 ? box.parent.parent : box.parent
  ) {
    const element = layout.elements[box.index] as Element;
    const siblings = element.parent!.children;
    const offset = box !== body && random() < 0.3 ? 0 : 1;
    siblings.splice(siblings.indexOf(element) + offset, 0, { type: 'text', data: MARKER } as never);
  }
  const html = getOuterHtml(page.document).replaceAll(MARKER, createList);
  const text = texts.filter((_, i) => i <= last && targets[i] > 0.5).join('\n');
  const briefPage = new Page({ body: html });
  return { page: briefPage, text, example: createExample({ ...label, text }, briefPage) };
}

const MARKER = 'TEASERLISTMARKER';

/** Returns word sequences from the labels, for the text of teasers. */
export function collectSentences(labels: readonly Label[]): string[][] {
  return labels.map(({ text }) => tokenize(text.slice(500, 900)).slice(1)).filter(({ length }) => length > 32);
}
