import { type Element, isTag } from 'domhandler';
import { getAttribute, hasAttribute } from '../../page/nodes.ts';
import { isExpandable, isHidden } from '../../page/visibility.ts';
import type { Box } from './box.ts';
import { Hint } from './hints.ts';
import { Kind } from './tags.ts';

const HIDING_CLASS = /(?:^|\s)(?:sr-only|visually-?hidden|screen-reader-text|hidden|d-none)(?:\s|$)/;
const RESPONSIVE_DISPLAY_CLASS = /(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table|contents)/;
const BOILERPLATE_ROLE = /^(?:navigation|menu|menubar|contentinfo|dialog|alertdialog)$/;
const PRUNABLE_HINTS = Hint.mayHide | Hint.navigation | Hint.footer | Hint.overlay;

/** True if `element` is certainly not content, so that its subtree is skipped. This avoids tokenizing most menus. */
export function shouldPrune(element: Element, box: Box): boolean {
  return (box.hints & PRUNABLE_HINTS) !== 0 && (isBoilerplateLandmark(element, box) || isInvisible(element, box));
}

function isBoilerplateLandmark(element: Element, box: Box): boolean {
  if ((box.hints & ~Hint.mayHide & PRUNABLE_HINTS) === 0) return false;
  const { name } = element;
  if (name === 'nav' || name === 'dialog' || getAttribute(element, 'aria-modal') === 'true') return true;
  if (name === 'footer') return !hasAncestorHint(box, Hint.main | Hint.article | Hint.quote | Hint.figure | Hint.forum);
  // A restaurant menu is also a list with this hint, but has no links.
  if (name === 'ul' && box.hints & Hint.navigation && startsWithLink(element)) return !hasAncestorHint(box, Hint.main);
  return BOILERPLATE_ROLE.test(getAttribute(element, 'role') ?? '');
}

function hasAncestorHint(box: Box, hints: number): boolean {
  for (let outer = box.parent; outer.depth > 2; outer = outer.parent) if (outer.hints & hints) return true;
  return false;
}

function startsWithLink(list: Element): boolean {
  return list.children.find(isTag)?.children.find(isTag)?.name === 'a';
}

function isInvisible(element: Element, box: Box): boolean {
  if (!(box.hints & Hint.mayHide)) return false;
  const classes = getAttribute(element, 'class') ?? '';
  const hides =
    element.name === 'noscript' ||
    /visibility\s*:\s*hidden/i.test(getAttribute(element, 'style') ?? '') ||
    (HIDING_CLASS.test(classes) && !RESPONSIVE_DISPLAY_CLASS.test(classes)) ||
    // On an inline element, aria-hidden marks visible text that is duplicated for screen readers.
    (box.kind >= Kind.block && getAttribute(element, 'aria-hidden') === 'true') ||
    isHidden(element);
  // Collapsed panels and inactive carousel slides count as visible.
  const isPanel = hasAttribute(element, 'aria-labelledby') && !hasAttribute(element, 'role');
  return hides && !isPanel && !/carousel|slide/i.test(classes) && !isExpandable(element);
}
