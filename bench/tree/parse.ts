// CPU time to build a tree from decoded text, garbage collection included, on every fourth page of the corpus.

import { parseDocument } from 'htmlparser2';
import { parse } from 'parse5';
import { parseHtml } from '../../src/page/parse.ts';
import { readHtml, readLabels } from '../corpus.ts';

const PARSERS = {
  Gleaner: (html: string) => parseHtml(html),
  htmlparser2: (html: string) => parseDocument(html),
  parse5: (html: string) => parse(html, { scriptingEnabled: false }),
};
const ROUNDS = 3;

const bodies = readLabels()
  .filter((_, index) => index % 4 === 0)
  .map(({ id }) => readHtml(id));
const pages = bodies.map((body) => body.toString());

function measureMillisecondsPerPage(parser: (html: string) => unknown) {
  const start = process.cpuUsage();
  for (const html of pages) parser(html);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000 / pages.length;
}

const meanBytes = bodies.reduce((sum, body) => sum + body.length, 0) / bodies.length;
console.log(`${pages.length} pages of ${Math.round(meanBytes / 1000)} KB on average; the best of ${ROUNDS} rounds`);
console.table(
  Object.entries(PARSERS).map(([parser, run]) => ({
    parser,
    'ms a page': Number(Math.min(...Array.from({ length: ROUNDS }, () => measureMillisecondsPerPage(run))).toFixed(2)),
  })),
);
