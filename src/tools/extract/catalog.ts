import { homedir } from 'node:os';
import { resolve, sep } from 'node:path';
import type { FetchClient } from '../../fetch/types.ts';
import { ManifestCatalog, type ManifestLayer, getLayerDirectories } from '../../manifest/catalog.ts';
import type { AddressCheck } from '../../manifest/manifest-node.ts';
import type { ManifestRunOptions } from '../../manifest/run.ts';
import type { Runtime } from '../runtime.ts';

/** For `runtime.use`. */
export function openCatalog(runtime: Runtime): ManifestCatalog {
  return new ManifestCatalog(getCatalogDirectories(runtime), createAddressCheck(runtime));
}

export function getCatalogDirectories(runtime: Runtime): [ManifestLayer, string][] {
  return getLayerDirectories(runtime.projectDirectory);
}

export function createAddressCheck(runtime: Runtime): AddressCheck {
  return (url, options) => runtime.fetcher.addressFilter.getBlockError(url, options);
}

/** Builds the subset of the user's settings and state that a manifest may access. */
export function createManifestContext(
  runtime: Runtime,
  client: FetchClient,
): ManifestRunOptions & { client: FetchClient } {
  return {
    client,
    tokens: runtime.config.tokens,
    isTrustedFile: (file) => isInstalledManifest(file) || runtime.isProjectTrusted,
    fingerprints: async () => runtime.use((await import('./fingerprints.ts')).openFingerprints),
    npmRegistry: () => runtime.use(findNpmRegistry),
  };
}

async function findNpmRegistry(runtime: Runtime): Promise<string> {
  const { getNpmRegistry } = await import('../../manifest/requests/npm-registry.ts');
  return getNpmRegistry(runtime.projectDirectory ?? homedir());
}

/** Whether `file` is a built-in manifest or one of the user's own, as opposed to a project's. */
function isInstalledManifest(file: string): boolean {
  return getLayerDirectories(undefined).some(([, directory]) => resolve(file).startsWith(resolve(directory) + sep));
}
