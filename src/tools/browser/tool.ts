import { defineTool } from '../tool.ts';
import { browserParameters } from './parameters.ts';

export const browserTool = defineTool({
  name: 'web_browser',
  command: 'browser',
  description:
    'Drive a live page. Snapshots give @eN references to act on. web_extract and web_scrape with the same sessionId and no url read that page.',
  parameters: browserParameters,
  examples: [
    'browser steps.yaml --session-id shop --save-session',
    'browser https://example.com --detail full',
    `browser --steps '[{"navigate":"https://example.com"},{"click":"a"},"screenshot"]'`,
  ],
  load: () => import('./browser.ts'),
});
