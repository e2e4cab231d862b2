import type { AnyNode, Element, ParentNode } from 'domhandler';
import { getElementIndex } from '../elements.ts';
import { getParentElement } from '../matcher.ts';
import { getAttribute, getRootNode, hasAttribute, isElementNode, memoizeOnTree, type PageDocument } from '../nodes.ts';
import { Cascade, type CascadedValues } from './cascade.ts';
import { toPixels } from './media-query.ts';

/** The attributes in which a render serializes computed styles. */
export const DISPLAY_ATTRIBUTE = 'data-gleaner-display';
export const VISIBILITY_ATTRIBUTE = 'data-gleaner-visibility';

export function isComputedStyleAttribute(name: string): boolean {
  return name === DISPLAY_ATTRIBUTE || name === VISIBILITY_ATTRIBUTE;
}

/**
 * How an inline-level element sits among the text around it. `spaced`: in a box of its own, or with a margin or padding.
 * `raised`: as a superscript. `offscreen`: positioned, clipped or sized so that only a screen reader gets it.
 */
export type InlineLayout = 'inline' | 'spaced' | 'raised' | 'offscreen';

const HIDING_DECLARATION = /display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)/i;
const DISPLAY_DECLARATION = /display|visibility/i;
const LAYOUT_DECLARATION = /display|margin|padding|float|position|vertical-align|clip|font-size\s*:\s*0(?![.\d])/i;

/** The conventional class names for screen-reader text. Their rules are usually in a linked style sheet. */
const OFFSCREEN_CLASS = /(?:^|[\s_-])(?:sr-only|visually-?hidden|screen-?reader(?:-text|-only)?|off-?screen)(?:\s|$)/i;

const MIN_GAP_PIXELS = 2;
const GAP_PROPERTIES = ['margin-left', 'margin-right', 'padding-left', 'padding-right'];

/** The computed styles that affect text: from a render's attributes if there are any, else from the page's own CSS. */
export class DocumentStyles {
  readonly isXml: boolean;
  readonly #document: ParentNode;
  readonly #isRendered: boolean;
  readonly #cascade: Cascade;
  readonly #layoutValues = new Map<Element, CascadedValues>();
  #hasLinkedSheets: boolean | undefined;

  constructor(document: ParentNode) {
    const { syntax } = document as PageDocument;
    this.#document = document;
    this.isXml = syntax === 'xml';
    this.#isRendered = syntax === 'serialized-dom';
    this.#cascade = new Cascade(document, syntax === 'html');
  }

  /** Whether some styles are unknown, because they are in linked style sheets that were not loaded. */
  get isIncomplete(): boolean {
    return (this.#hasLinkedSheets ??=
      !this.#isRendered &&
      (getElementIndex(this.#document).byName.get('link') ?? []).some((link) =>
        /\bstylesheet\b/i.test(getAttribute(link, 'rel') ?? ''),
      ));
  }

  /** The element's own property that hides it, if any. Its ancestors are not considered. */
  getHidingProperty(element: Element): 'display' | 'visibility' | undefined {
    if (this.#isRendered) {
      const display = getAttribute(element, DISPLAY_ATTRIBUTE);
      if (display === 'none') return 'display';
      if (getAttribute(element, VISIBILITY_ATTRIBUTE) === 'hidden' && !this.#hasVisibleDescendant(element))
        return 'visibility';
      if (display !== undefined) return undefined;
    }
    const isClosed =
      element.name === 'dialog'
        ? !hasAttribute(element, 'open')
        : !this.#isRendered && hasAttribute(element, 'popover');
    const isHiddenByDefault = hasAttribute(element, 'hidden') || isClosed;
    if (!isHiddenByDefault && !this.#cascade.hasDeclaration(element, HIDING_DECLARATION)) return undefined;
    const { display, visibility } = this.#cascade.getValues(element, DISPLAY_DECLARATION);
    if (display === undefined ? isHiddenByDefault : display === 'none') return 'display';
    const isInvisible = visibility === 'hidden' || visibility === 'collapse';
    return isInvisible && !this.#hasVisibleDescendant(element) ? 'visibility' : undefined;
  }

  isHidden(element: Element): boolean {
    return this.getHidingProperty(element) !== undefined;
  }

  getInlineLayout(element: Element): InlineLayout {
    if (OFFSCREEN_CLASS.test(getAttribute(element, 'class') ?? '')) return 'offscreen';
    const display = this.#isRendered ? getAttribute(element, DISPLAY_ATTRIBUTE) : undefined;
    if (display === 'spaced' || display === 'raised' || display === 'offscreen') return display;
    if (display !== undefined) return isBlockLevel(display) ? 'spaced' : 'inline';

    const values = this.#getLayoutValues(element);
    const isPositioned = values.position === 'absolute' || values.position === 'fixed';
    if (isPositioned && isOutsideViewport(values)) return 'offscreen';
    if (parseFloat(values['font-size'] ?? '') === 0) return 'offscreen';
    if (/^(?:super|top|text-top)$/.test(values['vertical-align'] ?? '')) return 'raised';
    const parent = getParentElement(element);
    const isSpaced =
      isPositioned ||
      isBlockLevel(values.display ?? 'inline') ||
      /^(?:left|right|inline)/.test(values.float ?? '') ||
      GAP_PROPERTIES.some((property) => isGap(values[property])) ||
      (parent !== undefined && /flex|grid/.test(this.#getLayoutValues(parent).display ?? ''));
    return isSpaced ? 'spaced' : 'inline';
  }

  #getLayoutValues(element: Element): CascadedValues {
    return this.#layoutValues.getOrInsertComputed(element, () => this.#cascade.getValues(element, LAYOUT_DECLARATION));
  }

  /** `visibility` is inherited, and a descendant can override it. */
  #hasVisibleDescendant(element: Element, depth = 3): boolean {
    return element.children.some(
      (child) =>
        isElementNode(child) &&
        (getAttribute(child, VISIBILITY_ATTRIBUTE) === 'visible' ||
          this.#cascade.getValues(child, DISPLAY_DECLARATION).visibility === 'visible' ||
          (depth > 1 && this.#hasVisibleDescendant(child, depth - 1))),
    );
  }
}

export function getDocumentStyles(node: AnyNode): DocumentStyles {
  return memoizeOnTree(getRootNode(node), createDocumentStyles);
}

function createDocumentStyles(document: ParentNode): DocumentStyles {
  return new DocumentStyles(document);
}

function isBlockLevel(display: string): boolean {
  return /^(?:block|flex|grid|table|list-item|flow-root|-webkit-box)/.test(display);
}

function isGap(length: string | undefined): boolean {
  return length !== undefined && (toPixels(length) >= MIN_GAP_PIXELS || /^(?:var|calc)\(/.test(length));
}

function isOutsideViewport({ clip, 'clip-path': clipPath, left = '', width = '' }: CascadedValues): boolean {
  const isClipped = clip?.startsWith('rect') === true || clipPath === 'inset(50%)';
  return isClipped || toPixels(left) <= -999 || /^[01]px$/.test(width);
}
