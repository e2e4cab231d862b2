import type { Page } from '../../page/page.ts';
import { selectFirst } from '../../page/select.ts';
import { readBriefContent } from './brief-content.ts';
import { findChallengeEvidence } from './challenge.ts';
import { type ConsentEvidence, findConsentEvidence } from './consent.ts';
import { findLoginEvidence, type LoginEvidence } from './login.ts';
import {
  computeContentDigest,
  computeLongErrorPageDigest,
  findNotFoundEvidence,
  type NotFoundEvidence,
} from './not-found.ts';
import { detectMissingContent, runsScripts } from './shell.ts';

/** The structural evidence in one page, as plain JSON. `detectRefusal` combines it with the server's behaviour. */
export interface PageClassification {
  hasScripts?: boolean;
  /** The page has scripts and no content yet. */
  isShell?: boolean;
  /** Also set by the caller, from a response header. */
  isChallenge?: boolean;
  /** A challenge only if the status says so too. */
  mayBeChallenge?: boolean;
  login?: LoginEvidence | undefined;
  consent?: ConsentEvidence | undefined;
  notFound?: NotFoundEvidence | undefined;
  /** Set for a page that may be an error page, to compare it with a probe. */
  contentDigest?: number | undefined;
  /** The login flow's `expiredWhen.selector` matches. */
  matchesLoginSelector?: boolean;
}

export function classifyPage(page: Page, loginSelector?: string): PageClassification {
  if (page.kind !== 'html') return {};
  const classification = page.memoize(collectEvidence);
  const matchesLoginSelector = Boolean(loginSelector && selectFirst(page.document, loginSelector));
  return matchesLoginSelector ? { ...classification, matchesLoginSelector } : classification;
}

function collectEvidence(page: Page): PageClassification {
  const hasScripts = runsScripts(page);
  const content = readBriefContent(page);
  const login = findLoginEvidence(page, content);
  if (!content) {
    const contentDigest = computeLongErrorPageDigest(page);
    return { hasScripts, login, contentDigest, notFound: contentDigest === undefined ? undefined : 'possible' };
  }
  const isShell = hasScripts && detectMissingContent(page) !== undefined;
  const challenge = findChallengeEvidence(page, content);
  const notFound = findNotFoundEvidence(page, content);
  return {
    hasScripts,
    isShell,
    isChallenge: challenge === 'certain',
    mayBeChallenge: challenge === 'possible',
    login,
    consent: findConsentEvidence(page, content),
    // A single-page app serves the same shell for every URL.
    notFound: isShell && notFound === 'possible' ? undefined : notFound,
    contentDigest: computeContentDigest(page, content),
  };
}
