// The work that run.ts times: for each row, a command for each contender and one check of all their answers.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundleApp, startAppServer } from './apps/server.ts';
import { computeF1, computeMean, tokenize } from './content/score.ts';
import { readLabels } from './corpus.ts';
import { loadCorpusPages, getProduct } from './site.ts';

export interface Benchmark {
  work: string;
  /** Gleaner comes first. Each runs in an empty directory, and answers in out.jsonl or else on standard output. */
  commands: Record<string, string[]>;
  /** The median of so many runs is taken. Default: 3. */
  runs?: number;
  /** Throws when the answer is wrong, and otherwise says how right it is. */
  check(answer: string): string;
}

const OUT = 'out.jsonl';
const PYTHON = process.env.PYTHON ?? '/usr/bin/python3';

const getPeerPath = (file: string) => join(import.meta.dirname, 'peers', file);
const buildPeerCommand = (file: string, ...words: string[]) => [process.execPath, getPeerPath(file), ...words, OUT];
const buildGleanerCommand = (...words: string[]) => [
  process.execPath,
  join(import.meta.dirname, '../dist/gleaner.js'),
  ...words,
];

function buildCrawlCommand(start: string, concurrency: number, ...more: string[]): string[] {
  const rateFlags = `--delay 0 --concurrency ${concurrency} --per-host-concurrency ${concurrency} --max-pages 10000`;
  return buildGleanerCommand(
    'crawl',
    start,
    '--include',
    `^${new URL('.', start).pathname}\\d+$`,
    '--out',
    OUT,
    ...rateFlags.split(' '),
    ...more,
  );
}

async function createAppBenchmark(app: string, frameworks: string): Promise<Benchmark> {
  const kilobytes = Math.round((await bundleApp(app)).length / 1000);
  const { origin, server } = await startAppServer();
  server.unref();
  const start = `${origin}/${app}/0`;
  return {
    work: `Render 150 routes of a ${kilobytes} KB app (${frameworks}), 8 at a time`,
    commands: {
      Gleaner: buildCrawlCommand(start, 8, '--mode', 'browser', '--field', 'price=css:.price'),
      PlaywrightCrawler: buildPeerCommand('crawlee-playwright.ts', start),
    },
    check: (answer) => checkTable(answer, 150, isProduct),
  };
}

function createCrawlBenchmark(origin: string, isTitlesOnly: boolean): Benchmark {
  const start = `${origin}/real-2000/0`;
  const titles = loadCorpusPages().map(({ html }) => /<title[^>]*>([^<]*)/i.exec(html.toString())?.[1] ?? '');
  const hasTitle = ({ title }, n: number) =>
    String(tokenize(title ?? '')) === String(tokenize(titles[n % titles.length]!.replace(/&#?\w+;/g, ' ')));
  return {
    work: `Crawl 2,000 real pages, 32 at a time: ${isTitlesOnly ? 'titles and links' : 'all built-in columns'}`,
    commands: {
      // Some corpus pages have a rel=next link with a query string, which the peers' pattern excludes too.
      Gleaner: buildCrawlCommand(
        start,
        32,
        '--mode',
        'fast',
        '--exclude',
        '*?*',
        ...(isTitlesOnly ? ['--columns', 'url,title'] : []),
      ),
      CheerioCrawler: buildPeerCommand('crawlee-cheerio.ts', start, ...(isTitlesOnly ? ['titles'] : [])),
      ...(!isTitlesOnly && { Scrapy: [PYTHON, getPeerPath('scrapy_crawl.py'), start, OUT] }),
    },
    // Real pages are too untidy for parsers to agree on every title.
    check: (answer) => checkTable(answer, 2000, hasTitle, 0.97),
  };
}

export const BENCHMARKS: Record<string, (origin: string, scratch: string) => Benchmark | Promise<Benchmark>> = {
  'crawl-titles': (origin) => createCrawlBenchmark(origin, true),

  crawl: (origin) => createCrawlBenchmark(origin, false),

  render(origin) {
    const start = `${origin}/app-200/0`;
    return {
      work: 'Render 200 pages, 8 at a time',
      commands: {
        Gleaner: buildCrawlCommand(start, 8, '--mode', 'browser', '--field', 'price=css:.price'),
        PlaywrightCrawler: buildPeerCommand('crawlee-playwright.ts', start),
      },
      check: (answer) => checkTable(answer, 200, isProduct),
    };
  },

  react: () => createAppBenchmark('react', 'React, React Router and Material UI'),
  vue: () => createAppBenchmark('vue', 'Vue and Vue Router'),
  angular: () => createAppBenchmark('angular', 'Angular'),

  auto(origin) {
    const start = `${origin}/mixed-1000/0`;
    return {
      work: 'Crawl 1,000 pages, of which 100 need a browser',
      commands: {
        Gleaner: buildCrawlCommand(start, 8, '--field', 'price=css:.price'),
        AdaptivePlaywrightCrawler: buildPeerCommand('crawlee-adaptive.ts', start),
      },
      check: (answer) => checkTable(answer, 1000, isProduct),
    };
  },

  'markdown-page'(_, scratch) {
    const { directory, pages } = writeCorpusPages(scratch);
    const labels = new Map(readLabels().map(({ id, text }) => [id, text]));
    const computeRecall = ({ id, markdown }) => {
      const [expected, actual] = [labels.get(id), markdown].map((text) => new Set(tokenize(text)));
      return expected.size === 0 ? 1 : expected.intersection(actual).size / expected.size;
    };
    return {
      work: '1,000 whole real pages to markdown',
      commands: {
        Gleaner: buildPeerCommand('markdown.ts', 'Gleaner-page', directory),
        mdream: buildPeerCommand('markdown.ts', 'mdream', directory),
      },
      check(answer) {
        const scores = parseJsonLines(answer).map(computeRecall);
        if (scores.length !== pages.length || computeMean(scores) < 0.8)
          throw new Error('Labelled content is missing.');
        return `${(100 * computeMean(scores)).toFixed(1)}% of the labelled words`;
      },
    };
  },

  markdown(_, scratch) {
    const { directory, pages } = writeCorpusPages(scratch);
    const labels = new Map(readLabels().map(({ id, text }) => [id, text]));
    const computeScore = ({ id, markdown }) =>
      computeF1(tokenize(markdown.replace(/\]\([^)]*\)/g, '')), tokenize(labels.get(id)));
    return {
      work: 'Main content of 1,000 real pages to markdown',
      commands: {
        Gleaner: buildPeerCommand('markdown.ts', 'Gleaner', directory),
        'Readability, turndown': buildPeerCommand('markdown.ts', 'Readability', directory),
      },
      check(answer) {
        const scores = parseJsonLines(answer).map(computeScore);
        if (scores.length !== pages.length || computeMean(scores) < 0.6)
          throw new Error('The content is not the labelled one.');
        return `word F1 ${computeMean(scores).toFixed(2)}`;
      },
    };
  },

  'one-static'(origin) {
    const url = `${origin}/small-1/0`;
    return {
      work: 'One static page, from start to exit',
      commands: {
        Gleaner: buildGleanerCommand('scrape', url),
        CheerioCrawler: buildPeerCommand('crawlee-cheerio.ts', url),
      },
      runs: 11,
      check: (answer) => checkContains(answer, getProduct(0).name),
    };
  },

  'one-rendered'(origin) {
    const url = `${origin}/app-1/0`;
    return {
      work: 'One rendered page, from start to exit',
      commands: {
        Gleaner: buildGleanerCommand('scrape', url, '--mode', 'browser'),
        PlaywrightCrawler: buildPeerCommand('crawlee-playwright.ts', url),
      },
      runs: 7,
      check: (answer) => checkContains(answer, getProduct(0).price),
    };
  },
};

function writeCorpusPages(scratch: string) {
  const directory = join(scratch, 'pages');
  mkdirSync(directory, { recursive: true });
  const pages = loadCorpusPages().slice(0, 1000);
  for (const { id, html } of pages) writeFileSync(join(directory, id), html);
  return { directory, pages };
}

function checkTable(answer: string, pages: number, isRight: (row, n: number) => boolean, share = 1): string {
  const rows = parseJsonLines(answer);
  const byPage = new Map(rows.map((row) => [Number(row.url.split('/').at(-1)), row]));
  const right = [...byPage].filter(([n, row]) => isRight(row, n)).length;
  const verdict = `${right} of ${rows.length} rows right`;
  if (rows.length !== pages || byPage.size !== pages || right < share * pages) throw new Error(verdict);
  return verdict;
}

function isProduct({ h1, price }, n: number): boolean {
  return h1 === getProduct(n).name && price === getProduct(n).price;
}

function checkContains(answer: string, value: string): string {
  if (!answer.includes(value)) throw new Error(`${value} is missing from: ${answer}`);
  return 'right';
}

function parseJsonLines(answer: string) {
  return answer
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}
