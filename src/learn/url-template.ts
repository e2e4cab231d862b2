import { unescape as unescapeUrl } from 'node:querystring';
import type { Element } from 'domhandler';
import { GleanerError } from '../core/errors.ts';
import { getAncestorsAndSelf } from '../manifest/rules/sole.ts';
import { splitPathSegments } from '../manifest/url-pattern.ts';
import { getElementsByTagName } from '../page/elements.ts';
import type { Page } from '../page/page.ts';
import { getText } from '../page/text.ts';
import type { UrlVariable } from './candidate.ts';
import { type FieldExample, normalizeName } from './example.ts';
import { formatMember } from './json-paths.ts';

export interface UrlTemplate {
  url: string;
  pattern: string;
  /** Longest first. */
  variables: UrlVariable[];
}

const FILE_NAME = /^(?:index|default)\.\w+$/i;
const SCRIPT_NAME = /\.(?:php|aspx?|jsp|cgi|do|html?)$/i;
/** Path segments that name a page type. */
const TYPE_SEGMENT =
  /^(?:\w{1,2}|-|(?:item|product|good|detail|view|show|package|article|post|page|doc|book|listing|job|user|tag|collection|shop|store|catalog|wiki|blog|new|web)s?|categor(?:y|ies))$/i;
const IGNORED_PARAMETER = /^(?:utm_|ref$|fbclid$|gclid$|lang$|locale$|page$|sort$)/;
/** The ids in `lamp.html`, `101-lamp`, `lamp-101.html` and `lamp-a1b2`. */
const INNER_IDS = [String.raw`^(.+)\.\w+$`, String.raw`^(\d+)`, String.raw`(\d+)\D*$`, String.raw`-(\w*\d\w*)$`];

/** Infers the URL pattern of pages like `url`, from its shape, the page's links and the `also` URLs. */
export function inferUrlTemplate(
  url: string,
  also: readonly string[],
  page: Page,
  examples: readonly FieldExample[],
): UrlTemplate {
  const own = new URL(url);
  const segments = splitPathSegments(own.pathname);
  const others = also.map((other) => splitPathSegments(parseSameHostUrl(other, own).pathname));
  const subjects = examples.map(({ text }) => normalizeName(text));
  const varies = findVariableSegments(own, page, subjects).map(
    (isVarying, index) => isVarying || others.some((other) => other[index] !== segments[index]),
  );
  // If path depths differ, one capture takes all segments from the first difference on.
  const depths = new Set([segments, ...others].map(({ length }) => length));
  const scoped = segments.findIndex((segment) => /^(?:@|%40)/.test(segment));
  const openFrom = depths.size > 1 ? [...varies, true].indexOf(true) : scoped === segments.length - 2 ? scoped : -1;
  const patternSegments =
    openFrom < 0 ? segments : [...segments.slice(0, openFrom), segments.slice(openFrom).join('/')];

  const last = openFrom < 0 ? varies.lastIndexOf(true) : openFrom;
  const lastName = own.searchParams.has('id') ? 'slug' : 'id';
  const captures: [string, string][] = [];
  const path = patternSegments.map((segment, index) => {
    if (!varies[index] && index !== openFrom) return segment;
    const name = index === last ? lastName : `part${index + 1}`;
    captures.unshift([name, unescapeUrl(segment)]);
    return `:${name}${index !== openFrom ? '' : Math.min(...depths) > index ? '+' : '*'}`;
  });
  const variables = [...captures, ...own.searchParams].flatMap(([name, value]) => createVariables(name, value));
  if (/^#!?\//.test(own.hash)) variables.push(...extractInnerVariable('url', url, String.raw`([\w%-]+)/?$`));
  return {
    url,
    pattern: `${own.origin}/${path.join('/')}`,
    variables: variables.sort((a, b) => b.value.length - a.value.length),
  };
}

/** Returns the pattern that matches only this path. */
export function getExactPattern(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

function parseSameHostUrl(url: string, own: URL): URL {
  const other = new URL(url);
  if (other.host === own.host) return other;
  throw new GleanerError(
    'INPUT_INVALID',
    `also takes pages of ${own.host}, and one is on ${other.host}. Leave it out.`,
  );
}

function findVariableSegments(url: URL, page: Page, subjects: string[]): boolean[] {
  const segments = splitPathSegments(url.pathname);
  const namesSubject = (segment: string): boolean =>
    subjects.includes(normalizeName(unescapeUrl(segment).replace(SCRIPT_NAME, '')));
  const hasIdInQuery = url.searchParams.keys().some((name) => !IGNORED_PARAMETER.test(name));
  const isId = (segment: string): boolean => /\d|[-_].*[-_]/.test(segment) && !/^v\d+$/.test(segment);
  const varies = segments.map((segment) => isId(segment) || namesSubject(segment));

  // The last segment identifies the page, unless it names a view, as in /item/101/reviews and /item.php?id=101.
  const last = segments.findLastIndex((segment) => !FILE_NAME.test(segment));
  const name = segments[last] ?? '';
  const isView = /^[a-z]+$/.test(name) && /^\d+$/.test(segments[last - 1] ?? '');
  const isScript = hasIdInQuery && (SCRIPT_NAME.test(name) || last === 0) && !namesSubject(name);
  if (last >= 0 && !isView && !isScript) varies[last] = true;

  // Any other segment before it is a category, as in /catalog/lamps/101.
  const parentSegment = segments[last - 1];
  if (last > 1 && varies[last] && !TYPE_SEGMENT.test(parentSegment!)) varies[last - 1] = true;
  const namesParentSegment = (link: Element): boolean => normalizeName(getText(link)) === normalizeName(parentSegment!);
  if (last === 1 && !TYPE_SEGMENT.test(parentSegment!) && getElementsByTagName(page, 'a').some(namesParentSegment))
    varies[0] = true;

  // A link to another item shows which other segments vary, as from /shop/lamps/101 to /shop/rugs/202.
  const key = varies.lastIndexOf(true);
  const isNumeric = (segment = ''): boolean => /\d/.test(segment);
  for (const other of getLinkedPaths(url, page)) {
    if (
      other.length !== segments.length ||
      other[key] === segments[key] ||
      isNumeric(other[key]) !== isNumeric(segments[key])
    )
      continue;
    if (other[0] === segments[0])
      for (const [index, segment] of other.entries()) varies[index] ||= segment !== segments[index];
  }
  return varies;
}

function getLinkedPaths(url: URL, page: Page): string[][] {
  return getElementsByTagName(page, 'a').flatMap((link) => {
    const target = URL.parse(page.resolveUrl(link.attribs.href ?? '') ?? '');
    const isOwn =
      target?.host === url.host &&
      !getAncestorsAndSelf(link).some(({ name }) => name === 'footer' || name === 'header');
    return isOwn ? [splitPathSegments(target.pathname)] : [];
  });
}

function createVariables(name: string, value: string): UrlVariable[] {
  if (value === '' || !/^[\w.-]+$/.test(name)) return [];
  const whole = { value, template: name, script: `$${formatMember(name)}` };
  return [whole, ...INNER_IDS.flatMap((pattern) => extractInnerVariable(name, value, pattern))];
}

function extractInnerVariable(name: string, whole: string, pattern: string): UrlVariable[] {
  const value = new RegExp(pattern).exec(whole)?.[1];
  if (value === undefined || value === whole) return [];
  return [
    {
      value,
      template: `${name}|match:${pattern}`,
      script: `$${formatMember(name)}.match(${JSON.stringify(pattern)})[1]`,
    },
  ];
}
