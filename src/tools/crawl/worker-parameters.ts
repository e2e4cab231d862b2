import { type Static, Type } from 'typebox';
import { fetchParameters } from '../parameters.ts';

export const workerParameters = Type.Object({
  queue: Type.String({ description: 'PostgreSQL URL that the crawls are submitted to' }),
  handlers: Type.Optional(Type.String({ description: 'Module of handlers, for the crawls that were given handlers' })),
  headers: fetchParameters.headers,
  proxy: fetchParameters.proxy,
});

export type WorkerParams = Static<typeof workerParameters>;
