/** The values of `data-gleaner-display`, which src/page reads in place of the stylesheets. */
type DisplayMark = 'none' | 'block' | 'inline' | 'inline-block' | 'spaced' | 'raised' | 'offscreen';

/** Returns the mark for `element`, or undefined if it is displayed as its tag is by default. */
export function getDisplayMark(
  element: Element,
  style: CSSStyleDeclaration,
  parentDisplay: string,
): DisplayMark | undefined {
  const blockTag =
    /^(address|article|aside|blockquote|caption|center|col|colgroup|d[dlt]|details|dialog|div|fieldset|figcaption|figure|footer|form|h[1-6r]|header|hgroup|legend|li|main|menu|nav|[ou]l|p|pre|search|section|summary|table|tbody|t[dhr]|tfoot|thead)$/;
  const tag = element.localName;
  const isBlockTag = blockTag.test(tag);
  const mark = classifyDisplay(style, isBlockTag, parentDisplay);
  const isFormControl = /^(button|input|select|textarea|meter|progress)$/.test(tag);
  const defaultMark = isBlockTag ? 'block' : tag === 'sup' ? 'raised' : isFormControl ? 'inline-block' : 'inline';
  // A stylesheet can override the `hidden` attribute and an inline `display: none`.
  const looksHidden = element.hasAttribute('hidden') || element.getAttribute('style')?.includes('none');
  return mark !== defaultMark || looksHidden ? mark : undefined;
}

export function classifyDisplay(style: CSSStyleDeclaration, isBlockTag: boolean, parentDisplay: string): DisplayMark {
  const { display } = style;
  if (display === 'none') return 'none';
  if (display === 'contents') return isBlockTag ? 'block' : 'inline';
  if (/^(inline|ruby|math|-webkit-inline)/.test(display)) {
    if (style.fontSize === '0px') return 'offscreen';
    if (/^(super|top|text-top)$/.test(style.verticalAlign)) return 'raised';
    const leftGap = parseFloat(style.marginLeft) + parseFloat(style.paddingLeft);
    if (leftGap >= 2 || parseFloat(style.marginRight) + parseFloat(style.paddingRight) >= 2) return 'spaced';
    return display.startsWith('inline-') ? 'inline-block' : 'inline';
  }
  const isPositioned = /^(absolute|fixed)$/.test(style.position);
  if (isPositioned && isVisuallyHidden(style)) return 'offscreen';
  if (isBlockTag) return 'block';
  return isPositioned || /flex|grid/.test(parentDisplay) || style.float !== 'none' ? 'spaced' : 'block';
}

/** Detects the CSS techniques that show text only to screen readers. */
export function isVisuallyHidden(style: CSSStyleDeclaration): boolean {
  return (
    /^rect\([01]px,? [01]px,? [01]px,? [01]px\)$/.test(style.getPropertyValue('clip')) ||
    /^inset\((50|100)%\)$/.test(style.clipPath) ||
    (parseFloat(style.width) <= 1 && parseFloat(style.height) <= 1 && style.overflow !== 'visible') ||
    parseFloat(style.left) <= -999
  );
}
