import type { Dialog, Download, Page } from 'playwright';
import { createInputError } from '../core/errors.ts';
import { raceTimeout } from '../core/timeouts.ts';
import { waitForTabIdle } from './capture.ts';
import { PageMonitor } from './page-monitor.ts';
import type { SessionContext } from './session-context.ts';
import type { Tab } from './tab.ts';
import { createStepWait } from './waits.ts';

const POPUP_TIMEOUT_MS = 5000;

/** An interactive tab with its pop-ups. Steps go to the most recently opened or selected tab that is still open. */
export class TabGroup {
  readonly #context: SessionContext;
  /** In the order in which they were opened. */
  readonly #monitors = new Map<Tab, PageMonitor>();
  readonly #activationOrder: Tab[] = [];
  readonly #announcedPopups: PromiseWithResolvers<void>[] = [];
  readonly #loadingPopups: Promise<unknown>[] = [];
  readonly #downloads: Download[] = [];

  private constructor(context: SessionContext) {
    this.#context = context;
  }

  /** A given `page` is owned by the caller, who also handles its dialogs and pop-ups. */
  static async open(context: SessionContext, page?: Page): Promise<TabGroup> {
    const group = new TabGroup(context);
    if (page) group.#addTab(await context.createInteractiveTab(page));
    else await group.openTab();
    return group;
  }

  get tab(): Tab {
    return this.#activationOrder.findLast(({ isClosed }) => !isClosed) ?? this.#activationOrder[0]!;
  }

  get monitor(): PageMonitor {
    return this.#monitors.get(this.tab)!;
  }

  get openTabs(): Tab[] {
    return [...this.#monitors.keys()].filter(({ isClosed }) => !isClosed);
  }

  async openTab(): Promise<void> {
    await this.#adoptPage(await this.#context.playwright.newPage());
  }

  selectTab(index: number): void {
    const tab = this.openTabs[index];
    if (!tab) throw createInputError(`There is no tab ${index}. The indexes are 0 to ${this.openTabs.length - 1}.`);
    this.#activationOrder.push(tab);
  }

  /** Waits for the pop-ups that the last step opened. */
  async waitForPopups(): Promise<void> {
    await raceTimeout(POPUP_TIMEOUT_MS, Promise.all(this.#announcedPopups.map(({ promise }) => promise)));
    this.#announcedPopups.length = 0;
    await Promise.allSettled(this.#loadingPopups.splice(0));
  }

  /** Returns the notes and downloads since the last call. */
  drainEvents(): { notes: string[]; downloads: Download[] } {
    return {
      notes: [...this.#monitors.keys()].flatMap((tab) => tab.drainNotes()),
      downloads: this.#downloads.splice(0),
    };
  }

  close(): void {
    for (const tab of this.#monitors.keys()) tab.close();
  }

  #addTab(tab: Tab): void {
    this.#monitors.set(tab, new PageMonitor(tab.page, this.#context.proxy));
    this.#activationOrder.push(tab);
  }

  async #adoptPage(page: Page): Promise<Tab> {
    // A dialog that opens while a pop-up loads blocks the creation of its tab.
    const dismissDialog = (dialog: Dialog): void => void dialog.dismiss().catch(() => {});
    page.on('dialog', dismissDialog);
    page.on('download', (download) => {
      this.#downloads.push(download);
      this.#announcedPopups.shift()?.resolve();
    });
    page.on('crash', () => void page.close().catch(() => {}));
    page.on('popup', (popup) => {
      this.#loadingPopups.push(this.#followPopup(popup).catch(() => {}));
      this.#announcedPopups.shift()?.resolve();
    });
    const tab = await this.#context.createInteractiveTab(page);
    page.on('dialog', (dialog) => tab.answerDialog(dialog)).off('dialog', dismissDialog);
    await tab.onWindowOpen(() => this.#announcedPopups.push(Promise.withResolvers()));
    this.#addTab(tab);
    return tab;
  }

  async #followPopup(popup: Page): Promise<void> {
    const tab = await this.#adoptPage(popup);
    await waitForTabIdle(tab, createStepWait(POPUP_TIMEOUT_MS));
    tab.addNote(`A pop-up opened at ${popup.url()}. Steps go to it until it closes or another tab is selected.`);
  }
}
