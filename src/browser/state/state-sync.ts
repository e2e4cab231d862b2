import type { BrowserContext, BrowserContextOptions, Page } from 'playwright';
import { getItemKey, type Session, type SessionChange, type StoredItem } from '../../session/session.ts';
import { CookieSync, diffMaps } from './cookie-sync.ts';
import type { StorageWrite } from '../injected/storage.ts';
import { callInjectedScript } from '../injected-script.ts';
import type { Tab } from '../tab.ts';

type StorageItemMap = Map<string, StoredItem>;
type StorageState = Exclude<BrowserContextOptions['storageState'], string | undefined>;

/** Synchronizes a browser context with its session: cookies, localStorage, sessionStorage and IndexedDB. */
export class StateSync {
  readonly #session: Session;
  readonly #context: BrowserContext;
  readonly #userAgent: string | undefined;
  readonly #keepsStorage: boolean;
  readonly #cookies: CookieSync;
  /** Items as of the last synchronization. sessionStorage is tracked for each page, the other areas for the context. */
  readonly #contextItems: StorageItemMap = new Map();
  readonly #itemsByPage = new WeakMap<Page, StorageItemMap>();
  #queue: Promise<unknown> = Promise.resolve();
  #hasUnreadStorage = false;
  #isDetached = false;

  constructor(
    session: Session,
    context: BrowserContext,
    { userAgent, keepsStorage }: { userAgent?: string; keepsStorage: boolean },
  ) {
    this.#keepsStorage = keepsStorage;
    this.#session = session;
    this.#context = context;
    this.#userAgent = userAgent;
    this.#cookies = new CookieSync(session, context, (change) => this.#applyChange(change));
  }

  /** Applies the session's cookie changes to the browser and, with `tab`, its storage changes before a navigation. */
  syncToBrowser(tab?: Tab): Promise<void> {
    return this.#enqueue(async () => {
      if (tab && this.#keepsStorage) await this.#restoreStorage(tab);
      await this.#cookies.syncToBrowser();
    });
  }

  /** Saves the cookies and the web storage of the tab's document. `flush` saves the remaining, more expensive state. */
  async syncToSession(tab?: Tab): Promise<void> {
    // Runs outside the queue, so that an unresponsive page cannot block it.
    const storage =
      tab && this.#keepsStorage ? await callInjectedScript(tab, 'readStorage').catch(() => {}) : undefined;
    await this.#enqueue(() => this.#cookies.syncToSession());
    if (!tab || !this.#keepsStorage) return;
    const visited = tab.drainVisitedOrigins();
    if (storage?.hasDatabases || visited.some((origin) => origin !== storage?.origin)) this.#hasUnreadStorage = true;
    if (!storage) return;
    for (const area of ['localStorage', 'sessionStorage'] as const) {
      const { origin } = storage;
      const items = storage[area].map(([name, value]) => ({ origin, area, name, value }));
      this.#recordItems(
        this.#getKnownItems(area, tab.page),
        items,
        (item) => item.origin === origin && item.area === area,
      );
    }
  }

  /** Saves IndexedDB, and the localStorage of origins that were only visited in a redirect. */
  async flush(): Promise<void> {
    if (!this.#hasUnreadStorage) return;
    this.#hasUnreadStorage = false;
    await this.#enqueue(async () => {
      const { origins } = await this.#context.storageState({ indexedDB: true });
      this.#recordItems(this.#contextItems, origins.flatMap(toStoredItems), () => true);
    });
  }

  /** Stops all further writes to the session, for example while it is being cleared. */
  detach(): void {
    this.#isDetached = true;
  }

  #applyChange(change: SessionChange): void {
    if (!this.#isDetached) this.#session.applyChange({ ...change, userAgent: this.#userAgent });
  }

  #enqueue(work: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  #getKnownItems(area: StoredItem['area'], page: Page): StorageItemMap {
    return area === 'sessionStorage'
      ? this.#itemsByPage.getOrInsertComputed(page, () => new Map())
      : this.#contextItems;
  }

  #recordItems(known: StorageItemMap, found: StoredItem[], isCovered: (item: StoredItem) => boolean): void {
    const { changed, removed } = diffMaps(indexItems([...known.values()].filter(isCovered)), indexItems(found));
    for (const item of removed) known.delete(getItemKey(item));
    for (const item of changed) known.set(getItemKey(item), item);
    if (changed.length + removed.length === 0) return;
    this.#applyChange({ items: changed, removedItems: removed });
  }

  async #restoreStorage(tab: Tab): Promise<void> {
    const current = indexItems(this.#session.getItems());
    const computeDiff = (): { changed: StoredItem[]; removed: StoredItem[] } =>
      diffMaps(new Map([...this.#contextItems, ...this.#getKnownItems('sessionStorage', tab.page)]), current);
    if (
      Object.values(computeDiff())
        .flat()
        .some(({ area }) => area === 'indexedDB')
    )
      await this.#replaceContextStorage([...current.values()], tab);
    const { changed, removed } = computeDiff();
    for (const [origin, items] of Map.groupBy([...removed, ...changed], (item) => item.origin)) {
      const writes = items.map((item) => ({ ...item, value: current.get(getItemKey(item))?.value }));
      await tab.writeStorage(origin, writes as StorageWrite[]);
      for (const item of items) {
        const known = this.#getKnownItems(item.area, tab.page);
        if (current.has(getItemKey(item))) known.set(getItemKey(item), item);
        else known.delete(getItemKey(item));
      }
    }
  }

  /** Playwright can restore IndexedDB only by replacing the whole storage state. */
  async #replaceContextStorage(items: StoredItem[], tab: Tab): Promise<void> {
    const shared = items.filter(({ area }) => area !== 'sessionStorage');
    const origins = [...Map.groupBy(shared, ({ origin }) => origin)].map(([origin, originItems]) => ({
      origin,
      localStorage: originItems
        .filter(({ area }) => area === 'localStorage')
        .map(({ name, value }) => ({ name, value })),
      indexedDB: originItems
        .filter(({ area }) => area === 'indexedDB')
        .map(({ value }) => JSON.parse(value) as unknown),
    }));
    await this.#cookies.syncToSession();
    this.#cookies.reset();
    for (const { origin } of [...shared, ...this.#contextItems.values()].filter(({ area }) => area === 'indexedDB'))
      await tab.clearDatabases(origin);
    await this.#context.setStorageState({ cookies: [], origins });
    this.#contextItems.clear();
    for (const item of shared) this.#contextItems.set(getItemKey(item), item);
  }
}

function indexItems(items: readonly StoredItem[]): StorageItemMap {
  return new Map(items.map((item) => [getItemKey(item), item]));
}

function toStoredItems(state: StorageState['origins'][number] & { indexedDB?: { name: string }[] }): StoredItem[] {
  const { origin, localStorage, indexedDB = [] } = state;
  return [
    ...localStorage.map(({ name, value }) => ({ origin, area: 'localStorage' as const, name, value })),
    ...indexedDB.map((db) => ({ origin, area: 'indexedDB' as const, name: db.name, value: JSON.stringify(db) })),
  ];
}
