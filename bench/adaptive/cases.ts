import type { Element } from 'domhandler';
import { DomUtils } from 'htmlparser2';
import { getAllElements } from '../../src/page/elements.ts';
import { Page } from '../../src/page/page.ts';
import { parseHtml } from '../../src/page/parse.ts';
import { selectAll } from '../../src/page/select.ts';
import { getOuterHtml } from '../../src/page/serialize.ts';
import { getText } from '../../src/page/text.ts';
import { CHANGES, pickRandom, REMOVALS, RENAMINGS } from './mutations.ts';

export interface RelocationCase {
  category: string;
  selector: { css: string; attribute?: string };
  mutations: string[];
  before: Page;
  saved: Element[];
  after: Page;
  /** Empty for a removal. */
  expected: Element[];
}

const isLeaf = (element: Element) =>
  getText(element) !== '' && selectAll(element, '*').every((inner) => getText(inner).length < 4);

/** The categories of element that users extract. Each is sampled with equal probability. */
const CATEGORIES: Record<string, (element: Element) => boolean> = {
  price: (element) => /^\p{Sc} ?\d[\d.,]*$/u.test(getText(element)),
  heading: (element) => /^h[12]$/.test(element.name) && getText(element) !== '',
  number: (element) => /\d/.test(getText(element)) && getText(element).length < 25 && isLeaf(element),
  text: (element) => getText(element).length > 3 && getText(element).length < 300 && isLeaf(element),
  block: (element) => element.children.length > 5 && getText(element).length > 300,
  image: (element) => element.name === 'img' && element.attribs.src?.length > 9,
  list: (element) => getText(element).length > 3 && getText(element).length < 300,
};

const getOwnSelectors = ({ name, attribs }: Element) => [
  ...(/^[a-z][\w-]*$/i.test(attribs.id ?? '') ? [`#${attribs.id}`] : []),
  ...(attribs.class?.match(/(?<!\S)[a-z][\w-]*(?!\S)/gi) ?? []).map((className) => `${name}.${className}`),
];

/**
 * A target on `page`, and a class or id selector for it. A single target whose class others share stands for "the
 * price in the third row": it is one of many alike, and the selector gets a position.
 */
function chooseTarget(page: Page, other: Page | undefined, random: () => number) {
  const elements = selectAll(page.document, 'body [class], body [id]').filter((element) => !isHidden(element));
  for (let attempt = 0; attempt < 12; attempt++) {
    const category = pickRandom(Object.keys(CATEGORIES), random);
    const start = Math.floor(random() * elements.length);
    const element = [...elements.slice(start), ...elements.slice(0, start)].find(CATEGORIES[category]);
    const css = element && pickRandom(getOwnSelectors(element), random);
    if (!css) continue;
    const matched = selectAll(page.document, css);
    const counterparts = other && selectAll(other.document, css);
    if (category === 'list') {
      const isList = (list: Element[]) =>
        list.length >= 3 &&
        list.length <= 100 &&
        list.every((item) => CATEGORIES.list(item) && !isHidden(item) && selectAll(item, css).length === 0);
      if (isList(matched) && isList(counterparts ?? matched))
        return { sort: category, css, saved: matched, targets: counterparts ?? matched };
    } else if (!counterparts) {
      return {
        sort: matched.length > 1 ? `${category}, one of many` : category,
        css: matched.length > 1 ? `${css}:nth-child(999)` : css,
        saved: [element],
        targets: [element],
      };
    } else if (matched.length === 1 && counterparts.length === 1 && CATEGORIES[category](counterparts[0])) {
      return { sort: category, css, saved: matched, targets: counterparts };
    }
  }
  return undefined;
}

function isHidden(element: Element): boolean {
  return (
    /^(?:noscript|script|style|svg|select|textarea|iframe)$/.test(element.name) ||
    (element.parent?.type === 'tag' && isHidden(element.parent as Element))
  );
}

/** Saves on `html`, then redesigns it, or redesigns `otherHtml`, another page of the same site. */
export function makeCase(
  html: string,
  otherHtml: string | undefined,
  kinds: 'basic' | 'hard',
  isRemoval: boolean,
  random: () => number,
): RelocationCase | undefined {
  const before = new Page({ body: html });
  const draft = new Page({ body: otherHtml ?? html });
  const target = chooseTarget(before, otherHtml === undefined ? undefined : draft, random);
  if (!target) return undefined;
  const targets =
    otherHtml === undefined
      ? target.targets.map((element) => getAllElements(draft)[getAllElements(before).indexOf(element)])
      : target.targets;
  for (const { attribs } of targets) attribs['data-truth'] = '';

  // Hard kinds come on top of the basic ones, at least one to a case.
  const required = kinds === 'hard' ? pickRandom(Object.keys(CHANGES.hard), random) : undefined;
  const changes = Object.entries({ ...CHANGES.basic, ...(kinds === 'hard' && CHANGES.hard) });
  const getProbability = (name: string) =>
    name === required ? 1 : name in CHANGES.basic ? (kinds === 'basic' ? 0.5 : 0.3) : 0.1;
  const mutations = [
    pickRandom(Object.entries(RENAMINGS[kinds]), random),
    ...changes.filter(([name]) => random() < getProbability(name)),
  ];
  if (isRemoval) mutations.push(pickRandom(Object.entries(REMOVALS[kinds]), random));
  const body = DomUtils.findOne(({ name }) => name === 'body', draft.document.children)!;
  for (const [, mutate] of mutations) mutate({ body, targets, random });

  const marked = getOuterHtml(draft.document);
  const after = new Page({ body: marked.replaceAll(/ data-truth(?:="")?/g, '') });
  const indexes = selectAll(parseHtml(marked), '*').flatMap((element, index) =>
    'data-truth' in element.attribs ? [index] : [],
  );
  const expected = indexes.map((index) => getAllElements(after)[index]);
  if (expected.length !== (isRemoval ? 0 : targets.length) || selectAll(after.document, target.css).length > 0)
    return undefined;
  const selector = { css: target.css, attribute: target.sort.startsWith('image') ? 'src' : undefined };
  return {
    category: target.sort,
    selector,
    mutations: mutations.map(([name]) => name),
    before,
    saved: target.saved,
    after,
    expected,
  };
}
