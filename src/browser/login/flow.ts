import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { GleanerError, getErrorMessage } from '../../core/errors.ts';
import { validateSelector } from '../../page/select.ts';
import { isRecord } from '../../core/record.ts';
import { checkFormatVersion } from '../../store/format-version.ts';
import { readTextFile } from '../../store/text-file.ts';
import { parseYaml } from '../../store/yaml.ts';
import type { LoginFlow } from '../../network/types.ts';
import { isStepAction, splitStepEntry, type BrowserStep, STEP_ACTIONS, createStep } from '../steps/step.ts';
import { computeFlowFingerprint, type SecretReference } from './secrets.ts';

export type LoginFlowStep = BrowserStep & SecretReference;

export interface ParsedLoginFlow extends LoginFlow {
  steps: LoginFlowStep[];
  /** Origins on which a secret may be typed. */
  origins: string[];
  /** Whether the user trusts the project, so that `origins` need not be sites that the caller named. */
  isTrusted: boolean;
}

export const FLOW_VERSION = 1;

/** Reads `sessions/<sessionId>.yaml`. Returns undefined if the file does not exist. */
export function readLoginFlow(
  project: string,
  sessionId: string,
  isTrusted = (): boolean => false,
): ParsedLoginFlow | undefined {
  const path = ['yaml', 'yml'].map((suffix) => join(project, 'sessions', `${sessionId}.${suffix}`)).find(existsSync);
  if (!path) return undefined;
  const source = parseYaml(readTextFile(path), path, { schema: 'failsafe' });
  const flow = withErrorLocation(path, () => parseLoginFlow(source, path));
  const secretNames = flow.steps.flatMap(({ secret }) => secret ?? []);
  return { ...flow, isTrusted: isTrusted(), fingerprint: computeFlowFingerprint(JSON.stringify(flow), secretNames) };
}

function parseLoginFlow(source: unknown, path: string): Omit<ParsedLoginFlow, 'isTrusted' | 'fingerprint'> {
  const {
    version,
    login,
    expiredWhen,
    origins = [],
  } = parseMapping(source, ['version', 'login', 'expiredWhen', 'origins']);
  const versionError = checkFormatVersion(version, FLOW_VERSION);
  if (versionError) throwInputError(versionError);
  if (!Array.isArray(login)) throwInputError('login must be a list of steps.');
  const steps = login.map((entry, index) => withErrorLocation(`step ${index + 1}`, () => parseFlowStep(entry)));
  if (steps[0]?.action !== 'navigate') throwInputError('login must start with a navigate step.');
  const urls = [...steps.flatMap((step) => (step.action === 'navigate' ? step.url : [])), ...[origins].flat()];
  return {
    path,
    steps,
    origins: [...new Set(urls.map(parseOrigin))],
    isSelfChecking: steps.at(-1)?.action === 'waitFor',
    ...(expiredWhen !== undefined && {
      expiredWhen: withErrorLocation('expiredWhen', () => parseExpiryCondition(expiredWhen)),
    }),
  };
}

function parseFlowStep(entry: unknown): LoginFlowStep {
  const { action, fields } = splitStepEntry(entry);
  if (!isStepAction(action)) throwInputError(`the action must be one of ${STEP_ACTIONS.join(', ')}.`);
  // A flow is the user's own file, and a site may ask for confirmation while it logs in.
  const { secret, totp, ...rest }: Record<string, unknown> = { dialog: 'accept', ...fields };
  const name = secret ?? totp;
  if (name === undefined) return createStep(action, rest);
  if (action !== 'fill' && action !== 'type') throwInputError('only fill and type take a secret or totp.');
  if ('value' in rest || (secret !== undefined && totp !== undefined)) {
    throwInputError(`${action} takes only one of value, secret and totp.`);
  }
  if (typeof name !== 'string' || !/^\w+$/.test(name)) {
    throwInputError(
      'secret and totp take the NAME of a variable GLEANER_SECRET_<NAME>, in letters, digits and underscores.',
    );
  }
  return { ...createStep(action, { ...rest, value: '' }), secret: name, isTotp: totp !== undefined };
}

function parseExpiryCondition(source: unknown): LoginFlow['expiredWhen'] {
  const { url, status, selector } = parseMapping(source, ['url', 'status', 'selector']);
  const expiry: LoginFlow['expiredWhen'] = {};
  if (url !== undefined) {
    expiry.url = typeof url === 'string' ? (URL.parse(url)?.pathname ?? url) : '';
    if (!/^\/[^?#]+$/.test(expiry.url))
      throwInputError('url must be the start of a path, such as /login, without a query.');
  }
  if (status !== undefined) {
    expiry.status = [status].flat().map(Number);
    if (!expiry.status.every((code) => code >= 300 && code <= 599))
      throwInputError('status must list codes such as 401.');
  }
  if (selector !== undefined) {
    if (typeof selector !== 'string' || !selector)
      throwInputError('selector must be CSS. Quote one that starts with #.');
    validateSelector((expiry.selector = selector));
  }
  return expiry;
}

function parseOrigin(url: unknown): string {
  const origin = URL.parse(String(url))?.origin;
  return origin?.startsWith('http')
    ? origin
    : throwInputError('origins must list URLs such as https://id.example.com.');
}

function parseMapping(source: unknown, keys: string[]): Record<string, unknown> {
  if (!isRecord(source)) throwInputError(`expected a map of ${keys.join(', ')}.`);
  const unknown = Object.keys(source).find((key) => !keys.includes(key));
  return unknown === undefined
    ? source
    : throwInputError(`unknown key ${JSON.stringify(unknown)}. The keys are ${keys.join(', ')}.`);
}

function throwInputError(message: string): never {
  throw new GleanerError('INPUT_INVALID', message);
}

/** Prefixes `location` to the message of any error that `read` throws. */
function withErrorLocation<T>(location: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    return throwInputError(`${location}: ${getErrorMessage(error)}`);
  }
}
