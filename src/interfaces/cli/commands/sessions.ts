import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Option } from 'commander';
import { GleanerError, getErrorMessage } from '../../../core/errors.ts';
import { isExpired } from '../../../session/cookies.ts';
import { formatCookiesTxt, formatStorageState, parseSessionState } from '../../../session/exchange-formats.ts';
import type { Session } from '../../../session/session.ts';
import { readTextFile } from '../../../store/text-file.ts';
import { takeOverSession } from '../../../tools/session-access.ts';
import type { CallContext } from '../../../tools/tool.ts';
import { addExamples, type DefineCommand } from '../tool-command.ts';
import { printJson, printListing } from '../output.ts';

const FORMATS = { 'storage-state': formatStorageState, 'cookies-txt': formatCookiesTxt };

export const define: DefineCommand = (command, call) => {
  const getFlags = (): { json?: boolean } => command.optsWithGlobals();
  command.description('Manage the saved sessions.');
  command
    .command('list', { isDefault: true })
    .description('List them')
    .action(() => listSessions(call(), getFlags()));
  command
    .command('show <id>')
    .description('Show what a session holds, without the values')
    .action((id: string) => showSession(getSavedSession(id, call()), getFlags()));
  command
    .command('import <id> <file>')
    .description('Add a Playwright storageState or a cookies.txt to a session, which is created if need be')
    .action((id: string, file: string) => importFile(id, file, call()));
  command
    .command('export <id> <file>')
    .description('Write a session, values and all, to a new file that only you can read')
    .addOption(new Option('--format <choice>', 'Default: cookies-txt for a .txt file').choices(Object.keys(FORMATS)))
    .action((id: string, file: string, { format }: { format?: keyof typeof FORMATS }) =>
      exportFile(
        getSavedSession(id, call()),
        resolve(file),
        format ?? (/\.txt$/i.test(file) ? 'cookies-txt' : 'storage-state'),
      ),
    );
  command
    .command('clear <id>')
    .description('Delete a session')
    .action(async (id: string) => {
      await call().runtime.fetcher.clearSession(getSavedSession(id, call()));
      printJson({ status: 'ok', data: { id, cleared: true }, notes: [] });
    });
  addExamples(command, ['sessions list', 'sessions import shop cookies.txt', 'sessions export shop state.json']);
};

function getSavedSession(id: string, { runtime }: CallContext): Session {
  const session = runtime.fetcher.sessions.get(id);
  if (session.isSaved) return session;
  throw new GleanerError(
    'SESSION_NOT_FOUND',
    `No session "${id}" is saved. \`gleaner sessions list\` shows those that are.`,
  );
}

function listSessions({ runtime }: CallContext, flags: { json?: boolean }): void {
  const sessions = runtime.fetcher.sessions.listSaved().map(({ id, updated }) => {
    const session = runtime.fetcher.sessions.get(id);
    const domains = [...new Set(session.getCookies().map(({ domain }) => domain.replace(/^\./, '')))];
    return { id, updated, cookies: session.getCookies().length, storedItems: session.getItems().length, domains };
  });
  const rows = sessions.map((row) => [row.id, row.updated, row.cookies, row.storedItems, row.domains.join(' ')]);
  const header = ['ID', 'UPDATED', 'COOKIES', 'STORED ITEMS', 'DOMAINS'];
  printListing({ status: 'ok', data: { sessions }, notes: [] }, [header, ...rows], flags);
}

function showSession(session: Session, flags: { json?: boolean }): void {
  const cookies = session.getCookies().map(({ value: _, expires, ...cookie }) => ({
    ...cookie,
    expires: expires === -1 ? null : new Date(expires * 1000).toJSON(),
  }));
  const storage = session.getItems().map(({ value: _, ...item }) => item);
  const rows = [
    ['KIND', 'NAME', 'WHERE', 'EXPIRES'],
    ...cookies.map(({ name, domain, path, expires }) => ['cookie', name, domain + path, expires]),
    ...storage.map(({ area, name, origin }) => [area, name, origin]),
  ];
  const data = { id: session.id, userAgent: session.userAgent, cookies, storage };
  printListing({ status: 'ok', data, notes: [] }, rows, flags);
}

function importFile(id: string, file: string, { runtime }: CallContext): void {
  const state = parseSessionState(readTextFile(file), file);
  const cookies = state.cookies.filter((cookie) => !isExpired(cookie));
  const session = runtime.fetcher.sessions.get(id);
  takeOverSession(runtime, id);
  session.save();
  session.applyChange({ ...state, cookies });
  const expired = state.cookies.length - cookies.length;
  const notes = expired > 0 ? [`${expired} of the cookies had expired, and were left out.`] : [];
  printJson({ status: 'ok', data: { id, cookies: cookies.length, storedItems: state.items.length }, notes });
}

function exportFile(session: Session, path: string, format: keyof typeof FORMATS): void {
  const state = { cookies: session.getCookies(), items: session.getItems(), userAgent: session.userAgent };
  try {
    writeFileSync(path, FORMATS[format](state), { mode: 0o600, flag: 'wx' });
  } catch (error) {
    throw new GleanerError('FILE_UNWRITABLE', `Cannot write ${path}: ${getErrorMessage(error)}. Name a new file.`);
  }
  const isPartial = format === 'cookies-txt' && state.items.length > 0;
  const notes = isPartial ? ['A cookies.txt cannot hold the stored items. Export to a .json file to keep them.'] : [];
  printJson({ status: 'ok', data: { id: session.id, path, format }, notes });
}
