import { GleanerError } from '../../core/errors.ts';
import { moveCredentialsToHeaders, removeCredentials } from '../../network/request.ts';
import type { FetchOptions } from '../../fetch/types.ts';
import type { ManifestCatalog } from '../../manifest/catalog.ts';
import { formatErrors, type Manifest } from '../../manifest/compile.ts';
import { formatDiagnostic } from '../../manifest/load/parse.ts';
import type { ManifestSource } from '../../manifest/requests/manifest-client.ts';
import { readManifestPage, type ManifestRun, runManifest, createUnsupportedUrlError } from '../../manifest/run.ts';
import { isRecord } from '../../core/record.ts';
import { assertSingleSource, openClient, readSource } from '../source.ts';
import { type CallContext, type Result, createResult } from '../tool.ts';
import { createManifestContext, openCatalog } from './catalog.ts';
import type { ExtractParams } from './parameters.ts';

export interface VerticalData {
  extractor: string;
  url: string;
  /** What the manifest projects. */
  data: Record<string, unknown>;
  sources: ManifestSource[];
  /** A short text that stands for the result, if the manifest has `preview`. */
  preview?: string;
  browserFallback?: { used: boolean; backend: string };
}

export async function run(params: ExtractParams, call: CallContext): Promise<Result<VerticalData>> {
  assertSingleSource(params);
  const sourceUrl = params.url ?? params.baseUrl;
  const url = sourceUrl && removeCredentials(sourceUrl);
  if (url === undefined) {
    const message = 'The vertical action needs url, or baseUrl beside content, file or responseId.';
    throw new GleanerError('EXTRACT_INPUT_MISSING', message);
  }
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? '')) {
    throw new GleanerError('INPUT_INVALID', `"${url}" is not an HTTP(S) URL. Write it like https://example.com/page.`);
  }
  const catalog = call.runtime.use(openCatalog);
  const manifest =
    params.extractor === undefined
      ? requireMatchingManifest(url, catalog)
      : requireNamedManifest(url, params.extractor, catalog);
  const { data, sources, notes, response } = await (params.url === undefined ? runOnProvidedPage : fetchAndRun)(
    manifest,
    url,
    params,
    call,
  );

  const preview = manifest.getPreview(data);
  const result = createResult<VerticalData>(
    {
      extractor: manifest.name,
      url,
      data: data as VerticalData['data'],
      sources,
      ...(preview !== undefined && { preview }),
      ...(response?.mode === 'browser' && {
        browserFallback: { used: true, backend: await getBrowserBackend(params) },
      }),
    },
    response,
  );
  return { ...result, url, notes: [...notes, ...collectManifestNotes(manifest, data, catalog)] };
}

/** The call's fetch options, in browser mode if the manifest requires it and the call names no mode. */
export function getManifestFetchOptions(manifest: Manifest, options: FetchOptions): FetchOptions {
  const { requirements, captureResponses } = manifest;
  return {
    ...options,
    mode: options.mode ?? (requirements.requiresBrowser ? 'browser' : undefined),
    captureResponses: options.captureResponses ?? captureResponses,
  };
}

export function requireMatchingManifest(url: string, catalog: ManifestCatalog): Manifest {
  const manifest = catalog.findBestMatch(url);
  if (manifest) return manifest;
  throw new GleanerError('URL_NOT_SUPPORTED', `No manifest takes ${url}. \`gleaner learn\` can write one.`, { url });
}

function requireNamedManifest(url: string, name: string, catalog: ManifestCatalog): Manifest {
  const manifest = catalog.findManifest(name);
  if (manifest?.match(url)) return manifest;
  const other = catalog.findMatches(url).find(({ match }) => match.namesHost)?.manifest.name;
  if (other && (manifest || catalog.getRejectionDiagnostics(name).length === 0)) {
    const cause = manifest ? `"${name}" does not take ${url}` : `No manifest is named "${name}"`;
    throw new GleanerError('EXTRACTOR_URL_MISMATCH', `${cause}. Use the extractor "${other}".`, {
      url,
      extractor: other,
    });
  }
  throw createUnsupportedUrlError(manifest ?? catalog.getManifest(name), url);
}

async function fetchAndRun(
  manifest: Manifest,
  url: string,
  params: ExtractParams,
  call: CallContext,
): Promise<ManifestRun> {
  const [, options] = moveCredentialsToHeaders(params.url!, getManifestFetchOptions(manifest, params));
  // The manifest's first request may go to another host, which must not get the password.
  await using client = openClient(options, call, {
    headerUrls: url === params.url ? undefined : [url],
    siteUrls: [url],
  });
  return await runManifest(manifest, url, createManifestContext(call.runtime, client));
}

async function runOnProvidedPage(
  manifest: Manifest,
  url: string,
  params: ExtractParams,
  call: CallContext,
): Promise<ManifestRun> {
  const { format, pagination, browserSteps, getFollowUrl } = manifest.stages[0];
  if (!format || (format === 'xml' && manifest.reads === 'api')) {
    throw new GleanerError(
      'INPUT_INVALID',
      `"${manifest.name}" makes requests of its own, so it cannot read a page at hand. Give it url.`,
    );
  }
  const { page, response } = await readSource(params, call, { extract: () => ({ value: undefined, missing: [] }) });
  const store = manifest.adaptive && call.runtime.use((await import('./fingerprints.ts')).openFingerprints);
  const { value, refusal, notes, learned } = await readManifestPage(manifest, url, page, store?.load(url));
  if (refusal) throw new GleanerError('EXTRACTION_FAILED', refusal);
  store?.save(url, learned);
  if (pagination || browserSteps || getFollowUrl)
    notes.push('Only the given page was read. Give `url` to run its steps, pagination and `follow`.');
  return { data: value, sources: [], notes, response };
}

async function getBrowserBackend(options: FetchOptions): Promise<string> {
  return (await import('../../browser/launch/backend.ts')).resolveBackend(options);
}

function collectManifestNotes(manifest: Manifest, data: unknown, catalog: ManifestCatalog): string[] {
  const notes = manifest.warnings.map(formatDiagnostic);
  const errors = formatErrors(catalog.getRejectionDiagnostics(manifest.name));
  if (errors) notes.push(`${manifest.file} was used, because a file of the same name is invalid: ${errors}`);
  if (isRecord(data) && isRecord(data.source) && data.source.blocked) {
    notes.push('The site refused the request, so the result holds metadata only.');
  }
  return notes;
}
