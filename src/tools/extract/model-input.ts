import { GleanerError } from '../../core/errors.ts';
import type { FetchResponse } from '../../fetch/types.ts';
import { readSource, type SourceResult } from '../source.ts';
import type { CallContext } from '../tool.ts';
import { getPageText } from './page-text.ts';
import type { ExtractParams } from './parameters.ts';

/** What the model read. */
export interface ModelInput {
  url: string | undefined;
  source: SourceResult<never>['origin'];
  scrape?: Pick<FetchResponse, 'finalUrl' | 'status' | 'mode'>;
  /** `getResult` gives the text under this id. It is absent when the text is the caller's own `content`. */
  responseId?: string;
}

/** Reads the source as Markdown and stores it, so that the caller can look up offsets. */
export async function readModelInput(
  params: ExtractParams,
  call: CallContext,
): Promise<{ text: string; input: ModelInput; response: FetchResponse | undefined }> {
  const {
    value: text,
    page,
    response,
    origin,
  } = await readSource(params, call, {
    extract: async (candidate) => ({
      value: await getPageText(candidate, params.format ?? 'markdown', params),
      missing: [],
    }),
  });
  if (text.trim() === '') {
    const message = 'The source has no text for the model to read. If scripts write it, set mode to browser.';
    throw new GleanerError('EXTRACT_INPUT_MISSING', message);
  }
  const input: ModelInput = { url: response?.url ?? page.url, source: origin };
  if (response) input.scrape = { finalUrl: response.finalUrl, status: response.status, mode: response.mode };
  if (text !== params.content) {
    const { openResultStore } = await import('../result/open.ts');
    input.responseId = call.runtime.use(openResultStore).save({ text }, { sessionId: params.sessionId });
  }
  return { text, input, response };
}
