import { devNull } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import { type ErrorCode, GleanerError, toGleanerError } from '../../core/errors.ts';
import { isRecord } from '../../core/record.ts';
import { truncateText } from '../../extract/truncate.ts';
import { Fetcher } from '../../fetch/fetcher.ts';
import type { FetchResponse, HttpRequest, Middleware } from '../../fetch/types.ts';
import type { Manifest } from '../compile.ts';
import { formatKeyPath, type PathKey } from '../manifest-node.ts';
import { runManifest } from '../run.ts';
import type { ManifestExample, RecordedResponse } from './example-file.ts';

/** Runs a manifest through the fetch chain, with the example's responses in place of the network. */
export async function replayExample(manifest: Manifest, example: Omit<ManifestExample, 'result'>): Promise<unknown> {
  await using fetcher = new Fetcher({ home: devNull, project: undefined, allowPrivate: [], resolver: undefined });
  await using client = fetcher.createClient({ mode: 'fast' }, { interceptor: createExampleReplay(example.responses) });
  let missing: GleanerError | undefined;
  const { data } = await runManifest(manifest, example.url, {
    client,
    isReplay: true,
    maxRecords: example.maxRecords,
    tokens: Object.fromEntries((example.tokenHosts ?? []).map((host) => [host, 'example'])),
    npmRegistry: () => Promise.resolve(example.npmRegistry ?? ''),
    onRequest: (_, response) =>
      void response.catch((error: GleanerError) => (missing ??= error.code === 'NOT_IN_ARCHIVE' ? error : undefined)),
  });
  // `optional` may have covered the error, but the example no longer shows what the manifest does.
  if (missing) throw missing;
  return data;
}

/** Returns one sentence for each difference between a replay and the example's result. */
export async function testExample(manifest: Manifest, example: ManifestExample): Promise<string[]> {
  try {
    return diffValues(example.result, await replayExample(manifest, example), ['result']);
  } catch (error) {
    const { code, message } = toGleanerError(error);
    return [`${code}: ${message}`];
  }
}

/** Answers repeated requests with their responses in order, and then with the last one. */
function createExampleReplay(responses: readonly RecordedResponse[]): Middleware {
  const queues = Map.groupBy(responses, ({ requestBody, ...request }) =>
    formatRequest({ ...request, body: requestBody }),
  );
  return async (request) => {
    const queue = queues.get(formatRequest(request)) ?? [];
    const recorded = queue.length > 1 ? queue.shift() : queue[0];
    if (recorded) return createResponse(recorded);
    throw new GleanerError(
      'NOT_IN_ARCHIVE',
      `The example has no response for ${formatRequest(request)}. Record it again.`,
    );
  };
}

function formatRequest({ method = 'GET', url, body = '' }: HttpRequest): string {
  return `${method} ${new URL(url).href.split('#', 1)[0]} ${body}`.trim();
}

function createResponse(recorded: RecordedResponse): FetchResponse {
  const {
    url,
    finalUrl = url,
    status = 200,
    contentType,
    link,
    json,
    text = '',
    error,
    responses,
    laterPages,
  } = recorded;
  if (error) throw new GleanerError(error.code as ErrorCode, error.message, { httpStatus: error.httpStatus });
  const headers = {
    'content-type': contentType ?? (json === undefined ? 'text/html' : 'application/json'),
    ...(link && { link }),
  };
  const body = json === undefined ? [text].flat().join('\n') : JSON.stringify(json);
  return { url, finalUrl, redirects: [], status, headers, body, responses, laterPages, mode: 'fast', notes: [] };
}

function diffValues(expected: unknown, actual: unknown, keys: PathKey[]): string[] {
  if (isDeepStrictEqual(expected, actual)) return [];
  if (Array.isArray(expected) && Array.isArray(actual)) {
    if (expected.length !== actual.length)
      return [`${formatKeyPath(keys)}: expected ${expected.length} items, got ${actual.length}`];
    return expected.flatMap((item, index) => diffValues(item, actual[index], [...keys, index]));
  }
  if (isRecord(expected) && isRecord(actual)) {
    return Object.keys({ ...expected, ...actual }).flatMap((key) =>
      diffValues(expected[key], actual[key], [...keys, key]),
    );
  }
  return [`${formatKeyPath(keys)}: expected ${formatValue(expected)}, got ${formatValue(actual)}`];
}

function formatValue(value: unknown): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > 200 ? `${truncateText(text, 200)}…` : text;
}
