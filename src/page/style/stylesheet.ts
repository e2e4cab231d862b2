// Splits CSS into style rules. Selectors and declarations stay unparsed, because few rules affect a page's text, and
// a full CSS parser takes longer than parsing the HTML does.

import { matchesMedia } from './media-query.ts';

/** V8 would pretenure an object literal here, and its sliced strings would then retain each page's source. */
export class StyleRule {
  selectorList: string;
  declarations: string;
  /** The full name of the enclosing `@layer`; empty outside any layer. */
  layer: string;

  constructor(selectorList: string, declarations: string, layer: string) {
    this.selectorList = selectorList;
    this.declarations = declarations;
    this.layer = layer;
  }
}

export interface StyleSheet {
  /** In source order, without the rules whose `@media` or `@supports` condition is false. */
  rules: StyleRule[];
  /** Each layer's index in order of first appearance. */
  layerRanks: Map<string, number>;
}

interface BlockContext {
  /** Empty at the top level and inside top-level at-rules. */
  selectorList: string;
  layer: string;
  isActive: boolean;
}

const TOKEN = /[{}"']|\/\*/g;
const STRING = /"(?:[^"\\\n]|\\[^])*"|'(?:[^'\\\n]|\\[^])*'/y;
const COMMENT = /\/\*[^]*?(?:\*\/|$)/g;

/** Nesting lengthens a selector or a layer name at each level. A rule past this length is ignored. */
const MAX_NESTED_LENGTH = 4096;

export function parseStyleSheet(css: string): StyleSheet {
  const sheet: StyleSheet = { rules: [], layerRanks: new Map() };
  const outerContexts: BlockContext[] = [];
  let context: BlockContext = { selectorList: '', layer: '', isActive: true };
  let start = 0;
  let hasComment = false;
  for (TOKEN.lastIndex = 0; TOKEN.test(css);) {
    const index = TOKEN.lastIndex - 1;
    const token = css[index];
    if (token === '*') {
      hasComment = true;
      TOKEN.lastIndex = css.indexOf('*/', index + 1) + 2;
      if (TOKEN.lastIndex === 1) break;
    } else if (token === '"' || token === "'") {
      STRING.lastIndex = index;
      if (css[index - 1] !== '\\' && STRING.test(css)) TOKEN.lastIndex = STRING.lastIndex;
    } else {
      const text = hasComment ? css.slice(start, index).replace(COMMENT, '') : css.slice(start, index);
      if (token === '}') {
        addStatements(sheet, context, text);
        context = outerContexts.pop() ?? context;
      } else {
        const preludeStart = text.lastIndexOf(';') + 1;
        if (preludeStart > 0) addStatements(sheet, context, text.slice(0, preludeStart));
        outerContexts.push(context);
        context = openBlock(sheet, context, text.slice(preludeStart).trim());
      }
      start = index + 1;
      hasComment = false;
    }
  }
  return sheet;
}

/** `text` is the declarations of a style rule, or top-level statements such as `@layer base, utilities;`. */
function addStatements(sheet: StyleSheet, { selectorList, layer, isActive }: BlockContext, text: string): void {
  if (!isActive) return;
  if (selectorList !== '') return void sheet.rules.push(new StyleRule(selectorList, text, layer));
  for (const [, names] of text.matchAll(/@layer\s([^;]+)/g)) {
    for (const name of names!.split(','))
      sheet.layerRanks.getOrInsert(`${layer}.${name.trim()}`, sheet.layerRanks.size);
  }
}

function openBlock(sheet: StyleSheet, outer: BlockContext, prelude: string): BlockContext {
  if (!outer.isActive) return outer;
  if (!prelude.startsWith('@')) {
    const selectorList = outer.selectorList === '' ? prelude : resolveNesting(outer.selectorList, prelude);
    return { selectorList, layer: outer.layer, isActive: selectorList !== '' };
  }
  const [, name, condition] = /^@([\w-]*)\s*(.*)/s.exec(prelude)!;
  if (name === 'layer' && outer.layer.length < MAX_NESTED_LENGTH) {
    const layer = `${outer.layer}.${condition}`;
    sheet.layerRanks.getOrInsert(layer, sheet.layerRanks.size);
    return { ...outer, layer };
  }
  const isActive = name === 'media' ? matchesMedia(condition!) : name === 'supports' && !condition!.startsWith('not');
  return { ...outer, isActive };
}

function resolveNesting(parent: string, nested: string): string {
  if (parent.length * nested.split(/[&,]/).length > MAX_NESTED_LENGTH) return '';
  return nested
    .split(/,(?![^(]*\))/)
    .map((selector) => (selector.includes('&') ? selector : `& ${selector}`).replaceAll('&', () => `:is(${parent})`))
    .join();
}

export interface Declaration {
  property: string;
  value: string;
  isImportant: boolean;
}

/** Properties and values are lower-cased. */
export function parseDeclarations(text: string): Declaration[] {
  const declarations: Declaration[] = [];
  for (const declaration of text.replace(COMMENT, '').toLowerCase().split(';')) {
    const colon = declaration.indexOf(':');
    if (colon < 0) continue;
    const [value, priority] = declaration.slice(colon + 1).split('!');
    const property = declaration.slice(0, colon).trim();
    declarations.push({ property, value: value!.trim(), isImportant: priority?.trim() === 'important' });
  }
  return declarations;
}
