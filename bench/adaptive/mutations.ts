import { Element, isTag, isText, Text } from 'domhandler';
import { DomUtils } from 'htmlparser2';
import { getText } from '../../src/page/text.ts';

const { append, appendChild, prepend, prependChild, removeElement, replaceElement } = DomUtils;

/** A page under redesign. `targets` are the elements that the selector meant; a mutation keeps them in the tree. */
export interface Redesign {
  body: Element;
  targets: Element[];
  random: () => number;
}

type Mutation = (redesign: Redesign) => void;

export const pickRandom = <T>(items: readonly T[], random: () => number) => items[Math.floor(random() * items.length)];

const WORDS =
  'amber bolt cedar delta ember fjord grove harbor island juniper kite lantern meadow nickel orchard pebble quartz river summit timber'.split(
    ' ',
  );
const NOTICES = [
  'Free shipping over $50',
  'Join our newsletter',
  'Winter sale: 20% off',
  'We use cookies',
  'New',
  '$4.99',
];
const POSITION_BOUND_TAG =
  /^(?:t(?:able|head|body|foot|r|d|h)|caption|col\w*|li|d[dt]|opt\w+|source|body|script|style|path|g)$/;
const TAKES_NO_CHILD =
  /^(?:t(?:able|head|body|foot|r)|select|svg|script|style|textarea|img|input|br|hr|meta|link|iframe)$/;

const createToken = (random: () => number) => `x${Math.floor(random() * 36 ** 5).toString(36)}`;
const getDescendants = (root: Element) => DomUtils.findAll(() => true, root.children);
const getParent = (element: Element) => element.parent as Element;

function getTextNodes(root: Element): Text[] {
  if (root.name === 'script' || root.name === 'style') return [];
  return root.children.flatMap((child) =>
    isTag(child) ? getTextNodes(child) : isText(child) && child.data.trim() ? [child] : [],
  );
}

function getAncestors(element: Element) {
  const ancestors: Element[] = [];
  for (let ancestor = getParent(element); ancestor.name !== 'body'; ancestor = getParent(ancestor))
    ancestors.push(ancestor);
  return ancestors;
}

function createElement(name: string, className: string, ...children: (Element | string)[]) {
  const element = new Element(name, { class: className });
  for (const child of children) appendChild(element, typeof child === 'string' ? new Text(child) : child);
  return element;
}

function wrapElement(element: Element, className: string) {
  // A <span> is legal wherever the element is, so the parser repairs nothing.
  const wrapper = createElement(getAncestors(element).some(({ name }) => name === 'p') ? 'span' : 'div', className);
  if (POSITION_BOUND_TAG.test(element.name)) {
    if (TAKES_NO_CHILD.test(element.name)) return;
    for (const child of element.children.slice()) appendChild(wrapper, child);
    return appendChild(element, wrapper);
  }
  replaceElement(element, wrapper);
  element.prev = element.next = element.parent = null;
  appendChild(wrapper, element);
}

function renameClasses({ body }: Redesign, newName: (name: string) => string) {
  const names = new Map<string, string>();
  for (const { attribs } of getDescendants(body)) {
    for (const key of ['class', 'id']) {
      if (attribs[key]) attribs[key] = attribs[key].replace(/\S+/g, (name) => names.getOrInsertComputed(name, newName));
    }
  }
}

const randomizeDigits = (text: string, random: () => number) =>
  text.replace(/\d/g, (digit) => String(1 + ((Number(digit) + Math.floor(random() * 8)) % 9)));
const randomizeWords = (text: string, share: number, random: () => number) =>
  text.replace(/\p{L}{2,}/gu, (word) => (random() < share ? pickRandom(WORDS, random) : word));

function changeValue(element: Element, random: () => number) {
  const share = pickRandom([0.4, 1], random);
  const isNumeric = /\d/.test(getText(element)) && getText(element).length < 40;
  for (const text of getTextNodes(element).slice(0, 5)) {
    text.data = isNumeric ? randomizeDigits(text.data, random) : randomizeWords(text.data, share, random);
  }
  if (element.attribs.src) element.attribs.src = `/media/${createToken(random)}.jpg`;
}

const NEW_TAGS: Record<string, string> = {
  span: 'strong',
  div: 'section',
  p: 'div',
  h1: 'h2',
  h2: 'h3',
  h3: 'h4',
  h4: 'div',
  strong: 'span',
  b: 'span',
  em: 'span',
  small: 'span',
  time: 'span',
  section: 'div',
  article: 'div',
  ul: 'ol',
};

/** Each case has one of these, so that the selector misses. */
export const RENAMINGS: Record<'basic' | 'hard', Record<string, Mutation>> = {
  basic: {
    'hashed names': (redesign) => renameClasses(redesign, () => createToken(redesign.random)),
    'own names only': ({ targets, random }) => {
      const name = createToken(random);
      for (const { attribs } of targets) {
        attribs.class = name;
        delete attribs.id;
      }
    },
  },
  hard: {
    'module names': (redesign) =>
      renameClasses(redesign, (name) => `Ui_${name.split(/[-_]/).at(-1)}__${createToken(redesign.random)}`),
    'utility classes': ({ body, random }) => {
      const utility = () => pickRandom(['flex', 'mt-2', 'text-sm', 'font-bold', 'p-4', 'grid', 'w-full'], random);
      for (const { attribs } of getDescendants(body)) {
        attribs.class = `${utility()} ${utility()}`;
        delete attribs.id;
      }
    },
    'no attributes': ({ body }) => {
      for (const { attribs } of getDescendants(body)) {
        for (const key of Object.keys(attribs)) if (!/^(?:href|src|type|data-truth)$/.test(key)) delete attribs[key];
      }
    },
  },
};

export const CHANGES: Record<'basic' | 'hard', Record<string, Mutation>> = {
  basic: {
    wrappers: ({ body, targets, random }) => {
      const className = createToken(random);
      for (const target of targets) wrapElement(target, className);
      for (const element of getDescendants(body))
        if (element.name === 'div' && random() < 0.1) wrapElement(element, createToken(random));
    },
    banners: ({ body, targets, random }) => {
      const banner = () => createElement('span', createToken(random), pickRandom(NOTICES, random));
      prependChild(body, banner());
      for (const element of [targets[0], ...getAncestors(targets[0])]) {
        if (random() < 0.3 && !POSITION_BOUND_TAG.test(element.name))
          pickRandom([prepend, append], random)(element, banner());
      }
    },
    'new tag': ({ targets }) => {
      for (const target of targets) target.name = NEW_TAGS[target.name] ?? target.name;
    },
    'new value': ({ targets, random }) => targets.forEach((target) => changeValue(target, random)),
    'reordered siblings': ({ targets, random }) => {
      const parent = pickRandom(getAncestors(targets[0]).slice(0, 3), random);
      const children = parent?.children.filter(isTag) ?? [];
      const order = new Map(children.map((child) => [child, random()]));
      for (const child of children.sort((one, other) => order.get(one)! - order.get(other)!))
        appendChild(parent, child);
    },
  },
  hard: {
    'all tags new': ({ body }) => {
      for (const element of getDescendants(body)) element.name = NEW_TAGS[element.name] ?? element.name;
    },
    'all numbers new': ({ body, random }) => {
      const numbers = new Map<string, string>();
      for (const text of getTextNodes(body)) {
        text.data = text.data.replace(/\d+/g, (number) =>
          numbers.getOrInsertComputed(number, () => randomizeDigits(number, random)),
        );
      }
    },
    'wrappers dropped': ({ body, targets, random }) => {
      for (const element of getDescendants(body)) {
        if (element.name !== 'div' || targets.includes(element) || random() > 0.3) continue;
        for (const child of element.children.slice()) prepend(element, child);
        removeElement(element);
      }
    },
    'block moved': ({ body, targets, random }) => {
      const block = getAncestors(targets[0]).find(
        (element) => !POSITION_BOUND_TAG.test(element.name) && getTextNodes(element).length > 3,
      );
      if (block && targets.every((target) => getAncestors(target).includes(block)))
        pickRandom([prependChild, appendChild], random)(body, block);
    },
    'other notices': ({ targets, random }) => {
      const notices = [
        'Closed on public holidays',
        'Download our app',
        'Rated 4.8 by customers',
        'Bestseller',
        '£2.50',
      ];
      for (const element of [targets[0], ...getAncestors(targets[0])]) {
        if (random() < 0.3 && !POSITION_BOUND_TAG.test(element.name))
          pickRandom([prepend, append], random)(
            element,
            createElement('small', createToken(random), pickRandom(notices, random)),
          );
      }
    },
    'value split': ({ targets }) => {
      for (const text of targets.flatMap((target) => getTextNodes(target).slice(0, 1))) {
        const value = text.data.trimStart();
        const cut = /^\p{Sc}|^\S+\s/u.exec(value)?.[0].length;
        if (!cut) continue;
        prepend(text, createElement('span', 'lead', value.slice(0, cut)));
        text.data = value.slice(cut);
      }
    },
    'copy edited': ({ body, random }) => {
      for (const text of getTextNodes(body))
        if (random() < 0.25 && !/\d/.test(text.data)) text.data = randomizeWords(text.data, 0.4, random);
    },
    'named notices': ({ targets, random }) => {
      if (POSITION_BOUND_TAG.test(targets[0].name)) return;
      const [name, className, text] = pickRandom(
        [
          ['span', 'badge', 'Popular'],
          ['span', 'hint', 'Updated 2 days ago'],
          ['a', 'share', 'Share'],
        ],
        random,
      );
      pickRandom([prepend, append], random)(targets[0], createElement(name, className, text));
    },
    'look-alike added': ({ body, targets, random }) => {
      if (targets.length > 1 || POSITION_BOUND_TAG.test(targets[0].name)) return;
      const duplicate = targets[0].cloneNode(true);
      delete duplicate.attribs['data-truth'];
      changeValue(duplicate, random);
      pickRandom([prependChild, appendChild], random)(
        body,
        createElement(
          'aside',
          createToken(random),
          createElement('h3', createToken(random), 'More for you'),
          duplicate,
        ),
      );
    },
    'old value beside new': ({ targets, random }) => {
      for (const target of targets.filter(
        (element) => /^\p{Sc} ?[\d.,]+$/u.test(getText(element)) && !POSITION_BOUND_TAG.test(element.name),
      )) {
        prepend(target, createElement('del', createToken(random), getText(target)));
        changeValue(target, random);
      }
    },
  },
};

/** These take the targets out of the page. */
export const REMOVALS: Record<'basic' | 'hard', Record<string, Mutation>> = {
  basic: {
    'element removed': ({ targets }) => targets.forEach(removeElement),
    'row removed': ({ targets }) => {
      const isRow = (element: Element) =>
        getText(element) !== getText(targets[0]) && getTextNodes(element).length <= 12;
      const row = getAncestors(targets[0]).findLast(isRow);
      for (const element of [...targets, row ?? targets[0]]) removeElement(element);
    },
  },
  hard: {
    'parent removed': ({ targets }) => {
      for (const element of targets.map((target) => (getParent(target).name === 'body' ? target : getParent(target))))
        removeElement(element);
    },
    'number replaced by a notice': ({ targets, random }) => {
      for (const target of targets) {
        const isNumber = /^\P{L}*\d\P{L}*$/u.test(getText(target));
        if (isNumber) prepend(target, createElement(target.name, createToken(random), 'Currently unavailable'));
        removeElement(target);
      }
    },
  },
};
