import { hash } from 'node:crypto';
import { isRecord } from '../../core/record.ts';
import type {
  ClickPagination,
  NextPage,
  RecordJob,
  StageReading,
  StageRecord,
} from '../../extract/fields/record-job.ts';
import { summarizeInvalidValues } from '../../extract/records/notes.ts';
import { describePager } from '../../extract/records/pager-detection.ts';
import { selectFirst } from '../../page/select.ts';
import type { OutputContext } from '../handler.ts';
import type { CrawlPlan } from '../plan.ts';
import type { CrawlRequest } from '../request.ts';
import { CrawlScope } from '../scope.ts';
import { normalizeListedUrl, removeFragment } from '../urls.ts';
import { followsLinks } from './columns.ts';
import {
  DOWNLOAD_LABEL,
  getListKey,
  getPosition,
  type JobPosition,
  type RecordLinks,
  type RecordPageData,
} from './page-data.ts';

type EmitContext = Pick<OutputContext, 'request' | 'output'> & { response?: { finalUrl: string } | undefined };

/** A list that is paged by clicks is held in memory until its request commits. */
const MAX_CLICKED_PAGES = 10_000;

/** Turns what a stage read into a page's stored records, and into requests for its details, files and next page. */
export class RecordEmitter {
  readonly #plan: CrawlPlan;
  readonly #job: RecordJob;
  readonly #scope: CrawlScope;

  constructor(plan: CrawlPlan, job: RecordJob) {
    this.#plan = plan;
    this.#job = job;
    this.#scope = new CrawlScope(plan);
  }

  /** `readings` has one entry, or one for each state of a list that was paged by clicks. */
  emitReadings(readings: readonly StageReading[], context: EmitContext): void {
    const { request, output } = context;
    const { stage = 0, isClicking, previousDigest, pageIndex } = getPosition(request);
    const first = readings[0]!;
    const { next, pager, unmatched = {} } = first;
    Object.assign(output, { fields: first.fields, readsRawData: first.readsRawData });
    output.missing.push(...first.missing);
    output.placeholders.push(...first.placeholders);
    const click = next && 'click' in next ? next.click : this.#job.stages[stage]!.clickPagination;
    if (click && !isClicking && this.#plan.limits.maxPages > 1) {
      output.result = { records: { isSuperseded: true } };
      return this.#enqueueClicks(click, context);
    }

    const records = readings.flatMap((reading) => reading.records);
    const isPaginated = next !== undefined || isClicking || pageIndex !== undefined;
    const digest = isPaginated ? computeDigest(first.digest ?? records.map(({ values }) => values)) : undefined;
    const identities = isPaginated ? readings.flatMap((reading) => computeIdentities(reading.records)) : [];
    const links = records.map((record, index) => this.#linkRecord(record, identities[index], context));
    const invalidValues = summarizeInvalidValues(readings.flatMap((reading) => reading.invalidValues ?? []));
    const data: RecordPageData = {
      links: links.some((entry) => Object.keys(entry).length > 0) ? links : undefined,
      digest,
      invalidValues: invalidValues.length > 0 ? invalidValues : undefined,
      unmatched: Object.keys(unmatched).length > 0 ? unmatched : undefined,
      statedTotal: first.statedTotal,
    };
    Object.assign(output.result, { items: records.map(({ values }) => values), learned: first.learned });
    if (Object.values(data).some((value) => value !== undefined)) output.result.records = data;
    output.notes.push(...new Set(readings.flatMap(({ notes }) => notes)));
    if (pager && !isClicking && !(pager.url && followsLinks(this.#plan))) output.notes.push(describePager(pager));
    // Some servers answer every page number past the end with the last page, or with an empty one.
    const hasEnded = digest === previousDigest || (records.length === 0 && previousDigest === computeDigest([]));
    if (next && 'url' in next && !isClicking && !hasEnded) {
      this.#enqueueNextPage(next, records.length === 0 ? computeDigest([]) : digest, context);
    }
  }

  #linkRecord(record: StageRecord, identity: string | undefined, context: EmitContext): RecordLinks {
    const { values, followUrl, downloads = {}, error } = record;
    const links: RecordLinks = { ...(identity && { identity }), ...(error && { error }) };
    const stage = (getPosition(context.request).stage ?? 0) + 1;
    if (followUrl !== undefined && stage < this.#job.stages.length) {
      links.followKey = `detail-${stage} ${removeFragment(followUrl)}`;
      const steps = this.#job.stages[stage]!.steps ?? this.#getEmptySteps();
      this.#enqueue({ url: followUrl, uniqueKey: links.followKey, userData: { stage }, steps }, context);
    }
    for (const [column, urls] of Object.entries(downloads)) {
      values[column] = [];
      for (const url of urls) {
        const uniqueKey = `download ${removeFragment(url)}`;
        (links.downloads ??= []).push([column, uniqueKey]);
        this.#enqueue({ url, uniqueKey, label: DOWNLOAD_LABEL }, context);
      }
    }
    return links;
  }

  #enqueueNextPage({ state, ...next }: NextPage, digest: string | undefined, context: EmitContext): void {
    const { request, response } = context;
    const { stage, input, pageIndex = 0 } = getPosition(request);
    const listKey = getListKey(request);
    const userData: JobPosition = { stage, input, listKey, pageIndex: pageIndex + 1, state, previousDigest: digest };
    // Lists may share a page, and each needs its records. A crawl that follows links reads every page once.
    const isPlain = followsLinks(this.#plan) && next.body === undefined;
    const uniqueKey = isPlain
      ? undefined
      : `page ${computeDigest([listKey, next.body])} ${normalizeListedUrl(next.url)}`;
    // Steps that led to another URL, or that entered an input row, would start the list again.
    const repeatsSteps = response?.finalUrl === request.url && (input === undefined || request.steps === undefined);
    this.#enqueue(
      { ...next, uniqueKey, userData, steps: repeatsSteps ? request.steps : this.#getEmptySteps() },
      context,
    );
  }

  #enqueueClicks({ selector, items }: ClickPagination, context: EmitContext): void {
    const { request } = context;
    const { url, method, headers, body } = request;
    const listKey = getListKey(request);
    const maxPages = Math.min(this.#plan.limits.maxPages, MAX_CLICKED_PAGES);
    const steps = [...(request.steps ?? this.#plan.fetch.steps ?? []), { paginate: { selector, items, maxPages } }];
    const userData: JobPosition = { ...getPosition(request), listKey, isClicking: true };
    context.output.requests.push({ url, method, headers, body, steps, userData, uniqueKey: `click ${listKey}` });
  }

  #enqueue(request: CrawlRequest, { output }: EmitContext): void {
    const url = removeFragment(request.url);
    const unsafeReason = this.#scope.hasSession ? this.#scope.getUnsafeReason(new URL(url)) : undefined;
    output.hasLinks = true;
    if (unsafeReason) output.skipped.push([url, unsafeReason]);
    else output.requests.push({ ...request, url });
  }

  /** A request without `steps` runs the crawl's own. */
  #getEmptySteps(): [] | undefined {
    return this.#plan.fetch.steps ? [] : undefined;
  }
}

/** A record has an identity if it has a link or an id that no other record of its page has. */
function computeIdentities(records: readonly StageRecord[]): (string | undefined)[] {
  const ids = records.map(findRecordId);
  const counts = new Map<unknown, number>();
  for (const id of ids) counts.set(id, (counts.get(id) ?? 0) + 1);
  return ids.map((id, index) =>
    id == null || counts.get(id)! > 1 ? undefined : computeDigest([id, records[index]!.values]),
  );
}

function findRecordId({ followUrl, values, scope: { element, json } = {} }: StageRecord): unknown {
  if (followUrl !== undefined) return followUrl;
  if (element) return element.attribs.href ?? selectFirst(element, 'a[href]')?.attribs.href;
  return (isRecord(json) ? json.id : undefined) ?? values.id ?? values.url ?? values.link;
}

function computeDigest(value: unknown): string {
  return hash('sha1', JSON.stringify(value)).slice(0, 16);
}
