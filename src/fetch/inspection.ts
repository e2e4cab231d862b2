import { crc32 } from 'node:zlib';
import { type Element, isText } from 'domhandler';
import { classifyPage, type PageClassification } from '../extract/classification/classify-page.ts';
import { getUnfinishedReason } from '../extract/classification/unfinished.ts';
import { parseWebUrl, removeCredentials } from '../network/request.ts';
import { getElementsByTagName } from '../page/elements.ts';
import { getParentElement } from '../page/matcher.ts';
import { getAttribute } from '../page/nodes.ts';
import type { Page } from '../page/page.ts';
import { getText } from '../page/text.ts';

export interface InspectionOptions {
  /** The login flow's `expiredWhen.selector`. */
  loginSelector?: string | undefined;
  /** Whether to compute `scripts`, which only `auto` reads. */
  isAdaptive?: boolean | undefined;
}

/** What the middleware needs to know about a page. It is plain data, so a worker thread can return it. */
export interface PageInspection {
  classification: PageClassification;
  /** The target of a `<meta http-equiv=refresh>` that acts as a redirect. */
  refreshUrl?: string | undefined;
  isFrameset?: boolean | undefined;
  /** Defined if the body has bytes that are invalid in its encoding. */
  decodingError?: string | undefined;
  /** Whether an HTML page declares no encoding and is not UTF-8, so that only a browser can guess it. */
  isEncodingUnknown?: boolean | undefined;
  /** Why the page looks unfinished, such as a skeleton that a script fills. */
  unfinishedReason?: string | undefined;
  /** Defined if a browser could show other content: the page has scripts, or frames of its own origin. */
  scripts?: ScriptSummary | undefined;
}

export interface ScriptSummary {
  /** Of the script URLs and the identifiers in inline scripts. The pages of one template share it. */
  code: number;
  /** Of the full text of the inline scripts, which includes a page's own data. */
  data: number;
  /** Whether an inline script requests data and writes text, without waiting for user input. */
  writesFetchedData: boolean;
}

/** A longer refresh delay reloads a page that is meant to be read, unless the page is nearly empty. */
const MAX_IMMEDIATE_REFRESH_SECONDS = 1;
const MAX_STUB_REFRESH_SECONDS = 5;
const MAX_STUB_CHARS = 200;
/** The start of an inline script identifies its code; the rest is often data. */
const SCRIPT_SAMPLE_CHARS = 1000;
/** A longer inline script is a library, which does both for other reasons. */
const MAX_WRITER_CHARS = 3000;
const DATA_REQUEST = /\bfetch\(|XMLHttpRequest|new (?:WebSocket|EventSource)|\$\.(?:get|ajax)|\baxios\b/;
const TEXT_WRITE = /\.(?:inner(?:HTML|Text)|textContent)\s*\+?=[^=]|\.(?:html|text)\([^)]/;
const USER_EVENT = /(?:["'.]|\bon)(?:click|submit|change|input|key(?:up|down))\b/;
const STRING_OR_MEMBER = /"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|(\.[a-z_$][\w$]*|\b[a-z_$][\w$]*\()/gi;

export function inspectPage(page: Page, { loginSelector, isAdaptive }: InspectionOptions = {}): PageInspection {
  const classification = classifyPage(page, loginSelector);
  const inspection: PageInspection = { classification, decodingError: page.decodingError };
  if (page.kind !== 'html') return inspection;
  // A refresh inside <noscript> leads to a page that asks for JavaScript.
  const refresh = getElementsByTagName(page, 'meta').find(
    (meta) =>
      getAttribute(meta, 'http-equiv')?.toLowerCase() === 'refresh' && getParentElement(meta)?.name !== 'noscript',
  );
  if (refresh) inspection.refreshUrl = getRefreshTarget(getAttribute(refresh, 'content') ?? '', page);
  if (getElementsByTagName(page, 'frameset').length > 0) inspection.isFrameset = true;
  if (inspection.decodingError) inspection.isEncodingUnknown = !declaresEncoding(page);
  if (isAdaptive && (classification.hasScripts || hasSameOriginFrame(page))) {
    inspection.unfinishedReason = getUnfinishedReason(page);
    inspection.scripts = summarizeScripts(page);
  }
  return inspection;
}

/** The URL to which a `Refresh` header or meta value redirects `page`, if it does. */
export function getRefreshTarget(value: string, page: Page): string | undefined {
  const [, delay, address] = /^\s*([\d.]+)[\s;,]+(?:url\s*=\s*)?(.+)/is.exec(value) ?? [];
  const seconds = Number.parseFloat(delay ?? '') || 0;
  if (address === undefined || seconds > MAX_STUB_REFRESH_SECONDS || page.kind !== 'html') return undefined;
  const target = parseWebUrl(page.resolveUrl(/^(["'])(.*?)(?:\1|$)/s.exec(address)?.[2] ?? address) ?? '')?.href;
  if (target === undefined || target.split('#')[0] === page.url?.split('#')[0]) return undefined;
  const isRedirect = seconds <= MAX_IMMEDIATE_REFRESH_SECONDS || getText(page.document).length < MAX_STUB_CHARS;
  return isRedirect ? removeCredentials(target) : undefined;
}

function declaresEncoding(page: Page): boolean {
  const metas = getElementsByTagName(page, 'meta');
  const declarations = [
    page.contentType,
    ...metas.map(({ attribs }) => (attribs.charset ? 'charset=' : attribs.content)),
  ];
  return declarations.some((declaration) => /charset\s*=/i.test(declaration ?? ''));
}

function hasSameOriginFrame(page: Page): boolean {
  const frames = getElementsByTagName(page, 'iframe');
  const origin = frames.length > 0 && URL.parse(page.url ?? '')?.origin;
  return frames.some(
    ({ attribs }) => attribs.srcdoc ?? (attribs.src && page.resolveUrl(attribs.src)?.startsWith(`${origin}/`)),
  );
}

function summarizeScripts(page: Page): ScriptSummary {
  const features = new Set<string>();
  let data = 0;
  let writesFetchedData = false;
  for (const script of getElementsByTagName(page, 'script')) {
    const src = getAttribute(script, 'src');
    const type = getAttribute(script, 'type') ?? '';
    if (src) features.add(src.replace(/\?.*/s, ''));
    if (src || type.includes('ld+json')) continue;
    const source = getScriptSource(script);
    data = crc32(source, data);
    if (type.includes('json')) continue;
    writesFetchedData ||=
      source.length < MAX_WRITER_CHARS &&
      DATA_REQUEST.test(source) &&
      TEXT_WRITE.test(source) &&
      !USER_EVENT.test(source);
    for (const [, member] of source.slice(0, SCRIPT_SAMPLE_CHARS).matchAll(STRING_OR_MEMBER)) {
      if (member) features.add(member.replace(/\d+/g, ''));
    }
  }
  return { code: crc32([...features].sort().join('\n')), data, writesFetchedData };
}

function getScriptSource({ firstChild }: Element): string {
  return firstChild && isText(firstChild) ? firstChild.data : '';
}
