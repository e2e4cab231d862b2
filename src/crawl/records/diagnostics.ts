import {
  describeInvalidValues,
  describeStatedTotal,
  type InvalidValueGroup,
  mergeInvalidValues,
} from '../../extract/records/notes.ts';
import type { PageRecord } from '../row.ts';
import { getListKey, getPosition } from './page-data.ts';

interface FieldMisses {
  stage: number;
  pageCount: number;
  suggestion: string;
}

/** Collects what the pages say about a crawl's fields: unreadable values, fields without a match, and short lists. */
export class RecordDiagnostics {
  invalidValues: InvalidValueGroup[] = [];
  readonly #followsLinks: boolean;
  readonly #misses = new Map<string, FieldMisses>();
  /** By stage: the pages that were read, and those of them with a record. */
  readonly #pageCounts: { read: number; withRecords: number }[] = [];
  /** Only the lists that state their size. */
  readonly #lists = new Map<string, { statedTotal: number; recordCount: number }>();
  #recordCount = 0;

  /** If the crawl `followsLinks`, any page may continue any list. */
  constructor(followsLinks: boolean) {
    this.#followsLinks = followsLinks;
  }

  addPage(page: PageRecord): void {
    const { records = {}, items, error } = page;
    if (error || !items) return;
    const { stage = 0 } = getPosition(page);
    const counts = (this.#pageCounts[stage] ??= { read: 0, withRecords: 0 });
    counts.read++;
    if (items.length > 0) counts.withRecords++;
    this.#recordCount += items.length;
    if (records.invalidValues)
      this.invalidValues = mergeInvalidValues([...this.invalidValues, ...records.invalidValues]);
    for (const [name, suggestion] of Object.entries(records.unmatched ?? {})) {
      const misses = this.#misses.getOrInsert(name, { stage, pageCount: 0, suggestion });
      misses.pageCount++;
      misses.suggestion ||= suggestion;
    }
    if (records.statedTotal) this.#lists.set(getListKey(page), { statedTotal: records.statedTotal, recordCount: 0 });
    const list = this.#lists.size > 0 ? this.#lists.get(getListKey(page)) : undefined;
    if (list) list.recordCount += items.length;
  }

  getNotes(): string[] {
    const unmatchedNotes = [...this.#misses]
      .filter(
        ([name, { stage, pageCount }]) =>
          pageCount >= this.#pageCounts[stage]![name === 'each' ? 'read' : 'withRecords'],
      )
      .map(([name, { suggestion }]) => `"${name}" matched nothing on any page. ${suggestion}`.trim());
    const shortList = this.#lists
      .values()
      .map((list) => (this.#followsLinks ? { ...list, recordCount: this.#recordCount } : list))
      .find(({ statedTotal, recordCount }) => statedTotal > recordCount);
    const totalNotes = shortList ? [describeStatedTotal(shortList.statedTotal, shortList.recordCount)] : [];
    return [...unmatchedNotes, ...describeInvalidValues(this.invalidValues), ...totalNotes];
  }
}
