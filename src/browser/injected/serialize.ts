import { getDisplayMark } from './style-marks.ts';

export interface SerializeOptions {
  /** A frame is serialized as the content of its body, with absolute URLs, for insertion into its parent. */
  isFrame: boolean;
  /** Written where the content of each frame belongs, with the frame's index in place of `#`. */
  frameMarker: string;
}

/** Computed style of the parent. Undefined inside a subtree that needs no style marks. */
type ParentStyle = { display: string; visibility: string } | undefined;

/**
 * Serializes `root` as it is displayed, without modifying the DOM: open shadow roots are flattened, form controls have
 * their current state, and computed styles become marks. Visible frames are appended to `frames`. `overrides` replaces
 * the children of virtualized containers.
 */
export function serializeElement(
  root: Element,
  { isFrame, frameMarker }: SerializeOptions,
  frames: Element[],
  overrides: ReadonlyMap<Element, string>,
): string {
  const voidTag = /^(area|base|br|col|embed|frame|hr|img|input|link|meta|param|source|track|wbr)$/;
  const verbatimTag = /^(script|style|link|meta|title|template|xmp|noembed|noframes|br|wbr)$/;
  const unstyledContentTag = /^(head|select|datalist|svg|math|video|audio|picture)$/;

  const writeNodes = (nodes: Iterable<Node>, parentStyle: ParentStyle): string => {
    let html = '';
    for (const node of nodes) {
      if (node instanceof Element) html += writeElement(node, parentStyle);
      else if (node instanceof Text) html += escapeHtml(node.data);
      else if (node instanceof Comment) html += `<!--${node.data.replaceAll('>', '&gt;')}-->`;
    }
    return html;
  };

  const writeElement = (element: Element, parentStyle: ParentStyle): string => {
    // A form's named controls shadow its properties.
    const tag = element instanceof HTMLFormElement ? 'form' : element.localName;
    if (verbatimTag.test(tag)) return isFrame && /^(script|style|link)$/.test(tag) ? '' : element.outerHTML;
    if (element instanceof HTMLSlotElement && element.getRootNode() !== document) {
      const assigned = element.assignedNodes();
      return writeNodes(assigned.length > 0 ? assigned : element.childNodes, parentStyle);
    }
    let attributes = serializeAttributes(element, tag, isFrame);
    let ownStyle: ParentStyle;
    if (parentStyle && tag !== 'head' && tag !== 'noscript') {
      const style = getComputedStyle(element);
      const { display, visibility } = style;
      // Pages hide the whole document while they load, and against clickjacking.
      if (tag !== 'html' && tag !== 'body') {
        const mark = getDisplayMark(element, style, parentStyle.display);
        if (mark) attributes += ` data-gleaner-display="${mark}"`;
        if (visibility !== parentStyle.visibility) {
          attributes += ` data-gleaner-visibility="${visibility === 'visible' ? 'visible' : 'hidden'}"`;
        }
      }
      if (display !== 'none' && !unstyledContentTag.test(tag)) {
        ownStyle = { display: display === 'contents' ? parentStyle.display : display, visibility };
      }
    }
    if (isFrame && element === document.body) return writeNodes(element.childNodes, ownStyle);
    const startTag = `<${tag}${attributes}>`;
    const endTag = voidTag.test(tag) ? '' : `</${tag}>`;
    if (tag === 'iframe' || tag === 'frame') {
      // Hidden and tiny frames are trackers.
      const isVisible = element.clientWidth > 4 && element.clientHeight > 4;
      return startTag + endTag + (isVisible ? frameMarker.replace('#', `${frames.push(element) - 1}`) : '');
    }
    if (tag === 'noscript') return startTag + endTag;
    if (element instanceof HTMLTextAreaElement) return startTag + escapeHtml(element.value) + endTag;
    return startTag + (overrides.get(element) ?? writeNodes(listChildNodes(element), ownStyle)) + endTag;
  };

  const { display, visibility } = getComputedStyle(root.parentElement ?? root);
  return writeElement(root, { display, visibility });
}

/** Sibling traversal is several times faster than iterating `childNodes`. */
export function listChildNodes(element: Element): Node[] {
  const nodes = [];
  for (let node = (element.shadowRoot ?? element).firstChild; node; node = node.nextSibling) nodes.push(node);
  return nodes;
}

export function serializeAttributes(element: Element, tag: string, resolvesUrls: boolean): string {
  const state = tag === 'input' || tag === 'option' ? readFormState(element) : undefined;
  let html = '';
  for (const name of element.getAttributeNames()) {
    if (name.startsWith('data-gleaner-') || (state && Object.hasOwn(state, name))) continue;
    let value = element.getAttribute(name) ?? '';
    if (resolvesUrls && /^(href|src|action)$/.test(name)) value = URL.parse(value, document.baseURI)?.href ?? value;
    html += ` ${name}="${escapeHtml(value).replaceAll('"', '&quot;')}"`;
  }
  for (const [name, value] of Object.entries(state ?? {})) {
    if (value !== undefined) html += ` ${name}="${escapeHtml(value).replaceAll('"', '&quot;')}"`;
  }
  return html;
}

/** Returns the attributes that express a control's current state. An undefined value removes the attribute. */
export function readFormState(element: Element): Record<string, string | undefined> {
  if (element instanceof HTMLOptionElement) return { selected: element.selected ? '' : undefined };
  if (!(element instanceof HTMLInputElement)) return {};
  const { type, value } = element;
  if (type === 'checkbox' || type === 'radio') return { checked: element.checked ? '' : undefined };
  // A "show password" toggle changes the type to text.
  const isSecret =
    type === 'password' || /password|one-time-code/.test(element.autocomplete) || /^pass(word|wd)$/i.test(element.name);
  if (isSecret || type === 'file') return { value: undefined };
  return value === element.defaultValue ? {} : { value };
}

export function escapeHtml(text: string): string {
  return /[&<>]/.test(text) ? text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;') : text;
}
