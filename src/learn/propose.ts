import { type Element, isTag, isText } from 'domhandler';
import { isRecord } from '../core/record.ts';
import { classifyValue, getClasses } from '../extract/adaptive/lexicon.ts';
import { getSiblingIndex } from '../extract/adaptive/node-context.ts';
import { getCurrentText } from '../extract/fields/price-text.ts';
import { getMatchValue } from '../extract/fields/selector.ts';
import { parseDate } from '../extract/values/date.ts';
import { getPageLocale } from '../extract/values/locale.ts';
import { parseMoney } from '../extract/values/money.ts';
import { getColumnHeader } from '../manifest/rules/column.ts';
import { getAncestorsAndSelf } from '../manifest/rules/sole.ts';
import { getAllElements } from '../page/elements.ts';
import { getPreviousElement } from '../page/matcher.ts';
import type { Page } from '../page/page.ts';
import { selectAll, selectFirst } from '../page/select.ts';
import { BLOCK_TAGS, getText, NON_RENDERED_TAGS } from '../page/text.ts';
import { sortByCost } from './candidate.ts';
import { createExample, type FieldExample, isScalar, type JsonScalar, normalizeName } from './example.ts';
import { listJsonNodes } from './json-paths.ts';
import { getStructuralPath } from './item-selector.ts';
import { computeAncestorCost } from './occurrences.ts';
import { getCompoundSelectors } from './selector-candidates.ts';

interface ProposedCell {
  element: Element;
  value: string;
  isAttribute?: boolean;
  /** The column name, if the markup states it. */
  name?: string | undefined;
}

/** An item's cells, by a key that is the same for one column of all items. */
type ProposedRow = Map<string, ProposedCell>;

const ITEM_TAG = /^(?:li|tr|article|div|section|a|dt|figure|\w+-[\w-]+)$/;
const SAMPLE_SIZE = 20;
const MIN_LIST_SCORE = 15;
const MAX_COLUMNS = 12;
const NO_FIELD = { name: '' };

/** Returns the values of one item of the page's main list as examples, or none if the page has no list. */
export function proposeExamples(page: Page): FieldExample[] {
  const groups = Map.groupBy(
    getAllElements(page).filter(({ name }) => ITEM_TAG.test(name)),
    (element) =>
      `${getStructuralPath(element)}.${element.name === 'tr' ? '' : (getClasses(element)[0]?.replace(/\d+|odd|even/g, '') ?? '')}`,
  );
  const tables = [...groups.values()]
    .filter((items) => items.length > (items.every(isCard) ? 1 : 2))
    .map((items) => tabulateItems(page, items))
    .filter(({ keys, cost }) => cost < -MIN_LIST_SCORE && keys.some((key) => key !== 'href' && key !== 'src'));
  const [best] = sortByCost(tables);
  if (!best) return [];
  // The example row should distinguish as many columns as possible.
  const countDistinct = (row: ProposedRow): number =>
    new Set(best.keys.flatMap((key) => row.get(key)?.value ?? [])).size;
  const [row] = best.rows.toSorted((left, right) => countDistinct(right) - countDistinct(left));
  const keyByValue = new Map(best.keys.filter((key) => row!.has(key)).map((key) => [row!.get(key)!.value, key]));
  const examples = new Map<string, FieldExample>();
  for (const key of keyByValue.values().take(MAX_COLUMNS)) {
    const cell = row!.get(key)!;
    const stem = inferColumnName(cell, examples.size === 0);
    let name = stem;
    for (let number = 2; examples.has(name); number++) name = `${stem}_${number}`;
    const toExample = ({ value, isAttribute }: ProposedCell): FieldExample =>
      createExample(
        name,
        (!isAttribute && isPrice(value) ? parseMoney(value, { locale: getPageLocale(page) })?.amount : undefined) ??
          value,
      );
    const otherItems = best.rows.flatMap((other) => other.get(key) ?? []).map(toExample);
    examples.set(name, { ...toExample(cell), otherItems });
  }
  return [...examples.values()];
}

/** Returns the first record of the largest array of records in `json` as examples. */
export function proposeJsonExamples(json: unknown): FieldExample[] {
  const tables = listJsonNodes(json).flatMap(({ value }) => {
    if (!Array.isArray(value) || value.length < 2 || !value.every(isRecord)) return [];
    const cells = Object.entries(value[0]!).filter(
      ([key, cell]) => isScalar(cell) && cell !== '' && value.some((other) => other[key] !== cell),
    );
    return cells.length > 1 ? [{ cells, cost: -value.length * cells.length }] : [];
  });
  return (sortByCost(tables)[0]?.cells ?? [])
    .slice(0, MAX_COLUMNS)
    .map(([key, cell]) => createExample(key, cell as JsonScalar));
}

/** Finds the columns of a sample of `items`. The cost is lowest for a long, regular list with much text. */
function tabulateItems(page: Page, items: Element[]): { rows: ProposedRow[]; keys: string[]; cost: number } {
  const sample = items.slice(0, SAMPLE_SIZE);
  const rows = sample.map((item) => readCells(page, item));
  const columns = [
    ...Map.groupBy(
      rows.flatMap((row) => [...row]),
      ([key]) => key,
    ),
  ].filter(([, cells]) => cells.length > rows.length / 2 && new Set(cells.map(([, { value }]) => value)).size > 1);
  const cells = columns.flatMap(([, entries]) => entries.map(([, cell]) => cell));
  const size = cells.reduce((sum, cell) => sum + (cell.isAttribute ? 5 : 10 + Math.min(cell.value.length, 40)), 0);
  // The rows of a grid, or the sections of an article, contain many values of which few recur.
  const regularity = cells.length / sample.reduce((sum, item) => sum + listValueElements(item).length + 2, 0);
  const weight = Math.sqrt(regularity * columns.length * Math.max(1, items.length / SAMPLE_SIZE));
  // A container's name, such as `sidebar`, may mislead, so it lowers the rank but does not exclude the list.
  const prior = (isCard(items[1]!) ? 3 : 1) * (computeAncestorCost(page, items[0]!, NO_FIELD) > 0 ? 0.02 : 1);
  return { rows, keys: columns.map(([key]) => key), cost: -size * prior * weight };
}

/** Returns an item's texts, its main link and its first image. */
function readCells(page: Page, item: Element): ProposedRow {
  const cells: ProposedRow = new Map();
  const next = item.name === 'dt' ? selectFirst(item, '+ dd') : undefined;
  if (next) cells.set('dd', { element: next, value: getText(next), name: 'description' });
  // The main link is the one with the longest text in the heading, or else in the item.
  const links = selectAll(item, ':scope[href], a[href]').filter(
    ({ attribs }) => !/^\s*(?:#|javascript:|$)/.test(attribs.href!),
  );
  const [link] = sortByCost(
    links.map((element) => ({ element, cost: -getText(element).length - (isInHeading(element) ? 1e4 : 0) })),
  );
  for (const element of listValueElements(item).slice(0, 40)) {
    if (computeAncestorCost(page, element, NO_FIELD, item) > 0 || isLabel(element)) continue;
    const ancestors = getAncestorsAndSelf(element);
    const steps = ancestors.slice(0, ancestors.indexOf(item));
    const path = steps.map((step) =>
      step.name === 'td'
        ? `td${getSiblingIndex(step)}`
        : `${step.name}.${getClasses(step)[0] ?? getSiblingIndex(step)}`,
    );
    const text = getCurrentText(element);
    const previous = getPreviousElement(element);
    const [, prefix, remainder] =
      /^(\p{L}[\p{L} ]{1,19}): (.+)$/u.exec(/^(?:h\d|a|td)$/.test(element.name) ? '' : text) ?? [];
    const label = prefix ?? (previous && isLabel(previous) ? getText(previous) : undefined);
    const cell = steps.find(({ name }) => name === 'td');
    // A label, a currency or the main link identifies a cell better than its index, which an optional element shifts.
    const role =
      element === link?.element && isInHeading(element)
        ? 'title'
        : !element.attribs.class && !cell && isPrice(text)
          ? 'price'
          : undefined;
    const name = (cell && getColumnHeader(cell)) ?? label;
    cells.getOrInsert(label ?? role ?? path.join(' '), { element, value: remainder ?? text, name });
  }
  const image = selectFirst(item, 'img[src]:not([src^="data:"])');
  for (const [element, attribute, name] of [
    [link?.element, 'href', 'url'],
    [image, 'src', 'image'],
  ] as const) {
    if (element)
      cells.set(attribute, {
        element,
        name,
        isAttribute: true,
        value: getMatchValue(page, element, { css: '', attribute }),
      });
  }
  return cells;
}

function isCard(item: Element): boolean {
  return selectFirst(item, 'h2, h3, h4, img') !== undefined;
}

function isInHeading(element: Element): boolean {
  return getAncestorsAndSelf(element)
    .slice(0, 3)
    .some(({ name }) => /^(?:h\d|dt)$/.test(name));
}

function isPrice(text: string): boolean {
  return classifyValue(text.toLowerCase()) === 'money';
}

function isLabel(element: Element): boolean {
  const isFirstOfTwo = !getPreviousElement(element) && element.parent!.children.filter(isTag).length === 2;
  const isMarked = /^(?:dt|th|label)$/.test(element.name) || /\b(?:label|key|k)\b/.test(element.attribs.class ?? '');
  return isFirstOfTwo && (isMarked || getText(element).endsWith(':'));
}

/** Returns the outermost elements that have direct text, or whose parts form one price. */
function listValueElements(element: Element): Element[] {
  if (NON_RENDERED_TAGS.has(element.name) || element.name === 'button') return [];
  if (element.children.some((child) => isText(child) && /[\p{L}\d]/u.test(child.data))) return [element];
  const children = element.children.filter(isTag);
  const parts = children.flatMap(listValueElements);
  const isSplitPrice =
    parts.length > 0 &&
    parts.length < 4 &&
    !children.some(({ name }) => BLOCK_TAGS.has(name)) &&
    parts.every((part) => /^\P{L}*$/u.test(getText(part)) || isPrice(`1 ${getText(part)}`)) &&
    parts.some((part) => /\d/.test(getText(part)) && !isPrice(getText(part))) &&
    /^\D*\d[\d.,' ]*\D*$/.test(getCurrentText(element)) &&
    isPrice(getCurrentText(element));
  return isSplitPrice ? [element] : parts;
}

function inferColumnName({ element, value, name }: ProposedCell, isFirst: boolean): string {
  if (name !== undefined && normalizeName(name) !== '') return normalizeName(name).replaceAll(' ', '_');
  const names = getCompoundSelectors(element, { example: NO_FIELD, pageSpecificWords: [] })
    .filter(({ css, cost }) => cost < 3 && /^(?:\.|\[(?!rel))/.test(css))
    .map(({ css }) => normalizeName(css.replace(/^\[[^=]*=|.*__(?=[a-z])/, '')));
  const known = /\b(?:price|title|name|date|author|rating)\b/.exec(names.join(' | '))?.[0];
  if (known ?? isInHeading(element)) return known ?? 'title';
  if (isPrice(value)) return 'price';
  if (element.name === 'time' || (value.length < 30 && parseDate(value))) return 'date';
  // A class names a column only if all its parts are words. `u-txt-xs` is a style.
  const words = names.find(
    (text) => text !== '' && text.split(' ').every((word) => /^(?=.*[aeiouy])[a-z]{3,}$/.test(word)),
  );
  return words?.replaceAll(' ', '_') ?? (isFirst ? 'title' : /^[\d.,]+$/.test(value) ? 'number' : 'text');
}
