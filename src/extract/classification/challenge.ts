import { getElementsByTagName } from '../../page/elements.ts';
import type { Page } from '../../page/page.ts';
import { getRawText } from '../../page/text.ts';
import { type BriefContent, findDataFields, selectByTag } from './brief-content.ts';
import { getNames } from './landmarks.ts';
import { getExecutableScripts } from './shell.ts';

/** `certain` holds at any status. `possible` holds only with a status that bot protection uses. */
export type ChallengeEvidence = 'certain' | 'possible';

/** Markup that occurs only on the interstitials of Cloudflare, DataDome, HUMAN, AWS WAF, Imperva and Anubis. */
const INTERSTITIAL_MARKUP =
  /_cf_chl_opt|captcha-delivery\.com|id=["']?(?:px-captcha|challenge-form|cf-challenge-running|anubis_challenge)|window\.gokuProps|<iframe[^>]{1,200}_Incapsula_Resource/;
const CAPTCHA_WIDGET = /captcha|turnstile/i;
const CHALLENGE_TITLE =
  /^(just a moment|attention required|one more step|pardon our interruption|(human|bot|security) (verification|check)|robot (check|or human)|are you (a )?(robot|human)|ddos-guard|vercel security checkpoint|client challenge|captcha\W*$|access to this page has been denied)/i;
const CHALLENGE_TEXT =
  /checking (your browser|if the site connection is secure)|(verify(ing)?|confirm|prove|making sure) (that )?you( are|['’]re) (a human|human|not a (ro)?bot)|enable javascript and cookies to continue|unusual traffic from your|press (&|and) hold to confirm|incapsula incident|complete the (security check|captcha) to/i;
const MAX_MESSAGE_LENGTH = 600;
/** An interstitial replaces the site's template, so it has no navigation. */
const MAX_LINKS = 5;

export function findChallengeEvidence(page: Page, content: BriefContent): ChallengeEvidence | undefined {
  // A CAPTCHA beside other fields protects a contact or login form, not the page.
  const fields = findDataFields(content).filter(({ attribs }) => !CAPTCHA_WIDGET.test(`${attribs.name} ${attribs.id}`));
  if (fields.length > 0) return undefined;
  if (INTERSTITIAL_MARKUP.test(page.source)) return 'certain';
  const text = content.texts.join(' ');
  if (text.length > MAX_MESSAGE_LENGTH) return undefined;
  const hasWidget = content.elements.some(
    (element) => element.name !== 'script' && CAPTCHA_WIDGET.test(`${getNames(element)} ${element.attribs.src}`),
  );
  const isStandalone =
    getElementsByTagName(page, 'a').length <= MAX_LINKS && selectByTag(content, 'article').length === 0;
  const hasMessage = CHALLENGE_TEXT.test(`${content.titles.join(' ')} ${text}`);
  const hasMechanism = hasWidget || setsCookieAndReloads(page);
  // A long text without a script or form is about challenges, and is not one.
  const canBePassed =
    text.length < MAX_MESSAGE_LENGTH / 4 || selectByTag(content, 'script', 'form', 'iframe').length > 0;
  const hasPrice = /\p{Sc}/u.test(text);
  if (!hasPrice && (isStandalone ? hasMechanism || (hasMessage && canBePassed) : hasMessage && hasMechanism))
    return 'certain';
  const hasTitle = content.titles.some((title) => CHALLENGE_TITLE.test(title));
  return hasTitle || hasMessage || hasMechanism || page.source.includes('awsWafCookie') ? 'possible' : undefined;
}

/** The mechanism of a JavaScript challenge. A script with an event handler is a consent or language switch instead. */
function setsCookieAndReloads(page: Page): boolean {
  return getExecutableScripts(page)
    .map(getRawText)
    .some((code) => /document\.cookie\s*=/.test(code) && /location\.reload/.test(code) && !/click|change/i.test(code));
}
