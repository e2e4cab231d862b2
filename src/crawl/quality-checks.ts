import { createInputError, GleanerError } from '../core/errors.ts';
import { formatCount } from '../core/format.ts';
import { getSiblingPath } from './sinks/output-file.ts';
import type { QualityChecks } from './plan.ts';
import type { CrawlStatistics } from './statistics.ts';
import type { Summary } from './summary.ts';

export interface FailedCheck {
  check: 'require' | 'minRows' | 'maxErrorRate';
  field?: string;
  expected: number;
  actual: number;
  /** URLs of rows or pages that miss the check. */
  examples: string[];
  message: string;
}

/** Parses `name` or `name=0.95` entries into the minimum fill rate of each column. */
export function parseRequirements(entries: readonly string[]): [column: string, minimumRate: number][] {
  return entries.map((entry) => {
    const [, name = entry, rate = '1'] = /^(.*)=([^=]*)$/s.exec(entry) ?? [];
    const minimumRate = rate.trim().endsWith('%') ? Number.parseFloat(rate) / 100 : Number(rate);
    if (minimumRate > 0 && minimumRate <= 1) return [name.trim(), minimumRate];
    throw createInputError(
      `\`require\` takes a column, or a column and a share from 0 to 1 as in price=0.95, not "${entry}".`,
    );
  });
}

/** Throws QUALITY_CHECK_FAILED, naming every check that the table misses. */
export function assertQuality(
  checks: QualityChecks,
  statistics: CrawlStatistics,
  summary: Summary,
  isFile: boolean,
): void {
  const failures = findFailedChecks(checks, statistics);
  if (failures.length === 0) return;
  const rejected = summary.out !== null && isFile ? getSiblingPath(summary.out, 'rejected') : undefined;
  const sentences = failures.map(({ message, examples }) =>
    examples.length > 0 ? `${message} Examples: ${examples.join(' ')}` : message,
  );
  if (rejected) sentences.push(`The rejected rows are in ${rejected}.`);
  if (summary.report) sentences.push(`The report is in ${summary.report}.`);
  const { pages, ok_pages, total_rows, fill_rates, error_rate, errors, notes } = summary;
  const details = { checks: failures, rejected, pages, ok_pages, total_rows, fill_rates, error_rate, errors, notes };
  throw new GleanerError('QUALITY_CHECK_FAILED', sentences.join(' '), details);
}

function findFailedChecks(
  { require, minRows, maxErrorRate }: QualityChecks,
  statistics: CrawlStatistics,
): FailedCheck[] {
  const { okRowCount, pageCount, okPageCount, errors, invalidRowCount } = statistics;
  const failures: FailedCheck[] = [];
  for (const [field, expected] of require) {
    const filledCount = statistics.getFilledCount(field);
    const actual = filledCount / (okRowCount || 1);
    const message = `"${field}" has a value in ${filledCount} of ${formatCount(okRowCount, 'record')}; \`require\` expects ${formatShare(expected)}.`;
    if (actual < expected)
      failures.push({
        check: 'require',
        field,
        expected,
        actual,
        examples: statistics.getUnfilledUrls(field),
        message,
      });
  }
  if (minRows !== undefined && okRowCount < minRows) {
    const message = `The crawl gave ${formatCount(okRowCount, 'record')}; \`minRows\` expects ${minRows}.`;
    failures.push({ check: 'minRows', expected: minRows, actual: okRowCount, examples: [], message });
  }
  const pageRate = (pageCount - okPageCount) / (pageCount || 1);
  const recordRate = invalidRowCount / (okRowCount || 1);
  const actual = Math.max(pageRate, recordRate);
  if (maxErrorRate !== undefined && actual > maxErrorRate) {
    const subject =
      pageRate >= recordRate
        ? `${pageCount - okPageCount} of ${formatCount(pageCount, 'page')}`
        : `${invalidRowCount} of ${formatCount(okRowCount, 'record')}`;
    const urls =
      pageRate >= recordRate ? Object.values(errors).flatMap(({ examples }) => examples) : statistics.invalidRowUrls;
    const message = `${subject} failed; \`maxErrorRate\` allows ${formatShare(maxErrorRate)}.`;
    failures.push({ check: 'maxErrorRate', expected: maxErrorRate, actual, examples: urls.slice(0, 3), message });
  }
  return failures;
}

function formatShare(share: number): string {
  return `${Number((share * 100).toFixed(2))}%`;
}
