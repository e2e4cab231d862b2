import { accessSync, constants, existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { withWriteErrors } from '../crawl/sinks/output-file.ts';

/** Returns the real path of an output, so that it has one name to be locked and resumed by. Throws FILE_UNWRITABLE. */
export function resolveWritablePath(cwd: string, name: string, kind: 'file' | 'directory' = 'file'): string {
  const path = resolve(cwd, name);
  return withWriteErrors(path, () => {
    const realPath = existsSync(path) ? realpathSync(path) : join(realpathSync(dirname(path)), basename(path));
    const stats = statSync(realPath, { throwIfNoEntry: false });
    if (stats && !(kind === 'file' ? stats.isFile() : stats.isDirectory())) {
      throw new Error(`it is not a ${kind === 'file' ? 'regular file' : kind}`);
    }
    accessSync(stats && kind === 'directory' ? realPath : dirname(realPath), constants.W_OK);
    return realPath;
  });
}
