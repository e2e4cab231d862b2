// Build plugins that shape the files in dist/.
import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { minifySync } from 'rolldown/utils';
import type { Rolldown } from 'tsdown';
import { VENDORED_FILES } from '../../src/core/vendored-files.ts';

/** In place of emptying dist/ first, so that the last good build works until a new one has succeeded. */
export const removeStaleChunks: Rolldown.Plugin = {
  name: 'remove-stale-chunks',
  writeBundle({ dir = 'dist' }, bundle) {
    for (const name of readdirSync(dir))
      if (!(name in bundle) && name !== 'vendor') rmSync(join(dir, name), { recursive: true });
  },
};

export const copyVendoredFiles: Rolldown.Plugin = {
  name: 'copy-vendored-files',
  writeBundle({ dir = 'dist' }) {
    for (const [name, paths] of Object.entries(VENDORED_FILES)) {
      for (const path of paths)
        cpSync(join('node_modules', name, path), join(dir, 'vendor', name, path), { recursive: true });
    }
  },
};

/** Gleaner's own code stays readable, for the sake of stack traces. */
export const minifyLibraries: Rolldown.Plugin = {
  name: 'minify-libraries',
  generateBundle(_options, bundle) {
    for (const chunk of Object.values(bundle)) {
      if (chunk.type !== 'chunk' || !chunk.fileName.endsWith('.js')) continue;
      if (!chunk.moduleIds.every((id) => id.includes('node_modules') || id.startsWith('\0'))) continue;
      const options = { module: true, compress: false, mangle: { keepNames: true } };
      chunk.code = minifySync(chunk.fileName, chunk.code, options).code;
    }
  },
};
