import type { GleanerError } from '../../core/errors.ts';
import { FieldExtractor } from '../../extract/fields/extractor.ts';
import { type EvaluationContext, setVariable } from '../evaluation-context.ts';
import { compileExpression } from '../language/expression.ts';
import { PATH_HEAD } from '../language/path.ts';
import { compileValue } from '../language/projection.ts';
import type { ManifestNode } from '../manifest-node.ts';
import { isRecoverableError, type ManifestClient } from '../requests/manifest-client.ts';
import { compileBody, compileRequest, createMissingUrlError, readHeaders } from '../requests/request.ts';
import type { ResponseCheck } from '../response-checks.ts';
import { compileFields, createRuleOptions } from '../rules/rules.ts';
import { compileStepUrl, type ManifestStep } from './step.ts';
import { compileFind } from './value-steps.ts';

type NamedRequest = (
  context: EvaluationContext,
  client: ManifestClient,
) => Promise<{ json?: unknown; failure?: GleanerError | undefined }>;

/** `request`, then `select`, then `find`, stored under `as`. Each is optional. */
export function compileRequestStep(node: ManifestNode, check: ResponseCheck): ManifestStep {
  const buildRequest = node.has('request') ? compileRequest(node.getChild('request')) : undefined;
  const path = node.getString('select') ?? '$';
  const select = compileExpression(
    PATH_HEAD.test(path) ? path : `$.${path}`,
    node.getChild('select').withDialect('single'),
  );
  const find = node.has('find') ? compileFind(node.getChild('find')) : undefined;
  const name = node.declareName('as');
  return async (context, client) => {
    const reply = buildRequest && (await client.fetchJson(buildRequest(context)));
    const selected = select(reply ? { ...context, current: reply.json } : context);
    if (reply?.failure) {
      setVariable(context, name, selected ?? reply.json);
      check(context, reply.failure);
      throw reply.failure;
    }
    setVariable(context, name, find ? find(selected, context) : selected);
  };
}

/** Sends all the named requests concurrently, and stores each response under its name. */
export function compileRequestsStep(node: ManifestNode, check: ResponseCheck): ManifestStep {
  const requests = node.mapEntries(compileNamedRequest);
  return async (context, client) => {
    const replies = await Promise.all(requests.map(([, send]) => send(context, client)));
    requests.forEach(([name], index) => setVariable(context, name, replies[index]!.json));
    const failure = replies.find((reply) => reply.failure)?.failure;
    if (!failure) return;
    check(context, failure);
    throw failure;
  };
}

function compileNamedRequest(node: ManifestNode, name: string): NamedRequest {
  const buildRequest = compileRequest(node);
  const fallback = node.has('fallback') ? compileValue(node.getChild('fallback')) : undefined;
  return async (context, client) => {
    const reply = await Promise.try(() => client.fetchJson(buildRequest(context))).catch((failure: unknown) => {
      if (isRecoverableError(failure)) return { failure };
      throw failure;
    });
    if (!reply.failure || !(fallback || node.getBoolean('optional'))) return reply;
    const effect = fallback ? 'its fallback was used' : 'it is absent';
    context.notes.push(`Request "${name}" failed, so ${effect}: ${reply.failure.message}`);
    return { json: fallback?.(context) };
  };
}

/** Reads the input page as it is served, for the values that no API has and the ids that an API needs. */
export function compileFieldsStep(node: ManifestNode): ManifestStep {
  const name = node.declareName('as');
  const options = { ...createRuleOptions('html', name ?? '', node.getChild('clean')), isOptional: true };
  const read = compileFields(node.getChild('fields').withDialect('fields'), options);
  return async (context, client) => {
    const { page } = await client.fetchText({ url: context.input.href }, 'page', true);
    setVariable(context, name, read({ ...context, page, extractor: new FieldExtractor(page) }));
  };
}

export function compileFetchText(node: ManifestNode): ManifestStep {
  const buildUrl = compileStepUrl(node);
  const headers = readHeaders(node);
  const name = node.declareName('as');
  return catchIfOptional(node, async (context, client) => {
    const url = buildUrl(context);
    if (url === undefined && node.getBoolean('optional')) return;
    if (url === undefined) throw createMissingUrlError(node);
    context.page = node.getBoolean('preferPage')
      ? await client.loadPage({ url, headers }, { extract: (page) => ({ value: page, missing: [] }) })
      : (await client.fetchText({ url, headers }, 'page')).page;
    setVariable(context, name, context.page.source);
  });
}

export function compilePostJson(node: ManifestNode): ManifestStep {
  const buildUrl = compileStepUrl(node);
  const headers = { ...readHeaders(node), 'content-type': 'application/json' };
  const buildBody = compileBody(node.getChild('body'));
  const name = node.declareName('as');
  return catchIfOptional(node, async (context, client) => {
    const url = buildUrl(context);
    if (url === undefined) throw createMissingUrlError(node);
    const { json, failure } = await client.fetchJson({ url, method: 'POST', headers, body: buildBody(context) });
    if (failure) throw failure;
    setVariable(context, name, json);
  });
}

function catchIfOptional(node: ManifestNode, step: ManifestStep): ManifestStep {
  if (!node.getBoolean('optional')) return step;
  return (context, client) =>
    step(context, client).catch((error: unknown) => {
      if (!isRecoverableError(error)) throw error;
      context.notes.push(`The optional step ${node.label} failed: ${error.message}`);
    });
}
