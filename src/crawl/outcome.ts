import { GleanerError } from '../core/errors.ts';
import { formatCount } from '../core/format.ts';
import { type CrawlPlan, hasCustomHandlers } from './plan.ts';
import { getRequestedColumns } from './records/columns.ts';
import type { CrawlRecord } from './registry.ts';
import type { CrawlStatistics, TableProfile } from './statistics.ts';
import type { Summary } from './summary.ts';

/** Without `maxErrorRate`, a crawl fails if more than this share of its pages was lost to blocks, server faults or handler errors. */
const MAX_LOST_SHARE = 0.5;
/** With fewer records, an optional value may be absent from all of them by chance. */
const MIN_COMPARED_RECORDS = 3;

export interface OutcomeContext {
  plan: CrawlPlan;
  statistics: CrawlStatistics;
  /** Whether the rows go to `out` or to a user's sink. */
  hasDestination: boolean;
  /** The last crawl that has written `out` successfully. */
  earlierCrawl: CrawlRecord | undefined;
  /** Whether the caller has set `overwrite`. */
  isOverwritten: boolean;
}

/** Throws CRAWL_FAILED, with the summary's counts in its details, if the table is not a usable result. */
export function assertCrawlSucceeded(summary: Summary, context: OutcomeContext): void {
  const reason = getFailureReason(summary, context) ?? describeDataLoss(summary, context);
  if (reason === undefined) return;
  const { pages, ok_pages, total_rows, statuses, error_rate, errors, skipped, skipped_examples, notes } = summary;
  const details = { pages, ok_pages, total_rows, statuses, error_rate, errors, skipped, skipped_examples, notes };
  throw new GleanerError('CRAWL_FAILED', reason, details);
}

function getFailureReason(summary: Summary, context: OutcomeContext): string | undefined {
  const { plan, statistics } = context;
  const hasEarlierTable = context.earlierCrawl !== undefined;
  const { pageCount, okPageCount, lostPageCount, okRowCount, invalidRowCount, listCount, interruptedListCount } =
    statistics;
  const requestedColumns = getRequestedColumns(plan);
  // A list of 404s is the result of a link check.
  const isLinkCheck =
    plan.scope.isList && !expectsRecords(context) && !plan.reading.format && pageCount > lostPageCount;
  if (okPageCount === 0 && !isLinkCheck) return `No page could be read. ${describeMainCause(summary)}`.trim();
  const hasDefaultTolerance = plan.checks?.maxErrorRate === undefined;
  if (hasDefaultTolerance && lostPageCount > MAX_LOST_SHARE * pageCount)
    return `${lostPageCount} of ${formatCount(pageCount, 'page')} failed. ${describeMainCause(summary)}`;
  // One lost page hides all later pages of its list, so the share of lost pages understates the loss.
  if (hasDefaultTolerance && hasEarlierTable && interruptedListCount > MAX_LOST_SHARE * listCount)
    return `Pagination ended at a failed page, so the table is incomplete. ${describeMainCause(summary)}`;
  if (!expectsRecords(context)) return undefined;
  if (okRowCount === 0) {
    const cause = plan.reading.each ? `\`each\` "${plan.reading.each}" matched nothing` : 'no record was emitted';
    return `Read ${formatCount(okPageCount, 'page')}, but ${cause}. ${describeMainCause(summary)}`.trim();
  }
  // A crawl that stopped at `maxPages` may not have reached any detail page yet.
  if (hasDefaultTolerance && invalidRowCount === okRowCount && summary.queued === 0)
    return `Every record has an error. First: ${statistics.firstRowError?.message}`;
  const isBlank = requestedColumns.length > 0 && !requestedColumns.some((name) => statistics.getFilledCount(name));
  if (isBlank && hasEarlierTable) return `No row has a value for ${requestedColumns.join(', ')}.`;
  return undefined;
}

/** Compares a usable table with the last good one that it would replace. */
function describeDataLoss(summary: Summary, context: OutcomeContext): string | undefined {
  const { plan, statistics, earlierCrawl, isOverwritten } = context;
  const earlier = earlierCrawl?.profile;
  if (!earlier || !(expectsRecords(context) || plan.reading.format)) return undefined;
  const loss = plan.checks?.maxErrorRate === undefined ? describeLostPages(context, earlier) : undefined;
  if (loss) return `${loss} Set \`maxErrorRate\` to accept that. ${describeMainCause(summary)}`;
  if (isOverwritten || statistics.okRowCount < MIN_COMPARED_RECORDS || summary.queued > 0) return undefined;
  const emptiedColumns = getRequestedColumns(plan).filter(
    (name) => earlier.filledColumns.includes(name) && summary.fields.includes(name) && !statistics.getFilledCount(name),
  );
  if (emptiedColumns.length === 0) return undefined;
  return `No row has a value for ${emptiedColumns.join(', ')}, as most rows of the last run had. Correct the field, or set \`overwrite\`.`;
}

/** A 404 is normally a page's result. It is a loss where the last good run read those pages. */
function describeLostPages({ plan, statistics }: OutcomeContext, earlier: TableProfile): string | undefined {
  const { recordCount, errorRate, endsAtFailedPage } = statistics.getProfile();
  const counts = `${formatCount(recordCount, 'record')} where the last run had ${earlier.recordCount}.`;
  const minRecordCount = earlier.recordCount * (earlier.endsAtFailedPage ? 1 - MAX_LOST_SHARE : 1);
  if (endsAtFailedPage && recordCount < minRecordCount) return `Pagination ended at a failed page, after ${counts}`;
  // `changes` reports such pages as removed, with their last values.
  if (plan.changes || 1 - errorRate >= (1 - MAX_LOST_SHARE) * (1 - earlier.errorRate)) return undefined;
  const { pageCount, okPageCount } = statistics;
  return `${pageCount - okPageCount} of ${formatCount(pageCount, 'page')} failed, far more than in the last run.`;
}

function expectsRecords({ plan, hasDestination }: OutcomeContext): boolean {
  if (hasCustomHandlers(plan)) return hasDestination;
  return getRequestedColumns(plan).length > 0 || plan.reading.each !== undefined;
}

function describeMainCause({ errors, notes, skipped }: Summary): string {
  const [mostFrequent] = Object.entries(errors).sort(([, a], [, b]) => b.count - a.count);
  if (mostFrequent) return `Most frequent error: ${mostFrequent[0]}: ${mostFrequent[1].message}`;
  return notes[0] ?? (skipped.robots_disallowed ? 'robots.txt disallows every URL.' : '');
}
