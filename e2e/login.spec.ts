import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, findFreePort, skipUnlessInstalled, test, waitForServer } from './browser-support.ts';

const SECRET = { GLEANER_SECRET_PASSWORD: 'correct horse' };

/** Keeps one token in each kind of storage, beside a database that has no object stores. */
const STORING_SITE = {
  '/login': `<button onclick="logIn()">Log in</button><script>
    function logIn() {
      localStorage.token = 'local';
      sessionStorage.token = 'session';
      document.cookie = 'token=cookie';
      indexedDB.open('empty');
      const open = indexedDB.open('auth');
      open.onupgradeneeded = () => open.result.createObjectStore('tokens').put({ value: 'database', since: new Date(0) }, 'token');
      open.onsuccess = () => (location = '/account');
    }</script>`,
  '/account': `<h1>Loading…</h1><script>
    const show = (stored) => (document.querySelector('h1').textContent = [localStorage.token, sessionStorage.token, document.cookie, stored].join());
    indexedDB.open('auth').onsuccess = ({ target: { result: db } }) => {
      if (db.objectStoreNames.length === 0) return show('none');
      db.transaction('tokens').objectStore('tokens').get('token').onsuccess = ({ target: { result } }) => show(result.value + result.since.getTime());
    }</script>`,
};
const LOGGED_IN = '# local,session,token=cookie,database0';

test('a login in any kind of storage survives a restart, by every route', async ({ site, project }) => {
  site.route(STORING_SITE);
  project.write('steps.yaml', `- navigate: ${site.url('/login')}\n- click: button\n- read`);
  const url = site.url('/account');

  const first = await project.run(['browser', 'steps.yaml', '--session-id', 'app', '--save-session']);
  const byFlag = await project.run(['scrape', url, '--session-id', 'app']);
  const gleaner = project.open(site.host);
  const byLivePage = await gleaner.browser({ sessionId: 'app', steps: [{ navigate: url }, 'read'] });
  const byLibrary = await gleaner.scrape({ url, sessionId: 'app' });

  expect([first, byFlag, byLivePage, byLibrary].map(({ data }) => data.markdown)).toEqual(Array(4).fill(LOGGED_IN));
  expect((await gleaner.scrape({ url })).data.markdown).toBe('# ,,,none');
});

test('supports an interactive login in a headed browser', async ({ site, project }) => {
  skipUnlessInstalled('/usr/bin/Xvfb', '/usr/bin/chromium');
  const xvfb = project.launch('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp'], { stdio: ['ignore', 'pipe', 'ignore'] });
  const [display] = await once(xvfb.stdout, 'data');
  // The page stands in for the person, and presses the button itself.
  site.route({ ...STORING_SITE, '/login': `${STORING_SITE['/login']}<script>setTimeout(logIn, 1500)</script>` });

  const login = await project.run(['login', 'app', site.url('/login'), '--wait-for', 'h1'], {
    DISPLAY: `:${parseInt(display)}`,
  });
  const { data } = await project.run(['scrape', site.url('/account'), '--session-id', 'app']);

  expect([login.status, data.markdown]).toEqual(['ok', LOGGED_IN]);
});

test("a login to Verdaccio's web app survives a restart", async ({ project }) => {
  const origin = `http://127.0.0.1:${await findFreePort()}`;
  project.write('htpasswd', `ada:{SHA}${createHash('sha1').update(SECRET.GLEANER_SECRET_PASSWORD).digest('base64')}\n`);
  project.write('storage/.verdaccio-db.json', JSON.stringify({ list: ['private-lamp'], secret: 'a'.repeat(32) }));
  const version = { name: 'private-lamp', version: '1.0.0', dist: { tarball: `${origin}/lamp.tgz` } };
  const time = { '1.0.0': '2020-01-01T00:00:00Z' };
  project.write(
    'storage/private-lamp/package.json',
    JSON.stringify({ name: version.name, versions: { '1.0.0': version }, 'dist-tags': { latest: '1.0.0' }, time }),
  );
  project.write(
    'verdaccio.yaml',
    JSON.stringify({
      storage: './storage',
      auth: { htpasswd: { file: './htpasswd' } },
      web: { gravatar: false },
      packages: { '**': { access: '$authenticated' } },
    }),
  );
  project.write(
    'sessions/registry.yaml',
    `login:
  - navigate: ${origin}/
  - click: "[data-testid=header--button-login]"
  - fill: { selector: "input[name=username]", value: ada }
  - fill: { selector: "input[name=password]", secret: PASSWORD }
  - click: "form button[type=submit]"
  - waitFor: "[data-testid=logInDialogIcon]"`,
  );
  const verdaccio = join(import.meta.dirname, '../node_modules/verdaccio/bin/verdaccio');
  project.launch(process.execPath, [verdaccio, '--config', 'verdaccio.yaml', '--listen', origin]);
  await waitForServer(origin);

  expect((await project.run(['login', 'registry'], SECRET)).error.message).toContain('gleaner trust');
  await project.run(['trust']);
  expect(await project.run(['login', 'registry'], SECRET)).toMatchObject({ status: 'ok' });
  // Without the secret, the flow cannot run again.
  const gleaner = project.open(new URL(origin).host);
  const [member, visitor] = [
    await gleaner.scrape({ url: origin, sessionId: 'registry' }),
    await gleaner.scrape({ url: origin }),
  ];

  expect(member.data.markdown).toContain('private-lamp');
  expect(visitor.data.markdown).not.toContain('private-lamp');
});

test.describe('DokuWiki', () => {
  skipUnlessInstalled('/usr/share/dokuwiki', '/usr/bin/php');
  const PAGES = 12;

  /** A copy of Debian's DokuWiki in which only a member may read, and its login flow. */
  async function startWiki(project) {
    const { directory } = project;
    const origin = `http://127.0.0.1:${await findFreePort()}`;
    cpSync('/usr/share/dokuwiki', join(directory, 'wiki'), { recursive: true, dereference: true });
    cpSync('/etc/dokuwiki', join(directory, 'wiki/conf'), {
      recursive: true,
      filter: (path) => !path.endsWith('auth.php'),
    });
    // Debian's preload.php points at /etc; without it, DokuWiki reads conf/ beside itself.
    rmSync(join(directory, 'wiki/inc/preload.php'));
    for (const name of 'attic cache index locks log media media_attic media_meta meta tmp php'.split(' ')) {
      mkdirSync(join(directory, 'data', name), { recursive: true });
    }
    const settings = { savedir: join(directory, 'data'), useacl: 1, updatecheck: 0, userewrite: 2 };
    project.write(
      'wiki/conf/local.php',
      `<?php $conf = array_merge($conf, json_decode('${JSON.stringify(settings)}', true));`,
    );
    project.write('wiki/conf/acl.auth.php', '* @ALL 0\n* @user 1\n');
    project.write(
      'wiki/conf/users.auth.php',
      `ada:${createHash('md5').update(SECRET.GLEANER_SECRET_PASSWORD).digest('hex')}:Ada:ada@wiki.example:user\n`,
    );
    for (let n = 1; n <= PAGES; n++)
      project.write(`data/pages/note${n}.txt`, `====== Note ${n} ======\nSee [[note${(n % PAGES) + 1}]].`);
    project.write(
      'sessions/wiki.yaml',
      `version: 1
login:
  - navigate: ${origin}/doku.php?id=note1&do=login
  - fill: { selector: "input[name=u]", value: ada }
  - fill: { selector: "input[name=p]", secret: PASSWORD }
  - click: "#dw__login button[type=submit]"
  - waitFor: "li.logout"
expiredWhen: { selector: "form#dw__login" }`,
    );
    project.launch('php', ['-d', `session.save_path=${directory}/data/php`, '-S', new URL(origin).host, '-t', 'wiki']);
    await waitForServer(`${origin}/VERSION`);
    return origin;
  }

  test('after a login flow, a second process reads a protected page over HTTP', async ({ project }) => {
    const url = `${await startWiki(project)}/doku.php/note2`;
    const extract = ['extract', url, '--mode', 'fast', '--selectors', 'title=.page h1'];

    expect(await project.run(extract)).toMatchObject({ status: 'error' });
    const env = { ...SECRET, GLEANER_TRUST_PROJECT: '1' };
    const { error } = await project.run(['login', 'wiki'], { ...env, GLEANER_SECRET_PASSWORD: 'outdated' });
    expect(error.message).toContain('Sorry, username or password was wrong.');
    expect(await project.run(['login', 'wiki'], env)).toMatchObject({ status: 'ok' });
    expect(await project.run([...extract, '--session-id', 'wiki'])).toMatchObject({
      mode: 'fast',
      data: { fields: { title: ['Note 2'] } },
    });
  });

  test('a crawl logs in again when the server ends the login', async ({ project }) => {
    const origin = await startWiki(project);
    const data = join(project.directory, 'data');
    const crawl = project.run(
      [
        'crawl',
        '--start',
        `${origin}/doku.php/note1`,
        '--session-id',
        'wiki',
        '--include',
        'note',
        '--field',
        'note=css:.page h1',
        '--delay',
        '0.2',
        '--out',
        'notes.jsonl',
      ],
      SECRET,
    );
    const isRead = (name: string) => readdirSync(join(data, 'meta')).includes(`${name}.meta`);
    await expect.poll(() => isRead('note4'), { intervals: [20], timeout: 60_000 }).toBe(true);

    // The salt is the key to DokuWiki's cookie, with which it would log the user in again by itself.
    const salt = join(data, 'meta/_htcookiesalt2');
    const before = readFileSync(salt, 'utf8');
    for (const path of [salt, ...readdirSync(join(data, 'php')).map((name) => join(data, 'php', name))]) rmSync(path);

    expect(await crawl).not.toHaveProperty('error');
    const rows = readFileSync(join(project.directory, 'notes.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(rows.map(({ note }) => note)).toEqual(Array.from({ length: PAGES }, (_, index) => `Note ${index + 1}`));
    expect(readFileSync(salt, 'utf8')).not.toBe(before);
  });
});
