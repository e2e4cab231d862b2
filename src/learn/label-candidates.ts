import { type Element, isTag, type Text } from 'domhandler';
import { getRolesFromWords, ROLES } from '../extract/adaptive/lexicon.ts';
import { getColumnHeader } from '../manifest/rules/column.ts';
import { compileLabelQuery, type LabelQuery, listPageTextNodes } from '../manifest/rules/label.ts';
import { getAncestorsAndSelf, getDirectTextNodes } from '../manifest/rules/sole.ts';
import { getElementsByTagName } from '../page/elements.ts';
import { getParentElement, getPreviousElement } from '../page/matcher.ts';
import type { Page } from '../page/page.ts';
import { selectFirst } from '../page/select.ts';
import { BLOCK_TAGS, getText } from '../page/text.ts';
import { type RuleCandidate, sortByCost } from './candidate.ts';
import { computeNameSimilarity, computeRoleCost, type FieldExample, matchValue, normalizeName } from './example.ts';
import type { Occurrence } from './occurrences.ts';
import { getCompoundSelectors, getTagSelector, isPageSpecific, type SelectorContext } from './selector-candidates.ts';

export type MarkupContext = SelectorContext & { example: FieldExample };
export type MarkupRule = Omit<RuleCandidate, 'source' | 'transforms'> & { transforms?: string[] };

/** Rules that use the text before the value as its label. They yield nothing on a page without that label. */
export function generateLabelRules(page: Page, occurrence: Occurrence, context: MarkupContext): MarkupRule[] {
  const { element, attribute, excludedChild, textNode } = occurrence;
  const { example, scope } = context;
  const texts = page.memoize(listPageTextNodes);
  const start = textNode ? getDirectTextNodes(element)[textNode - 1] : findFirstText(element, excludedChild);
  if (attribute || !start) return [];
  const index = texts.indexOf(start);
  const preceding = texts
    .slice(Math.max(index - 3, 0), Math.max(index, 0))
    .findLast(({ data }) => /[\p{L}\d]/u.test(data));
  const prefix = /^[^:：]{1,40}[:：]/.exec(getText(start))?.[0];
  const labelNode = prefix && !example.text.startsWith(prefix.slice(0, -1)) ? start : preceding;
  if (!labelNode || getColumnHeader(element)) return [];
  const text = labelNode === start ? prefix! : getText(labelNode);
  const hasColon = /[:：]$/.test(text) || /^\s*[:：]/.test(texts[texts.indexOf(labelNode) + 1]?.data ?? '');
  const labelCost = computeLabelCost(labelNode, text, hasColon, context);
  if (labelCost === undefined) return [];

  const label = text.replace(/^[^\p{L}\d]+/u, '');
  const container = getAncestorsAndSelf(labelNode.parent as Element).find((ancestor) =>
    getAncestorsAndSelf(element).includes(ancestor),
  );
  // On another page, the label may be followed by several such links or list items.
  const part = getAncestorsAndSelf(element)
    .slice(0, 3)
    .find(
      (ancestor, height, ancestors) =>
        /^(?:a|li)$/.test(ancestor.name) && !ancestors.slice(0, height + 1).includes(container!),
    )?.name;
  const names = getAncestorsAndSelf(labelNode.parent as Element)
    .slice(0, scope ? 1 : 8)
    .flatMap((ancestor) => getCompoundSelectors(ancestor, context).slice(0, 1));
  const without = excludedChild && getCompoundSelectors(excludedChild, context)[0]!.css;
  const lang = getElementsByTagName(page, 'html')[0]?.attribs.lang ?? '';
  // The label's tags keep the same words in a description or a menu from matching.
  const [holder, outer] = getAncestorsAndSelf(labelNode.parent as Element).map(getTagSelector);
  const tags = BLOCK_TAGS.has(holder!) ? holder : `${outer} > ${holder}`;
  const containers = [
    tags,
    findAsideSelector(element, context),
    ...sortByCost(names)
      .slice(0, 4)
      .map(({ css }) => css),
  ];
  const attempts: { within: string | undefined; first?: true }[] = [
    ...containers.map((within) => ({ within })),
    { within: tags, first: true },
  ];
  for (const { within, first } of attempts) {
    const query: LabelQuery = { label, within: within === 'div' ? undefined : within, part };
    const value = compileLabelQuery(query)(page, { scope, without, first });
    const match = value === undefined ? undefined : matchValue(example, value, page, lang);
    if (!match || match.cost > occurrence.matchCost + 1) continue;
    // Each item of a list has the same labels.
    const isRepeated = !scope && texts.filter(({ data }) => data === labelNode.data).length > 1;
    const cost =
      labelCost + match.cost - occurrence.matchCost + (within === tags && !first ? 0 : 0.5) + (isRepeated ? 0.5 : 0);
    const anonymousElement = isRepeated ? element : undefined;
    return [
      {
        rule: { ...query, without, first },
        isOneOfMany: first,
        transforms: match.transforms,
        cost,
        anonymousElement,
        isSpecific: true,
        family: label.replace(/[:：]?$/, ':'),
      },
    ];
  }
  return [];
}

/** `sole` skips a sidebar or a related item unless the rule names it. */
export function findAsideSelector(element: Element, context: MarkupContext): string | undefined {
  return getAncestorsAndSelf(element)
    .flatMap((ancestor) => getCompoundSelectors(ancestor, context))
    .find(({ css }) => /^(?:aside|footer|nav)$/.test(css) || getRolesFromWords(normalizeName(css)) & ROLES.aside)?.css;
}

function findFirstText(element: Element, excludedChild: Element | undefined): Text | undefined {
  for (const child of element.children) {
    if (child === excludedChild || getText(child) === '') continue;
    return isTag(child) ? findFirstText(child, undefined) : (child as Text);
  }
  return undefined;
}

/** Returns the cost of `text` as a label, or undefined if it is probably data. */
function computeLabelCost(node: Text, text: string, hasColon: boolean, context: MarkupContext): number | undefined {
  const holders = getAncestorsAndSelf(node.parent as Element).filter(
    (holder, height) =>
      height < 3 && getText(holder).length <= text.length + 2 && normalizeName(getText(holder)) === normalizeName(text),
  );
  const similarity = computeNameSimilarity(context.example, text);
  const isDeclared =
    hasColon ||
    holders.some(({ name, attribs }) => /^(?:th|dt|label)$/.test(name) || /label|key|term/i.test(attribs.class ?? ''));
  const isWords = /^(?=.*\p{L}).{1,40}$/u.test(text) && (isDeclared || similarity > 0 || !/\d/.test(text));
  // Words inside the page's heading, or inside a longer link, are data.
  const isData = getAncestorsAndSelf(holders[0]).some(
    (outer) => outer.name === 'h1' || ('href' in outer.attribs && !holders.includes(outer) && !context.scope),
  );
  if (!isWords || isPageSpecific(text, context) || isData) return undefined;
  const roleCost = computeRoleCost(context.example, text);
  if (isDeclared || similarity > 0) return 0.9 - 0.7 * similarity + roleCost;
  const outer = holders.at(-1);
  if (!outer) return (text.includes(' ') ? 5 : 4) + roleCost;
  // A link, or a heading above a price, is the name of an item.
  const parent = getParentElement(outer) ?? outer;
  const isHeading = holders.some(({ name }) => /^h\d$/.test(name));
  const hasPrice = (card: Element): boolean => /\p{Sc}/u.test(getText(card));
  const cards = parent
    .parent!.children.filter(isTag)
    .filter(({ name, attribs }) => name === parent.name && attribs.class === parent.attribs.class);
  const isLink = outer.name !== 'td' && [...holders, parent].some(({ attribs }) => /^[^#]+$/.test(attribs.href ?? ''));
  if (isLink || (isHeading && hasPrice(parent)) || (parent.name !== 'tr' && cards.length > 2 && cards.every(hasPrice)))
    return undefined;
  // In `<b>3</b> <i>beds</i>`, the word labels the value before it.
  if (getPreviousElement(outer) && !selectFirst(outer, '+ *')) return undefined;
  const isPair = !getPreviousElement(outer) && parent.children.filter(isTag).length <= 2;
  return (isHeading || isPair || outer.name === 'td' ? 3 : 5) + roleCost;
}
