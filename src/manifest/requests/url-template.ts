import { GleanerError } from '../../core/errors.ts';
import { parseWebUrl } from '../../network/request.ts';
import type { ManifestNode } from '../manifest-node.ts';
import { stringifyValue, type EvaluationContext, type Evaluator } from '../evaluation-context.ts';
import { compileScopePath } from '../language/path.ts';
import {
  compilePlaceholder,
  isCaptured,
  isEncodingFilter,
  joinParts,
  parseTemplate,
  type TemplatePlaceholder,
  PLACEHOLDER,
} from '../language/template.ts';

/** Gives the URL to request; `undefined` when the stored result that should supply it is absent. */
export type UrlEvaluator = Evaluator<URL | undefined>;

const ORIGIN = new RegExp(`^(https?://)((?:${PLACEHOLDER.source}|[^/?#])*)`, 'i');
const DOT_SEGMENT = /[/\\](?:\.|%2e){1,2}(?:[/\\]|$)/i;

/** Compiles a URL template whose captures can change neither its host nor any other URL component. */
export function compileUrlTemplate(node: ManifestNode): UrlEvaluator {
  const text = stringifyValue(node.value).trim();
  const { origin, rest } = compileOrigin(text, node);
  const expand = joinParts(parseTemplate(rest), (placeholder) => compileEscaped(placeholder, node));
  const allowsDotSegments = hasDotSegment(rest);
  return (context) => {
    const start = origin(context);
    if (start === '') return undefined;
    const tail = expand(context);
    if (!allowsDotSegments && hasDotSegment(tail))
      throw createUnsafeUrlError(node, 'a value holds "." or ".." as a path segment');
    const url = parseHttpUrl(start + tail, node);
    if (url.host !== parseHttpUrl(start, node).host) throw createUnsafeUrlError(node, 'a value would change its host');
    return url;
  };
}

/** Compiles the scope path of a URL. A response may name any host, but a capture only the input's own. */
export function compileUrlFrom(node: ManifestNode): UrlEvaluator {
  const key = stringifyValue(node.value);
  const read = compileScopePath(key, node);
  return (context) => {
    const value = read(context);
    return typeof value === 'string' && value !== '' ? parseUrlValue(value, key, context, node) : undefined;
  };
}

function compileOrigin(text: string, node: ManifestNode): { origin: Evaluator<string>; rest: string } {
  const [first, leading] = parseTemplate(text);
  if (first === '' && typeof leading === 'object') {
    return { origin: compileLeading(leading, node), rest: text.replace(PLACEHOLDER, '') };
  }
  const [, scheme, rawAuthority] = ORIGIN.exec(text) ?? [];
  if (scheme === undefined || !rawAuthority) {
    node.reject(`"${text}" is not an HTTP(S) URL. Start it with https://.`);
    return { origin: () => '', rest: '' };
  }
  // In `https://api.example{{page.href}}`, a stored result supplies the path.
  const [host, next] = parseTemplate(rawAuthority);
  const isPathNext =
    typeof host === 'string' && /[^.:-]$/.test(host) && typeof next === 'object' && isStored(next, node);
  const authority = isPathNext ? host : rawAuthority;
  return { origin: compileAuthority(scheme, authority, node), rest: text.slice(scheme.length + authority.length) };
}

function compileLeading(placeholder: TemplatePlaceholder, node: ManifestNode): Evaluator<string> {
  const { key } = placeholder;
  if (key === 'npmRegistry') node.compilation.usesNpmRegistry = true;
  else if (key !== 'url' && !isStored(placeholder, node)) {
    node.reject(`{{${key}}} cannot choose the host. Start with https://, {{url}} or the result of an earlier step.`);
  }
  const expand = compilePlaceholder(placeholder, node);
  return (context) => {
    const value = expand(context);
    if (value !== '') parseUrlValue(value, key, context, node);
    // `{{url}}.json` must not land in the fragment.
    return value.split('#', 1)[0]!;
  };
}

function isStored({ key }: TemplatePlaceholder, { compilation }: ManifestNode): boolean {
  return compilation.storedNames.has(key.replace(/^[$@]\./, '').split(/[.[]/, 1)[0]!);
}

function compileAuthority(scheme: string, authority: string, node: ManifestNode): Evaluator<string> {
  const parts = parseTemplate(authority);
  const [first, placeholder, port] = parts;
  const last = parts.at(-1) as string;
  if (typeof placeholder !== 'object') {
    checkOrigin(scheme + authority, node);
    return () => scheme + authority;
  }
  if (first === '' && parts.length === 3 && /^(?:host|hostname)$/.test(placeholder.key) && /^(?::\d+)?$/.test(last)) {
    return compileWholeHost(scheme, placeholder, port as string, node);
  }
  if (/^[\w-]*\.(?:(?:[\w-]+\.)+[a-z][\w-]*|localhost)(?::\d+)?$/i.test(last)) checkOrigin(`${scheme}any${last}`, node);
  else {
    const forms = '{{host}}, or a label under a fixed domain such as {{lang}}.wikipedia.org';
    node.reject(`The templated host "${authority}" would let a URL choose where requests go. Use ${forms}.`);
  }
  const expand = joinParts(parts, (label) => compileLabel(label, node));
  return (context) => scheme + expand(context);
}

function checkOrigin(origin: string, node: ManifestNode): void {
  const message = URL.canParse(origin) ? node.compilation.checkAddress?.(origin)?.message : `"${origin}" is not a URL.`;
  if (message) node.reject(message);
}

function compileWholeHost(
  scheme: string,
  placeholder: TemplatePlaceholder,
  port: string,
  node: ManifestNode,
): Evaluator<string> {
  const expand = compilePlaceholder(placeholder, node);
  return (context) => {
    const { input } = context;
    const host = expand(context) || input.hostname;
    // A self-hosted service on a port of its own has its API there too.
    if (host === input.hostname) return input.port && !port ? input.origin : scheme + host + port;
    const isFromQuery = input.searchParams.values().some((value) => value === context.scope[placeholder.key]);
    if (isFromQuery || !/^[\w.-]+(?::\d+)?$/.test(host))
      throw createUnsafeUrlError(node, `"${host}" may not be its host`);
    return scheme + host + port;
  };
}

function compileLabel(placeholder: TemplatePlaceholder, node: ManifestNode): Evaluator<string> {
  const expand = compilePlaceholder(placeholder, node);
  return (context) => {
    const label = expand(context);
    if (!/^[\w-]+$/.test(label)) throw createUnsafeUrlError(node, `"${label}" is not one label of a host name`);
    return label;
  };
}

/** Escapes only what would end the capture's part of the URL, so `/` still joins path segments. */
function compileEscaped(placeholder: TemplatePlaceholder, node: ManifestNode): Evaluator<string> {
  const { key, filters, before } = placeholder;
  if (filters.some(isEncodingFilter)) return compilePlaceholder(placeholder, node);
  const isInQuery = before.includes('?');
  const special = isInQuery ? /[%&+#\s\p{Cc}]/gu : /[%?#\\\s\p{Cc}]/gu;
  return compilePlaceholder(placeholder, node, (value, context) => {
    const isUntrusted = key === 'url' ? isInQuery : isCaptured(key, context);
    return isUntrusted && typeof value === 'string' ? value.replace(special, encodeURIComponent) : value;
  });
}

function parseUrlValue(text: string, key: string, context: EvaluationContext, node: ManifestNode): URL {
  const url = parseHttpUrl(text, node);
  if (isCaptured(key, context) && url.host !== context.input.host)
    throw createUnsafeUrlError(node, 'a capture would choose its host');
  return url;
}

function parseHttpUrl(text: string, node: ManifestNode): URL {
  const url = parseWebUrl(text);
  if (url) return url;
  throw createUnsafeUrlError(node, `"${text.slice(0, 200)}" is not an HTTP(S) URL`);
}

function hasDotSegment(text: string): boolean {
  return DOT_SEGMENT.test(text.split(/[?#]/, 1)[0]!.replace(/\s/g, ''));
}

function createUnsafeUrlError({ label }: ManifestNode, cause: string): GleanerError {
  return new GleanerError('EXTRACTION_FAILED', `The request at ${label} was not sent: ${cause}. Check the URL.`);
}
