// Walls, soft 404s and short real pages of real software in several languages, through the built command:
// npm run build && node bench/classification/real-software.ts [LANGUAGE...]
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startDokuWiki } from '../software/dokuwiki.ts';
import { createTemporaryDirectory, runCommand } from '../software/instance.ts';
import { startMediaWiki } from '../software/mediawiki.ts';
import { startOidcSite } from '../software/oidc.ts';
import { startWordPress } from '../software/wordpress.ts';

type Outcome = 'content' | 'login' | 'not found';

/** Each language with its WordPress locale. Basque and Georgian are in none of the classifier's phrase lists. */
const LOCALES: Record<string, string> = {
  en: 'en_US',
  de: 'de_DE',
  ru: 'ru_RU',
  ja: 'ja',
  ar: 'ar',
  eu: 'eu',
  ka: 'ka_GE',
};
const COMMAND = join(import.meta.dirname, '../../dist/gleaner.js');
const table: Record<string, Record<string, string>> = {};

async function runScrape(url: string) {
  await using stack = new AsyncDisposableStack();
  const env = { ...process.env, GLEANER_HOME: createTemporaryDirectory(stack) };
  const args = [COMMAND, 'scrape', url, '--mode', 'fast', '--allow-private', '127.0.0.1', '--json'];
  const { stdout } = await runCommand(process.execPath, args, { env }).catch((failure: { stdout: string }) => failure);
  return JSON.parse(stdout);
}

async function getOutcome(url: string): Promise<string> {
  const { error } = await runScrape(url);
  if (!error) return 'content';
  return error.code === 'HTTP_ERROR' && error.httpStatus === 200 ? 'not found' : (error.reason ?? error.code);
}

async function checkOutcome(language: string, name: string, url: string, expected: Outcome): Promise<void> {
  const actual = await getOutcome(url);
  (table[`${name}: ${expected}`] ??= {})[language] = actual === expected ? 'ok' : actual;
}

async function checkWordPress(language: string): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const { origin, posts, runPhp } = stack.use(await startWordPress({ language: LOCALES[language], postCount: 2 }));
  // Many themes and plugins serve the 404 template with status 200, and redirect members' pages to the login.
  const plugin = `<?php add_filter('status_header', fn($header) => str_replace('404 Not Found', '200 OK', $header));
    add_action('wp_head', fn() => is_404() && http_response_code(200), -1); ob_start();
    add_action('template_redirect', fn() => isset($_GET['members']) && auth_redirect());`;
  await runPhp(`file_put_contents(WPMU_PLUGIN_DIR . '/soft-404.php', $input);`, plugin);
  await runPhp(
    `wp_update_post(['ID' => get_page_by_path($input, OBJECT, 'post')->ID, 'post_password' => 'x']);`,
    posts[1].slug,
  );
  await checkOutcome(language, 'WordPress post', posts[0].url, 'content');
  const { data } = await runScrape(posts[0].url);
  const hasByline = data.author === posts[0].author && data.published === posts[0].date;
  (table['WordPress post: author and date'] ??= {})[language] = hasByline ? 'ok' : `${data.author}, ${data.published}`;
  await checkOutcome(language, 'WordPress empty search', `${origin}/?s=zebra`, 'content');
  await checkOutcome(language, 'WordPress protected post', posts[1].url, 'login');
  await checkOutcome(language, 'WordPress members page', `${posts[0].url}?members`, 'login');
  await checkOutcome(language, 'WordPress missing post', `${origin}/missing/`, 'not found');
}

async function checkMediaWiki(language: string): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const { origin, pages, configure } = stack.use(await startMediaWiki({ language, pageCount: 2 }));
  configure('$wgSend404Code = false;');
  await checkOutcome(language, 'MediaWiki page', pages[0].url, 'content');
  await checkOutcome(
    language,
    'MediaWiki backlinks',
    `${origin}/index.php/Special:WhatLinksHere/Brass_lamp_1`,
    'content',
  );
  await checkOutcome(language, 'MediaWiki missing page', `${origin}/index.php/Missing`, 'not found');
  await checkOutcome(language, 'MediaWiki preferences', `${origin}/index.php/Special:Preferences`, 'login');
  configure(`$wgGroupPermissions['*']['read'] = false;`);
  await checkOutcome(language, 'MediaWiki private page', pages[0].url, 'login');
}

async function checkDokuWiki(language: string): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const { origin, root } = stack.use(await startDokuWiki({ language, pageCount: 0 }));
  writeFileSync(join(root, 'data/pages/hours.txt'), '====== Hours ======\nThe workshop is closed on Sundays.\n');
  await checkOutcome(language, 'DokuWiki one-line page', `${origin}/doku.php?id=hours`, 'content');
  await checkOutcome(language, 'DokuWiki missing page', `${origin}/doku.php?id=missing`, 'not found');
  await checkOutcome(language, 'DokuWiki private page', `${origin}/doku.php?id=private:plans`, 'login');
}

for (const language of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(LOCALES)) {
  for (const checkSoftware of [checkWordPress, checkMediaWiki, checkDokuWiki]) await checkSoftware(language);
}
{
  await using stack = new AsyncDisposableStack();
  await checkOutcome('en', 'oidc-provider', `${stack.use(await startOidcSite()).origin}/orders`, 'login');
}
console.table(table);
