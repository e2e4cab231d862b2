import type { BrowserContext, Page as BrowserPage } from 'playwright';
import { generateSelector } from '../../extract/adaptive/selector-generator.ts';
import { removeCredentials } from '../../network/request.ts';
import { Page } from '../../page/page.ts';
import { selectFirst } from '../../page/select.ts';
import { installRecorder, type RecordedEvent } from '../injected/recorder.ts';

/** A step in the long form of the step schema. `secret` and `totp` are variable names. */
export interface RecordedStep {
  action: string;
  url?: string;
  selector?: string;
  value?: string;
  key?: string;
  secret?: string;
  totp?: string;
  dialog?: 'accept';
  promptText?: string;
}

const SETTINGS = { bindingName: '__gleanerRecord', markerAttribute: 'data-recorded-target' };

/** Converts what a user does in a browser context to steps. */
export class StepRecorder {
  readonly steps: RecordedStep[] = [];
  /** The origins on which a secret was typed. */
  readonly secretOrigins = new Set<string>();
  readonly notes = new Set<string>();
  readonly #secretPrefix: string;
  readonly #selectors = new Map<string, string | undefined>();

  constructor(secretPrefix: string) {
    this.#secretPrefix = secretPrefix;
  }

  /** Call it before `page` navigates for the first time. */
  async attach(context: BrowserContext, page: BrowserPage, startUrl: string): Promise<void> {
    this.steps.push({ action: 'navigate', url: removeCredentials(startUrl) });
    await context.exposeBinding(SETTINGS.bindingName, ({ frame }, event) => this.#addEvent(event, frame.url()));
    await context.addInitScript(installRecorder, SETTINGS);
    const session = await context.newCDPSession(page);
    await session.send('Page.enable');
    session.on('Page.javascriptDialogClosed', ({ result, userInput }) => {
      if (result) Object.assign(this.steps.at(-1)!, { dialog: 'accept' }, userInput && { promptText: userInput });
    });
    const mainFrameId = (await session.send('Page.getFrameTree')).frameTree.frame.id;
    // Only a navigation that the page did not request came from the address bar or the Back button.
    let isExpected = true;
    session.on('Page.frameRequestedNavigation', ({ frameId }) => (isExpected ||= frameId === mainFrameId));
    session.on('Page.frameStartedNavigating', ({ frameId, navigationType, url }) => {
      if (frameId !== mainFrameId) return;
      if (navigationType.startsWith('history')) this.steps.push({ action: 'back' });
      else if (!isExpected && navigationType === 'differentDocument' && /^https?:/.test(url)) {
        this.steps.push({ action: 'navigate', url: removeCredentials(url) });
      }
      isExpected = false;
    });
  }

  #addEvent({ action, elementId, trees, value, secretKind }: RecordedEvent, frameUrl: string): void {
    if (trees) this.#selectors.set(elementId, buildSelector(trees));
    const selector = this.#selectors.get(elementId);
    if (action === 'press') return void this.steps.push({ action, key: value! });
    if (selector === undefined)
      return void this.notes.add(`A ${action} is missing: its element has no unique selector.`);
    // Each keystroke reports the whole value.
    const lastStep = this.steps.at(-1)!;
    if (action !== 'click' && lastStep.action === action && lastStep.selector === selector) this.steps.pop();
    if (secretKind === undefined)
      return void this.steps.push({ action, selector, ...(value !== undefined && { value }) });
    this.secretOrigins.add(new URL(frameUrl).origin);
    const isTotp = secretKind === 'one-time-code';
    const name = `${this.#secretPrefix}_${isTotp ? 'totp' : secretKind}`.toUpperCase().replace(/\W/g, '_');
    this.steps.push({ action, selector, [isTotp ? 'totp' : 'secret']: name });
  }
}

/** Playwright's descendant combinator enters open shadow roots, so one selector for each tree is joined by spaces. */
function buildSelector(trees: string[]): string | undefined {
  const selectors = trees.map((body) => {
    const page = new Page({ body, contentType: 'text/html' });
    const element = selectFirst(page.document, `[${SETTINGS.markerAttribute}]`);
    if (!element) return undefined;
    delete element.attribs[SETTINGS.markerAttribute];
    return generateSelector(page, [element]);
  });
  return selectors.includes(undefined) ? undefined : selectors.join(' ');
}
