import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { createInputError, getErrorMessage, GleanerError } from '../../core/errors.ts';
import type { CrawlExtensions } from '../../crawl/process-frontier.ts';
import type { CallContext } from '../tool.ts';

/** Combines the call's extensions with those of the module at `handlersPath`, and validates them. */
export async function loadExtensions(handlersPath: string | undefined, call: CallContext): Promise<CrawlExtensions> {
  const extensions = { ...call.extensions };
  if (handlersPath !== undefined) {
    if (extensions.handlers) throw createInputError('`handlers` was passed both as a file and as functions. Pass one.');
    const module = await importModule(resolve(call.runtime.cwd, handlersPath));
    extensions.handlers = module.default ?? {};
    extensions.middleware ??= module.middleware;
    extensions.sinks ??= module.sinks;
    extensions.onEvent ??= module.onEvent;
  }
  validateExtensions(extensions);
  return extensions;
}

async function importModule(path: string): Promise<CrawlExtensions & { default?: CrawlExtensions['handlers'] }> {
  try {
    return await import(pathToFileURL(path).href);
  } catch (error) {
    throw new GleanerError('FILE_UNREADABLE', `Cannot load ${path}: ${getErrorMessage(error)}`, {}, { cause: error });
  }
}

function validateExtensions({ handlers, middleware = [], sinks = [], onEvent }: CrawlExtensions): void {
  const isFunction = (value: unknown): boolean => typeof value === 'function';
  if (handlers !== undefined && !(isFunction(handlers?.default) && Object.values(handlers).every(isFunction))) {
    throw createInputError(
      '`handlers` must map labels to functions, with the label "default" for the start URLs: { default(context) {} }. A file exports that map as its default.',
    );
  }
  if (!Array.isArray(middleware) || !middleware.every(isFunction))
    throw createInputError('middleware must be an array of functions (request, next) => response.');
  if (!Array.isArray(sinks) || !sinks.every((sink) => isFunction(sink?.write) || isFunction(sink?.finalize)))
    throw createInputError('sinks must be an array of objects with a write or finalize method.');
  if (onEvent !== undefined && !isFunction(onEvent)) throw createInputError('onEvent must be a function.');
}
