import { unescape as unescapeUrl } from 'node:querystring';
import type { CapturedExchange } from '../fetch/types.ts';
import { findTokens } from '../manifest/examples/record.ts';
import { isRecord } from '../core/record.ts';
import { parseJson } from '../store/json.ts';

import type { UrlVariable, ApiSource, RuleCandidate } from './candidate.ts';
import { isScalar } from './example.ts';
import { listJsonNodes } from './json-paths.ts';

/** The page that made a request. */
export interface RequestOrigin {
  variables: readonly UrlVariable[];
  /** Finds where the page, or an earlier response, has a value that a request needs. */
  traceValue(name: string, value: string): RuleCandidate | undefined;
  isSecret(text: string): boolean;
  /** The origin of the page. */
  pageOrigin?: string;
}

const CREDENTIAL =
  /auth(?!ors?(?![a-z]))|(?<!page_?|next_?)token|cookie|secret|[cx]srf|session|signature|password|nonce|api[-_]?key|^(?:key|sig|sid|jwt)$/i;
const SETTING =
  /^(?:_?page|p|offset|start|skip|from|_?limit|first|count|size|rows|take|per_?page|page_?size|v|version|api-version)$/i;
const ID_NAME = /ids?$|item|product|sku|slug|^q$/i;
const FORM = 'application/x-www-form-urlencoded';
const TIMESTAMP = /^1\d{9}(?:\d{3})?$|^0\.\d{8,}$/;
const OPAQUE = /^(?=.*\d)(?=.*[a-z])[\w.=+/-]{16,}$/i;

/** Returns the credentials that a page's scripts sent or received. The page itself may contain them too. */
export function collectSecrets(exchanges: readonly CapturedExchange[]): string[] {
  const sent = exchanges
    .flatMap(({ request }) => [...Object.entries(request.headers ?? {}), ...new URL(request.url).searchParams])
    .filter(([name]) => CREDENTIAL.test(name))
    .map(([, value]) => value.split(' ').at(-1)!)
    .filter((secret) => secret.length >= 8);
  return [...sent, ...exchanges.flatMap(({ request, body }) => findTokens(`${request.body} ${body}`))];
}

/**
 * Converts a request of the page to a template for any page, without credentials. Returns undefined if a page-specific
 * value has no known source, because every page would then get this page's values.
 */
export function createApiSource(
  { request, body }: CapturedExchange,
  name: string,
  origin: RequestOrigin,
): ApiSource | undefined {
  const { method = 'GET', headers = {} } = request;
  const sent = request.body === undefined ? undefined : parseJson(request.body);
  // Any other request may change state on the site.
  const isForm = typeof sent !== 'object' && request.body !== undefined && headers['content-type']?.startsWith(FORM);
  const isQuery = method === 'POST' && (isForm || typeof sent === 'object') && !/"\s*mutation\b/.test(request.body!);
  if (method !== 'GET' && !isQuery) return undefined;

  const json = parseJson(body);
  const buildTemplates = (
    isStrict: boolean,
  ): { builder: TemplateBuilder; urlTemplate: string; bodyTemplate: string | undefined } => {
    const builder = new TemplateBuilder(name, origin, json, isStrict);
    const urlTemplate = builder.templateUrl(new URL(request.url));
    const form =
      isForm && builder.templateQuery(request.body!).replace(/(?<!encodeURIComponent)\}\}/g, '|encodeURIComponent}}');
    return { builder, urlTemplate, bodyTemplate: form || (isQuery ? builder.templateBody(sent, '') : undefined) };
  };
  const strict = buildTemplates(true);
  const { builder, urlTemplate, bodyTemplate } = strict.builder.isPageDependent ? strict : buildTemplates(false);
  if (builder.hasUnresolvedValue) return undefined;
  const safeHeaders = Object.entries(headers).filter(
    ([header, value]) =>
      (header.startsWith('x-') &&
        !/key/.test(header) &&
        !CREDENTIAL.test(header) &&
        /^[\w.-]{1,15}$/.test(value) &&
        !origin.isSecret(value)) ||
      (header === 'content-type' && isForm) ||
      (header === 'accept' && value.includes('vnd.')),
  );
  const template = {
    urlTemplate,
    ...(isQuery && { method, bodyTemplate }),
    ...(safeHeaders.length > 0 && { headers: Object.fromEntries(safeHeaders) }),
  };
  return {
    kind: 'api',
    name,
    json,
    request: template,
    dependencies: builder.dependencies,
    isPageDependent: builder.isPageDependent,
  };
}

/** Replaces the values that come from the page with placeholders. */
class TemplateBuilder {
  readonly dependencies = new Map<string, RuleCandidate>();
  isPageDependent = false;
  hasUnresolvedValue = false;
  readonly #name: string;
  readonly #origin: RequestOrigin;
  /** Whether a short id counts as a coincidence unless its key names an id. */
  readonly #isStrict: boolean;
  /** The ids that the response contains. */
  readonly #responseIds: Set<string>;

  constructor(name: string, origin: RequestOrigin, json: unknown, isStrict: boolean) {
    this.#name = name;
    this.#origin = origin;
    this.#isStrict = isStrict;
    this.#responseIds = new Set(
      listJsonNodes(json).flatMap(({ key, value }) =>
        isScalar(value) && /id$|sku|slug|handle|code/i.test(key) ? [String(value)] : [],
      ),
    );
  }

  templateUrl({ origin: urlOrigin, pathname, search }: URL): string {
    const segments = this.#substituteUrlVariables(pathname, true).split(/\/(?![^{]*\}\})/);
    const path = segments
      .map((segment, index) => {
        const [, stem = '', suffix = ''] = /^(.*?)(\.json)?$/.exec(segment)!;
        const templated = this.#substituteTracedValue(stem, segments[index - 1] === 'data' ? 'buildId' : 'id');
        this.hasUnresolvedValue ||= templated === undefined;
        return (templated ?? '') + suffix;
      })
      .join('/');
    // In /items/310?from=101, the number without a known source identifies the item.
    this.hasUnresolvedValue ||= /^[^{]*\/\d\d+(?:\.json)?\/?$/.test(path);
    const query = this.templateQuery(search.slice(1));
    // A manifest may not name a private host, but may refer to that of its input URL.
    const host = urlOrigin === this.#origin.pageOrigin ? urlOrigin.replace(/\/\/.*/, '//{{host}}') : urlOrigin;
    return host + path + (query && `?${query}`);
  }

  templateQuery(text: string): string {
    const pairs = text.split('&').flatMap((pair) => {
      const [, key = '', value] = /^([^=]*)(?:=(.*))?$/s.exec(pair)!;
      if (value === undefined) return OPAQUE.test(key) ? [] : key || [];
      const isTimestamp = TIMESTAMP.test(value) && !this.#origin.variables.some((part) => part.value === value);
      const templated = isTimestamp ? undefined : this.#templateValue(value, unescapeUrl(key));
      return templated === undefined ? [] : `${key}=${templated}`;
    });
    return pairs.join('&');
  }

  templateBody(value: unknown, key: string): string | undefined {
    if (CREDENTIAL.test(key)) return undefined;
    if (Array.isArray(value)) return `[${value.flatMap((item) => this.templateBody(item, key) ?? []).join(',')}]`;
    if (isRecord(value)) {
      const members = Object.entries(value).flatMap(([name, item]) => {
        const templated = this.templateBody(item, name);
        return templated === undefined ? [] : `${JSON.stringify(name)}:${templated}`;
      });
      return `{${members.join(',')}}`;
    }
    if (typeof value !== 'string') return this.#templateValue(JSON.stringify(value), key);
    const templated = this.#templateValue(JSON.stringify(value).slice(1, -1), key);
    return templated === undefined ? undefined : `"${templated}"`;
  }

  /** Returns undefined for a value to omit. Validation then shows whether the API responds without it. */
  #templateValue(text: string, key: string): string | undefined {
    if (CREDENTIAL.test(key)) return undefined;
    if (this.#origin.variables.some(({ template, value }) => template === key && value === text)) {
      this.isPageDependent = true;
      return `{{${key}}}`;
    }
    // `page=1` or `currency=1` equals the id of item 1 by coincidence.
    const isCoincidence =
      (SETTING.test(key) && !OPAQUE.test(text)) ||
      key === 'sha256Hash' ||
      (this.#isStrict && text.length < 3 && !ID_NAME.test(key));
    return isCoincidence && !this.#origin.isSecret(text)
      ? text
      : this.#substituteTracedValue(this.#substituteUrlVariables(text), key);
  }

  #substituteUrlVariables(text: string, isPath = false): string {
    const spellings = this.#origin.variables.flatMap(({ value, template }): [string, string][] => [
      [encodeURI(value), template],
      [encodeURIComponent(value), `${template}|encodeURIComponent`],
      [value.replaceAll(' ', '+'), template],
      [value, template],
    ]);
    if (spellings.length === 0) return text;
    const any = spellings.map(([spelling]) => RegExp.escape(spelling)).join('|');
    const whole = new RegExp(String.raw`(?<=^|[^\p{L}\d%]|%[\dA-F]{2})(?:${any})(?![\p{L}\d])`, 'gu');
    return text.replace(whole, (found, index: number) => {
      // In /api/1/items/1, the first is a version.
      if (
        isPath &&
        text
          .slice(index + found.length)
          .split(/[/.]/)
          .includes(found)
      )
        return found;
      this.isPageDependent = true;
      return `{{${spellings.find(([spelling]) => spelling === found)![1]}}}`;
    });
  }

  #substituteTracedValue(text: string, key: string): string | undefined {
    const value = unescapeUrl(text);
    const isOwn = this.#responseIds.has(value);
    const isId = /\d/.test(value) && !/^v[\d.]+$/.test(value) && !/\s/.test(value);
    // Sites also keep the last viewed item in a cookie, and that is not a secret.
    const isSecret = !isOwn && this.#origin.isSecret(value.replace(/\{\{.*?\}\}/g, ''));
    if (isSecret) return undefined;
    if (text.includes('{{') || !(isOwn || isId || key === 'buildId') || (this.isPageDependent && value.length < 3))
      return text;
    const candidate = this.#origin.traceValue(key, value);
    if (!candidate) {
      this.hasUnresolvedValue ||= isOwn;
      return OPAQUE.test(value) ? undefined : text;
    }
    // A build's id changes with each release, and not with the page.
    this.isPageDependent ||= key !== 'buildId';
    const name = `${this.#name}_${key.replace(/\W/g, '')}${this.dependencies.size || ''}`;
    this.dependencies.set(name, candidate);
    const { source, rule, transforms } = candidate;
    return source.kind === 'api'
      ? `{{${[source.name + (rule as string), ...transforms].join('|')}}}`
      : `{{html.${name}}}`;
  }
}
