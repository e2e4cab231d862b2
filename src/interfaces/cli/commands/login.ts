import { GleanerError } from '../../../core/errors.ts';
import { readLoginFlow } from '../../../browser/login/flow.ts';
import { Deadline } from '../../../network/deadline.ts';
import { takeOverSession } from '../../../tools/session-access.ts';
import { addExamples, type DefineCommand } from '../tool-command.ts';
import { printJson } from '../output.ts';
import {
  addBrowserFlags,
  type BrowserCommandContext,
  type BrowserFlags,
  runVisibleBrowser,
  validateBrowserFlags,
} from '../visible-browser.ts';

const DEFAULT_TIMEOUT_SECONDS = 60;

export const define: DefineCommand = (command, getCall) => {
  command
    .description(
      'Log in and save the session: interactively in a visible browser with a URL, else with sessions/<id>.yaml.',
    )
    .argument('<id>', 'The sessionId to save')
    .argument('[url]', 'The page to open for you')
    .option('--wait-for <selector>', 'Interactive: finish as soon as this appears')
    .option(
      '--timeout-seconds <n>',
      `Timeout of the flow (default: ${DEFAULT_TIMEOUT_SECONDS}), or of an interactive login`,
      Number,
    );
  addBrowserFlags(command);
  addExamples(command, ['login shop https://shop.example/login', 'login shop']);
  command.action(async (id: string, url: string | undefined, options: BrowserFlags) => {
    const call = getCall();
    const { fetcher } = call.runtime;
    const upstream = await validateBrowserFlags(options, call);
    const session = fetcher.sessions.get(id);
    takeOverSession(call.runtime, id);
    const login = { session, options, upstream, call };
    if (url !== undefined) await runVisibleBrowser(url, 'Log in, in the window that opens.', login);
    const notes = url === undefined ? await logInWithFlow(id, login) : [];
    if (session.isEmpty) {
      throw new GleanerError(
        'LOGIN_FAILED',
        'The site set no cookie and stored nothing, so there is no login to save. Try again.',
      );
    }
    session.save();
    printJson({
      status: 'ok',
      data: { id, cookies: session.getCookies().length, storedItems: session.getItems().length },
      notes,
    });
  });
};

async function logInWithFlow(
  id: string,
  { session, options, upstream, call }: BrowserCommandContext,
): Promise<string[]> {
  const { fetcher, cwd } = call.runtime;
  const flow = readLoginFlow(cwd, id, () => call.runtime.isProjectTrusted);
  if (!flow)
    throw new GleanerError(
      'INPUT_INVALID',
      `There is no sessions/${id}.yaml in ${cwd}. Write that flow, or give a URL to log in interactively.`,
    );
  if (options.waitFor)
    throw new GleanerError(
      'INPUT_INVALID',
      '--wait-for is for an interactive login. End the flow with a waitFor step.',
    );
  for (const origin of flow.origins) fetcher.addressFilter.allowUrl(origin, 'listed');
  using deadline = new Deadline(options.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS, call.signal);
  await using renderer = (await fetcher.getBrowsers()).createRenderer(session, options);
  const job = { signal: deadline.signal, remainingMs: deadline.remainingMs, upstream };
  const pageMessage = await fetcher.getAuthenticator(session).logIn({ flow, logIn: () => renderer.logIn(flow, job) });
  if (pageMessage)
    throw new GleanerError('LOGIN_FAILED', `The site still asks for a password after ${flow.path}. ${pageMessage}`);
  return flow.isSelfChecking
    ? []
    : ['The flow does not end with a waitFor, so nothing shows that the site accepted the login.'];
}
