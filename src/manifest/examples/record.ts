import { toGleanerError } from '../../core/errors.ts';
import { removeCredentials } from '../../network/request.ts';
import { createPage } from '../../network/response.ts';
import type { FetchResponse, HttpRequest } from '../../fetch/types.ts';
import { redactSecrets } from '../../core/redact.ts';
import type { Manifest } from '../compile.ts';
import { parseJson } from '../../store/json.ts';
import { type ManifestRunOptions, runManifest } from '../run.ts';
import type { ManifestExample, RecordedResponse } from './example-file.ts';
import { replayExample } from './replay.ts';

const SECRET_PARAMETER = /(?:^|[-_.]|api|access|auth)(?:key|token|secret|password|signature|auth)$/i;
/** A shorter value would match unrelated text. */
const MIN_SECRET_LENGTH = 6;
/** Tokens issued by a page or response: under a credential-like name, in a meta tag or hidden field, or as a JWT. */
const TOKEN_PATTERNS = [
  /(?:(?<!(?:page|next|continuation)[-_]?)token|secret|[cx]srf|nonce|password|api[-_]?key|session[-_]?(?:id|key)?|auth(?:orization)?)(?:\\*["']|&quot;)?(?:\s*[:=]\s*|\s+(?:content|value)=)(?:\\*["']|&quot;)?(?:Bearer )?([\w.+/=~-]{8,})/gi,
  /Bearer ([\w.+/=~-]{8,})/g,
  /\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)/g,
];

/** The tokens in a page or response. A plain word or a script's `window.token` is none. */
export function findTokens(text: string): string[] {
  return TOKEN_PATTERNS.flatMap((pattern) => Array.from(text.matchAll(pattern), ([, token]) => token!)).filter(
    (token) => /\d|^[^./]*[-_][^./]*[-_]|^[^./]{20,}$/.test(token),
  );
}

/**
 * Runs a manifest on the network, and gives an example that replays the run. It keeps no request header and no
 * cookie, and where a body or URL repeats a cookie, token or key, it has `REDACTED`.
 */
export async function recordExample(
  manifest: Manifest,
  url: string,
  options: ManifestRunOptions,
  knownSecrets: readonly string[] = [],
): Promise<ManifestExample> {
  const recordings: Promise<RecordedResponse>[] = [];
  // A replay has no fingerprints, so a recording must not depend on them.
  await runManifest(manifest, url, {
    ...options,
    fingerprints: undefined,
    onRequest: (request, response) => recordings.push(recordResponse(request, response)),
  });
  const responses = await Promise.all(recordings);
  const npmRegistry = manifest.usesNpmRegistry ? await options.npmRegistry?.() : undefined;
  const hosts = new Set(responses.map((response) => new URL(response.url).hostname));
  const tokenHosts = Object.keys(options.tokens ?? {}).filter((host) =>
    hosts.has(host.toLowerCase().replace(/:\d+$/, '')),
  );
  const bodies = responses.map(({ json, text }) =>
    json === undefined ? [text].flat().join('\n') : JSON.stringify(json),
  );
  // A token in the URL's path is not a secret, and the replay needs it.
  const issuedTokens = [...knownSecrets, ...bodies.flatMap(findTokens)].filter(
    (token) => !new URL(url).pathname.includes(token),
  );
  const secrets = [...collectSecrets(url, options), ...issuedTokens];
  const redactValue = (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? redactSecrets(options.client.redact(value), secrets) : value;
  const recorded = {
    url: removeCredentials(url),
    npmRegistry,
    maxRecords: options.maxRecords,
    tokenHosts: tokenHosts[0] ? tokenHosts : undefined,
    responses,
  };
  const example = JSON.parse(JSON.stringify(recorded, redactValue)) as ManifestExample;
  return { ...example, result: await replayExample(manifest, example) };
}

async function recordResponse(request: HttpRequest, response: Promise<FetchResponse>): Promise<RecordedResponse> {
  const { url, method, body } = request;
  const recorded = { url: removeCredentials(url), method: method === 'GET' ? undefined : method, requestBody: body };
  try {
    return { ...recorded, ...serializeResponse(await response, request) };
  } catch (error) {
    const { code, message, details } = toGleanerError(error);
    return { ...recorded, error: { code, message, httpStatus: details.httpStatus } };
  }
}

function serializeResponse(response: FetchResponse, request: HttpRequest): Omit<RecordedResponse, 'url'> {
  const { status, finalUrl, url, headers } = response;
  const { source } = createPage(response);
  // Only a body that is read as JSON may be laid out anew.
  const json = request.headers?.accept?.includes('json') ? parseJson(source) : undefined;
  return {
    status,
    finalUrl: finalUrl === url ? undefined : removeCredentials(finalUrl),
    contentType: headers['content-type'],
    link: headers.link,
    responses: response.responses,
    laterPages: response.laterPages,
    ...(json === undefined ? { text: source.includes('\n') ? source.split('\n') : source } : { json }),
  };
}

function collectSecrets(url: string, { tokens = {} }: ManifestRunOptions): string[] {
  const configured = Object.values(tokens).flatMap((token) =>
    String(typeof token === 'object' ? token.value : token)
      .split(' ')
      .at(-1)!,
  );
  const typed = [...new URL(url).searchParams]
    .filter(([name]) => SECRET_PARAMETER.test(name))
    .map(([, value]) => value);
  return [...configured, ...typed].filter((secret) => secret.length >= MIN_SECRET_LENGTH);
}
