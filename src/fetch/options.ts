import type { RenderSettings } from '../browser/render-job.ts';
import { parseSteps } from '../browser/steps/step.ts';
import { GleanerError } from '../core/errors.ts';
import { validateEncoding } from '../page/encoding.ts';
import type { FetchOptions } from './types.ts';

/** Options that require a browser, so `auto` renders when one is set. */
const RENDER_OPTIONS = ['waitFor', 'scroll', 'stealth', 'steps', 'captureResponses', 'logs'] as const;

export function needsBrowser(options: FetchOptions & RenderSettings): boolean {
  return options.mode === 'browser' || options.axTree === true || findRenderOption(options) !== undefined;
}

function findRenderOption(options: FetchOptions): string | undefined {
  return RENDER_OPTIONS.find((name) => [options[name]].flat().some(Boolean));
}

export function validateFetchOptions(options: FetchOptions): void {
  const { mode = 'auto', sessionId, locale, timezone } = options;
  const throwInvalid = (message: string): never => {
    throw new GleanerError('INPUT_INVALID', message);
  };
  const renderOption = findRenderOption(options);
  if (renderOption && mode !== 'auto' && mode !== 'browser') {
    throwInvalid(
      `${renderOption} needs a browser, which mode "${mode}" does not use. Leave out the mode, or ${renderOption}.`,
    );
  }
  if (sessionId === undefined && (options.saveSession || options.clearSession)) {
    throwInvalid(`${options.saveSession ? 'saveSession' : 'clearSession'} needs a sessionId that names the session.`);
  }
  if (options.steps) parseSteps(options.steps);
  if (options.maxScrolls && !options.scroll)
    throwInvalid('maxScrolls bounds scroll, which is not set. Set scroll too.');
  if (options.userAgent && /\p{Cc}|[^\0-\xff]/u.test(options.userAgent))
    throwInvalid('userAgent must be one line of Latin text.');
  if (options.encoding !== undefined) validateEncoding(options.encoding);
  if (locale !== undefined && !isSupportedByIntl({ locale }))
    throwInvalid(`${JSON.stringify(locale)} is not a locale such as de-DE.`);
  if (timezone !== undefined && !isSupportedByIntl({ timezone })) {
    throwInvalid(`${JSON.stringify(timezone)} is not a time zone such as Europe/Oslo.`);
  }
}

function isSupportedByIntl({ locale, timezone }: FetchOptions): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat(locale, { timeZone: timezone }));
  } catch {
    return false;
  }
}
