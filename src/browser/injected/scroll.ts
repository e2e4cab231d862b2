import type { PageActivity } from './activity.ts';
import { waitForPageIdle, type WaitOptions } from './idle.ts';
import { getRoots, measureContent, queryAll } from './load-stage.ts';
import { getVirtualizedContent, recordCells, type RecordedLists, recordRows } from './virtual-list.ts';

export interface ScrollOptions {
  maxScrolls: number;
  /** The wait after each screen. */
  screenWait: WaitOptions;
  /** The longer wait at the end of the loaded content. */
  endWait: WaitOptions;
}

export interface ScrollResult {
  stopReason: 'end' | 'maxScrolls' | 'timeoutSeconds';
  /** For each virtualized container, the HTML of all rows or cells that it has rendered. */
  overrides: Map<Element, string>;
}

/** Scrolls until no more content loads. One scroll goes to the end of the loaded content, or ten screens. */
export async function scrollToEnd(
  activity: PageActivity,
  options: ScrollOptions,
  serialize: (element: Element, overrides: Map<Element, string>) => string,
): Promise<ScrollResult> {
  const screensPerScroll = 10;
  const deadline = activity.now() + options.endWait.budgetMs;
  const scroller = findMainScroller(activity);
  const initialTop = scroller.scrollTop;
  const rows: RecordedLists = new Map();
  let horizontalScroller = findLargestPane(activity, 'x');
  let cellOverrides = new Map<Element, string>();

  const serializeItem = (item: Element): string => serialize(item, cellOverrides);
  const isAtEnd = (): boolean => scroller.scrollTop + scroller.clientHeight >= scroller.scrollHeight - 2;
  const waitAfterScroll = async (wait: WaitOptions): Promise<void> => {
    // Scroll events and intersection observers fire with the next frame.
    await new Promise((resolve) => requestAnimationFrame(resolve));
    await waitForPageIdle(activity, { ...wait, budgetMs: deadline - activity.now() });
  };
  const recordScreen = async (): Promise<void> => {
    const pane = horizontalScroller;
    if (!pane) return recordRows(scroller, rows, serializeItem);
    // The header and the scrollbar of a grid can be outside of the pane that holds its rows.
    const grid = pane.closest('[role=grid], [role=treegrid], [role=table]') ?? pane.parentElement ?? pane;
    const cells: RecordedLists = new Map();
    const direction = pane.scrollLeft > 0 ? -1 : 1;
    for (;;) {
      recordCells(grid, pane.clientWidth, cells, (cell) => serialize(cell, new Map()));
      cellOverrides = getVirtualizedContent(cells, 0);
      recordRows(scroller, rows, serializeItem);
      const left = pane.scrollLeft;
      pane.scrollBy({ left: direction * pane.clientWidth * 0.9, behavior: 'instant' });
      if (pane.scrollLeft === left || activity.now() >= deadline) break;
      await waitAfterScroll(options.screenWait);
    }
    if (cellOverrides.size === 0) horizontalScroller = undefined;
  };
  const scrollOnce = async (): Promise<boolean> => {
    const [size, height] = [measureContent(getRoots(activity)), scroller.scrollHeight];
    let hasMoved = false;
    for (let screen = 0; screen < screensPerScroll && activity.now() < deadline; screen++) {
      const top = scroller.scrollTop;
      scroller.scrollBy({ top: scroller.clientHeight * 0.9, behavior: 'instant' });
      // A page that is shorter than the viewport cannot scroll, but may load more on a scroll event.
      if (scroller.scrollTop === top) {
        const target = scroller === document.scrollingElement ? document : scroller;
        target.dispatchEvent(new Event('scroll', { bubbles: true }));
      }
      hasMoved ||= scroller.scrollTop > top;
      const isLast = isAtEnd() || scroller.scrollTop === top;
      await waitAfterScroll(isLast ? options.endWait : options.screenWait);
      await recordScreen();
      if (isLast) break;
    }
    if (scroller.scrollHeight > height) return true;
    return hasMoved ? !isAtEnd() : !horizontalScroller && measureContent(getRoots(activity)) > size + 20;
  };

  await recordScreen();
  let hasMore = true;
  for (let count = 0; hasMore && count < options.maxScrolls && activity.now() < deadline; count++) {
    hasMore = await scrollOnce();
  }
  const stopReason = activity.now() >= deadline ? 'timeoutSeconds' : hasMore ? 'maxScrolls' : 'end';
  const overrides = new Map([...cellOverrides, ...getVirtualizedContent(rows, 1)]);
  if (overrides.size === 0) scroller.scrollTo({ top: initialTop, behavior: 'instant' });
  return { stopReason, overrides };
}

/** Returns the document's scrolling element, or the pane with more overflow than it. */
export function findMainScroller(activity: PageActivity): Element {
  const page = document.scrollingElement ?? document.documentElement;
  const pane = findLargestPane(activity, 'y');
  return pane && measureOverflow(pane, 'y') > measureOverflow(page, 'y') ? pane : page;
}

export function findLargestPane(activity: PageActivity, axis: 'x' | 'y'): Element | undefined {
  const isScrollable = (pane: Element): boolean =>
    pane.clientHeight >= 100 &&
    measureOverflow(pane, axis) > 0 &&
    /auto|scroll/.test(getComputedStyle(pane).getPropertyValue(`overflow-${axis}`));
  const panes = queryAll(getRoots(activity), 'body, body *, :host *').filter(isScrollable);
  return panes.toSorted((a, b) => measureOverflow(b, axis) - measureOverflow(a, axis))[0];
}

/** Returns the area of `pane` that is scrolled out of view along `axis`, in square pixels. */
export function measureOverflow(pane: Element, axis: 'x' | 'y'): number {
  return axis === 'y'
    ? (pane.scrollHeight - pane.clientHeight) * pane.clientWidth
    : (pane.scrollWidth - pane.clientWidth) * pane.clientHeight;
}
