export type WebStorageArea = 'localStorage' | 'sessionStorage';

export interface WebStorageSnapshot extends Record<WebStorageArea, [name: string, value: string][]> {
  origin: string;
  hasDatabases: boolean;
}

/** Without a value, the item is removed. */
export interface StorageWrite {
  area: WebStorageArea;
  name: string;
  value?: string;
}

/** Returns undefined for a document without storage access, such as a sandboxed one. */
export async function readStorage(): Promise<WebStorageSnapshot | undefined> {
  const readEntries = (storage: Storage): [string, string][] =>
    [...Array(storage.length).keys()].map((index) => storage.key(index)!).map((name) => [name, storage.getItem(name)!]);
  try {
    const hasDatabases = (await indexedDB.databases()).length > 0;
    const { origin } = location;
    return {
      origin,
      hasDatabases,
      localStorage: readEntries(localStorage),
      sessionStorage: readEntries(sessionStorage),
    };
  } catch {
    return undefined;
  }
}

export function writeStorage(writes: StorageWrite[]): void {
  for (const { area, name, value } of writes) {
    if (value === undefined) window[area].removeItem(name);
    else window[area].setItem(name, value);
  }
}
