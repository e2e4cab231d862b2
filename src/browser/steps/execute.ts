import type { Locator } from 'playwright';
import { createInputError, getErrorMessage, GleanerError } from '../../core/errors.ts';
import { getRemainingMs } from '../../core/timeouts.ts';
import type { ForwardProxy } from '../../network/forward-proxy.ts';
import { createTransportRequest } from '../../network/request.ts';
import { waitForTabIdle } from '../capture.ts';
import { createLoadError, getErrorSummary, isNavigationInterruption, toBrowserError } from '../errors.ts';
import { callInjectedScript } from '../injected-script.ts';
import type { NavigationObserver, PausedRequest } from '../interceptor.ts';
import type { Tab } from '../tab.ts';
import { createBriefWait, createStepWait } from '../waits.ts';
import { findEnabledMatch, waitForVisibleMatch } from './locate.ts';
import { type BrowserStep, SCROLL_SCREENS } from './step.ts';
import { resolveUploadPath, type UploadPolicy } from './upload.ts';

export interface StepContext {
  tab: Tab;
  /** Undefined in a caller-owned context, whose traffic is not filtered. */
  proxy: ForwardProxy | undefined;
  endsAt: number;
  /** Returns the element of an `@eN` reference. */
  resolveReference?: (reference: string) => Promise<Locator>;
  /** Called with the origin of the document that is about to be typed into. Throws to forbid it. */
  checkOrigin?: (origin: string) => void;
  /** Observes `navigate` steps, in place of the default observer. */
  observer?: NavigationObserver;
  uploads?: UploadPolicy | undefined;
  /** Called before each repetition of a step. Resolves to the new `endsAt`. */
  prepareRepetition?: () => Promise<number>;
}

/** How long an optional step waits for its element. The page is already idle by then. */
const OPTIONAL_TIMEOUT_MS = 1000;
/** The longest debounce of text input that is awaited. */
const MAX_INPUT_DEBOUNCE_MS = 2000;
/** The navigation was replaced by another or by a download, or its error status had no body. */
const BENIGN_NAVIGATION_ERROR = /Download is starting|ERR_ABORTED|ERR_HTTP_RESPONSE_CODE/;

/** Runs one step with its modifiers, and waits for the timers and requests that it triggers. */
export async function executeStep(step: BrowserStep, context: StepContext): Promise<void> {
  const { tab } = context;
  const selector = 'selector' in step && !step.selector?.startsWith('@') ? step.selector : undefined;
  const canRepeat = async (): Promise<boolean> => !selector || Boolean(await findEnabledMatch(tab.page, selector));
  tab.currentStep = step;
  try {
    const optionalEndsAt = Math.min(context.endsAt, performance.now() + OPTIONAL_TIMEOUT_MS);
    if (step.optional && selector && !(await waitForVisibleMatch(tab.page, selector, optionalEndsAt))) return;
    await executeOnce(step, context);
    if (step.repeat === undefined) return;
    for (let count = 1; count < step.repeat; count++) {
      if (!(await canRepeat())) return;
      await executeOnce(step, { ...context, endsAt: (await context.prepareRepetition?.()) ?? context.endsAt });
    }
    if (selector && step.action === 'click' && (await canRepeat())) {
      tab.addNote(
        `${JSON.stringify(selector)} is still enabled after \`repeat\` ${step.repeat}, so the page may have more.`,
      );
    }
  } catch (error) {
    // A pop-up may close itself as the result of a step.
    if (!tab.page.isClosed() || !(await tab.page.opener())) throw toStepError(step, error);
  } finally {
    tab.currentStep = undefined;
  }
}

async function executeOnce(step: BrowserStep, context: StepContext): Promise<void> {
  await performAction(step, context);
  const budgetMs = getRemainingMs(context.endsAt);
  const isTextInput = step.action === 'fill' || step.action === 'type';
  const wait = createStepWait(budgetMs, isTextInput ? MAX_INPUT_DEBOUNCE_MS : undefined);
  await waitForTabIdle(context.tab, step.action === 'waitFor' ? createBriefWait(budgetMs) : wait);
}

async function performAction(step: BrowserStep, context: StepContext): Promise<unknown> {
  const { tab } = context;
  // Playwright treats a timeout of 0 as no limit.
  const getOptions = (): { timeout: number } => ({ timeout: getRemainingMs(context.endsAt) + 1 });
  if (step.action === 'navigate') return navigateToUrl(step.url, context);
  if (step.action === 'back') return tab.page.goBack({ ...getOptions(), waitUntil: 'commit' });
  if (step.action === 'upload')
    return uploadFile(step.selector, resolveUploadPath(step.value, context.uploads), context);
  if (step.selector === undefined) {
    if (step.action === 'press') return tab.page.keyboard.press(step.key);
    return callInjectedScript(tab, 'scrollBy', SCROLL_SCREENS.get((step.action === 'scroll' && step.value) || 'down')!);
  }
  const target = await locateElement(step.selector, context);
  switch (step.action) {
    case 'click':
    case 'hover':
    case 'check':
    case 'uncheck':
      return target[step.action](getOptions());
    case 'press':
      return target.press(step.key, getOptions());
    case 'scroll':
      return target.scrollIntoViewIfNeeded(getOptions());
    case 'select':
      return target.selectOption(step.value, getOptions());
    case 'drag':
      return target.dragTo(await locateElement(step.value, context), { ...getOptions(), steps: 5 });
    case 'fill':
    case 'type': {
      // A handle is bound to its document, so the text cannot reach another one that loads after the origin check.
      await using field = await target.elementHandle(getOptions());
      context.checkOrigin?.(URL.parse((await field.ownerFrame())?.url() ?? '')?.origin ?? 'null');
      return await field[step.action](step.value, getOptions());
    }
    default:
      return undefined;
  }
}

async function navigateToUrl(urlText: string, { tab, proxy, observer }: StepContext): Promise<void> {
  const { url, headers } = createTransportRequest({ url: urlText });
  const blockError = proxy?.addressFilter.getBlockError(url);
  if (blockError) throw blockError;
  let lastUrl = url.href;
  const originHeaders = headers.authorization ? { origin: url.origin, headers } : undefined;
  const onRequest = async ({ request }: PausedRequest): Promise<boolean> => {
    lastUrl = request.url;
    return false;
  };
  const onBlocked = (blockedUrl: string): void => void (lastUrl = blockedUrl);
  await tab.navigate(url.href, observer ?? { originHeaders, onRequest, onBlocked }).catch(async (error: unknown) => {
    const reason = getErrorMessage(error);
    if (isNavigationInterruption(error) || BENIGN_NAVIGATION_ERROR.test(reason)) return;
    throw reason.includes('net::ERR_') ? await createLoadError(reason, lastUrl, proxy) : error;
  });
  const status = tab.response?.status();
  if (status && proxy?.isProxyErrorStatus(status)) throw await proxy.createError(lastUrl, status);
}

/** `selector` is a file input, which is often hidden, or a control that opens the file chooser. */
async function uploadFile(selector: string, path: string, context: StepContext): Promise<void> {
  const { page } = context.tab;
  const timeout = getRemainingMs(context.endsAt) + 1;
  const input = selector.startsWith('@') ? undefined : page.locator(selector).and(page.locator('input[type=file]'));
  if (await input?.count()) return input?.first().setInputFiles(path, { timeout });
  const control = await locateElement(selector, context);
  const [chooser] = await Promise.all([page.waitForEvent('filechooser', { timeout }), control.click({ timeout })]);
  await chooser.setFiles(path, { timeout });
}

/** Waits for the element of a reference, or for the first visible match of a selector. */
export async function locateElement(
  selector: string,
  { tab, resolveReference, endsAt }: StepContext,
): Promise<Locator> {
  if (selector.startsWith('@')) {
    if (resolveReference) return resolveReference(selector);
    throw createInputError(
      `${selector} is a snapshot reference, and these steps have no snapshot. Use a CSS selector.`,
    );
  }
  const match = await waitForVisibleMatch(tab.page, selector, endsAt);
  if (match) return match;
  // The query is omitted, because a form may have put a typed value there.
  const [pageUrl] = tab.page.url().split(/[?#]/, 1);
  throw new GleanerError(
    'TIMEOUT',
    `Nothing visible matches ${JSON.stringify(selector)} on ${pageUrl}. Check the selector.`,
  );
}

function toStepError(step: BrowserStep, error: unknown): GleanerError {
  if (error instanceof GleanerError) return error;
  const subject = 'selector' in step ? `${step.action} on ${JSON.stringify(step.selector)}` : step.action;
  const cause = getErrorSummary(error);
  if (/crash|closed/i.test(cause)) return toBrowserError(error);
  if (/selector|Unknown key/.test(cause)) return createInputError(`${subject}: ${cause}.`);
  if ((error as Error).name !== 'TimeoutError')
    return new GleanerError('BROWSER_ACTION_FAILED', `${subject} failed: ${cause}.`);
  return new GleanerError(
    'TIMEOUT',
    `${subject} timed out${describeTimeoutCause(getErrorMessage(error))}. Inspect the page.`,
  );
}

/** Playwright's call log also quotes typed values, so only these phrases are taken from it. */
function describeTimeoutCause(callLog: string): string {
  if (callLog.includes('intercepts pointer events')) return ': another element covers it';
  if (callLog.includes('did not find some options')) return ': it has no such option';
  const state = /element is not (enabled|editable|visible|stable)/.exec(callLog)?.[1];
  return state ? `: it is not ${state}` : '';
}
