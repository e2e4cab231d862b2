import { Page } from '../../../page/page.ts';
import { toMarkdown } from '../../write/markdown.ts';
import { getMainContent } from '../main-content.ts';

export const PARAGRAPHS = [
  'The harbour council voted on Tuesday to rebuild the north pier, which has been closed to boats since a winter storm tore away thirty metres of its deck and left the lamp at its end leaning over the water.',
  'Engineers told the meeting that the oak piles are sound below the waterline, so the work can start in spring and should take about nine months, provided that the timber arrives when the yard has promised it.',
  'Fishing crews have been landing their catch at the ferry slip in the meantime. They say that the queue costs them an hour on most mornings, and that buyers have begun to drive to the next town along the coast.',
  'Not everyone was pleased. Two members argued that the money would be better spent on the sea wall, which protects more than two hundred homes and was last repaired before most of their owners were born.',
];

export function renderParagraphs(texts: readonly string[] = PARAGRAPHS): string {
  return texts.map((text) => `<p>${text}</p>`).join('\n');
}

function renderLinks(labels: string): string {
  return `<ul>${labels
    .split(', ')
    .map((label, i) => `<li><a href="/${i}">${label}</a></li>`)
    .join('')}</ul>`;
}

/** Matches the boilerplate that `renderSite` adds. */
export const BOILERPLATE_TEXT = /Coast Courier|Weather|use cookies|Most read|Otters|rights reserved|Privacy|inbox/;

export function renderSite(content: string, head = ''): string {
  return `<!doctype html><html><head><title>North pier to be rebuilt</title>${head}</head><body>
    <div class="cookie-banner"><p>We use cookies to measure visits and to improve this site. You can change your choice at any time.</p><button>Accept</button></div>
    <header><a href="/">Coast Courier</a><nav>${renderLinks('News, Sport, Weather')}</nav></header>
    <main>${content}</main>
    <aside><h2>Most read</h2>${renderLinks('Otters return to the estuary, School roof mended at last, New timetable for the island bus')}</aside>
    <div class="newsletter"><p>Get the news in your inbox every morning.</p></div>
    <footer><p>© Coast Courier. All rights reserved.</p>${renderLinks('Privacy, Terms')}</footer></body></html>`;
}

export function extractMarkdown(body: string): string {
  const page = new Page({ body, url: 'https://courier.example/pier' });
  return toMarkdown(page, getMainContent(page)).trim();
}
