import { mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import type { Browser, BrowserContext, BrowserContextOptions } from '@playwright/test';
import { readLoginFlow } from '../../browser/login/flow.ts';
import { createInputError, GleanerError } from '../../core/errors.ts';
import { Deadline } from '../../network/deadline.ts';
import { Runtime } from '../../tools/runtime.ts';

export type StorageState = Awaited<ReturnType<BrowserContext['storageState']>>;

const LOGIN_TIMEOUT_SECONDS = 25;

/** Runs the flow `sessions/NAME.yaml`, given by its name or path, in a new context with the project's `options`. */
export async function logIn(
  nameOrPath: string,
  browser: Browser,
  options: BrowserContextOptions,
): Promise<StorageState> {
  const isPath = /\.ya?ml$/i.test(nameOrPath);
  const project = isPath ? dirname(dirname(resolve(nameOrPath))) : process.cwd();
  const name = basename(nameOrPath).replace(/\.ya?ml$/i, '');
  const flow = readLoginFlow(project, name, () => true);
  if (!flow)
    throw createInputError(`\`loginFlow\` names ${join(project, 'sessions', name)}.yaml, which does not exist.`);

  const { extraHTTPHeaders, httpCredentials, ignoreHTTPSErrors, clientCertificates, proxy, locale, userAgent } =
    options;
  await using home = await mkdtempDisposable(join(tmpdir(), 'gleaner-home-'));
  await using context = await browser.newContext({
    extraHTTPHeaders,
    httpCredentials,
    ignoreHTTPSErrors,
    clientCertificates,
    proxy,
    locale,
    userAgent,
  });
  await using runtime = new Runtime({ home: home.path });
  const session = runtime.fetcher.sessions.get(name);
  const browsers = await runtime.fetcher.getBrowsers();
  await browsers.attachExternalContext(session, context, await context.newPage());
  await using renderer = browsers.createRenderer(session, {});
  using deadline = new Deadline(LOGIN_TIMEOUT_SECONDS, undefined);
  const pageMessage = await renderer.logIn(flow, {
    signal: deadline.signal,
    remainingMs: deadline.remainingMs,
    upstream: undefined,
  });
  if (pageMessage)
    throw new GleanerError('LOGIN_FAILED', `The site still asks for a password after ${flow.path}. ${pageMessage}`);
  return await context.storageState({ indexedDB: true });
}
