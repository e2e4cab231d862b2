import { parentPort, workerData } from 'node:worker_threads';
import { toGleanerError } from '../core/errors.ts';
import { createRoutes } from './handlers/routes.ts';
import { PageRunner } from './page-runner.ts';
import type { CrawlPlan } from './plan.ts';
import type { TaskMessage, TaskReply } from './thread-pool.ts';

const plan = workerData as CrawlPlan;
const runner = new PageRunner(plan, await createRoutes(plan));

async function runTask({ task, isTransferred }: TaskMessage): Promise<void> {
  const body = isTransferred ? (task.response.body as Uint8Array<ArrayBuffer>) : undefined;
  const sendReply = (reply: TaskReply): void => parentPort!.postMessage({ ...reply, body }, body ? [body.buffer] : []);
  try {
    sendReply({ result: await runner.runTask(task) });
  } catch (error) {
    sendReply({ error: toGleanerError(error).toJSON() });
  }
}

// Tasks run one at a time, so replies keep their order and only one tree is alive.
let queue = Promise.resolve();
parentPort!.on('message', (message: TaskMessage) => {
  queue = queue.then(() => runTask(message));
});
parentPort!.postMessage('ready');
