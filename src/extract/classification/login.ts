import { type Element, isTag } from 'domhandler';
import { getElementsByTagName } from '../../page/elements.ts';
import { getAttribute } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { getText } from '../../page/text.ts';
import { isVisible } from '../../page/visibility.ts';
import { type BriefContent, findDataFields, isButton, selectByTag } from './brief-content.ts';
import { findClosest, findMainLandmark, getNames, isBoilerplate, isHiddenByMarkup } from './landmarks.ts';

/**
 * `page`: the page is a login prompt. The others are walls only after a redirect to a login URL. `form`: a password
 * form beside other content. `step`: a brief page with an identifier field, a button or a login link.
 */
export type LoginEvidence = 'page' | 'form' | 'step';

const LOGIN_URL = /(^|[^a-z])(log[-_]?(in|on)|sign[-_]?(in|on)|sso|authorize|auth|sessions?\/new)([^a-z]|$)/i;
const RETURN_PARAMETER =
  /[?&](?:return|redirect|next|continue|back|callback|came_from|destination|goto)(?:[-_]?(?:to|ur[il]|path))?=/i;
/** Anchored: "Two-factor authentication" and "Termine und Anmeldung" are subjects, not prompts. */
const LOGIN_TITLE =
  /^(?:(?:please |member |user |you must )?(?:log|sign)[ -]?(?:in|on)(?: (?:required|to .{1,40}))?|(?:permission|access) denied|authentication required|anmeld(?:en|ung)(?: erforderlich)?|(?:se )?conne(?:xion|cter)|iniciar sesión|accedi|inloggen|вход|войти|ログイン|登录)[.!]?$/i;
const IDENTIFIER_NAME = /e-?mail|user|login|identifier|account|phone/i;
/** The length of an instruction such as "Enter your password to continue". */
const MAX_INSTRUCTION_LENGTH = 120;

export function isLoginUrl(url: string): boolean {
  const { hostname, pathname, search, hash } = new URL(url);
  return LOGIN_URL.test(`${hostname.split('.')[0]} ${pathname}${search}${hash}`);
}

export function findLoginEvidence(page: Page, content: BriefContent | undefined): LoginEvidence | undefined {
  const passwords = getElementsByTagName(page, 'input').filter(isLoginPassword);
  if (passwords.length === 1) return content && isPrimaryForm(page, content, passwords[0]!) ? 'page' : 'form';
  if (!content || passwords.length > 1) return undefined;
  const fields = findDataFields(content);
  const identifier = fields.length === 1 && isIdentifierField(fields[0]!) ? fields[0] : undefined;
  const links = selectByTag(content, 'a').filter(({ attribs: { href = '#' } }) => !href.startsWith('#'));
  const loginLinks = links.filter(isLoginLink);
  if (content.prose.length <= 2 * MAX_INSTRUCTION_LENGTH) {
    const hasLoginTitle = content.titles.some((title) => LOGIN_TITLE.test(title));
    const isUsername = identifier?.attribs.autocomplete?.includes('username');
    if (identifier && (hasLoginTitle || (isUsername && isPrimaryForm(page, content, identifier)))) return 'page';
    const returnsHere = loginLinks.some(({ attribs }) => RETURN_PARAMETER.test(attribs.href!));
    const isPrompt = (hasLoginTitle && loginLinks.length > 0) || (content.isNoIndex && returnsHere);
    if (isPrompt && links.length <= 3 && fields.length === 0 && !hasPrice(content)) return 'page';
  }
  return identifier || loginLinks.length > 0 || content.elements.some(isButton) ? 'step' : undefined;
}

/** Excludes a field that sets a new password, and a login box that is hidden or in the boilerplate. */
function isLoginPassword(input: Element): boolean {
  if (
    getAttribute(input, 'type')?.toLowerCase() !== 'password' ||
    getAttribute(input, 'autocomplete') === 'new-password'
  )
    return false;
  return !findClosest(input, (element) => isHiddenByMarkup(element) || isBoilerplate(element)) && isVisible(input);
}

function isIdentifierField({ attribs: { type = '', name = '', id = '', autocomplete = '' } }: Element): boolean {
  return IDENTIFIER_NAME.test(`${type} ${name} ${id} ${autocomplete}`);
}

/** Excludes the "log in to comment" link under a post. */
function isLoginLink(link: Element): boolean {
  const href = getAttribute(link, 'href')!;
  if (!LOGIN_URL.test(href) && !RETURN_PARAMETER.test(href)) return false;
  return !findClosest(link, (element) => /comment|respond/i.test(getNames(element)));
}

function hasPrice(content: BriefContent): boolean {
  return /\p{Sc} ?\d|\d ?\p{Sc}|(?<![\d.])\d+[.,]\d\d(?![\d.])/u.test(content.prose);
}

/** True if the form of `field` is the purpose of the page, and not a box beside its content. */
function isPrimaryForm(page: Page, content: BriefContent, field: Element): boolean {
  const { prose, titles, isNoIndex } = content;
  if (titles.some((title) => LOGIN_TITLE.test(title))) return true;
  const form = findClosest(field, ({ name }) => name === 'form');
  const isInForm = (element: Element): boolean => findClosest(element, (ancestor) => ancestor === form) !== undefined;
  const otherItems = selectByTag(content, 'a', 'img', 'li', 'td').filter((element) => !isInForm(element));
  if (otherItems.length > 12 || hasPrice(content)) return false;
  // In any language, a login page repeats its title on its submit button.
  const labels = content.elements.filter(isButton).map((button) => getAttribute(button, 'value') ?? getText(button));
  const [heading] = selectByTag(content, 'h1', 'h2');
  const mainTitles = [titles[0], heading && getText(heading)].map((title) => title?.toLowerCase());
  if (labels.some((label) => mainTitles.includes(label.toLowerCase()))) return true;
  if (prose === '') return true;
  const section = heading ? findSection(heading) : findMainLandmark(page);
  if (section && !findClosest(field, (element) => element === section)) return false;
  return prose.length <= MAX_INSTRUCTION_LENGTH || (isNoIndex && prose.length <= 4 * MAX_INSTRUCTION_LENGTH);
}

/** Returns the nearest ancestor of `heading` with any other element in it. */
function findSection(heading: Element): Element | undefined {
  return findClosest(heading, (element) => element !== heading && element.children.filter(isTag).length > 1);
}
