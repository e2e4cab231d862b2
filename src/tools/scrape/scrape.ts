import { GleanerError } from '../../core/errors.ts';
import { searchLines } from '../../extract/write/lines.ts';
import { truncateText } from '../../extract/truncate.ts';
import { needsBrowser } from '../../fetch/options.ts';
import { removeCredentials } from '../../network/request.ts';
import type { FetchClient, FetchOptions } from '../../fetch/types.ts';
import { getMediaType } from '../../page/kind.ts';
import type { Page, PageSource } from '../../page/page.ts';
import { assertLineLimit, openClient, readSource } from '../source.ts';
import { type CallContext, type Result, createResult } from '../tool.ts';
import { validateScrapeParams, isSummary, usesSnapshots } from './validate.ts';
import type { ScrapeData } from './data.ts';
import { getContentFields, describePage } from './fields.ts';
import { loadWithAlternates } from './follow.ts';
import { createScrapeExtractor, type ScrapedPage } from './read.ts';
import type { ScrapeParams } from './parameters.ts';

export async function run(rawParams: ScrapeParams, call: CallContext): Promise<Result<ScrapeData>> {
  validateScrapeParams(rawParams);
  const params = { ...getDefaultParams(rawParams, call), ...rawParams };
  if (params.url === undefined) {
    const { value, response } = await readSource(params, call, createScrapeExtractor(params));
    return buildResult({ ...value, response }, params, call);
  }
  await using client = openClient(getFetchOptions(params), call);
  return await scrapeUrl(client, params.url, params, call);
}

/** One scrape on a client that the caller has opened. */
export async function scrapeUrl(
  client: FetchClient,
  url: string,
  params: ScrapeParams,
  call: CallContext,
): Promise<Result<ScrapeData>> {
  if (params.saveToFile) return (await import('./download.ts')).downloadFile(client, url, params.saveToFile, call);
  if (!usesSnapshots(params)) return buildResult(await loadWithAlternates(client, url, params), params, call);
  const history = new (await import('./history.ts')).SnapshotComparison(removeCredentials(url), params, call);
  const scraped = await loadWithAlternates(client, url, history.params);
  const { notes, ...fields } = history.compareAndSave(assertLineLimit(scraped.content));
  return buildResult({ ...scraped, notes: [...scraped.notes, ...notes] }, history.params, call, fields);
}

export function getFetchOptions(params: ScrapeParams): FetchOptions {
  // The raw format is the body as served, which `auto` must not replace with a rendered one.
  const staysOnHttp = params.format === 'raw' && (params.mode ?? 'auto') === 'auto' && !needsBrowser(params);
  return {
    followMetaRefresh: params.format !== 'raw',
    ...params,
    ...(staysOnHttp && { mode: 'fast' }),
    ...(usesSnapshots(params) && { refresh: true }),
  };
}

/**
 * An agent pays tokens for each field and may need pagination; a person who requests the whole page gets every field.
 */
function getDefaultParams(params: ScrapeParams, { caller }: CallContext): ScrapeParams {
  if (caller === 'agent') return { store: true };
  const { onlyMainContent, mode, include, exclude, format = 'markdown' } = params;
  const isNarrowed = onlyMainContent || mode === 'readable' || include !== undefined || exclude !== undefined;
  return isNarrowed || format === 'raw' ? {} : { links: true, metadata: format !== 'json' };
}

async function buildResult(
  { page, content, response, notes }: ScrapedPage,
  params: ScrapeParams,
  call: CallContext,
  history: Pick<ScrapeData, 'snapshot' | 'diff'> = {},
): Promise<Result<ScrapeData>> {
  const { linesMatching, maxChars } = params;
  const isDescribed = !call.isContentOnly || (params.store ?? maxChars !== undefined);
  const description = { ...(isDescribed ? await describePage(page, params) : { route: page.kind }), ...history };
  const truncatedContent = maxChars === undefined ? content : truncateText(content, maxChars);
  const isTruncated = truncatedContent.length < content.length;
  const data: ScrapeData = description;
  if (params.store ?? isTruncated) {
    const { openResultStore } = await import('../result/open.ts');
    const value = { ...description, ...getContentFields(content, params) };
    data.responseId = call.runtime
      .use(openResultStore)
      .save({ value, text: content, page: toStoredPage(page) }, params);
  }
  if (linesMatching !== undefined) data.matches = searchLines(assertLineLimit(content), { ...params, linesMatching });
  if (params.chunks)
    data.chunks = (await import('../../extract/write/chunks.ts')).splitIntoChunks(
      assertLineLimit(truncatedContent),
      params,
    );
  if (isSummary(params)) Object.assign(data, await summarizeContent(content, params, call, notes));
  // An agent that asked for something made from the content should not pay for the content as well.
  const isReplaced =
    call.caller === 'agent' && (data.matches ?? data.chunks ?? data.diff ?? data.summary) !== undefined;
  if (!isReplaced) Object.assign(data, getContentFields(truncatedContent, params, isTruncated));
  if (isTruncated) {
    Object.assign(data, { truncated: true, totalChars: content.length });
    const rest = data.responseId
      ? ` Stored result ${data.responseId} goes on at offset ${truncatedContent.length}.`
      : '';
    notes.push(`maxChars cut the content to ${truncatedContent.length} of ${content.length} characters.${rest}`);
  }
  return createResult(data, response, notes);
}

/** The store keeps only the Content-Type, so an `encoding` parameter moves into it. */
function toStoredPage(page: Page): PageSource {
  const { body, url, contentType, encoding } = page;
  return { body, url, contentType: encoding ? `${getMediaType(page)}; charset=${encoding}` : contentType };
}

async function summarizeContent(
  content: string,
  { task, sentences, bullets }: ScrapeParams,
  call: CallContext,
  notes: string[],
): Promise<Pick<ScrapeData, 'summary' | 'usage'>> {
  if (content === '')
    throw new GleanerError('EXTRACT_INPUT_MISSING', 'There is no text to summarize. Check the source.');
  const { run: runSummary } = await import('../extract/summarize.ts');
  const prompt = task === 'summarize' || task === 'read' ? undefined : task;
  const result = await runSummary({ content, sourceFormat: 'markdown', prompt, sentences, bullets }, call);
  notes.push(...result.notes);
  return { summary: result.data.summary, usage: result.data.usage };
}
