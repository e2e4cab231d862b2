import { createInputError } from '../../core/errors.ts';
import type { Row } from '../../crawl/row.ts';
import type { Summary } from '../../crawl/summary.ts';
import type { CallContext } from '../tool.ts';
import { executeCrawl } from './execute.ts';
import type { CrawlParams } from './parameters.ts';

/** Yields a crawl's rows one at a time. The crawl waits for a slow consumer, and leaving the loop pauses it. */
export async function* crawlRows(params: CrawlParams, call: CallContext): AsyncGenerator<Row, Summary> {
  if (params.action === 'status' || params.action === 'list')
    throw createInputError(`The action "${params.action}" has no rows. Use crawl for it.`);
  await using batches = executeCrawl(params, call);
  for (;;) {
    const { done, value } = await batches.next();
    if (done) return value;
    // After an abort, the crawl still writes its committed rows to the sinks, and then throws.
    for (const row of value) if (!call.signal?.aborted) yield row;
  }
}
