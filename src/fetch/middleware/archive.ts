import { randomBytes } from 'node:crypto';
import type { ContextMiddleware } from '../chain.ts';
import type { FetchOptions } from '../types.ts';

/** The middleware of one client's `archive` or `replay`, and the files that it holds open. */
export interface ArchiveMiddleware extends AsyncDisposable {
  handleRequest: ContextMiddleware;
}

/** The file that one worker of a shared crawl writes, beside `path`. A replay of `path` reads it too. */
export function createWorkerArchivePath(path: string): string {
  return path.replace(/(?=\.warc\.gz$)/i, `.worker-${randomBytes(4).toString('hex')}`);
}

/** Returns undefined unless `options` name an archive. The WARC code is loaded, and the file opened, at the first request. */
export function createArchiveMiddleware(
  { archive, replay, sessionId }: FetchOptions,
  home: string,
): ArchiveMiddleware | undefined {
  if (archive === undefined && replay === undefined) return undefined;
  const openFile = async (): Promise<[ContextMiddleware, Disposable]> => {
    if (replay !== undefined) {
      const index = await (await import('../archive/archive-index.ts')).ArchiveIndex.open(replay, home);
      return [(await import('../archive/replayer.ts')).createReplayer(index), index];
    }
    const writer = await (await import('../archive/warc-writer.ts')).WarcWriter.open(archive!, sessionId !== undefined);
    return [(await import('../archive/recorder.ts')).createRecorder(writer), writer];
  };
  let opened: ReturnType<typeof openFile> | undefined;
  return {
    async handleRequest(request, context, next) {
      // Indexing a large archive must not spend the request's timeout.
      const [middleware] = await context.deadline.suspendDuring(context.deadline.race((opened ??= openFile())));
      return middleware(request, context, next);
    },
    async [Symbol.asyncDispose]() {
      using _file = (await opened?.catch(() => undefined))?.[1];
    },
  };
}
