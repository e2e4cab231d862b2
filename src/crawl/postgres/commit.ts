import type { JobAttempt } from 'pg-boss';
import { MAX_NOTES, type RequestOutcome } from '../frontier.ts';
import type { LeasedRequest } from '../request.ts';
import { type Discovery, type RequestRow, type RequestSet, updateBacklogs } from './request-set.ts';
import type { CrawlTransaction } from './transaction.ts';

export interface Lease {
  request: LeasedRequest;
  /** Distinguishes this lease from any other lease of the same pg-boss job. */
  attempt: JobAttempt;
  outcome?: RequestOutcome;
}

/** Stores the pages, new requests and completion marks of `leases`. Returns those that had not expired. */
export async function commitOutcomes(
  transaction: CrawlTransaction,
  requests: RequestSet,
  leases: Lease[],
): Promise<Lease[]> {
  const { id, sql, boss, state } = transaction;
  if (leases.length === 0) return [];
  const { settled = [] } = await boss.deleteJob(id, getAttempts(leases), { db: sql });
  // This worker may have leased a request again after its first lease expired.
  const leasesById = new Map(leases.map((lease) => [lease.attempt.id, lease]));
  const accepted = [...leasesById.values()].filter(({ attempt }) => settled.includes(attempt.id));
  const pages = accepted.flatMap(({ outcome }) => outcome!.page ?? []);
  await sql.queryRows(
    'INSERT INTO gleaner.pages SELECT $1, $2 + ordinality, value FROM json_array_elements($3) WITH ORDINALITY',
    id,
    state.lastPageNumber,
    JSON.stringify(pages),
  );
  const rows = await sql.queryRows<RequestRow>(
    `UPDATE gleaner.urls SET state = ended.state, page = ended.page, stance = nullif(stance, 'waiting'),
      crash_count = 0, failure_count = failure_count + (ended.state = 'deferred')::integer
    FROM unnest($2::uuid[], $3::integer[], $4::text[]) AS ended (id, page, state)
    WHERE crawl = $1 AND urls.id = ended.id RETURNING urls.*`,
    id,
    accepted.map(({ attempt }) => attempt.id),
    accepted.map(({ outcome }) => (outcome!.page ? ++state.lastPageNumber : null)),
    accepted.map(({ outcome }) => (outcome!.isDeferred ? 'deferred' : 'done')),
  );
  await updateBacklogs(transaction, rows, -1);
  state.pages += pages.length;
  if (pages.length > 0) state.fault = undefined;

  const rowsById = new Map(rows.map((row) => [row.id, row]));
  const discoveries: Discovery[] = [];
  for (const { request, attempt, outcome } of accepted) {
    const { page, skipped, isDeferred, discovered, starts, refutedPredictions, notes } = outcome!;
    const parent = rowsById.get(attempt.id)!;
    // An intermediate redirect, such as one that sets a cookie, may lead other requests to other pages.
    if (parent.stance) {
      const remove = "DELETE FROM gleaner.urls WHERE crawl = $1 AND state = 'alias' AND owner = $2 AND id != $3";
      await sql.queryRows(remove, id, parent.id, requests.computeId(page?.finalUrl ?? request.url));
    }
    if (isDeferred) state.deferredCount++;
    if (skipped) discoveries.push({ discovered: { requests: [], skipped: [[request.url, skipped]] }, parent });
    if (discovered) discoveries.push({ discovered, parent });
    if (starts) discoveries.push({ discovered: { requests: starts, skipped: [] } });
    if (refutedPredictions)
      state.refutedPredictions = [...new Set([...state.refutedPredictions, ...refutedPredictions])];
    for (const note of notes) addNote(transaction, note);
  }
  await requests.addRequests(transaction, discoveries);
  return accepted;
}

export function getAttempts(leases: Lease[]): JobAttempt[] {
  return leases.map(({ attempt }) => attempt);
}

function addNote({ state: { notes } }: CrawlTransaction, text: string): void {
  const existing = notes.find((note) => note[0] === text);
  if (existing) existing[1]++;
  else if (notes.length < MAX_NOTES) notes.push([text, 1]);
}
