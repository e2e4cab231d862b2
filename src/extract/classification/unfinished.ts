import { type AnyNode, type Element, isComment, isTag, isText, type ParentNode } from 'domhandler';
import { getElementsByTagName } from '../../page/elements.ts';
import { getAttribute, hasAttribute } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { getRawText, NON_RENDERED_TAGS } from '../../page/text.ts';
import { isVisible } from '../../page/visibility.ts';
import { classifyPage } from './classify-page.ts';
import {
  BOILERPLATE_TAGS,
  findClosest,
  findMainLandmark,
  getNames,
  isBoilerplate,
  isHiddenByMarkup,
} from './landmarks.ts';
import { isPlaceholder, PROGRESS_MESSAGE } from './placeholder.ts';
import { getExecutableScripts } from './shell.ts';

const SKELETON_NAME = /skeleton|shimmer|animate-pulse|placeholder-(?:glow|wave)/i;
/** Parts of a page that scripts fill, but never with its content. */
const PERIPHERAL_NAME =
  /(?<![a-z])ad(?:s|space|slot)?(?![a-z])|advert|adsby|gpt|dfp|sponsor|taboola|outbrain|cookie|consent|modal|popup|lightbox|drawer|toast|tooltip|share|social|newsletter|captcha|breadcrumb|login|signup/i;
/** An empty element with such a name is a control, or stays empty until the user acts. */
const CONTROL_NAME =
  /icon|button|trigger|menu|nav|header|footer|banner|dialog|overlay|player|video|image|chat|messenger|survey|notif|error|alert|status|form(?!at)|\btoc\b|progress|anchor|sizer|spacer|divider|separator|announcer|outlet|analytics|track|pixel|session|insights/i;
const NON_CONTENT_TAGS = new Set([...NON_RENDERED_TAGS, 'button', 'select', 'textarea', 'pre', 'code', 'label', 'a']);
const EMBEDDED_TAGS = new Set([
  'img',
  'picture',
  'iframe',
  'video',
  'audio',
  'canvas',
  'object',
  'embed',
  'input',
  'select',
  'textarea',
  'hr',
]);
const SECTION_TAGS = new Set(['div', 'section', 'ul', 'ol', 'dl', 'table', 'article']);
const TEXT_BINDINGS = ['x-text', 'x-html', 'v-text', 'v-html', 'ng-bind', 'data-bind'];
const HYDRATION_MARKER = /^(?:v-if|\[.{0,3}|\]|)$/;
const HEADING = /^h[1-6]$/;
/** SvelteKit sends the result of a promise in a later script. */
const STREAMED_PROMISE = /__sveltekit_\w+\.resolve\(/;
const ID_REFERENCE = /(?:getElementById\(\s*["'`]|["'`]#)([\w:.-]{1,80})["'`]/g;
const DOM_WRITE =
  /inner(?:HTML|Text)|textContent|append|insertAdjacent|replaceChildren|\.(?:html|text|load|mount|render)\(/;
/** A longer inline script is a library or serialized data. */
const MAX_SCRIPT_LENGTH = 50_000;

/** Returns why the page's scripts must still run before it shows its content, or undefined. */
export function getUnfinishedReason(page: Page): string | undefined {
  const { hasScripts, isShell } = classifyPage(page);
  if (!hasScripts) return undefined;
  if (isShell) return 'the page is an app shell';
  if (getExecutableScripts(page).some((script) => STREAMED_PROMISE.test(getRawText(script).slice(0, 200)))) {
    return 'a streamed promise is pending';
  }
  // React streams the content of a Suspense boundary later, and marks its position with a template.
  const templates = getElementsByTagName(page, 'template');
  if (templates.some((template) => /^B:\w+$/.test(getAttribute(template, 'id') ?? '') && isInContent(template))) {
    return 'a Suspense boundary is pending';
  }
  const emptyContainers: Element[] = [];
  const reason = inspectTree(findMainLandmark(page) ?? page.document, emptyContainers);
  if (reason || emptyContainers.length === 0) return reason;
  const targets = findScriptTargets(page);
  const isFilled = emptyContainers.some((element) => targets.has(getAttribute(element, 'id')!) && isInContent(element));
  return isFilled ? 'a script fills an empty section' : undefined;
}

/** Returns the first reason in the subtree of `node`. Subtrees that cannot hold content are skipped. */
function inspectTree(node: ParentNode, emptyContainers: Element[]): string | undefined {
  if (isTag(node)) {
    if (NON_CONTENT_TAGS.has(node.name) || BOILERPLATE_TAGS.has(node.name)) return undefined;
    const reason = inspectAttributes(node) ?? inspectElement(node, emptyContainers);
    if (reason && isInContent(node)) return reason;
  }
  for (const child of node.children) {
    const reason = isTag(child) ? inspectTree(child, emptyContainers) : undefined;
    if (reason) return reason;
  }
  return undefined;
}

function inspectAttributes(element: Element): string | undefined {
  if (getAttribute(element, 'aria-busy') === 'true') return 'an element is aria-busy';
  const trigger = getAttribute(element, 'hx-trigger') ?? getAttribute(element, 'data-hx-trigger');
  return trigger && /(?:^|,)\s*(?:load|revealed|intersect)\b/.test(trigger)
    ? 'an htmx element loads its content'
    : undefined;
}

/** Returns the reason that `element` gives. Adds it to `emptyContainers` if only a script's code can tell. */
function inspectElement(element: Element, emptyContainers: Element[]): string | undefined {
  const { name, children } = element;
  if (name === 'tbody' && isBlank(element) && hasHeaderRow(element)) return 'a table body is empty';
  if (name.includes('-') && isUndefinedCustomElement(element)) return `the custom element <${name}> is not defined`;
  if (HEADING.test(name) && precedesOnlyMarkers(element)) return 'a section under a heading is empty';
  if (children.length > 3) return undefined;
  const text = children.find((child) => isText(child) && child.data.length < 200 && child.data.trim() !== '');
  if (text) return inspectText(element, getRawText(text).trim());
  if (children.some(isTag)) return undefined;
  if (!isBlank(element) || EMBEDDED_TAGS.has(name)) return undefined;
  const { attribs } = element;
  if (findClosest(element, (node) => SKELETON_NAME.test(getAttribute(node, 'class') ?? ''), 2))
    return 'the page shows a skeleton';
  if (TEXT_BINDINGS.some((binding) => binding in attribs)) return 'a template binding is not filled';
  if (!SECTION_TAGS.has(name) && name !== 'p' && name !== 'span') return undefined;
  if (!attribs.id && !SECTION_TAGS.has(name)) return undefined;
  if (CONTROL_NAME.test(getNames(element))) return undefined;
  if (SECTION_TAGS.has(name) && isWholeSection(element)) return 'a section under a heading is empty';
  if (attribs.id) emptyContainers.push(element);
  return undefined;
}

function inspectText(element: Element, text: string): string | undefined {
  if (NON_RENDERED_TAGS.has(element.name) || text.length > 80) return undefined;
  const isProgress = /(?:\.\.|…)$/.test(text) && PROGRESS_MESSAGE.test(text) && isStatusElement(element);
  if (isProgress || (isPlaceholder(text) && !isHeadingOrCell(element, text))) return 'the page shows a loading message';
  const isMustache = text.includes('{{') && /\{\{ ?[\w$.]+[^{}]*\}\}/.test(text);
  return isMustache ? 'a template binding is not filled' : undefined;
}

/** "Loading" without an ellipsis is a subject in a heading, and a value in a table. */
function isHeadingOrCell({ name }: Element, text: string): boolean {
  return /^(?:h\d|t[dh]|dt|em|strong|b|i)$/.test(name) && !/[.…]/.test(text);
}

function isStatusElement(element: Element): boolean {
  const { role, 'aria-live': live, id, colspan } = element.attribs;
  const isMarked =
    role === 'status' || (live ?? id ?? colspan) !== undefined || /load|spin|pending/i.test(getNames(element));
  return (
    !HEADING.test(element.name) &&
    (isMarked || (element.name !== 'p' && isWholeSection(element)) || isOnlyChildOfTarget(element))
  );
}

function isOnlyChildOfTarget(element: Element): boolean {
  const parent = element.parent as Element;
  return (
    parent.attribs?.id !== undefined &&
    parent.children.every((node) => node === element || HEADING.test((node as Element).name) || isBlank(node))
  );
}

function isUndefinedCustomElement(element: Element): boolean {
  const { name, attribs, children } = element;
  if (/^(?:i-)?amp/.test(name)) return false;
  if (PERIPHERAL_NAME.test(name) || CONTROL_NAME.test(name)) return false;
  if (name === 'turbo-frame' || name === 'include-fragment') return 'src' in attribs && !('complete' in attribs);
  const elements = children.filter(isTag);
  if (elements.some((child) => 'shadowrootmode' in child.attribs)) return false;
  // A slotted child is displayed inside a shadow tree, which only the element's script can attach.
  return elements.some((child) => 'slot' in child.attribs) || (elements.length === 0 && isBlank(element));
}

function hasHeaderRow(body: Element): boolean {
  return hasAttribute(body, 'id') || body.parent!.children.some((node) => node !== body && !isBlank(node));
}

/** True if `node` displays no text and no embedded content. */
function isBlank(node: AnyNode): boolean {
  if (isText(node)) return node.data.trim() === '';
  if (!isTag(node)) return true;
  return !EMBEDDED_TAGS.has(node.name) && (NON_RENDERED_TAGS.has(node.name) || node.children.every(isBlank));
}

/** True if `element`, or a wrapper around it, is all that lies between a heading and the end of its section. */
function isWholeSection(element: Element, depth = 0): boolean {
  const [previous, next] = [findSibling(element, 'prev'), findSibling(element, 'next')];
  if (!previous && !next && depth < 2 && element.parent && isTag(element.parent))
    return isWholeSection(element.parent, depth + 1);
  if (!previous || !isTag(previous) || !HEADING.test(previous.name)) return false;
  if (next) return isTag(next) && HEADING.test(next.name) && next.name <= previous.name;
  // In a plain <div>, a heading and an empty element are usually a title and its decoration.
  const { name, attribs } = element.parent as Element;
  return (
    /^(?:section|main|article|body)$/.test(name) ||
    (getAttribute(element, 'id') ?? attribs.id) !== undefined ||
    element.name !== 'div'
  );
}

/** True if only a framework's hydration comments follow `heading` in its section, where content is rendered later. */
function precedesOnlyMarkers(heading: Element): boolean {
  let node = heading.next;
  let hasMarker = false;
  for (; node && !isTag(node) && isBlank(node); node = node.next)
    hasMarker ||= isComment(node) && HYDRATION_MARKER.test(node.data);
  if (!hasMarker) return false;
  // In a plain <div>, the comment is usually an optional subtitle.
  if (!node) return /^(?:section|main|article)$/.test((heading.parent as Element).name);
  return isTag(node) && HEADING.test(node.name) && node.name <= heading.name;
}

function findSibling(element: Element, direction: 'prev' | 'next'): AnyNode | undefined {
  let node = element[direction];
  for (let count = 0; node && count < 8 && isBlank(node); count++) node = node[direction];
  return node ?? undefined;
}

function isInContent(element: Element): boolean {
  const isExcluded = (node: Element): boolean =>
    (node !== element && NON_CONTENT_TAGS.has(node.name)) || isHiddenByMarkup(node) || isBoilerplate(node);
  if (element.name !== 'template' && NON_CONTENT_TAGS.has(element.name)) return false;
  const isPeripheral = (node: Element): boolean =>
    node.name !== 'body' && node.name !== 'html' && PERIPHERAL_NAME.test(getNames(node));
  return (
    !findClosest(element, isExcluded) &&
    !findClosest(element, isPeripheral, 3) &&
    (element.name === 'template' || isVisible(element))
  );
}

/** Returns the ids that an inline script selects, if that script also writes to the DOM. */
function findScriptTargets(page: Page): Set<string> {
  const writers = getExecutableScripts(page)
    .map(getRawText)
    .filter((code) => code.length < MAX_SCRIPT_LENGTH && DOM_WRITE.test(code));
  return new Set(writers.flatMap((code) => Array.from(code.matchAll(ID_REFERENCE), ([, id]) => id!)));
}
