import type { Element } from 'domhandler';
import { getParentElement } from './matcher.ts';
import { getDocumentStyles } from './style/document-styles.ts';

export { isExpandable } from './text/omission.ts';

/** Whether the element's own `display` or `visibility` hides it. Its ancestors are not considered. */
export function isHidden(element: Element): boolean {
  return getDocumentStyles(element).isHidden(element);
}

/** Whether neither the element nor an ancestor is hidden. */
export function isVisible(element: Element): boolean {
  return createVisibilityTest(element)(element);
}

/** A stable sort that moves hidden elements behind visible ones. Strings count as visible. */
export function sortVisibleFirst<Match extends Element | string>(matches: Match[]): Match[] {
  const element = matches.length > 1 ? matches.find((match) => typeof match !== 'string') : undefined;
  if (element === undefined) return matches;
  const test = createVisibilityTest(element as Element);
  const { visible = [], hidden = [] } = Object.groupBy(matches, (match) =>
    typeof match === 'string' || test(match) ? 'visible' : 'hidden',
  );
  return [...visible, ...hidden];
}

/** Memoized, so that the ancestors that matches share are tested once. */
export function createVisibilityTest(anyElement: Element): (element: Element) => boolean {
  const styles = getDocumentStyles(anyElement);
  const results = new Map<Element, boolean>();
  const test = (element: Element | undefined): boolean =>
    element === undefined ||
    results.getOrInsertComputed(
      element,
      () => test(getParentElement(element)) && element.name !== 'noscript' && !styles.isHidden(element),
    );
  return test;
}
