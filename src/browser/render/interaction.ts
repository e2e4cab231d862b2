import { GleanerError } from '../../core/errors.ts';
import type { FetchResponse, RenderedPageState } from '../../network/types.ts';
import type { TabCapture } from '../capture.ts';
import type { PageMonitor } from '../page-monitor.ts';
import { executeStep, type StepContext } from '../steps/execute.ts';
import { findEnabledMatch, findVisibleMatch } from '../steps/locate.ts';
import { createStepError, runSteps } from '../steps/run.ts';
import type { BrowserStep } from '../steps/step.ts';
import type { DocumentLoader } from './document-loader.ts';
import { collectPageStates, type PaginationOptions } from './pagination.ts';

/** The part of a render that steps and pagination act on. */
export interface InteractionTarget {
  readonly stepContext: StepContext;
  readonly monitor: PageMonitor;
  readonly loader: DocumentLoader;
  startNextPage(): Promise<number>;
  captureState(): Promise<RenderedPageState>;
  rejectConsent(capture: TabCapture): Promise<boolean>;
}

const TRIAL_CLICK_TIMEOUT_MS = 1000;

/** Runs the `steps` parameter on a loaded page. Returns notes. */
export async function runRenderSteps(
  steps: readonly BrowserStep[],
  target: InteractionTarget,
  capture: TabCapture,
  isRefused: boolean,
): Promise<string[]> {
  const { mayHaveConsentDialog } = capture;
  // Steps may be meant for the wall or the dialog itself. That is assumed if the first one can act on the page as it is.
  if ((isRefused || mayHaveConsentDialog) && !(await isActionable(steps[0]!, target.stepContext))) {
    const hasRejectedConsent = mayHaveConsentDialog && (await target.rejectConsent(capture));
    if (isRefused && !hasRejectedConsent)
      return ['The steps were not run, because the page is an error page or a wall.'];
  }
  const runStep = (step: BrowserStep): Promise<void> => {
    target.loader.resetRedirectLimit();
    return executeStep(step, target.stepContext);
  };
  await runSteps(steps, runStep, (error, index) => createStepError(error, index));
  return [];
}

async function isActionable(step: BrowserStep, { tab }: StepContext): Promise<boolean> {
  if (!('selector' in step) || step.selector === undefined) return false;
  const match = await findVisibleMatch(tab.page, step.selector).catch(() => undefined);
  const trial = match?.click({ trial: true, timeout: TRIAL_CLICK_TIMEOUT_MS });
  return (
    trial?.then(
      () => true,
      () => false,
    ) ?? false
  );
}

/** Clicks through the pages that follow `response`, and stores their states on it. */
export async function paginateByClick(
  response: FetchResponse,
  options: PaginationOptions,
  target: InteractionTarget,
): Promise<void> {
  const { selector } = options;
  const { finalUrl: url, body, responses, redirects } = response;
  const earlierFailures = new Set((await target.monitor.getFailedRequests()).map((failure) => failure.url));
  const { states, notes } = await collectPageStates(
    { url, body: body as string, ...(responses && { responses }) },
    options,
    {
      hasNextPage: async () => Boolean(await findEnabledMatch(target.stepContext.tab.page, selector)),
      async clickNext() {
        await target.startNextPage();
        await executeStep({ action: 'click', selector }, target.stepContext);
      },
      captureState: () => target.captureState(),
      async assertPageLoaded() {
        const document = target.loader.document!;
        // An API may answer 404 for the page after the last.
        const requests = (await target.monitor.getFailedRequests()).filter(({ status }) => status !== 404);
        const failure =
          document.status >= 400 ? document : requests.find((request) => !earlierFailures.has(request.url));
        if (!failure) return;
        const message = `After a click on ${JSON.stringify(selector)}, ${failure.url} failed (${failure.status ?? 'network error'}), so the list is incomplete.`;
        throw new GleanerError('NETWORK_ERROR', message, { retryable: true, url: response.url, redirects });
      },
    },
  );
  const [{ body: firstBody, responses: firstResponses }, ...laterPages] = states as [RenderedPageState];
  Object.assign(response, { body: firstBody, laterPages }, firstResponses && { responses: firstResponses });
  response.notes.push(...notes);
}
