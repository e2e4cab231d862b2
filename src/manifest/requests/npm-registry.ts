import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import { GleanerError } from '../../core/errors.ts';

/** The registry that the user's npm is set to in `cwd`, without a trailing slash or credentials. */
export async function getNpmRegistry(cwd: string): Promise<string> {
  // npm itself puts this variable above its files, and reading it saves starting npm.
  const setting = process.env.npm_config_registry || process.env.NPM_CONFIG_REGISTRY || (await readNpmConfig(cwd));
  const url = URL.parse(setting.trim());
  if (url) return url.origin + url.pathname.replace(/\/$/, '');
  throw new GleanerError(
    'EXTRACTION_FAILED',
    '`npm config get registry` gave no address. Install npm, or set npm_config_registry.',
  );
}

async function readNpmConfig(cwd: string): Promise<string> {
  try {
    return (await promisify(exec)('npm config get registry --no-workspaces', { cwd, timeout: 20_000 })).stdout;
  } catch {
    return '';
  }
}
