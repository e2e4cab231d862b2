// A disposable WordPress, from Debian's wordpress, wordpress-l10n, wordpress-theme-*, mariadb-server and php-mysql:
// node bench/software/wordpress.ts [LANGUAGE] [THEME]
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { createArticles, type SeedArticle } from './articles.ts';
import {
  ADMINISTRATOR,
  createTemporaryDirectory,
  findFreePort,
  runCommand,
  runPhp,
  serveUntilSignal,
  type SoftwareInstance,
  startPhpServer,
  startServer,
} from './instance.ts';

export interface WordPressOptions {
  /** A WordPress locale, such as `de_DE`, `ja` or `ru_RU`. */
  language?: string | undefined;
  /** `twentytwentyone` (default) or `twentytwentythree`. */
  theme?: string | undefined;
  postCount?: number;
}

export interface WordPress extends SoftwareInstance {
  posts: (SeedArticle & { url: string })[];
  /** Runs PHP statements with WordPress loaded, and returns what they print. `$input` is `input`, decoded. */
  runPhp: (code: string, input?: unknown) => Promise<string>;
}

/** A must-use plugin: no outgoing request, mail or update check, and no page element from another host. */
const OFFLINE_PLUGIN = `<?php
add_filter('pre_http_request', fn() => new WP_Error('offline', 'Outgoing requests are disabled.'));
add_filter('pre_wp_mail', '__return_false');
add_filter('pre_option_show_avatars', '__return_zero');
add_filter('wp_resource_hints', '__return_empty_array', 99);
remove_action('wp_head', 'print_emoji_detection_script', 7);
add_action('admin_init', fn() => remove_action('admin_print_scripts', 'print_emoji_detection_script'));
foreach (['_maybe_update_core', '_maybe_update_plugins', '_maybe_update_themes'] as $check) remove_action('admin_init', $check);`;

/** The equivalent of WordPress's rewrite rules, which also serve robots.txt and the sitemaps. */
const ROUTER = `<?php
if (file_exists(__DIR__ . parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH))) return false;
$_SERVER['SCRIPT_NAME'] = $_SERVER['PHP_SELF'] = '/index.php';
unset($_SERVER['PATH_INFO']);
require __DIR__ . '/index.php';`;

const INSTALL = `
require ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('Workshop', $input['username'], 'admin@workshop.example', true, '', $input['password'], $input['language']);
update_option('permalink_structure', '/%postname%/');
delete_option('rewrite_rules');
wp_delete_post(1, true);`;

const SEED = `
foreach ($input as $post) {
  $login = sanitize_title($post['author']);
  $author = username_exists($login) ?: wp_insert_user(['user_login' => $login, 'user_pass' => wp_generate_password(), 'display_name' => $post['author'], 'role' => 'author']);
  $category = term_exists($post['category'], 'category') ?: wp_insert_term($post['category'], 'category');
  wp_insert_post([
    'post_title' => $post['title'], 'post_name' => $post['slug'], 'post_status' => 'publish', 'post_author' => $author,
    'post_date' => $post['date'] . ' 10:00:00', 'post_category' => [(int) $category['term_id']],
    'post_content' => '<p>' . implode('</p><p>', $post['paragraphs']) . '</p>',
  ]);
}`;

export async function startWordPress(options: WordPressOptions = {}): Promise<WordPress> {
  const { language = 'en_US', theme = 'twentytwentyone', postCount = 64 } = options;
  await using stack = new AsyncDisposableStack();
  const root = createTemporaryDirectory(stack);
  const socket = await startMariaDb(stack);
  const port = await findFreePort();
  const origin = `http://127.0.0.1:${port}`;
  // Debian's .htaccess links to /etc, and its wp-config.php reads /etc.
  cpSync('/usr/share/wordpress', root, {
    recursive: true,
    dereference: true,
    filter: (path) => !/(?:\.htaccess|\.po|akismet)$/.test(path),
  });
  mkdirSync(join(root, 'wp-content/mu-plugins'));
  writeFileSync(join(root, 'wp-content/mu-plugins/offline.php'), OFFLINE_PLUGIN);
  writeConfiguration(root, {
    DB_NAME: 'wordpress',
    DB_USER: 'root',
    DB_PASSWORD: '',
    DB_HOST: `localhost:${socket}`,
    DB_CHARSET: 'utf8mb4',
    WP_HOME: origin,
    WP_SITEURL: origin,
    WP_DEFAULT_THEME: theme,
    WP_HTTP_BLOCK_EXTERNAL: true,
    DISABLE_WP_CRON: true,
    AUTOMATIC_UPDATER_DISABLED: true,
  });
  const runStatements = (code: string, input: unknown = null, prelude = '') => {
    const load = `$_SERVER['HTTP_HOST'] = '127.0.0.1:${port}'; ${prelude} require '${root}/wp-load.php';`;
    const readInput = `$input = json_decode(file_get_contents('php://stdin'), true);`;
    return runPhp(['-r', `${load} ${readInput} ${code}`], {}, JSON.stringify(input));
  };
  const articles = createArticles(postCount);
  await runStatements(INSTALL, { ...ADMINISTRATOR, language }, `define('WP_INSTALLING', true);`);
  await runStatements(SEED, articles);
  writeFileSync(join(root, 'router.php'), ROUTER);
  await startPhpServer(stack, root, port, { router: join(root, 'router.php') });
  const resources = stack.move();
  return {
    origin,
    loginUrl: `${origin}/wp-login.php`,
    ...ADMINISTRATOR,
    posts: articles.map((article) => ({ ...article, url: `${origin}/${article.slug}/` })),
    runPhp: runStatements,
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}

/** Starts a server without TCP, creates the database `wordpress`, and returns the path of its socket. */
async function startMariaDb(stack: AsyncDisposableStack): Promise<string> {
  const directory = createTemporaryDirectory(stack);
  const socket = join(directory, 'socket');
  const settings = ['--no-defaults', `--datadir=${directory}`, `--user=${userInfo().username}`];
  const lightweight = ['--innodb-log-file-size=8M', '--innodb-flush-log-at-trx-commit=0'];
  const server = ['/usr/sbin/mariadbd', ...settings, ...lightweight, `--socket=${socket}`];
  await startServer(stack, [...server, '--skip-networking', '--skip-grant-tables'], { path: socket });
  await runCommand('mariadb', ['--no-defaults', `--socket=${socket}`, '-e', 'CREATE DATABASE wordpress']);
  return socket;
}

function writeConfiguration(root: string, constants: Record<string, string | boolean>): void {
  const definitions = Object.entries(constants).map(([name, value]) => `define('${name}', ${JSON.stringify(value)});`);
  writeFileSync(
    join(root, 'wp-config.php'),
    `<?php\n${definitions.join('\n')}\n$table_prefix = 'wp_';\nrequire_once ABSPATH . 'wp-settings.php';\n`,
  );
}

if (import.meta.main) await serveUntilSignal(startWordPress({ language: process.argv[2], theme: process.argv[3] }));
