import { defineTool } from '../tool.ts';
import { resultParameters } from './parameters.ts';

export const resultTool = defineTool({
  name: 'web_get_result',
  command: 'result',
  description: 'Page or search through a stored result, job record or snapshot, with no second fetch.',
  parameters: resultParameters,
  examples: [
    'result ID --offset 20000 --length 20000',
    'result ID --lines-matching refund --context-lines 2',
    'result --snapshot-url https://example.com/pricing',
  ],
  load: () => import('./result.ts'),
});
