import { hash } from 'node:crypto';
import { DiscoveryCache } from '../discovery-cache.ts';
import type { PageFilter } from '../failures.ts';
import { computePriority, type DiscoveredRequests, HIGHEST_PRIORITY } from '../frontier.ts';
import type { CrawlPlan, ScopePlan } from '../plan.ts';
import { type ClaimState, decideRedirectClaim } from '../redirect-claim.ts';
import { computeUniqueKey, type RequestInput, type StoredRequest, toRequest } from '../request.ts';
import type { PageRecord } from '../row.ts';
import { getHost } from '../urls.ts';
import { type CrawlTransaction, getLeasedRequestIds } from './transaction.ts';

/** A pg-boss priority has 32 bits: 12 for the rank and 20 for the ordinal. Beyond these, the older job goes first. */
const MAX_RANK = 2 ** 11 - 2;
const ORDINAL_COUNT = 2 ** 20;
const SCAN_BATCH_SIZE = 500;

export interface RequestRow {
  /** Also the id of its pg-boss job. */
  id: string;
  job: StoredRequest & { foundOn?: string | undefined; trail?: string | undefined };
  depth: number;
  /** `deep` is beyond `maxDepth`. An `alias` is a redirect target that the request `owner` has claimed. */
  state: 'queued' | 'deep' | 'deferred' | 'done' | 'alias';
  /** Its index among the requests of its host. Ordering by it interleaves the hosts. */
  ordinal?: number;
  owner?: string;
  stance?: ClaimState | null;
  page?: number | null;
  failure_count: number;
  crash_count: number;
}

/** A path of length `depth` to the request `id`. With `job`, the request is inserted if it is new. */
type Candidate = Pick<RequestRow, 'id' | 'depth'> & Partial<Pick<RequestRow, 'job'>>;

export interface Discovery {
  discovered: DiscoveredRequests;
  parent?: RequestRow | undefined;
}

/** The requests of a shared crawl: each stored once, at the depth of its shortest path. Queued ones have a pg-boss job. */
export class RequestSet {
  readonly cache = new DiscoveryCache();
  readonly #scope: ScopePlan;

  constructor({ scope }: CrawlPlan) {
    this.#scope = scope;
  }

  /** Hashes the unique key, which may be too long for an index. */
  computeId(input: RequestInput): string {
    const digest = hash('sha256', `page ${computeUniqueKey(input, this.#scope)}`);
    return digest.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
  }

  readRows({ id, sql }: CrawlTransaction, ids: string[]): Promise<RequestRow[]> {
    const select = 'SELECT urls.* FROM unnest($2::uuid[]) AS id JOIN gleaner.urls USING (id) WHERE crawl = $1';
    return sql.queryRows(select, id, ids);
  }

  /** Adds each discovery one level below its `parent`, or at depth 0. */
  async addRequests(transaction: CrawlTransaction, discoveries: Discovery[]): Promise<void> {
    const candidates: Candidate[] = [];
    const skips: { id: string; url: string; reason: string }[] = [];
    for (const { discovered, parent } of discoveries) {
      const depth = parent ? parent.depth + 1 : 0;
      const { requests, skipped, trail } = this.cache.filterNew(discovered, depth);
      const foundOn = parent?.page ? parent.job.url : undefined;
      for (const input of requests)
        candidates.push({ id: this.computeId(input), depth, job: { ...toRequest(input), foundOn, trail } });
      for (const [url, reason] of skipped) skips.push({ id: this.computeId(url), url, reason });
    }
    await this.#applyCandidates(transaction, candidates);
    if (skips.length === 0) return;
    await transaction.sql.queryRows(
      `INSERT INTO gleaner.skips SELECT $1, id, reason, url
      FROM json_to_recordset($2) AS skips (id uuid, reason text, url text) ON CONFLICT DO NOTHING`,
      transaction.id,
      JSON.stringify(skips),
    );
  }

  /** Decides and stores what the request `requestId` does about a redirect to `url`. */
  async claimRedirect(transaction: CrawlTransaction, requestId: string, url: string): Promise<ClaimState> {
    const { id, sql, state } = transaction;
    const readRow = async (rowId: string) => (await this.readRows(transaction, [rowId]))[0];
    const { depth } = (await readRow(requestId))!;
    const target = await readRow(this.computeId(url));
    let claimState: ClaimState = 'claimed';
    if (target) {
      const holder = target.owner ? (await readRow(target.owner))! : target;
      claimState = decideRedirectClaim({
        isClaimant: holder.id === requestId,
        claimState: holder.stance,
        isAliasInFlight: target.state === 'alias' && getLeasedRequestIds(state).includes(holder.id),
      });
      if (claimState === 'yielded') await this.#applyCandidates(transaction, [{ id: holder.id, depth }]);
    } else {
      const insert = "INSERT INTO gleaner.urls (crawl, id, depth, state, owner) VALUES ($1, $2, $3, 'alias', $4)";
      await sql.queryRows(insert, id, this.computeId(url), depth, requestId);
    }
    await sql.queryRows('UPDATE gleaner.urls SET stance = $3 WHERE crawl = $1 AND id = $2', id, requestId, claimState);
    return claimState;
  }

  /** Applies a changed `maxDepth` to the requests that are not done. */
  async applyMaxDepth(transaction: CrawlTransaction): Promise<void> {
    const { id, sql, boss, state } = transaction;
    const rows = await sql.queryRows<RequestRow>(
      `UPDATE gleaner.urls SET state = CASE state WHEN 'deep' THEN 'queued' ELSE 'deep' END
      WHERE crawl = $1 AND state = CASE WHEN depth > $2::bigint THEN 'queued' ELSE 'deep' END RETURNING *`,
      id,
      state.limits.maxDepth ?? null,
    );
    const { queued = [], deep = [] } = Object.groupBy(rows, (row) => row.state);
    await this.#createJobs(transaction, queued);
    if (deep.length === 0) return;
    const deepIds = deep.map((row) => row.id);
    await boss.deleteJob(id, deepIds, { db: sql });
    await updateBacklogs(transaction, deep, -1);
  }

  async requeueDeferred(transaction: CrawlTransaction): Promise<void> {
    const { id, sql, state } = transaction;
    const update = "UPDATE gleaner.urls SET state = 'queued' WHERE crawl = $1 AND state = 'deferred' RETURNING *";
    await this.#createJobs(transaction, await sql.queryRows<RequestRow>(update, id), HIGHEST_PRIORITY);
    state.deferredCount = 0;
  }

  /** Deletes the pages that match `filter` and enqueues their requests again. */
  async requeuePages(transaction: CrawlTransaction, filter: PageFilter): Promise<void> {
    const { id, sql, state } = transaction;
    const numbers: number[] = [];
    // PostgreSQL's JSON operators reject \u0000, which a record may contain.
    const select = `SELECT number, record FROM gleaner.pages
      WHERE crawl = $1 AND number > $2 AND number <= $2 + ${SCAN_BATCH_SIZE} AND strpos(record::text, $3) > 0`;
    for (let after = 0; after < state.lastPageNumber; after += SCAN_BATCH_SIZE) {
      const pages = await sql.queryRows<{ number: number; record: PageRecord }>(select, id, after, filter.substring);
      for (const { number, record } of pages) if (filter.matches(record)) numbers.push(number);
    }
    if (numbers.length === 0) return;
    await sql.queryRows('DELETE FROM gleaner.pages WHERE crawl = $1 AND number = ANY($2)', id, numbers);
    state.pages -= numbers.length;
    const rows = await sql.queryRows<RequestRow>(
      'DELETE FROM gleaner.urls WHERE crawl = $1 AND page IN (SELECT unnest($2::integer[])) RETURNING *',
      id,
      numbers,
    );
    for (const row of rows) {
      row.state = 'queued';
      row.job.skipPredictions ??= filter.skipPredictions;
    }
    await this.#createJobs(transaction, rows, HIGHEST_PRIORITY);
    await insertRows(transaction, rows);
  }

  /** Inserts the new requests, and reduces the depth of known ones and of their descendants. */
  async #applyCandidates(transaction: CrawlTransaction, initial: Candidate[]): Promise<void> {
    for (let candidates = initial; candidates.length > 0;) {
      const shallowest = new Map<string, Candidate>();
      for (const candidate of candidates)
        if (candidate.depth < (shallowest.get(candidate.id)?.depth ?? Infinity))
          shallowest.set(candidate.id, candidate);
      candidates = [];
      for (const row of await this.readRows(transaction, [...shallowest.keys()])) {
        const { depth } = shallowest.get(row.id)!;
        shallowest.delete(row.id);
        if (depth < row.depth) candidates = candidates.concat(await this.#reduceDepth(transaction, { ...row, depth }));
      }
      const newRows = [...shallowest.values()].filter(({ job }) => job) as RequestRow[];
      if (newRows.length === 0) continue;
      for (const row of newRows) row.state = isWithinMaxDepth(transaction, row) ? 'queued' : 'deep';
      await this.#createJobs(transaction, newRows);
      await insertRows(transaction, newRows);
    }
  }

  /** Stores the new depth of `row`, and returns the candidates that follow from it. */
  async #reduceDepth(transaction: CrawlTransaction, row: RequestRow): Promise<Candidate[]> {
    const { id, sql, boss, state } = transaction;
    const { depth } = row;
    if (row.state === 'queued')
      await boss.update(id, undefined, { id: row.id, priority: this.#computeJobPriority(row), db: sql });
    if (row.state === 'deep' && isWithinMaxDepth(transaction, row))
      await this.#createJobs(transaction, [Object.assign(row, { state: 'queued' })]);
    const update = 'UPDATE gleaner.urls SET depth = $3, state = $4 WHERE crawl = $1 AND id = $2';
    await sql.queryRows(update, id, row.id, depth, row.state);
    if (row.owner) return [{ id: row.owner, depth }];
    if (!row.page || state.limits.maxDepth === undefined) return [];
    const select = 'SELECT record FROM gleaner.pages WHERE crawl = $1 AND number = $2';
    const [page] = await sql.queryRows<{ record: PageRecord }>(select, id, row.page);
    return (page!.record.links ?? []).map((url) => ({ id: this.computeId(url), depth: depth + 1 }));
  }

  /** Assigns ordinals to `rows`, and inserts a job for each that is `queued`. */
  async #createJobs(transaction: CrawlTransaction, rows: RequestRow[], rank?: number): Promise<void> {
    if (rows.length === 0) return;
    const seenCounts = await updateBacklogs(transaction, rows, 1);
    const jobs = rows.toReversed().flatMap((row) => {
      const host = getHost(row.job.url);
      row.ordinal ??= seenCounts.get(host)!;
      seenCounts.set(host, seenCounts.get(host)! - 1);
      if (row.state !== 'queued') return [];
      return { id: row.id, priority: this.#computeJobPriority(row, rank), group: { id: host } };
    });
    if (jobs.length > 0) await transaction.boss.insert(transaction.id, jobs.reverse(), { db: transaction.sql });
  }

  #computeJobPriority(row: RequestRow, rank = computePriority(this.#scope.strategy, row.job.url, row.depth)): number {
    const clampedRank = Math.max(-MAX_RANK, Math.min(MAX_RANK, rank));
    return -(clampedRank * ORDINAL_COUNT + Math.min(row.ordinal!, ORDINAL_COUNT - 1));
  }
}

async function insertRows({ id, sql }: CrawlTransaction, rows: RequestRow[]): Promise<void> {
  await sql.queryRows(
    `INSERT INTO gleaner.urls (crawl, id, job, depth, state, ordinal)
    SELECT $1, * FROM unnest($2::uuid[], $3::json[], $4::integer[], $5::text[], $6::integer[])`,
    id,
    rows.map((row) => row.id),
    rows.map((row) => JSON.stringify(row.job)),
    rows.map((row) => row.depth),
    rows.map((row) => row.state),
    rows.map((row) => row.ordinal),
  );
}

function isWithinMaxDepth({ state }: CrawlTransaction, { depth }: RequestRow): boolean {
  return depth <= (state.limits.maxDepth ?? Infinity);
}

/** Adds `rows` to their hosts' backlogs, or subtracts them. Returns the number of requests that each host has had. */
export async function updateBacklogs(
  { id, sql, state }: CrawlTransaction,
  rows: RequestRow[],
  sign: 1 | -1,
): Promise<Map<string, number>> {
  const deltas = rows.map((row) => (sign > 0 && row.state !== 'queued' ? 0 : sign));
  for (const delta of deltas) state.open += delta;
  const backlogs = await sql.queryRows<{ host: string; seen: number }>(
    `INSERT INTO gleaner.backlogs AS b SELECT $1, host, count(*) FILTER (WHERE delta >= 0), sum(delta)
    FROM unnest($2::text[], $3::integer[]) AS deltas (host, delta) GROUP BY host
    ON CONFLICT (crawl, host) DO UPDATE SET seen = b.seen + excluded.seen, open = b.open + excluded.open
    RETURNING host, seen`,
    id,
    rows.map(({ job }) => getHost(job.url)),
    deltas,
  );
  return new Map(backlogs.map(({ host, seen }) => [host, seen]));
}
