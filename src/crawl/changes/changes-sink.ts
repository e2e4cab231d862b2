import { copyFileSync, existsSync, renameSync } from 'node:fs';
import type { DatabaseSync } from 'node:sqlite';
import { createInputError } from '../../core/errors.ts';
import { formatCount } from '../../core/format.ts';
import type { RecordReader } from '../frontier.ts';
import { hasCustomHandlers } from '../plan.ts';
import { hasDynamicColumns } from '../records/columns.ts';
import type { CrawlRecord, CrawlRegistry } from '../registry.ts';
import type { Sink, SinkContext } from '../sink.ts';
import { FileSink } from '../sinks/file-sink.ts';
import type { OutputOptions } from '../sinks/output-file.ts';
import { SqliteCrawlStore } from '../sqlite/store.ts';
import type { Change, Summary } from '../summary.ts';
import { SnapshotDiff } from './diff.ts';
import { readMetadata, type SnapshotMetadata, writeSnapshot } from './snapshot.ts';

const COLUMNS = ['change', 'key', 'before', 'after'];
const BATCH_SIZE = 500;
const MAX_SAMPLE_CHANGES = 25;
/** A fill rate that falls by this much gets a note. */
const MIN_FILL_RATE_DROP = 0.1;
const UNREAD_SITEMAP_NOTE = /^(The sitemap .* was (not read|read only)|No sitemap was|\d+ more sitemap files)/;

export interface ChangesSinkOptions {
  record: CrawlRecord;
  registry: CrawlRegistry;
  output: OutputOptions;
  /** Opens a crawl in the same PostgreSQL database, if this one is on a queue. */
  openSharedCrawl: ((id: string) => Pick<RecordReader, 'readPages'>) | undefined;
}

/** Writes the differences from the last good run that had the same `out`. */
export class ChangesSink implements Sink {
  readonly #options: ChangesSinkOptions;
  readonly #baselinePath: string;
  #context!: SinkContext;

  constructor(options: ChangesSinkOptions) {
    this.#options = options;
    this.#baselinePath = options.registry.getSnapshotPath(options.record.id, 'baseline');
  }

  /** The baseline is stored with this crawl, because the earlier crawl is deleted once this one has succeeded. */
  async open(context: SinkContext): Promise<void> {
    const { record, registry } = this.#options;
    this.#context = context;
    if (!hasDynamicColumns(record.plan)) this.#validateKey();
    if (existsSync(this.#baselinePath)) return;
    const earlier = registry.findLastGoodCrawl(record);
    const earlierSnapshot = earlier && registry.getSnapshotPath(earlier.id, 'snapshot');
    if (earlierSnapshot && existsSync(earlierSnapshot)) {
      copyFileSync(earlierSnapshot, `${this.#baselinePath}.partial`);
      return renameSync(`${this.#baselinePath}.partial`, this.#baselinePath);
    }
    const isShared = earlier?.plan.withheld.includes('queue');
    using store = earlier && !isShared ? new SqliteCrawlStore(registry.getFrontierPath(earlier.id)) : undefined;
    const reader = isShared ? this.#options.openSharedCrawl?.(earlier!.id) : store;
    await writeSnapshot(this.#baselinePath, earlier ?? record, reader ?? { async *readPages() {} });
  }

  async finalize(summary: Summary): Promise<void> {
    const { record, registry } = this.#options;
    this.#validateKey();
    await writeSnapshot(
      registry.getSnapshotPath(record.id, 'snapshot'),
      record,
      this.#context,
      async (database, goneNextUrls) => {
        database.prepare('ATTACH ? AS baseline').run(this.#baselinePath);
        // Some lists always link to one page past their end. Only a page that the last run read interrupts a list.
        const markFailed = database.prepare(`UPDATE main.pages SET state = 'failed'
        WHERE url IN (SELECT url FROM baseline.pages WHERE url = ? AND state = 'ok')`);
        for (const url of goneNextUrls) markFailed.run(url);
        await this.#writeChanges(database, summary);
      },
    );
  }

  #validateKey(): void {
    const { columns } = this.#context;
    const unknown = this.#options.record.plan.changes!.key?.find((name) => !columns.includes(name));
    if (unknown) throw createInputError(`\`key\` names "${unknown}", but the columns are ${columns.join(', ')}.`);
  }

  async #writeChanges(database: DatabaseSync, summary: Summary): Promise<void> {
    const { record, output } = this.#options;
    const path = record.changes!;
    const [before, after] = [readMetadata(database, 'baseline'), readMetadata(database, 'main')];
    const hasBaseline = database.prepare('SELECT 1 FROM baseline.rows LIMIT 1').get() !== undefined;
    const sharedColumns = after.columns.filter((column) => before.columns.includes(column));
    // A handler's column exists only in the runs in which a record has it.
    const comparedColumns = hasCustomHandlers(record.plan)
      ? [...new Set([...before.columns, ...after.columns])]
      : sharedColumns;
    const diff = new SnapshotDiff(database, {
      keyColumns: record.plan.changes!.key,
      comparedColumns,
      isLimited:
        summary.queued > 0 ||
        'max_depth' in summary.skipped ||
        summary.notes.some((note) => UNREAD_SITEMAP_NOTE.test(note)),
    });
    const counts = { added: 0, changed: 0, removed: 0 };
    const sample: Change[] = [];
    database.exec('CREATE TEMP TABLE changes (value TEXT NOT NULL)');
    const insert = database.prepare('INSERT INTO changes VALUES (?)');
    for (const change of diff.findChanges()) {
      counts[change.change]++;
      insert.run(JSON.stringify(change));
      if (sample.length < MAX_SAMPLE_CHANGES) sample.push(reduceToDifferences(change, comparedColumns));
    }
    const file = await FileSink.create(path, { ...output, columnTypes: new Map(), canPublishEarly: false });
    try {
      file.open({ columns: COLUMNS, isUpToDate: true, readRows: () => readChanges(database) });
      for await (const rows of readChanges(database)) await file.write(rows);
      await file.finalize(summary);
    } finally {
      await file.abort({ code: 'ABORTED' });
    }
    summary.changes = { path, ...counts, unchanged: diff.unchangedCount, unverified: diff.unverifiedCount, sample };
    summary.notes.push(
      ...(hasBaseline
        ? buildNotes(diff, before, after, comparedColumns)
        : [`No earlier rows of ${record.out} are known, so every row counts as added.`]),
    );
  }
}

async function* readChanges(database: DatabaseSync): AsyncGenerator<Record<string, unknown>[]> {
  const select = database.prepare(`SELECT value FROM changes WHERE rowid > ? LIMIT ${BATCH_SIZE}`);
  for (let offset = 0, rows; (rows = select.all(offset)).length > 0; offset += BATCH_SIZE)
    yield rows.map(({ value }) => JSON.parse(value as string) as Record<string, unknown>);
}

function reduceToDifferences(change: Change, columns: readonly string[]): Change {
  const { before, after } = change;
  if (!before || !after) return { ...change, before: null, after: null };
  const differing = columns.filter(
    (column) => JSON.stringify(before[column] ?? null) !== JSON.stringify(after[column] ?? null),
  );
  const pickDiffering = (row: typeof before) =>
    Object.fromEntries(differing.map((column) => [column, row[column] ?? null]));
  return { ...change, before: pickDiffering(before), after: pickDiffering(after) };
}

function buildNotes(
  diff: SnapshotDiff,
  before: SnapshotMetadata,
  after: SnapshotMetadata,
  comparedColumns: readonly string[],
): string[] {
  const formatRate = (rate: number): string => `${Math.round(100 * rate)}%`;
  const notes = comparedColumns.flatMap((column) => {
    const [earlierRate = 0, rate = 0] = [before.fillRates[column], after.fillRates[column]];
    if (column === 'error' || earlierRate - rate < MIN_FILL_RATE_DROP - 1e-9) return [];
    return `The fill rate of "${column}" fell from ${formatRate(earlierRate)} to ${formatRate(rate)} since the last run.`;
  });
  const uncompared = [...new Set([...before.columns, ...after.columns]).difference(new Set(comparedColumns))];
  if (uncompared.length > 0)
    notes.push(`Only one of the runs has these columns, so they were not compared: ${uncompared.join(', ')}.`);
  if (diff.unverifiedCount > 0)
    notes.push(
      `${formatCount(diff.unverifiedCount, 'row')} of the last run could not be checked, because pages failed or were not reached. Such rows are not reported as removed.`,
    );
  if (diff.duplicateKeyCount > 0)
    notes.push(
      `${formatCount(diff.duplicateKeyCount, 'row')} repeated another row's key. Such rows are paired by their order. Set \`key\` to columns that identify a row.`,
    );
  return notes;
}
