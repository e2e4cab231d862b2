import { type Element, isTag } from 'domhandler';
import { getElementsByTagName } from '../../page/elements.ts';
import { getAttribute, hasAttribute } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { DISPLAY_ATTRIBUTE } from '../../page/style/document-styles.ts';

export const BOILERPLATE_TAGS = new Set(['nav', 'header', 'footer', 'aside', 'dialog', 'svg']);
const BOILERPLATE_ROLE = /^(?:navigation|banner|contentinfo|complementary|search|menu|(?:alert)?dialog)$/;
/** Matched at the end of a name, because `sidebar-layout` wraps the content. */
const BOILERPLATE_NAME =
  /(?:side-?bar|nav(?:bar|igation)?|menu|footer|masthead|topbar|dropdown|widget-area|(?:^|\s|site-?)header)(?:[-_]?(?:left|right|\d))?(?:\s|$)/i;
const WRAPPER_NAME = /\b(?:has|with|no|without|layout|content)[-_]/i;
const HIDING_CLASS = /(?:^|\s)(?:hidden|hide|d-none|sr-only|visually-?hidden|screen-reader-text|modal)(?:\s|$)/;

/** Returns the id and class attributes as one string. */
export function getNames(element: Element): string {
  return `${getAttribute(element, 'id') ?? ''} ${getAttribute(element, 'class') ?? ''}`.slice(0, 300);
}

/** True if the tag or role of `element` marks it as navigation, a header, a footer, a sidebar or a dialog. */
export function isBoilerplateLandmark(element: Element): boolean {
  const role = getAttribute(element, 'role');
  return BOILERPLATE_TAGS.has(element.name) || (role !== undefined && BOILERPLATE_ROLE.test(role));
}

/** Like `isBoilerplateLandmark`, and also by id or class. */
export function isBoilerplate(element: Element): boolean {
  if (isBoilerplateLandmark(element)) return true;
  const names = getNames(element);
  return BOILERPLATE_NAME.test(names) && !WRAPPER_NAME.test(names) && !/^(?:html|body|main)$/.test(element.name);
}

/** Reads attributes only, so that classifying an ordinary page never parses its style sheets. */
export function isHiddenByMarkup(element: Element): boolean {
  if (hasAttribute(element, 'hidden') || getAttribute(element, 'type') === 'hidden') return true;
  if (getAttribute(element, DISPLAY_ATTRIBUTE) === 'none') return true;
  const style = getAttribute(element, 'style');
  const classes = getAttribute(element, 'class');
  return (
    (style !== undefined && /display\s*:\s*none/i.test(style)) || (classes !== undefined && HIDING_CLASS.test(classes))
  );
}

/** Returns `element` or its nearest ancestor that satisfies `predicate`, among the first `maxCount` of them. */
export function findClosest(
  element: Element,
  predicate: (element: Element) => boolean,
  maxCount = Infinity,
): Element | undefined {
  for (let node: Element['parent'] = element; node && isTag(node) && maxCount-- > 0; node = node.parent) {
    if (predicate(node)) return node;
  }
  return undefined;
}

/** Returns `<main>`, or the element with that role among the first `<div>` elements. */
export function findMainLandmark(page: Page): Element | undefined {
  return (
    getElementsByTagName(page, 'main').find((main) => !hasAttribute(main, 'hidden')) ??
    getElementsByTagName(page, 'div')
      .slice(0, 100)
      .find((div) => getAttribute(div, 'role') === 'main')
  );
}
