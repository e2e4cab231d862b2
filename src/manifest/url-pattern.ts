import { domainToASCII } from 'node:url';
import { compileRegex, matchRegex } from '../extract/regex.ts';
import type { ManifestNode } from './manifest-node.ts';
import { stringifyValue, type Captures } from './evaluation-context.ts';

export interface UrlMatch {
  captures: Captures;
  /** Whether the pattern names the host, or at least its domain. */
  namesHost: boolean;
  /** Higher for a pattern with more literal parts. */
  specificity: number;
}

export type UrlMatcher = (url: URL) => UrlMatch | undefined;

type CaptureEntries = [string, string][];

type PatternSegment = { literal: string } | { name: string; minCount: number; maxCount: number; suffix: string };

const PATTERN = /^https?:\/\/(\[[^\]]+\]|:?[^/?#:]+)(?::(\d+))?(\/[^?#]*)?(?:[?#]|$)/i;

/** Compiles `urlPatterns` and `matchOptions`. The first pattern that matches is used. */
export function compileMatcher(manifest: ManifestNode): UrlMatcher {
  const patterns = manifest.getChild('urlPatterns').getItems().map(compilePattern);
  const applyOptions = compileOptions(manifest.getChild('matchOptions'));
  return (url) => {
    for (const pattern of patterns) {
      const match = pattern(url);
      if (!match) continue;
      const captures = applyOptions(new Map([...url.searchParams, ...Object.entries(match.captures)]), url);
      return captures && { ...match, captures };
    }
    return undefined;
  };
}

/** Whether `pattern` names the host of `url`, or its domain. */
export function matchesPatternHost(pattern: string, url: string): boolean {
  const host = PATTERN.exec(pattern.trim())?.[1] ?? '';
  return host.includes('.') && compileHost(host)(new URL(url).hostname) !== undefined;
}

function compilePattern(node: ManifestNode): UrlMatcher {
  const [, host, port, path = ''] = PATTERN.exec(stringifyValue(node.value).trim()) ?? [];
  if (host === undefined) {
    node.reject(
      `"${stringifyValue(node.value)}" is not an HTTP(S) pattern. Write it like https://shop.example/item/:id.`,
    );
    return () => undefined;
  }
  const isWildcard = /^[:*]/.test(host);
  const namesHost = !isWildcard || host.includes('.');
  if (namesHost) checkHost(node, isWildcard ? `any${host.slice(host.indexOf('.'))}` : host, port);
  const matchHost = compileHost(host);
  const segments = splitPathSegments(path).map(parseSegment);
  const hostWeight = isWildcard ? Number(namesHost) : 2;
  const specificity =
    1000 * hostWeight + segments.reduce((sum, segment) => sum + getSegmentWeight(segment), port ? 1 : 0);
  return (url) => {
    if (port && Number(port) !== Number(url.port || (url.protocol === 'https:' ? 443 : 80))) return undefined;
    const fromHost = matchHost(url.hostname);
    const fromPath = fromHost && matchPath(segments, splitPathSegments(url.pathname));
    return fromPath && { captures: Object.fromEntries([...fromHost, ...fromPath]), namesHost, specificity };
  };
}

function checkHost(node: ManifestNode, host: string, port: string | undefined): void {
  const url = `http://${host}${port ? `:${port}` : ''}/`;
  const addressError = URL.canParse(url) && node.compilation.checkAddress?.(url, { anyPort: !port });
  if (addressError) node.reject(addressError.message);
}

function compileHost(host: string): (hostname: string) => CaptureEntries | undefined {
  if (!/^[:*]/.test(host)) {
    const literal = URL.parse(`http://${host}`)?.hostname;
    return (hostname) => (hostname === literal ? [] : undefined);
  }
  const [first = '', ...rest] = host.split('.');
  const suffix = rest.length > 0 ? `.${domainToASCII(rest.join('.')) || rest.join('.')}` : '';
  return (hostname) => {
    const leading = hostname.endsWith(suffix) ? hostname.slice(0, hostname.length - suffix.length) : '';
    if (leading === '') return undefined;
    if (first === '*') return [];
    return suffix && leading.includes('.') ? undefined : [[first.slice(1), leading]];
  };
}

export function splitPathSegments(path: string): string[] {
  return path.split('/').filter(Boolean);
}

function parseSegment(text: string): PatternSegment {
  // The URL parser percent-encodes spaces and non-ASCII characters.
  if (!text.startsWith(':')) return { literal: text.replace(/[^!-~]+/g, (run) => encodeURI(run.toWellFormed())) };
  const [, name, repeat, suffix = ''] = /^:([^*+]+)([*+])(.*)$/.exec(text) ?? [];
  if (name === undefined) return { name: text.slice(1), minCount: 1, maxCount: 1, suffix: '' };
  return { name, minCount: repeat === '+' || suffix ? 1 : 0, maxCount: Infinity, suffix };
}

function getSegmentWeight(segment: PatternSegment): number {
  if ('literal' in segment) return 20;
  return segment.suffix ? 20 : Number(segment.maxCount === 1);
}

function matchPath(segments: readonly PatternSegment[], parts: readonly string[]): CaptureEntries | undefined {
  const decoded = parts.map(decodeSegment);
  // Memoizes failures; otherwise several `*` in one pattern would backtrack exponentially.
  const failed = new Set<string>();
  const matchFrom = (index: number, position: number): CaptureEntries | undefined => {
    const segment = segments[index];
    if (!segment) return position === parts.length ? [] : undefined;
    if ('literal' in segment)
      return parts[position] === segment.literal ? matchFrom(index + 1, position + 1) : undefined;
    if (failed.has(`${index}/${position}`)) return undefined;
    for (let end = position + segment.minCount; end <= Math.min(parts.length, position + segment.maxCount); end++) {
      const last = end > position ? decoded[end - 1] : '';
      if (last === undefined) break;
      const rest = last.endsWith(segment.suffix) && matchFrom(index + 1, end);
      if (rest) return [[segment.name, decoded.slice(position, end).join('/')], ...rest];
    }
    failed.add(`${index}/${position}`);
    return undefined;
  };
  return matchFrom(0, 0);
}

function decodeSegment(part: string): string | undefined {
  try {
    return decodeURIComponent(part);
  } catch {
    return undefined;
  }
}

function compileOptions(options: ManifestNode): (captures: Map<string, string>, url: URL) => Captures | undefined {
  const defaults = options.getChild('defaults').mapEntries((node) => stringifyValue(node.value));
  const query = options.getChild('query').mapEntries((node, name) => ({
    from: node.getString('from') ?? name,
    fallback: node.getString('default'),
    allowed: node.has('enum') ? node.getStrings('enum') : undefined,
  }));
  const excluded = options.getChild('exclude').mapEntries((_, name) => options.getChild('exclude').getStrings(name));
  const constraints = options
    .getChild('constraints')
    .mapEntries((node) => node.tryCompile((label) => compileRegex(stringifyValue(node.value), 'u', label)));
  return (captures, url) => {
    for (const [name, value] of defaults) captures.getOrInsert(name, value);
    for (const [name, { from, fallback, allowed }] of query) {
      const value = url.searchParams.getAll(from).at(-1) || fallback;
      if (value === undefined) continue;
      if (allowed && !allowed.includes(value)) return undefined;
      captures.set(name, value);
    }
    const isExcluded = excluded.some(
      ([name, values]) =>
        captures.has(name) && values.some((value) => `${captures.get(name)}/`.startsWith(`${value}/`)),
    );
    const isAllowed = constraints.every(
      ([name, regex]) => !captures.has(name) || matchRegex(regex!, captures.get(name)!, 1).length > 0,
    );
    return isExcluded || !isAllowed ? undefined : Object.fromEntries(captures);
  };
}
