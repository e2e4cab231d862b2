import { createInputError } from '../../core/errors.ts';
import type { Database } from '../../crawl/postgres/database.ts';
import type { Row } from '../../crawl/row.ts';
import { type CrawlBackend, runCrawl } from '../../crawl/run-crawl.ts';
import { createSqliteBackend } from '../../crawl/sqlite/backend.ts';
import type { Summary } from '../../crawl/summary.ts';
import { createAbortScope } from '../../crawl/task-pool.ts';
import { loadExtensions } from './extensions.ts';
import type { ListingCall } from './listed-urls.ts';
import { createCrawlServices } from './services.ts';
import { submitCrawl } from './submit.ts';
import type { CrawlParams } from './parameters.ts';

/** Runs or resumes the crawl that `params` describes. Yields its rows in batches, and returns the summary. */
export async function* executeCrawl(params: CrawlParams, call: ListingCall): AsyncGenerator<Row[], Summary> {
  const extensions = await loadExtensions(params.handlers, call);
  if (params.queue !== undefined) validateQueueParams(params, call);
  using submission = await submitCrawl(params, call, extensions.handlers !== undefined);
  const { record, starts, isNew, replacedPaths } = submission;
  const services = createCrawlServices(call);
  await using database = params.queue === undefined ? undefined : await openQueueDatabase(params.queue, call);
  let backend: CrawlBackend;
  if (database) {
    const { createPostgresBackend } = await import('../../crawl/postgres/backend.ts');
    backend = createPostgresBackend(database, { record, starts: starts.requests, isNew, registry: services.registry });
    for (const name of record.plan.withheld.filter((name) => name === 'headers' || name === 'proxy'))
      starts.notes.push(`The value of ${name} does not leave this machine; each worker used its own --${name}.`);
  } else {
    const secrets = { headers: params.headers, proxy: params.proxy };
    const abortScope = createAbortScope(call.signal, call.runtime.fetcher.closing);
    backend = createSqliteBackend(record, starts.requests, { services, secrets, extensions, abortScope });
  }
  const { signal, onProgress } = call;
  const sinks = extensions.sinks ?? [];
  return yield* runCrawl({
    record,
    isNew,
    backend,
    services,
    sinks,
    replacedPaths,
    inputNotes: starts.notes,
    signal,
    onProgress,
  });
}

export async function openQueueDatabase(url: string, { runtime, signal, warn }: ListingCall): Promise<Database> {
  const { Database } = await import('../../crawl/postgres/database.ts');
  return Database.open(url, { signal: createAbortScope(signal, runtime.fetcher.closing).signal, warn });
}

function validateQueueParams(params: CrawlParams, { extensions }: ListingCall): void {
  const sessionParameter = (['saveSession', 'clearSession'] as const).find((name) => params[name]);
  if (sessionParameter) {
    throw createInputError(
      `\`${sessionParameter}\` cannot be used with \`queue\`: each worker has its own sessions. Run gleaner login or gleaner sessions there.`,
    );
  }
  const option = (['middleware', 'onEvent'] as const).find((name) => extensions?.[name]);
  if (option) {
    throw createInputError(
      `${option} cannot be used with \`queue\`: the workers send the requests. Export it from their --handlers file.`,
    );
  }
}
