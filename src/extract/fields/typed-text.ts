import type { Element } from 'domhandler';
import { matchesSelector, selectAll, selectFirst } from '../../page/select.ts';
import { getText } from '../../page/text.ts';
import { parseDate, parseDateTime } from '../values/date.ts';
import type { ValueType } from '../values/types.ts';
import { getCurrentText, isFormerPrice } from './price-text.ts';
import type { FieldMatch } from './selector.ts';

const CHECKBOX = 'input[type=checkbox], input[type=radio]';

/** Returns what `element` states for a field of `type`, where its markup says more than its text. */
export function getTypedText(element: Element, type: ValueType | undefined): string | undefined {
  switch (type) {
    case 'money':
    case 'number':
      return getCurrentText(element) || getText(element);
    case 'date':
    case 'datetime':
      return getMachineDate(element, type === 'date' ? parseDate : parseDateTime);
    case 'boolean': {
      const checkbox = findSelfOrDescendant(element, CHECKBOX);
      return checkbox && String(checkbox.attribs.checked !== undefined);
    }
    default:
      return undefined;
  }
}

/** Drops struck-through and former prices, unless every match is one: the selector then asks for them. */
export function dropFormerPrices(matches: FieldMatch[]): FieldMatch[] {
  if (matches.length < 2) return matches;
  const isFormer = (element: Element): boolean =>
    isFormerPrice(element) || ['del', 's', 'strike'].includes((element.parent as Element).name);
  const current = matches.filter((match) => typeof match === 'string' || !isFormer(match));
  return current.length > 0 ? current : matches;
}

export function findSelfOrDescendant(element: Element, selector: string): Element | undefined {
  return matchesSelector(element, selector) ? element : selectFirst(element, selector);
}

function getMachineDate(element: Element, parse: (text: string) => string | undefined): string | undefined {
  const times = element.attribs.datetime === undefined ? selectAll(element, '[datetime]') : [element];
  const text = times.length === 1 ? times[0]!.attribs.datetime! : '';
  return parse(text) && text;
}
