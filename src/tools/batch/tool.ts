import { defineTool } from '../tool.ts';
import { batchParameters } from './parameters.ts';

export const batchTool = defineTool({
  name: 'web_batch',
  command: 'batch',
  description: 'Scrape several URLs at once. One failure costs only its own entry.',
  parameters: batchParameters,
  localOnly: ['urlsFile'],
  examples: ['batch https://docs.example/a https://docs.example/b', 'batch --urls-file urls.txt --compile'],
  load: () => import('./batch.ts'),
});
