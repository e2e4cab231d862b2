import type { Element } from 'domhandler';
import { getAllElements } from '../../page/elements.ts';
import type { Page } from '../../page/page.ts';
import { getText } from '../../page/text.ts';
import { isVisible } from '../../page/visibility.ts';
import { type BriefContent, isButton, selectByTag } from './brief-content.ts';
import { findClosest, getNames, isHiddenByMarkup } from './landmarks.ts';
import { detectMissingContent } from './shell.ts';

/** `page`: a consent prompt and no content. `prompt`: a wall only after a redirect to a consent URL. */
export type ConsentEvidence = 'page' | 'prompt';

const CONSENT_NAME =
  /consent|gdpr|\bcmp\b|onetrust|didomi|cookie[-_]?(?:bot|banner|bar|notice|wall|dialog|modal|popup|law|overlay|gate)/i;
const COOKIE_WORD = /cookie|куки|クッキー|쿠키|çerez|eväste|ciastecz|süti|kakor|slapuk|kolačić|piškot/i;
const CONSENT_ACTION =
  /accept|agree|allow|reject|decline|consent|akzept|zustimm|ablehn|acept|accett|aceit|akcept|akkoord|godkänn|hyväksy|souhlas|kabul|приня|соглас|同意|接受|동의/i;
const MAX_PROMPT_LENGTH = 3000;
const MAX_BUTTONS = 20;

export function findConsentEvidence(page: Page, content: BriefContent | undefined): ConsentEvidence | undefined {
  if (!content) return undefined;
  const prompts = getAllElements(page)
    .filter((element) => isButton(element) || (element.name === 'a' && CONSENT_ACTION.test(getNames(element))))
    .slice(0, MAX_BUTTONS)
    .flatMap((button) => findPrompt(button) ?? [])
    .filter(isVisible);
  if (prompts.length === 0) return COOKIE_WORD.test(content.prose) ? 'prompt' : undefined;
  const isOutsidePrompts = (element: Element): boolean => !findClosest(element, (node) => prompts.includes(node));
  const hasMedia = selectByTag(content, 'img', 'video', 'canvas', 'iframe', 'input').some(isOutsidePrompts);
  return !hasMedia && detectMissingContent(page, prompts) === 'empty' ? 'page' : 'prompt';
}

/** Returns the visible consent prompt that contains `button`, if there is one. */
function findPrompt(button: Element): Element | undefined {
  if (findClosest(button, isHiddenByMarkup)) return undefined;
  let prompt: Element | undefined;
  const isContainer = ({ name }: Element): boolean => name !== 'body' && name !== 'html';
  findClosest(button, (element) => {
    if (element !== button && isContainer(element) && CONSENT_NAME.test(getNames(element))) prompt = element;
    return false;
  });
  if (prompt && !/\b(?:has|no|with)[-_]/.test(getNames(prompt))) return prompt;
  // Without a name, the prompt is the button's nearest container that mentions cookies.
  const { name = '', value = '' } = button.attribs;
  if (!CONSENT_ACTION.test(`${getNames(button)} ${name} ${value} ${getText(button)}`)) return undefined;
  prompt = findClosest(button.parent as Element, (element) => COOKIE_WORD.test(getText(element)), 4);
  const hasOnlyMessage =
    prompt && (isContainer(prompt) ? getText(prompt).length <= MAX_PROMPT_LENGTH : isOneMessage(prompt));
  return hasOnlyMessage ? prompt : undefined;
}

/** True if every paragraph of `body` mentions cookies, so that none is content beside the prompt. */
function isOneMessage(body: Element): boolean {
  const blocks = body.children.filter(
    (node) => 'name' in node && !/^(?:h[12]|form|button|a|script|style)$/.test(node.name),
  );
  return blocks.map(getText).every((text) => text === '' || COOKIE_WORD.test(text));
}
