import type { RecordReader } from './frontier.ts';
import type { CrawlPlan } from './plan.ts';
import { followsLinks } from './records/columns.ts';
import { RecordDiagnostics } from './records/diagnostics.ts';
import { type BuiltRow, RowBuilder } from './row-builder.ts';
import type { PageRecord, Row } from './row.ts';
import { CrawlStatistics } from './statistics.ts';

/** One pass over a crawl's pages: it builds their rows and statistics, and is the context that sinks receive. */
export class CrawlTable implements Disposable {
  readonly crawlId: string;
  readonly statistics: CrawlStatistics;
  readonly diagnostics: RecordDiagnostics;
  readonly #plan: CrawlPlan;
  readonly #reader: Pick<RecordReader, 'readPages'>;
  readonly #rowBuilder: RowBuilder;
  readonly #earlierPageCount: number;
  #isFinished = false;

  constructor(crawlId: string, plan: CrawlPlan, reader: Pick<RecordReader, 'readPages'>, earlierPageCount = 0) {
    this.crawlId = crawlId;
    this.statistics = new CrawlStatistics(
      plan.scope.seed,
      plan.checks?.require.map(([column]) => column),
    );
    this.diagnostics = new RecordDiagnostics(followsLinks(plan));
    this.#plan = plan;
    this.#reader = reader;
    this.#rowBuilder = new RowBuilder(plan);
    this.#earlierPageCount = earlierPageCount;
  }

  get columns(): readonly string[] {
    return this.#rowBuilder.columns;
  }

  get isUpToDate(): boolean {
    return this.statistics.pageCount >= this.#earlierPageCount && this.statistics.okRowCount > 0;
  }

  get duplicateCount(): number {
    return this.#rowBuilder.duplicateCount;
  }

  addPages(pages: readonly PageRecord[]): Row[] {
    return pages.flatMap((page) => {
      this.statistics.addPage(page);
      this.diagnostics.addPage(page);
      return this.#countRows(this.#rowBuilder.addPage(page));
    });
  }

  /** After the last page, yields the rows that were still waiting for one. */
  *finish(): Generator<Row[]> {
    this.#isFinished = true;
    for (const rows of this.#rowBuilder.finish()) yield this.#countRows(rows);
  }

  async *readPages(): AsyncGenerator<PageRecord[]> {
    let remainingCount = this.statistics.pageCount;
    for await (const pages of this.#reader.readPages()) {
      yield pages.slice(0, remainingCount);
      if ((remainingCount -= pages.length) <= 0) return;
    }
  }

  async *readRows(): AsyncGenerator<Row[]> {
    using rowBuilder = new RowBuilder(this.#plan, this.#rowBuilder.columns);
    for await (const pages of this.readPages())
      yield pages.flatMap((page) => rowBuilder.addPage(page).map(({ row }) => row));
    if (this.#isFinished) for (const rows of rowBuilder.finish()) yield rows.map(({ row }) => row);
  }

  [Symbol.dispose](): void {
    this.#rowBuilder[Symbol.dispose]();
  }

  #countRows(rows: BuiltRow[]): Row[] {
    this.statistics.addRows(rows);
    return rows.map(({ row }) => row);
  }
}
