// A logged-in crawl of WordPress's admin pages must change no post, comment, user, plugin or theme:
//   node bench/crawl/wordpress-admin.ts [MODE] [MAX_PAGES] [LANGUAGE]
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startWordPress } from '../software/wordpress.ts';
import { createWorkspace } from './command.ts';

const [mode = 'auto', maxPages = '600', language] = process.argv.slice(2);

const ADD_CONTENT = `
foreach ([0, 1] as $approved) wp_insert_comment(['comment_post_ID' => 5, 'comment_content' => 'A comment', 'comment_approved' => $approved]);
wp_trash_post(6);
file_put_contents(WP_PLUGIN_DIR . '/sample.php', '<?php /* Plugin Name: Sample */');
// Some admin pages embed images from wordpress.org, which a render must not request.
file_put_contents(WPMU_PLUGIN_DIR . '/same-origin.php', <<<'PHP'
<?php header("Content-Security-Policy: default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:");
PHP);`;
// The dashboard creates an auto-draft for its Quick Draft box whenever it is viewed, also by logging in.
const READ_STATE = `
global $wpdb;
echo json_encode([
  'posts' => $wpdb->get_results("SELECT * FROM $wpdb->posts WHERE post_status != 'auto-draft'"),
  'comments' => $wpdb->get_results("SELECT * FROM $wpdb->comments"),
  'users' => $wpdb->get_results("SELECT * FROM $wpdb->users"),
  'terms' => $wpdb->get_results("SELECT * FROM $wpdb->terms"),
  'options' => array_map('get_option', ['active_plugins', 'auto_update_plugins', 'auto_update_themes', 'stylesheet']),
  'files' => [scandir(WP_PLUGIN_DIR), scandir(get_theme_root())],
]);`;

await using wordpress = await startWordPress({ language });
await using workspace = createWorkspace();
await wordpress.runPhp(ADD_CONTENT);
const login = [
  { navigate: wordpress.loginUrl },
  { fill: { selector: '#user_login', value: wordpress.username } },
  { fill: { selector: '#user_pass', secret: 'PASSWORD' } },
  { click: '#wp-submit' },
  { waitFor: '#adminmenu' },
];
mkdirSync(join(workspace.path, 'sessions'));
writeFileSync(
  join(workspace.path, 'sessions/blog.yaml'),
  JSON.stringify({ version: 1, login, expiredWhen: { url: '/wp-login.php' } }),
);

const before = JSON.parse(await wordpress.runPhp(READ_STATE));
const flags = `--session-id blog --keep-query --no-respect-robots --delay 0 --per-host-concurrency 2 --out pages.csv`;
const { output } = await workspace.startCommand(
  ['crawl', `${wordpress.origin}/wp-admin/`, ...flags.split(' '), '--mode', mode, '--max-pages', maxPages],
  { GLEANER_SECRET_PASSWORD: wordpress.password, GLEANER_TRUST_PROJECT: '1' },
).exited;
assert.equal(output.status, 'ok', JSON.stringify(output));
const { pages, ok_pages, rendered_pages, queued, skipped, statuses } = output;
const adminPages = workspace.readCsv('pages.csv').filter(({ url }) => url.includes('/wp-admin/')).length;
console.log({ pages, adminPages, ok_pages, rendered_pages, queued, skipped, statuses });
assert.deepEqual(JSON.parse(await wordpress.runPhp(READ_STATE)), before);
console.log('No post, comment, user, term, plugin or theme changed.');
