import { realpathSync, statSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { createInputError } from '../../core/errors.ts';

/** Where an `upload` step may read files. */
export interface UploadPolicy {
  /** Relative paths are resolved against it. */
  directory: string;
  /** Whether files outside `directory` are allowed. Only a person's own `browser` call sets this. */
  allowsAnyPath?: boolean;
}

/** Returns the real path of `file`. The error does not reveal whether a file outside the directory exists. */
export function resolveUploadPath(file: string, policy: UploadPolicy | undefined): string {
  if (!policy) throw createInputError('upload is not available in these steps.');
  const { directory, allowsAnyPath } = policy;
  try {
    const path = realpathSync(resolve(directory, file));
    if (statSync(path).isFile() && (allowsAnyPath || path.startsWith(realpathSync(directory) + sep))) return path;
  } catch {}
  const location = allowsAnyPath ? '' : ` in the downloads directory, ${directory}`;
  throw createInputError(`upload needs a file${location}, and ${JSON.stringify(file)} is not one.`);
}
