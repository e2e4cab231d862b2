// A disposable MediaWiki on SQLite, from Debian's mediawiki and php-sqlite3: node bench/software/mediawiki.ts [LANGUAGE]
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { createArticles, type SeedArticle } from './articles.ts';
import {
  ADMINISTRATOR,
  createTemporaryDirectory,
  findFreePort,
  runPhp,
  serveUntilSignal,
  type SoftwareInstance,
  startPhpServer,
} from './instance.ts';

export interface MediaWikiOptions {
  /** A MediaWiki language code, such as `de` or `ja`. */
  language?: string | undefined;
  pageCount?: number;
  /** Whether reading requires a login. */
  isPrivate?: boolean;
}

export interface MediaWiki extends SoftwareInstance {
  /** `/index.php/Special:AllPages` lists them, and a search for "sanded" finds them all. */
  pages: (SeedArticle & { url: string })[];
  /** Runs a script of MediaWiki's maintenance directory, such as `edit.php`, with `input` on standard input. */
  runMaintenance(script: string, args?: string[], input?: string): Promise<string>;
  /** Appends PHP statements to LocalSettings.php. They apply from the next request. */
  configure: (statements: string) => void;
}

const ROOT = '/usr/share/mediawiki';

export async function startMediaWiki(options: MediaWikiOptions = {}): Promise<MediaWiki> {
  const { language = 'en', pageCount = 60, isPrivate = false } = options;
  await using stack = new AsyncDisposableStack();
  const directory = createTemporaryDirectory(stack);
  const port = await findFreePort();
  const origin = `http://127.0.0.1:${port}`;
  const env = { MW_CONFIG_FILE: join(directory, 'LocalSettings.php') };
  const runMaintenance = (script: string, args: string[] = [], input = '') =>
    runPhp([join(ROOT, 'maintenance', script), ...args], env, input);
  const configure = (statements: string) => appendFileSync(env.MW_CONFIG_FILE, `\n${statements}\n`);

  await runMaintenance('install.php', [
    '--dbtype=sqlite',
    `--dbpath=${directory}`,
    `--confpath=${directory}`,
    `--server=${origin}`,
    '--scriptpath=',
    `--lang=${language}`,
    `--pass=${ADMINISTRATOR.password}`,
    'Workshop',
    ADMINISTRATOR.username,
  ]);
  configure(`$wgPingback = $wgUseInstantCommons = $wgEnableEmail = false;
$wgJobRunRate = 0;
$wgUsePathInfo = true;
$wgArticlePath = '/index.php/$1';
$wgCacheDirectory = '${directory}/cache';
$wgUploadDirectory = '${directory}/images';
$wgGroupPermissions['*']['read'] = ${!isPrivate};
if (function_exists('opcache_invalidate')) opcache_invalidate(__FILE__, true);`);
  const articles = createArticles(pageCount);
  await runMaintenance('importDump.php', ['--quiet'], formatDump(articles));
  await runMaintenance('rebuildtextindex.php');
  await startPhpServer(stack, ROOT, port, { env });
  const resources = stack.move();
  return {
    origin,
    loginUrl: `${origin}/index.php?title=Special:UserLogin`,
    ...ADMINISTRATOR,
    pages: articles.map((article) => ({
      ...article,
      url: `${origin}/index.php/${article.title.replaceAll(' ', '_')}`,
    })),
    runMaintenance,
    configure,
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}

/** Each page has an infobox, two sections, a link to the next page and a category. */
function formatDump(articles: SeedArticle[]): string {
  const pages = articles.map(({ title, material, price, category, paragraphs, date }, index) => {
    const next = articles[(index + 1) % articles.length]!.title;
    const infobox = `{| class="wikitable infobox"\n! Material\n| ${material}\n|-\n! Price\n| $${price}\n|}`;
    const text = `${infobox}\n${paragraphs.join('\n== Care ==\n')}\n\nSee [[${next}]].\n[[Category:${category}]]`;
    return `<page><title>${title}</title><ns>0</ns><revision><timestamp>${date}T10:00:00Z</timestamp>
<contributor><username>${ADMINISTRATOR.username}</username></contributor><text>${text}</text></revision></page>`;
  });
  return `<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">${pages.join('')}</mediawiki>`;
}

if (import.meta.main) await serveUntilSignal(startMediaWiki({ language: process.argv[2] }));
