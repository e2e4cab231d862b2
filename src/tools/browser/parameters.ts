import { type Static, Type } from 'typebox';
import { STEP_ACTIONS } from '../../browser/steps/step.ts';
import { fetchParameters } from '../parameters.ts';
import { lineSearchParameters } from '../scrape/parameters.ts';

const { Array, Boolean, Enum, Integer, Number, Object, Optional, Record, String, Union, Unknown } = Type;

export const ACTIONS = [
  ...STEP_ACTIONS,
  'inspect',
  'read',
  'screenshot',
  'pdf',
  'tabs',
  'logs',
  'evaluate',
  'exportCookies',
] as const;

/** One action. An entry of `steps` takes the same. */
export const actionParameters = Object({
  action: Optional(Enum(ACTIONS, { description: 'What to do on the live page' })),
  url: Optional(String({ description: 'For navigate' })),
  selector: Optional(String({ description: 'CSS, or an @eN reference from the newest snapshot' })),
  value: Optional(
    String({
      description: 'Text, option, drag target or file; scroll: down, up, top, bottom; tabs: index, new, close',
    }),
  ),
  key: Optional(String({ description: 'For press, such as Enter or Control+A' })),
  dialog: Optional(Enum(['accept', 'dismiss'], { description: 'Answer to a confirm or prompt (default: dismiss)' })),
  promptText: Optional(String({ description: 'Text for an accepted prompt' })),
  optional: Optional(Boolean({ description: 'Skip the step if its element is absent' })),
  repeat: Optional(Integer({ description: 'Repeat up to N times, while the element is enabled' })),
  script: Optional(String({ description: 'JavaScript for evaluate' })),
  detail: Optional(
    Enum(['outline', 'interactive', 'full'], {
      description: 'Snapshot; default: outline after navigate, else interactive',
    }),
  ),
  scope: Optional(String({ description: 'Narrow the snapshot to this selector' })),
  roles: Optional(Array(String(), { description: 'Narrow the snapshot to these ARIA roles' })),
  format: Optional(
    Enum(['markdown', 'text', 'llm', 'html', 'json', 'raw'], { description: 'For read; default: markdown' }),
  ),
  ...lineSearchParameters,
  fullPage: Optional(Boolean({ description: 'Screenshot the whole page' })),
  scopeUrl: Optional(String({ description: 'Export only the cookies that this URL gets' })),
  targetSessionId: Optional(String({ description: 'Session to copy the cookies to; their own has them already' })),
  syncCookiesToHttpSession: Optional(Boolean({ description: 'Also exportCookies, after any action' })),
  storeCapture: Optional(Boolean({ description: 'Keep the result and its page under a responseId' })),
  capture: Optional(
    Object(
      { store: Optional(Boolean()), ttlSeconds: Optional(Number({ exclusiveMinimum: 0 })) },
      { additionalProperties: false, description: 'storeCapture, with an expiry' },
    ),
  ),
  timeoutSeconds: Optional(
    Number({ exclusiveMinimum: 0, maximum: 86_400, description: 'Timeout of one action (default: 30)' }),
  ),
});

const { saveSession, clearSession, userAgent, stealth, browserBackend, locale, timezone } = fetchParameters;

export const browserParameters = Object({
  sessionId: Optional(String({ description: 'Names the live page and its login; needed unless steps is given' })),
  ...actionParameters.properties,
  steps: Optional(
    Array(Union([Record(String(), Unknown()), String()]), {
      description: 'Several actions in order, such as {"click":"#go"}',
    }),
  ),
  saveSession,
  clearSession,
  proxy: Optional(String({ description: 'HTTP(S) or SOCKS proxy URL' })),
  userAgent,
  browserProfile: Optional(String({ description: 'The same as userAgent' })),
  stealth,
  browserBackend,
  locale,
  timezone,
});

export type ActionParams = Static<typeof actionParameters> & { action: (typeof ACTIONS)[number] };
export type BrowserParams = Static<typeof browserParameters>;
