import type { Page } from 'playwright';
import { GleanerError } from '../../core/errors.ts';
import { redactSecrets } from '../../core/redact.ts';
import { getWaitDeadline, raceAbort } from '../../core/timeouts.ts';
import { toBrowserError } from '../errors.ts';
import type { LoginJob } from '../render-job.ts';
import type { SessionContext } from '../session-context.ts';
import { executeStep, locateElement, type StepContext } from '../steps/execute.ts';
import { findVisibleMatch } from '../steps/locate.ts';
import { runSteps } from '../steps/run.ts';
import { TabGroup } from '../tab-group.ts';
import type { LoginFlowStep, ParsedLoginFlow } from './flow.ts';
import { SecretOriginPolicy } from './origin-policy.ts';
import { quotePageMessage, readVisibleLines } from './page-message.ts';
import { generateTotp, readSecrets } from './secrets.ts';

/** A password field that is still visible this long after submission means that the credentials were rejected. */
const REJECTION_TIMEOUT_MS = 4000;
const PASSWORD_FIELD = 'input[type=password]';

/**
 * Runs a login flow in a dedicated tab, and saves the resulting cookies and storage to the session. Resolves to a quote
 * of the page if the steps succeed but the form remains.
 */
export async function runLoginFlow(
  flow: ParsedLoginFlow,
  context: SessionContext,
  job: LoginJob,
): Promise<string | undefined> {
  const secrets = await readSecrets(flow.steps, flow.path);
  const endsAt = getWaitDeadline(job);
  const opening = TabGroup.open(context);
  try {
    const running = opening.then((tabs) => new LoginRun({ flow, context, secrets, endsAt, tabs }, job).run());
    return await raceAbort(running, job.signal);
  } finally {
    void opening.then((tabs) => tabs.close()).catch(() => {});
  }
}

interface LoginRunState {
  flow: ParsedLoginFlow;
  context: SessionContext;
  secrets: Map<string, string>;
  endsAt: number;
  tabs: TabGroup;
}

class LoginRun {
  readonly #state: LoginRunState;
  readonly #originPolicy: SecretOriginPolicy;
  /** The text that was visible when the last field was filled. */
  #formLines = new Set<string>();
  #hasTypedCredential = false;

  constructor(state: LoginRunState, { siteUrls }: LoginJob) {
    this.#state = state;
    this.#originPolicy = new SecretOriginPolicy(state.flow, siteUrls);
  }

  async run(): Promise<string | undefined> {
    const { flow, context, tabs } = this.#state;
    const firstTab = tabs.tab;
    using _redirects = this.#originPolicy.watchRedirects(firstTab.page);
    await context.state.syncToBrowser(firstTab);
    let skipsSteps = false;
    let pageMessage: string | undefined;
    const runStep = async (step: LoginFlowStep, index: number): Promise<void> => {
      skipsSteps ||= index === 1 && (await isLoggedIn(flow, tabs.tab.page));
      if (skipsSteps) return;
      await this.#executeStep(step).catch(async (error: unknown) => {
        if (index > 0) pageMessage = await this.#quotePage();
        throw error;
      });
      await tabs.waitForPopups();
    };
    await runSteps(flow.steps, runStep, (error, index) => this.#createError(toBrowserError(error), index, pageMessage));
    for (const tab of new Set([firstTab, tabs.tab])) await context.state.syncToSession(tab);
    await context.state.flush();
    return !flow.isSelfChecking && (await isFormVisible(flow, tabs.tab.page)) ? this.#quotePage() : undefined;
  }

  async #executeStep(step: LoginFlowStep): Promise<void> {
    const { flow, context, endsAt, tabs } = this.#state;
    const stepContext: StepContext = { tab: tabs.tab, proxy: context.proxy, endsAt };
    if (step.action === 'fill' || step.action === 'type') return this.#enterText(step, stepContext);
    if (step.action === 'waitFor' && step === flow.steps.at(-1)) return waitForLoggedInPage(step, stepContext);
    await executeStep(step, stepContext);
    if (step.action === 'navigate') this.#originPolicy.recordNavigation(step.url, tabs.tab.page.url());
  }

  async #enterText(step: Extract<LoginFlowStep, { value: string }>, stepContext: StepContext): Promise<void> {
    const { flow, secrets } = this.#state;
    // A TOTP code is generated once its field is there, and a form may submit itself on the last character.
    if (!step.optional) await locateElement(step.selector, stepContext);
    this.#formLines = new Set(await readVisibleLines(stepContext.tab.page));
    if (step.secret === undefined) await executeStep(step, stepContext);
    else {
      const secret = secrets.get(step.secret)!;
      const value = step.isTotp ? await generateTotp(secret) : secret;
      const checkOrigin = (origin: string): void => this.#originPolicy.assertAllowed(origin);
      await executeStep({ ...step, value }, { ...stepContext, checkOrigin });
    }
    this.#hasTypedCredential ||= step.secret !== undefined || !flow.steps.some(({ secret }) => secret);
  }

  #quotePage(): Promise<string | undefined> {
    const { tabs, secrets } = this.#state;
    return quotePageMessage(tabs.tab.page, this.#formLines, (text) => redactSecrets(text, secrets.values()));
  }

  #createError(error: GleanerError, index: number, pageMessage: string | undefined): GleanerError {
    const { flow, secrets } = this.#state;
    const isFinalTimeout = error.code === 'TIMEOUT' && index === flow.steps.length - 1;
    const sentences = [
      `${flow.path}, step ${index + 1}: ${redactSecrets(error.message, secrets.values())}`,
      isFinalTimeout && 'If it is right, check the credentials.',
      error.code !== 'LOGIN_FAILED' && pageMessage,
    ];
    const message = sentences.filter(Boolean).join(' ');
    // An unreachable login page keeps its error code.
    if (index === 0 && (error.code === 'ADDRESS_BLOCKED' || error.code === 'NETWORK_ERROR')) {
      return new GleanerError(error.code as 'ADDRESS_BLOCKED' | 'NETWORK_ERROR', message);
    }
    return new GleanerError('LOGIN_FAILED', message, this.#hasTypedCredential ? {} : { reason: 'not_attempted' });
  }
}

async function waitForLoggedInPage(step: LoginFlowStep, stepContext: StepContext): Promise<void> {
  try {
    const endsAt = Math.min(stepContext.endsAt, performance.now() + REJECTION_TIMEOUT_MS);
    await executeStep(step, { ...stepContext, endsAt });
  } catch (error) {
    // If the form is gone, the site may be waiting for a second factor.
    if (await findVisibleMatch(stepContext.tab.page, PASSWORD_FIELD)) throw error;
    await executeStep(step, stepContext);
  }
}

/** A logged-in page may have a password field of its own, so the flow's fields must be there too. */
async function isFormVisible({ steps }: ParsedLoginFlow, page: Page): Promise<boolean> {
  const selectors = [PASSWORD_FIELD, ...steps.flatMap((step) => (step.action === 'fill' ? step.selector : []))];
  const matches = await Promise.all(selectors.map((selector) => findVisibleMatch(page, selector).catch(() => {})));
  return matches.every(Boolean);
}

/** A site shows no login form to an authenticated session, for example after another process has logged in. */
async function isLoggedIn({ steps }: ParsedLoginFlow, page: Page): Promise<boolean> {
  const last = steps.at(-1)!;
  if (last.action !== 'waitFor' || !(await findVisibleMatch(page, last.selector))) return false;
  const targets = steps
    .slice(1, -1)
    .map((step) => (step.action === 'navigate' ? 'html' : 'selector' in step && step.selector));
  const matches = await Promise.all(targets.map(async (selector) => selector && findVisibleMatch(page, selector)));
  return !matches.some(Boolean);
}
