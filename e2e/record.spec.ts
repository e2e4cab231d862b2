import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, skipUnlessInstalled, test } from './browser-support.ts';

const FORM = `<form method="post" action="/check">
  <input name="email" autofocus oninput="fetch('/typed')" onfocus="fetch('/ready')">
  <input name="password" type="password"><input name="remember" type="checkbox">
  <button style="position: fixed; inset: 200px 0 0; width: 100%; height: 100%" id="submit">Go</button></form>`;

test('records real keyboard and mouse input as a login flow that replays', async ({ site, project }) => {
  skipUnlessInstalled('/usr/bin/Xvfb', '/usr/bin/chromium', '/usr/bin/xdotool');
  site.route({
    '/login': FORM,
    '/check': ({ body }) =>
      body === 'email=007&password=hunter2&remember=on'
        ? { status: 303, headers: { location: '/account', 'set-cookie': 'member=1' } }
        : FORM,
    '/account': ({ headers }) => (headers.cookie ? '<h1 id="account">Account</h1>' : FORM),
  });
  const xvfbArgs = ['-displayfd', '1', '-nolisten', 'tcp', '-screen', '0', '1280x900x24'];
  const xvfb = project.launch('Xvfb', xvfbArgs, { stdio: ['ignore', 'pipe', 'ignore'] });
  const env = { DISPLAY: `:${parseInt((await once(xvfb.stdout, 'data'))[0])}` };
  const sendInput = (command) => execFileSync('xdotool', command.split(' '), { env: { ...process.env, ...env } });

  const recording = project.run(['record', site.url('/login'), '--login', 'shop', '--wait-for', '#account'], env);
  await expect.poll(() => site.hits('/ready'), { timeout: 60_000 }).not.toBe(0);
  // The window may receive the keyboard focus later than the field does.
  await expect
    .poll(() => (sendInput('mousemove 400 600 key 0 BackSpace'), site.hits('/typed')), { timeout: 30_000 })
    .not.toBe(0);
  sendInput('key 0 0 7 Tab h u n t e r 2 Tab space click 1');

  expect((await recording).data.variables).toEqual(['GLEANER_SECRET_SHOP_PASSWORD']);
  const flow = readFileSync(join(project.directory, 'sessions/shop.yaml'), 'utf8');
  expect(flow.match(/(?<=- )\w+/g)).toEqual(['navigate', 'fill', 'fill', 'check', 'click', 'waitFor']);
  expect(flow).not.toContain('hunter2');
  const secret = { GLEANER_SECRET_SHOP_PASSWORD: 'hunter2' };
  const { data } = await project.run(['scrape', site.url('/account'), '--session-id', 'shop'], secret);
  expect(data.markdown).toBe('# Account');
});
