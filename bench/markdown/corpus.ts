// Renders the corpus's markdown back and compares it with the pages: node bench/markdown/corpus.ts [EVERY_NTH_PAGE]
import { getMainContent } from '../../src/extract/content/main-content.ts';
import { getWholePageRegion, excludeFromRegion } from '../../src/extract/region.ts';
import { toMarkdown } from '../../src/extract/write/markdown.ts';
import { findRoundTripDifference } from '../../src/extract/write/test/round-trip.ts';
import { Page } from '../../src/page/page.ts';
import { readHtml, readLabels } from '../corpus.ts';

/** These differ by design: spans are repeated, header rows joined, the foot moved and a checkbox written as text. Nested tables get bars, and players become links. */
const REWRITTEN_ELEMENTS = [
  'table table, [role=grid], [role=table], iframe, video, audio',
  'table:has([colspan]:not([colspan="1"]), [rowspan]:not([rowspan="1"]), input[type=checkbox], tfoot ~ tbody, thead tr + tr)',
];

const step = Number(process.argv[2] ?? 1);
const labels = readLabels().filter((_, index) => index % step === 0);
const REGIONS = { 'main content': getMainContent, 'whole page': getWholePageRegion };

function* iteratePages(getRegion) {
  for (const { id, url } of labels) {
    const page = new Page({ body: readHtml(id), url });
    yield { id, page, region: getRegion(page) };
  }
}

// Timed in a pass of its own, so that the other parser's garbage is not collected on the writer's time.
for (const [name, getRegion] of Object.entries(REGIONS)) {
  let microseconds = 0;
  let bytes = 0;
  for (const { page, region } of iteratePages(getRegion)) {
    const start = process.threadCpuUsage();
    bytes += Buffer.byteLength(toMarkdown(page, region));
    const { user, system } = process.threadCpuUsage(start);
    microseconds += user + system;
  }
  const mean = (total, digits) => (total / labels.length / 1000).toFixed(digits);
  console.log(`${name}: ${mean(microseconds, 2)} ms of CPU to write ${mean(bytes, 0)} kB, on average`);
}

for (const [name, getRegion] of Object.entries(REGIONS)) {
  let unchanged = 0;
  for (const { id, page, region } of iteratePages(getRegion)) {
    const difference = findRoundTripDifference(page, excludeFromRegion(page, region, REWRITTEN_ELEMENTS));
    if (difference) console.error(`${id}, ${name}: ${difference}`);
    else unchanged++;
  }
  console.log(`${name}: ${unchanged} of ${labels.length} pages render back unchanged`);
}
