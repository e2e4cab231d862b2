import type { Page } from 'playwright';
import { raceTimeout } from '../../core/timeouts.ts';

const READ_TIMEOUT_MS = 1000;
const MAX_MESSAGE_LENGTH = 300;

/** Returns the visible lines of text in all frames of `page`, or of the elements that match `selector`. */
export async function readVisibleLines(page: Page, selector = 'body'): Promise<string[]> {
  const texts = await Promise.all(
    page.frames().map((frame) => {
      const reading = frame.locator(selector).filter({ visible: true }).allInnerTexts();
      return raceTimeout(READ_TIMEOUT_MS, reading).catch(() => undefined);
    }),
  );
  return texts
    .flatMap((frameTexts) => frameTexts ?? [])
    .flatMap((text) => text.split('\n'))
    .map((line) => line.replace(/\s+/g, ' ').trim())
    .filter(Boolean);
}

/** Quotes the site's answer to a login attempt, in any language: the text that is not among `previousLines`. */
export async function quotePageMessage(
  page: Page,
  previousLines: ReadonlySet<string>,
  redact: (text: string) => string,
): Promise<string | undefined> {
  for (const selector of ['[role=alert], [aria-live]', 'body']) {
    const lines = new Set(await readVisibleLines(page, selector)).difference(previousLines);
    const message = redact([...lines].join(' '));
    if (message) return `The page says: ${JSON.stringify(message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed())}`;
  }
  return undefined;
}
