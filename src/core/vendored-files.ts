import { findPackageJSON } from 'node:module';
import { dirname, extname, join } from 'node:path';

/** Files that are read at run time, by package. The build copies them, because the packages are too large to install. */
export const VENDORED_FILES = {
  '@duckduckgo/autoconsent': ['dist/autoconsent.cjs.js', 'rules/compact-rules.json'],
  'pdfjs-dist': ['cmaps'],
} as const;

type VendoredPackage = keyof typeof VENDORED_FILES;

/** Returns the path of a vendored file: under dist/vendor in the build, and in its package when the sources run. */
export function resolveVendoredFile<Name extends VendoredPackage>(
  packageName: Name,
  path: (typeof VENDORED_FILES)[Name][number],
): string {
  return extname(import.meta.filename) === '.js'
    ? join(import.meta.dirname, 'vendor', packageName, path)
    : join(dirname(findPackageJSON(packageName, import.meta.url)!), path);
}
