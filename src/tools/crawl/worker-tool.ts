import { defineTool } from '../tool.ts';
import { workerParameters } from './worker-parameters.ts';

/** Available on the command line only. */
export const workerTool = defineTool({
  name: 'worker',
  command: 'worker',
  description: 'Fetch the pages of every crawl that is submitted to a PostgreSQL queue, until stopped.',
  parameters: workerParameters,
  examples: ['worker --queue postgres://gleaner@db.example/gleaner'],
  load: () => import('./worker.ts'),
});
