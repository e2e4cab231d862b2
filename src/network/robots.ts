import robotsParser from 'robots-parser';
import { GleanerError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import type { RequestContext } from './request-context.ts';
import type { RobotsRules, StreamedResponse } from './types.ts';

const TTL_MS = 24 * 3_600_000;
const FAILURE_TTL_MS = 10_000;
const MAX_ORIGINS = 5000;
const MAX_DELAY_SECONDS = 86_400;
/** Matching costs rule characters times path characters. This allows the largest file with a 1,000-character path. */
const MAX_MATCHING_STEPS = LIMITS.robotsBytes * 1000;

const ALLOW_ALL: RobotsRules = { isAllowed: () => true, delayMs: 0, sitemaps: [] };

/** Caches each origin's robots.txt for 24 hours (RFC 9309). */
export class RobotsCache {
  readonly #entries = new Map<string, { robots: RobotsRules | Promise<RobotsRules>; expiresAt: number }>();

  getRules(
    origin: string,
    token: string,
    fetch: (url: string) => Promise<StreamedResponse>,
  ): RobotsRules | Promise<RobotsRules> {
    const key = `${token} ${origin}`;
    const cached = this.#entries.get(key);
    if (cached && cached.expiresAt > Date.now()) return cached.robots;
    const pending = fetchRobots(`${origin}/robots.txt`, token, fetch);
    const entry = { robots: pending as RobotsRules | Promise<RobotsRules>, expiresAt: Date.now() + TTL_MS };
    pending.then(
      (robots) => {
        entry.robots = robots;
        if (robots.failure) entry.expiresAt = Date.now() + FAILURE_TTL_MS;
      },
      () => (entry.expiresAt = 0),
    );
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    if (this.#entries.size > MAX_ORIGINS) this.#entries.delete(this.#entries.keys().next().value!);
    return entry.robots;
  }
}

/** Throws ROBOTS_DISALLOWED if robots.txt disallows `url`. Resolves to its `Crawl-delay` in milliseconds. */
export async function assertAllowedByRobots(
  url: URL,
  { getRobots, deadline, throttle }: RequestContext,
): Promise<number> {
  if (!getRobots) return 0;
  let robots = getRobots(url);
  if (robots instanceof Promise) {
    const pending = deadline.race(robots);
    robots = await (throttle.isQueued ? deadline.suspendDuring(pending) : pending);
  }
  if (robots.isAllowed(url.href)) return robots.delayMs;
  const cause = robots.failure
    ? `${url.origin}/robots.txt ${robots.failure}, which forbids the whole site for now. Try again later`
    : `${url.origin}/robots.txt forbids ${url.pathname}${url.search}. Choose another page`;
  const details = robots.failure ? { retryable: true, reason: 'robots' } : {};
  throw new GleanerError(
    'ROBOTS_DISALLOWED',
    `${cause} or, if the site is yours, set respectRobots to false.`,
    details,
  );
}

/** An unreachable file disallows everything. Its network error is more informative, so that is thrown. */
async function fetchRobots(
  url: string,
  token: string,
  fetch: (url: string) => Promise<StreamedResponse>,
): Promise<RobotsRules> {
  let response: StreamedResponse;
  try {
    response = await fetch(url);
  } catch (error) {
    if (!(error instanceof GleanerError)) throw error;
    // A redirect loop makes the file "unavailable" (RFC 9309), like a 404.
    if (error.details.httpStatus !== undefined) return ALLOW_ALL;
    throw new GleanerError(error.code as 'NETWORK_ERROR', error.message, {
      retryable: error.details.retryable,
      reason: 'robots',
    });
  }
  const { status } = response;
  if (status < 300) return parseRobots(url, await readTruncatedText(response.body), token);
  await response.body[Symbol.asyncIterator]().return?.();
  return status >= 500 || status === 429
    ? { ...ALLOW_ALL, isAllowed: () => false, failure: `answers ${status}` }
    : ALLOW_ALL;
}

async function readTruncatedText(body: AsyncIterable<Uint8Array>): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    if ((size += chunk.length) > LIMITS.robotsBytes) break;
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks).subarray(0, LIMITS.robotsBytes));
  // Drop the truncated last line: a prefix of a rule matches more paths than the rule.
  return size > LIMITS.robotsBytes ? text.slice(0, Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1) : text;
}

export function parseRobots(url: string, text: string, token: string): RobotsRules {
  const lines = text.split(/\r\n?|\n/);
  const groupText = selectGroupRules(token, lines).join('\n');
  const rules = robotsParser(url, `User-agent: *\n${normalizeEncoding(groupText).replace(/\$(?!$)/gm, '%24')}`);
  const delay = rules.getCrawlDelay() ?? 0;
  const { length: ruleChars } = groupText;
  const sitemaps = lines.map((line) => /^\s*sitemap\s*:\s*(\S+)/i.exec(line)?.[1]);
  return {
    isAllowed(href) {
      if (ruleChars === 0) return true;
      const { origin, pathname, search } = new URL(href);
      const path = normalizeEncoding(pathname + search)
        .replaceAll('*', '%2A')
        .replaceAll('$', '%24');
      if (path.length * ruleChars > MAX_MATCHING_STEPS) {
        throw new GleanerError('LIMIT_EXCEEDED', `The URL is too long to be matched against the rules of ${url}.`);
      }
      return pathname === '/robots.txt' || rules.isAllowed(origin + path) !== false;
    },
    delayMs: delay > 0 && delay < Infinity ? Math.min(delay, MAX_DELAY_SECONDS) * 1000 : 0,
    sitemaps: sitemaps.flatMap((sitemap) => (sitemap && URL.parse(sitemap, url)?.href) || []),
  };
}

/**
 * The rules of the groups that name the token, or else of those for `*`. robots-parser would end a run of User-agent
 * lines at a Sitemap line, against RFC 9309, and would copy each rule once for every agent of its group.
 */
function selectGroupRules(token: string, lines: string[]): string[] {
  const groups = new Map<string, string[]>();
  let agents = new Set<string[]>();
  let hasRules = false;
  for (const line of lines) {
    const [, key, value = ''] = /^\s*(user-agent|allow|disallow|crawl-delay)\s*:([^#]*)/i.exec(line) ?? [];
    if (!key) continue;
    const isRule = key.toLowerCase() !== 'user-agent';
    if (isRule) for (const rules of agents) rules.push(`${key}:${value.trim()}`);
    else {
      if (hasRules) agents = new Set();
      const agent = /\*|[\w-]+/.exec(value)?.[0].toLowerCase();
      if (agent === '*' || agent === token) agents.add(groups.getOrInsert(agent, []));
    }
    hasRules = isRule;
  }
  return groups.get(token) ?? groups.get('*') ?? [];
}

/** robots-parser normalizes the percent-encoding of all characters but these. */
function normalizeEncoding(text: string): string {
  return text.replace(/['[\]]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);
}
