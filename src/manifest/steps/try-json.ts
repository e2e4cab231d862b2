import { type ErrorCode, GleanerError } from '../../core/errors.ts';
import type { FetchResponse, HttpRequest } from '../../fetch/types.ts';
import type { ManifestNode } from '../manifest-node.ts';
import { extendScope, setVariable } from '../evaluation-context.ts';
import { compileProjection } from '../language/projection.ts';
import { readHeaders, createMissingUrlError } from '../requests/request.ts';
import { isRecoverableError, type ManifestClient } from '../requests/manifest-client.ts';
import { compileCondition, compileStepUrl, type ManifestStep } from './step.ts';

type EndpointAttempt =
  | { json: unknown; finalUrl: string }
  /** `fallback` applies to a permanent failure, not to a retryable one. */
  | { failure: GleanerError; isPermanent: boolean };

/** Tries each endpoint in turn, and stores the first JSON that one gives. */
export function compileTryJson(node: ManifestNode): ManifestStep {
  const endpoints = node
    .getChild('endpoints')
    .getItems()
    .map((endpoint) => ({
      applies: compileCondition(endpoint),
      buildUrl: compileStepUrl(endpoint),
      requiresToken: endpoint.getBoolean('requiresToken'),
    }));
  const headers = readHeaders(node);
  const fallback = node.has('fallback') ? compileProjection(node.getChild('fallback')) : undefined;
  const ignoresErrors = node.getBoolean('optional') || node.getBoolean('continueOnError');
  const name = node.declareName('as', 'response');
  const endpointName = node.declareName('endpointAs');
  const finalUrlName = node.declareName('finalUrlAs');

  return async (context, client) => {
    const attemptedEndpoints: string[] = [];
    let lastFailure: GleanerError | undefined;
    for (const { applies, buildUrl, requiresToken } of endpoints) {
      const url = applies(context) ? buildUrl(context) : undefined;
      if (url === undefined || (requiresToken && !client.getTokenHeader(url))) continue;
      attemptedEndpoints.push(url);
      const attempt = await tryEndpoint({ url, headers }, !requiresToken, node.getChild('onStatus'), client);
      if ('json' in attempt) {
        setVariable(context, name, attempt.json);
        setVariable(context, endpointName, url);
        setVariable(context, finalUrlName, attempt.finalUrl);
        return;
      }
      lastFailure = attempt.failure;
      const shouldContinue =
        ignoresErrors || lastFailure.code === 'ROBOTS_DISALLOWED' || (fallback && attempt.isPermanent);
      if (!shouldContinue) throw lastFailure;
      context.notes.push(`An endpoint of ${node.label} failed: ${lastFailure.message}`);
    }
    if (fallback) setVariable(context, name, fallback(extendScope(context, { attemptedEndpoints })));
    else if (!node.getBoolean('optional')) throw lastFailure ?? createMissingUrlError(node);
  };
}

async function tryEndpoint(
  request: HttpRequest,
  obeysRobots: boolean,
  onStatus: ManifestNode,
  client: ManifestClient,
): Promise<EndpointAttempt> {
  try {
    const { response, json, failure } = await client.fetchJson(request, obeysRobots);
    const listed = onStatus.getChild(String(response.status));
    if (listed.exists)
      return { failure: createStatusError(listed, response), isPermanent: !listed.getBoolean('retryable') };
    return failure ? { failure, isPermanent: response.status < 400 } : { json, finalUrl: response.finalUrl };
  } catch (error) {
    if (!isRecoverableError(error)) throw error;
    return { failure: error, isPermanent: false };
  }
}

function createStatusError(listed: ManifestNode, { status, finalUrl }: FetchResponse): GleanerError {
  const code = (listed.getString('code') ?? `HTTP_${status}`) as ErrorCode;
  const details = { httpStatus: status, finalUrl, retryable: listed.getBoolean('retryable') };
  return new GleanerError(code, listed.getString('message') ?? `HTTP ${status}`, details);
}
