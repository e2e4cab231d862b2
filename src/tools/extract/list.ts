import type { ActiveManifest, ManifestLayer } from '../../manifest/catalog.ts';
import type { Manifest } from '../../manifest/compile.ts';
import type { ManifestDiagnostic } from '../../manifest/load/parse.ts';
import { type CallContext, type Result, createResult } from '../tool.ts';
import { openCatalog } from './catalog.ts';

type ListedManifestKey = 'name' | 'kind' | 'description' | 'urlPatterns' | 'requirements' | 'capabilities' | 'file';

export type ListedExtractor = Pick<Manifest, ListedManifestKey> &
  Manifest['requirements'] & {
    source: ManifestLayer;
    isDeclarative: boolean;
    overridden: boolean;
    /** Its warnings, if it has any. */
    diagnostics?: ManifestDiagnostic[];
  };

export interface ListData {
  extractors: ListedExtractor[];
  /** Diagnostics of every manifest file, including rejected ones. */
  diagnostics: ManifestDiagnostic[];
}

export function run(_params: unknown, { runtime }: Pick<CallContext, 'runtime'>): Promise<Result<ListData>> {
  const { active, diagnostics } = runtime.use(openCatalog).listManifests();
  // Cloned because the caller may mutate the result, and the catalog caches these objects.
  return Promise.resolve(createResult(structuredClone({ extractors: active.map(describeExtractor), diagnostics })));
}

function describeExtractor({ manifest, source, overridden }: ActiveManifest): ListedExtractor {
  const { name, kind, description, urlPatterns, requirements, capabilities, file, warnings } = manifest;
  return {
    name,
    kind,
    source,
    description,
    urlPatterns,
    isDeclarative: kind !== 'builtin',
    overridden,
    requirements,
    capabilities,
    ...(warnings.length > 0 && { diagnostics: warnings }),
    ...requirements,
    file,
  };
}
