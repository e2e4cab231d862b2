import { SqliteCrawlStore } from '../../crawl/sqlite/store.ts';
import type { CrawlRecord, CrawlStatus } from '../../crawl/registry.ts';
import { type Summary, buildSummary } from '../../crawl/summary.ts';
import { CrawlTable } from '../../crawl/table.ts';
import type { RecordReader } from '../../crawl/frontier.ts';
import { GleanerError } from '../../core/errors.ts';
import { assertSessionAccess, canAccessSession } from '../session-access.ts';
import type { CallContext } from '../tool.ts';
import { resolveOutputPath } from './files.ts';
import { openQueueDatabase } from './execute.ts';
import { openRegistry } from './services.ts';
import type { CrawlParams } from './parameters.ts';

export interface CrawlList {
  status: 'ok';
  /** Newest first. */
  crawls: {
    crawl_id: string;
    crawl_status: CrawlStatus;
    seed: string;
    /** Null for a crawl on a queue, whose pages are not on this machine. */
    pages: number | null;
    out: string | null;
    started: string;
    updated: string;
  }[];
  /** Number of crawls that match, ignoring `limit`. */
  total: number;
}

/** Returns the crawl's current summary, even while another process runs it. */
export async function getCrawlStatus(params: CrawlParams, call: CallContext): Promise<Summary> {
  const record = findCrawl(params, call);
  assertSessionAccess(call, record.plan.fetch.sessionId);
  if (params.queue !== undefined) {
    await using database = await openQueueDatabase(params.queue, call);
    const crawl = new (await import('../../crawl/postgres/shared-crawl.ts')).SharedCrawl(database, record.id);
    return await summarizeCrawl((await crawl.isRunning()) ? { ...record, status: 'running' } : record, crawl);
  }
  if (record.plan.withheld.includes('queue'))
    throw new GleanerError('INPUT_INVALID', 'The crawl is on a queue, whose URL is never stored. Pass `queue` again.');
  using store = new SqliteCrawlStore(call.runtime.use(openRegistry).getFrontierPath(record.id));
  return await summarizeCrawl(record, store);
}

async function summarizeCrawl(
  record: CrawlRecord,
  reader: Pick<RecordReader, 'readPages' | 'getCounts'>,
): Promise<Summary> {
  using table = new CrawlTable(record.id, record.plan, reader);
  for await (const pages of reader.readPages()) table.addPages(pages);
  if (record.status === 'done') table.finish().forEach(() => {});
  return buildSummary(record, table, await reader.getCounts());
}

export function listCrawls({ seed = '', status, limit = 20 }: CrawlParams, call: CallContext): CrawlList {
  const registry = call.runtime.use(openRegistry);
  const records = registry
    .listCrawls()
    .filter(({ plan }) => canAccessSession(call, plan.fetch.sessionId))
    .filter((record) => record.plan.scope.seed.includes(seed) && record.status === (status ?? record.status));
  const crawls = records.slice(0, limit).map(({ id, status, plan, out, started, updated }) => {
    using store = plan.withheld.includes('queue') ? undefined : new SqliteCrawlStore(registry.getFrontierPath(id));
    return {
      crawl_id: id,
      crawl_status: status,
      seed: plan.scope.seed,
      pages: store?.getPageCount() ?? null,
      out,
      started,
      updated,
    };
  });
  return { status: 'ok', crawls, total: records.length };
}

function findCrawl(params: CrawlParams, call: CallContext): CrawlRecord {
  const registry = call.runtime.use(openRegistry);
  if (params.crawlId !== undefined) return registry.get(params.crawlId);
  const out = resolveOutputPath('out', params, call);
  if (out === undefined) throw new GleanerError('INPUT_INVALID', 'The action "status" needs a crawlId or an out.');
  const [latest] = registry.findByOutputPath(out);
  if (!latest)
    throw new GleanerError('CRAWL_NOT_FOUND', `No crawl was writing ${out}. The action "list" shows them all.`);
  return latest;
}
