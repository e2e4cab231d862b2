// A disposable DokuWiki, from Debian's dokuwiki: node bench/software/dokuwiki.ts [LANGUAGE]
import { hash } from 'node:crypto';
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createArticles, type SeedArticle } from './articles.ts';
import {
  ADMINISTRATOR,
  createTemporaryDirectory,
  findFreePort,
  serveUntilSignal,
  type SoftwareInstance,
  startPhpServer,
} from './instance.ts';

export interface DokuWiki extends SoftwareInstance {
  pages: (SeedArticle & { url: string })[];
  /** Holds data/pages/ID.txt, to which a caller can add pages. Those in the namespace `private` require a login. */
  root: string;
}

const DATA_DIRECTORIES = 'pages attic cache index locks log media media_attic media_meta meta tmp'.split(' ');

export async function startDokuWiki({ language = 'en', pageCount = 20 } = {}): Promise<DokuWiki> {
  await using stack = new AsyncDisposableStack();
  const root = createTemporaryDirectory(stack);
  cpSync('/usr/share/dokuwiki', root, { recursive: true, dereference: true });
  cpSync('/etc/dokuwiki', join(root, 'conf'), { recursive: true, filter: (path) => !path.endsWith('auth.php') });
  // Debian's preload.php points to /etc.
  rmSync(join(root, 'inc/preload.php'));
  for (const name of DATA_DIRECTORIES) mkdirSync(join(root, 'data', name), { recursive: true });
  const settings = { savedir: join(root, 'data'), lang: language, useacl: 1, superuser: '@admin', updatecheck: 0 };
  const { username, password } = ADMINISTRATOR;
  const articles = createArticles(pageCount);
  const files = {
    'conf/local.php': `<?php $conf = json_decode('${JSON.stringify(settings)}', true) + $conf;`,
    'conf/acl.auth.php': '* @ALL 1\nprivate:* @ALL 0\n',
    'conf/users.auth.php': `${username}:${hash('sha1', password)}:${username}:admin@workshop.example:admin,user\n`,
  };
  for (const [path, text] of Object.entries(files)) writeFileSync(join(root, path), text);
  for (const { slug, title, paragraphs } of articles) {
    writeFileSync(join(root, `data/pages/${slug}.txt`), `====== ${title} ======\n${paragraphs.join('\n\n')}\n`);
  }
  const port = await findFreePort();
  await startPhpServer(stack, root, port);
  const origin = `http://127.0.0.1:${port}`;
  const resources = stack.move();
  return {
    origin,
    loginUrl: `${origin}/doku.php?do=login`,
    ...ADMINISTRATOR,
    pages: articles.map((article) => ({ ...article, url: `${origin}/doku.php?id=${article.slug}` })),
    root,
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}

if (import.meta.main) await serveUntilSignal(startDokuWiki({ language: process.argv[2] }));
