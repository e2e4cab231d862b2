import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { getSecretVariable } from '../../../browser/login/secrets.ts';
import { formatRecording } from '../../../browser/recorder/format-recording.ts';
import { StepRecorder } from '../../../browser/recorder/step-recorder.ts';
import { createInputError, GleanerError } from '../../../core/errors.ts';
import { createUnwritableError } from '../../../store/downloads.ts';
import { takeOverSession } from '../../../tools/session-access.ts';
import { printJson, printWarning, sanitizeForTerminal } from '../output.ts';
import { addExamples, type DefineCommand } from '../tool-command.ts';
import { addBrowserFlags, type BrowserFlags, runVisibleBrowser, validateBrowserFlags } from '../visible-browser.ts';

interface RecordFlags extends BrowserFlags {
  out?: string;
  login?: string;
}

export const define: DefineCommand = (command, getCall) => {
  command
    .description('Open a visible browser, and write what you do as steps or as a login flow.')
    .argument('<url>', 'The page to start on')
    .option('--out <file>', 'A new file to write (default: standard output)')
    .option('--login <id>', 'Write the login flow sessions/<id>.yaml')
    .option('--wait-for <selector>', 'Stop when this appears, and add it as the last step')
    .option('--session-id <id>', 'Record while logged in with this session');
  addBrowserFlags(command);
  addExamples(command, [
    'record https://shop.example/ --out steps.yaml',
    "record https://shop.example/login --login shop --wait-for '#account-menu'",
  ]);
  command.action(async (url: string, { out, login, ...options }: RecordFlags) => {
    const call = getCall();
    const { fetcher } = call.runtime;
    // The name of a login flow must be a valid session id.
    fetcher.sessions.get(login);
    const name = out ?? (login && join('sessions', `${login}.yaml`));
    const path = name && resolve(name);
    if (path && existsSync(path))
      throw new GleanerError('FILE_UNWRITABLE', `${path} exists. Delete it, or name a new file.`);
    if (login && options.sessionId)
      throw createInputError('--login records from a logged-out state. Omit --session-id.');
    if (options.sessionId) takeOverSession(call.runtime, options.sessionId);
    const upstream = await validateBrowserFlags(options, call);
    const context = { session: fetcher.sessions.get(options.sessionId), options, upstream, call };

    const recorder = new StepRecorder(login ?? 'LOGIN');
    await runVisibleBrowser(url, 'Perform the steps in the window that opens.', context, (browserContext, page) =>
      recorder.attach(browserContext, page, url),
    );
    const { steps, secretOrigins, notes } = recorder;
    if (options.waitFor) steps.push({ action: 'waitFor', selector: options.waitFor });
    const variables = [...new Set(steps.flatMap(({ secret, totp }) => secret ?? totp ?? []))].map(getSecretVariable);
    const isLoginFlow = login !== undefined || variables.length > 0;
    if (variables.length > 0) notes.add(`Set ${variables.join(' and ')} before the flow runs.`);
    if (isLoginFlow && !login)
      notes.add('Only a login flow types secrets, so this is one. Save it as sessions/ID.yaml.');
    if (isLoginFlow && !options.waitFor) notes.add('End the flow with a waitFor that only a logged-in page matches.');

    const text = formatRecording(steps, isLoginFlow ? secretOrigins : undefined);
    if (path) writeRecording(path, text);
    if (path || command.optsWithGlobals().json) {
      return printJson({ status: 'ok', data: { path, steps, variables }, notes: [...notes] });
    }
    process.stdout.write(sanitizeForTerminal(text));
    for (const note of notes) printWarning(note);
  });
};

function writeRecording(path: string, text: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: 'wx' });
  } catch (error) {
    throw createUnwritableError(dirname(path), error);
  }
}
