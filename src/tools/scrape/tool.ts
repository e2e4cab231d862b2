import { defineTool } from '../tool.ts';
import { scrapeParameters } from './parameters.ts';

export const scrapeTool = defineTool({
  name: 'web_scrape',
  command: 'scrape',
  description: 'Read one page or PDF as markdown or text. onlyMainContent and linesMatching return far less.',
  parameters: scrapeParameters,
  localOnly: ['file'],
  examples: [
    'scrape https://example.com/article --only-main-content',
    'scrape saved.html --base-url https://example.com/ --format text',
    'scrape https://example.com/pricing --lines-matching Enterprise --context-lines 2',
    'scrape https://example.com/report.pdf --save-to-file',
  ],
  load: () => import('./scrape.ts'),
});
