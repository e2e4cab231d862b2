import { type AnyNode, type Element, isTag, isText, type ParentNode } from 'domhandler';
import { truncateText } from '../../extract/truncate.ts';
import { getCodeLanguage, getCodeText } from '../../extract/write/code.ts';
import { selectAll, selectFirst } from '../../page/select.ts';
import { BLOCK_TAGS, collapseWhitespace, getText, NON_RENDERED_TAGS } from '../../page/text.ts';

export const HEADING_SELECTOR = 'h1, h2, h3, h4, h5, h6';

/** Returns a section for each heading under `root`, with its text cut to `maxLength`. */
export function extractSections(root: ParentNode, maxLength: number): unknown[] {
  const headings = selectAll(root, HEADING_SELECTOR);
  return headings.map((heading, index) => {
    const nodes = getSectionNodes(root, headings, index);
    const content = joinText(nodes);
    const blocks = nodes.filter(isTag).flatMap((node) => (node.name === 'pre' ? [node] : selectAll(node, 'pre')));
    return {
      heading: getText(heading),
      level: getHeadingLevel(heading),
      anchor: heading.attribs.id ? `#${heading.attribs.id}` : selectFirst(heading, 'a[href^="#"]')?.attribs.href,
      content: content.length > maxLength ? `${truncateText(content, Math.max(maxLength - 1, 0))}…` : content,
      codeBlocks: blocks.map((pre) => ({ language: getCodeLanguage(pre) || undefined, code: getCodeText(pre) })),
    };
  });
}

/** The nodes between `headings[index]` and the next heading of its level or higher, however either is wrapped. */
export function getSectionNodes(root: ParentNode, headings: readonly Element[], index: number): AnyNode[] {
  const heading = headings[index]!;
  let endIndex = index + 1;
  while (endIndex < headings.length && getHeadingLevel(headings[endIndex]!) > getHeadingLevel(heading)) endIndex++;
  const end = headings[endIndex];
  const endAncestors = new Set<AnyNode>();
  for (let node = end?.parent; node; node = node.parent) endAncestors.add(node);

  const nodes: AnyNode[] = [];
  for (let start: AnyNode = heading; start !== root && start.parent; start = start.parent) {
    const siblings: AnyNode[] = [];
    let node = start.next;
    while (node && node !== end) {
      if (endAncestors.has(node)) node = (node as Element).firstChild;
      else {
        if (!isTag(node) || !NON_RENDERED_TAGS.has(node.name)) siblings.push(node);
        node = node.next;
      }
    }
    // A parent that holds only the heading and its links, such as "edit", is a wrapper.
    const hasContent = siblings.some(isSectionContent);
    if (node || hasContent) nodes.push(...siblings);
    if (node || (hasContent && !(isTag(start.parent) && /^(?:header|hgroup)$/.test(start.parent.name)))) break;
  }
  return nodes;
}

export function joinText(nodes: AnyNode[]): string {
  return collapseWhitespace(nodes.map((node) => getText(node)).join(' '));
}

function isSectionContent(node: AnyNode): boolean {
  if (isText(node)) return node.data.trim() !== '';
  return isTag(node) && BLOCK_TAGS.has(node.name) && /[\p{L}\p{N}]/u.test(getText(node));
}

function getHeadingLevel({ name }: Element): number {
  return Number(name[1]);
}
