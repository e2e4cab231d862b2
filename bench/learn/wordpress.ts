// Learns a listing-to-detail job on WordPress through the built command, crawls it, and checks every row:
//   npm run build && node bench/learn/wordpress.ts
import { execFile } from 'node:child_process';
import { mkdtempDisposableSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startWordPress } from '../software/wordpress.ts';

const COMMAND = join(import.meta.dirname, '../../dist/gleaner.js');

for (const [theme, language] of [
  ['twentytwentyone', 'en_US'],
  ['twentytwentythree', 'de_DE'],
] as const) {
  await using stack = new AsyncDisposableStack();
  const wordPress = stack.use(await startWordPress({ theme, language }));
  using directory = mkdtempDisposableSync(join(tmpdir(), 'gleaner-learn-'));
  const options = { cwd: directory.path, env: { ...process.env, GLEANER_HOME: directory.path } };
  const runGleaner = async (...args: string[]) =>
    JSON.parse(
      (await promisify(execFile)(process.execPath, [COMMAND, ...args], options).catch((error) => error)).stdout,
    );

  const url = `${wordPress.origin}/`;
  const post = wordPress.posts.toSorted((left, right) => right.date.localeCompare(left.date))[1]!;
  const shownDate = new Date(post.date).toLocaleDateString(language.replace('_', '-'), {
    dateStyle: 'long',
    timeZone: 'UTC',
  });
  const examples = { title: post.title, author: post.author, date: shownDate, category: post.category };
  const flags = Object.entries(examples).flatMap(([name, value]) => ['--example', `${name}=${value}`]);
  const learned = await runGleaner('learn', url, '--name', 'posts', ...flags);
  console.log(learned.data?.manifest ?? learned);
  const summary = await runGleaner(
    'crawl',
    url,
    '--extractor',
    'posts',
    '--delay',
    '0',
    '--max-pages',
    '500',
    '--out',
    'posts.jsonl',
  );
  if (summary.status !== 'ok') throw new Error(JSON.stringify(summary));

  const rows = readFileSync(join(directory.path, 'posts.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const correct = wordPress.posts.filter((expected) =>
    rows.some((row) => (['title', 'author', 'date', 'category'] as const).every((key) => row[key] === expected[key])),
  );
  console.log(
    `${theme}, ${language}: ${rows.length} rows; ${correct.length} of ${wordPress.posts.length} posts are correct.`,
  );
}
