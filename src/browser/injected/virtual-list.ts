import { listChildNodes } from './serialize.ts';

/** A row or a cell that was rendered at some scroll position. Its coordinates do not depend on that position. */
interface RecordedItem {
  element: Element;
  text: string;
  html: string;
  top: number;
  left: number;
  height: number;
}

/** The items of each container, by the container's path, because a page may replace the container as well. */
export type RecordedLists = Map<string, { container: Element; items: RecordedItem[] }>;

export type SerializeItem = (item: Element) => string;

/** A form with a field named `children` shadows that property. */
export function listChildren(element: Element): Element[] {
  return listChildNodes(element).filter((node) => node instanceof Element);
}

/** Records the children of every container in the viewport of `scroller`. */
export function recordRows(scroller: Element, lists: RecordedLists, serializeItem: SerializeItem): void {
  const viewportTop = scroller === document.scrollingElement ? 0 : scroller.getBoundingClientRect().top;
  const viewportHeight = scroller.clientHeight;
  const visitContainer = (container: Element, path: string): void => {
    const children = listChildren(container);
    const containerLeft = container.getBoundingClientRect().left - container.scrollLeft;
    const rows: RecordedItem[] = [];
    children.forEach((element, index) => {
      const { top, left, height } = element.getBoundingClientRect();
      const isInViewport = top + height > viewportTop && top < viewportTop + viewportHeight;
      const isRow = children.length > 1 && height > 0 && height <= viewportHeight;
      if (isRow && isInViewport) {
        const text = element.textContent.trim();
        if (!text && !element.shadowRoot && !element.querySelector('img')) return;
        const position = { top: top - viewportTop + scroller.scrollTop, left: left - containerLeft, height };
        rows.push({ element, text, html: serializeItem(element), ...position });
      } else if (!isRow && (isInViewport || element.scrollHeight > height)) visitContainer(element, `${path}/${index}`);
    });
    if (rows.length === 0) return;
    realignRows(lists.get(path)?.items ?? [], scroller.scrollTop - viewportTop);
    mergeItems(lists, path, container, rows);
  };
  visitContainer(scroller, '');
}

/** Records the children of each innermost element of `grid` that is wider than `viewportWidth`: the cells of a row. */
export function recordCells(
  grid: Element,
  viewportWidth: number,
  lists: RecordedLists,
  serializeItem: SerializeItem,
): void {
  const visitContainer = (container: Element, path: string): boolean => {
    const children = listChildren(container);
    const hasWideDescendant = children.map((child, index) => visitContainer(child, `${path}/${index}`)).includes(true);
    const origin = container.getBoundingClientRect();
    if (hasWideDescendant || origin.width <= viewportWidth) return hasWideDescendant;
    const cells = children.flatMap((element) => {
      const { top, left, width, height } = element.getBoundingClientRect();
      if (width === 0) return [];
      const position = { top: top - origin.top, left: left - origin.left, height };
      return { element, text: element.textContent.trim(), html: serializeItem(element), ...position };
    });
    mergeItems(lists, path, container, cells);
    return true;
  };
  visitContainer(grid, '');
}

export function mergeItems(lists: RecordedLists, path: string, container: Element, items: RecordedItem[]): void {
  const earlierItems = (lists.get(path)?.items ?? []).filter((item) => !items.some((other) => isSameItem(item, other)));
  lists.set(path, { container, items: [...earlierItems, ...items] });
}

/** A list that removes its first rows without keeping a spacer moves all other rows up. */
export function realignRows(rows: RecordedItem[], offset: number): void {
  const connectedRows = rows
    .slice(-50)
    .filter(({ element, text }) => element.isConnected && text !== '' && element.textContent.trim() === text);
  const shifts = connectedRows.map(({ element, top }) => element.getBoundingClientRect().top + offset - top);
  // The median, because a sticky header or a spinner moves independently.
  const shift = shifts.length < 3 ? 0 : shifts.toSorted((a, b) => a - b)[shifts.length >> 1]!;
  for (const row of rows) row.top += shift;
}

/** Items are compared by position, because virtual lists reuse their elements. */
export function isSameItem(a: RecordedItem, b: RecordedItem): boolean {
  const isSamePosition = Math.abs(a.top - b.top) < Math.min(a.height, b.height) / 2 && Math.abs(a.left - b.left) < 4;
  return isSamePosition || (a.element === b.element && a.text === b.text && a.text !== '');
}

/** Returns the HTML of all recorded items for each container that had over `tolerance` more than it has now. */
export function getVirtualizedContent(lists: RecordedLists, tolerance: number): Map<Element, string> {
  const contents = new Map<Element, string>();
  for (const { container, items } of lists.values()) {
    if (!container.isConnected || items.length <= listChildren(container).length + tolerance) continue;
    const sorted = items.toSorted((a, b) => Math.round(a.top - b.top) || a.left - b.left);
    contents.set(container, sorted.map(({ html }) => html).join(''));
  }
  return contents;
}
