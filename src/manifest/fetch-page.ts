import { GleanerError } from '../core/errors.ts';
import type { ExtractorSettings } from '../extract/fields/extractor.ts';
import type { RequestInput } from '../fetch/types.ts';
import { Page } from '../page/page.ts';
import type { EvaluationContext } from './evaluation-context.ts';
import { mergePages, type PagePosition, type PaginatedPage } from './pagination.ts';
import { readStagePage, type StagePage } from './read-page.ts';
import type { ManifestClient, TextReply } from './requests/manifest-client.ts';
import type { ManifestStage } from './stage.ts';

export function getFirstPosition(
  { pagination, buildRequest }: ManifestStage,
  context: EvaluationContext,
): PagePosition {
  return pagination?.getFirstPosition(context) ?? { request: buildRequest(context), index: 0, digests: [] };
}

/** Fetches and projects one page of a stage. Resolves to undefined if `position` is past the end of the list. */
export async function fetchStagePage(
  stage: ManifestStage,
  outer: EvaluationContext,
  position: PagePosition,
  client: ManifestClient,
  settings: ExtractorSettings,
  defaultMaxPages: number,
): Promise<(StagePage & PaginatedPage) | undefined> {
  const { pagination, browserSteps, isDetail } = stage;
  const context = pagination?.bindParameter(outer, position) ?? outer;
  // A request without `steps` runs those of the call, which are meant for the input page.
  const steps = position.skipsSteps ? [] : (browserSteps?.(context, defaultMaxPages) ?? (isDetail ? [] : undefined));
  try {
    const page = await fetchAndRead(stage, context, { ...position.request, steps }, client, settings);
    return pagination?.isRepeat(position, page.data) ? undefined : page;
  } catch (error) {
    if (error instanceof GleanerError && pagination?.isEndOfList(position, error.details.httpStatus)) return undefined;
    throw error;
  }
}

async function fetchAndRead(
  stage: ManifestStage,
  context: EvaluationContext,
  request: RequestInput,
  client: ManifestClient,
  settings: ExtractorSettings,
): Promise<StagePage & PaginatedPage> {
  const { format, mayRender, waitSelectors } = stage;
  const read = async ({ page, response }: TextReply, current = context.current): Promise<StagePage & PaginatedPage> => {
    const first = await readStagePage(
      stage,
      { ...context, current },
      page,
      { ...settings, responses: response.responses },
      request.url,
    );
    const clicked = await Array.fromAsync(response.laterPages ?? [], ({ url, body, responses }) =>
      readStagePage(stage, context, new Page({ url, body, contentType: page.contentType }), {
        locale: settings.locale,
        responses,
      }),
    );
    const pages = [first, ...clicked];
    return {
      ...first,
      data: mergePages(
        pages.map(({ data }) => data),
        stage.listKeys,
      ),
      invalidValues: pages.flatMap(({ invalidValues }) => invalidValues),
      notes: pages.flatMap(({ notes }) => notes),
      finalUrl: response.finalUrl,
      linkHeader: response.headers.link,
    };
  };
  if (format === 'json') {
    const { json, failure, ...reply } = await client.fetchJson(request);
    if (!failure) return read(reply, json);
    stage.check({ ...context, current: json }, failure);
    throw failure;
  }
  if ((format === 'html' && mayRender) || (format === 'text' && client.isRendered(request))) {
    return client.loadPage(request, {
      selectors: waitSelectors,
      async extract(page, response) {
        const value = await read({ page, response });
        const { missing, placeholders, fields, readsRawData } = value;
        return { value, missing, placeholders, fields, readsRawData };
      },
    });
  }
  return read(
    await client.fetchText(request, format === 'xml' ? 'feed' : 'page', format === 'code' || format === 'html'),
  );
}
