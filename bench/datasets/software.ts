// Runs four data-set jobs on WordPress and MediaWiki, each as one built command, and compares them with the software's
// own data: node bench/datasets/software.ts [WORDPRESS_LANGUAGE]
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempDisposableSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { startMediaWiki } from '../software/mediawiki.ts';
import { startWordPress } from '../software/wordpress.ts';
import { queryDuckDb, readXlsx, writeXlsx } from './readers.ts';

using directory = mkdtempDisposableSync(join(tmpdir(), 'gleaner-datasets-'));
const resolvePath = (...names: string[]) => join(directory.path, ...names);
const sortRows = (rows: unknown[]) => rows.map((row) => JSON.stringify(row)).sort();

async function runCrawl(start: string, flags: string[], env = {}) {
  const args = [join(import.meta.dirname, '../../dist/gleaner.js'), 'crawl', start, '--delay', '0', ...flags];
  const options = {
    cwd: directory.path,
    env: { ...process.env, GLEANER_HOME: resolvePath('home'), GLEANER_TRUST_PROJECT: '1', ...env },
  };
  const { total_rows, pages, rendered_pages, errors, notes } = JSON.parse(
    (await promisify(execFile)(process.execPath, args, options)).stdout,
  );
  console.log(`${flags.at(-1)}: ${total_rows} rows from ${pages} pages, ${rendered_pages} rendered`, errors, notes);
}

{
  await using wordPress = await startWordPress({ language: process.argv[2] });
  const { origin, posts } = wordPress;
  // A sticky post is listed twice: on the first page, and at its own date.
  await wordPress.runPhp(`stick_post(get_page_by_path($input, OBJECT, 'post')->ID);`, posts[3]!.slug);
  await runCrawl(origin, [
    ...'--each article --next a.next --field title=css:h2 --follow css:h2>a@href'.split(' '),
    ...'--detail-field author=css:.byline>a --detail-field date=regex:(?:Published|Veröffentlicht\\sam)\\s(.+?\\d{4}) --type date=date'.split(
      ' ',
    ),
    ...'--columns title,author,date,url --require title,author,date --out posts.xlsx'.split(' '),
  ]);
  assert.deepEqual(
    sortRows(readXlsx(resolvePath('posts.xlsx'))),
    sortRows(posts.map(({ title, author, date, url }) => ({ title, author, date: { date: `${date}T00:00:00` }, url }))),
  );

  await runCrawl(`${origin}/wp-json/wp/v2/posts`, [
    ...'--each $[*] --field id=json:$.id --field title=json:$.title.rendered --field published=json:$.date'.split(' '),
    ...'--type published=datetime --columns id,title,published --out posts.parquet'.split(' '),
  ]);
  const query = `SELECT title, published, typeof(published) AS type, typeof(id) AS idType FROM '${resolvePath('posts.parquet')}'`;
  assert.deepEqual(
    sortRows(await queryDuckDb(query)),
    sortRows(
      posts.map(({ title, date }) => ({ title, published: `${date} 10:00:00`, type: 'TIMESTAMP', idType: 'BIGINT' })),
    ),
  );

  const terms = ['Brass', 'lamp', 'R&D #1', 'café', 'no such thing', ...posts.slice(0, 45).map(({ title }) => title)];
  writeXlsx(resolvePath('terms.xlsx'), [
    ['Terms for spring'],
    [],
    ['Term', 'Row'],
    ...terms.map((term, index) => [term, index]),
  ]);
  await runCrawl(`${origin}/?s={{term}}`, [
    ...'--input terms.xlsx --each article --next a.next --field title=css:h2'.split(' '),
    ...'--columns Term,title --out results.csv'.split(' '),
  ]);
  const search = `echo json_encode(array_map(fn($term) => array_column((new WP_Query(['s' => $term, 'nopaging' => true, 'post_status' => 'publish']))->posts, 'post_title'), $input));`;
  const titlesByTerm: string[][] = JSON.parse(await wordPress.runPhp(search, terms));
  assert.deepEqual(
    sortRows(await queryDuckDb(`FROM '${resolvePath('results.csv')}'`)),
    sortRows(
      titlesByTerm.flatMap((titles, index) =>
        (titles.length > 0 ? titles : [null]).map((title) => ({ Term: terms[index], title })),
      ),
    ),
  );
}

{
  await using wiki = await startMediaWiki({ isPrivate: true, pageCount: 2 });
  const names = Array.from({ length: 12 }, (_, index) => `Prüfung_${index}.txt`);
  mkdirSync(resolvePath('uploads'));
  for (const name of names) writeFileSync(resolvePath('uploads', name), `Contents of ${name}\n`);
  wiki.configure(`$wgEnableUploads = true; $wgFileExtensions[] = 'txt'; $wgUploadPath = '/img_auth.php';`);
  await wiki.runMaintenance('importImages.php', [resolvePath('uploads')]);
  const login = [
    { navigate: wiki.loginUrl },
    { fill: { selector: '#wpName1', value: wiki.username } },
    { fill: { selector: '#wpPassword1', secret: 'WIKI' } },
    { click: '#wpLoginAttempt' },
    { waitFor: '#pt-userpage, #pt-userpage-2' },
  ];
  mkdirSync(resolvePath('sessions'));
  writeFileSync(
    resolvePath('sessions/wiki.yaml'),
    JSON.stringify({ version: 1, login, expiredWhen: { selector: 'body.mw-special-Badtitle, #wpName1' } }),
  );
  for (const out of ['files.jsonl', 'files-again.jsonl']) {
    const flags = [
      ...'--session-id wiki --each .listfiles>tbody>tr --next .TablePager-button-next>a --field name=css:.TablePager_col_img_name>a'.split(
        ' ',
      ),
      ...`--download css:.TablePager_col_img_name>a[href*=img_auth]@href --download-directory files --out ${out}`.split(
        ' ',
      ),
    ];
    await runCrawl(`${wiki.origin}/index.php?title=Special:ListFiles&limit=5`, flags, {
      GLEANER_SECRET_WIKI: wiki.password,
    });
    const paths = (await queryDuckDb(`SELECT unnest(files) AS path FROM '${resolvePath(out)}'`)).map(
      ({ path }) => path as string,
    );
    assert.deepEqual(readdirSync(resolvePath('files')).sort(), names.toSorted());
    assert.deepEqual(
      sortRows(paths.map((path) => [basename(path), readFileSync(path, 'utf8')])),
      sortRows(names.map((name) => [name, `Contents of ${name}\n`])),
    );
  }
}
console.log("Every table equals the software's own data.");
