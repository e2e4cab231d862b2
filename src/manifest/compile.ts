import { GleanerError } from '../core/errors.ts';
import type { AdaptiveSettings } from '../extract/adaptive/fields.ts';
import type { ValueType } from '../extract/values/types.ts';
import {
  type CompilationState,
  ManifestNode,
  type ManifestFinding,
  formatKeyPath,
  type AddressCheck,
} from './manifest-node.ts';
import { normalizeManifest, type NormalizedStep } from './load/normalize.ts';
import { suggestSpelling } from './load/suggestion.ts';
import { compilePreview } from './postprocess.ts';
import { compileRateLimit, type ServiceRateLimit } from './requests/rate-limit.ts';
import { compileChecks } from './response-checks.ts';
import { CRAWL_KEYS } from './load/key-schemas.ts';
import { validateKeys } from './load/validate-keys.ts';
import { type ManifestDiagnostic, formatDiagnostic, parseManifest } from './load/parse.ts';
import { compileStage, type ManifestStage } from './stage.ts';
import { compileStep } from './steps/compile-step.ts';
import type { ManifestStep } from './steps/step.ts';
import { compileMatcher, type UrlMatch } from './url-pattern.ts';

const MAX_DIAGNOSTICS = 100;

/** The caller's `types`, which override the manifest's. */
type TypeOverrides = Record<string, ValueType>;

export interface Manifest {
  name: string;
  kind: string;
  description: string;
  urlPatterns: string[];
  order: number | undefined;
  capabilities: string[];
  requirements: { requiresBrowser: boolean; requiresLLM: boolean; requiresCloud: boolean };
  /** With `file`, sufficient to recompile the manifest in a worker thread. */
  text: string;
  file: string;
  warnings: ManifestDiagnostic[];
  locateFinding(finding: ManifestFinding): ManifestDiagnostic;
  match(url: string): UrlMatch | undefined;
  steps: ManifestStep[];
  /** The manifest's own output, then one stage for each level of `follow`. */
  stages: [ManifestStage, ...ManifestStage[]];
  /** Why the manifest loads but cannot run. */
  failure: string | undefined;
  rateLimit: ServiceRateLimit | undefined;
  getPreview(data: unknown): string | undefined;
  /** `page`: the input page and nothing else. `api`: never that page. */
  reads: 'page' | 'page-and-more' | 'api';
  /** The default of the call's parameter. Rules read the responses as `@.responses`. */
  captureResponses: string[] | undefined;
  /** Defaults for the crawl parameters of the same names. */
  crawlDefaults: Record<string, unknown>;
  adaptive: AdaptiveSettings | undefined;
  usesNpmRegistry: boolean;
}

export interface ManifestValidation {
  /** Absent when there is an error among the diagnostics. */
  manifest: Manifest | undefined;
  /** The declared `name`, even if the manifest is invalid. */
  name: string | undefined;
  diagnostics: ManifestDiagnostic[];
}

/** Compiles a manifest, or throws INPUT_INVALID with all its errors. The suffix of `file` says whether it is JSON. */
export function compileManifest(
  text: string,
  file: string,
  checkAddress?: AddressCheck,
  types?: TypeOverrides,
): Manifest {
  const { manifest, diagnostics } = validateManifest(text, file, checkAddress, types);
  if (!manifest) throw new GleanerError('INPUT_INVALID', formatErrors(diagnostics), { diagnostics });
  return manifest;
}

export function formatErrors(diagnostics: readonly ManifestDiagnostic[]): string {
  return diagnostics
    .filter(({ severity }) => severity === 'error')
    .map(formatDiagnostic)
    .join('\n');
}

export function validateManifest(
  text: string,
  file: string,
  checkAddress?: AddressCheck,
  types?: TypeOverrides,
): ManifestValidation {
  const parsed = parseManifest(text, file);
  if ('diagnostic' in parsed) return { manifest: undefined, name: undefined, diagnostics: [parsed.diagnostic] };
  const compilation: CompilationState = { checkAddress, findings: [], storedNames: new Set() };
  const root = new ManifestNode(parsed.value, compilation);
  const isValid = (): boolean => compilation.findings.every(({ severity }) => severity !== 'error');
  validateKeys(root);
  const compiled = isValid() ? compileRoot(root, types) : undefined;
  const locateFinding = ({ severity, message, keys }: ManifestFinding): ManifestDiagnostic => ({
    severity,
    message,
    ...(keys.length > 0 && { field: formatKeyPath(keys) }),
    file,
    ...parsed.getPosition(keys),
  });
  const diagnostics = limitFindings(compilation.findings)
    .map(locateFinding)
    .sort((a, b) => a.line - b.line || a.column - b.column);
  const manifest =
    compiled && isValid() ? { ...compiled, text, file, warnings: diagnostics, locateFinding } : undefined;
  return { manifest, name: root.getString('name'), diagnostics };
}

/** Caps the findings at `MAX_DIAGNOSTICS`, because locating each one is slow. */
function limitFindings(all: ManifestFinding[]): ManifestFinding[] {
  const findings = [...new Map(all.map((finding) => [JSON.stringify(finding), finding])).values()];
  if (findings.length <= MAX_DIAGNOSTICS) return findings;
  const errorsFirst = findings.toSorted((a, b) => a.severity.localeCompare(b.severity));
  const message = `${findings.length - MAX_DIAGNOSTICS} more findings are not shown. Fix these first.`;
  return [...errorsFirst.slice(0, MAX_DIAGNOSTICS), { severity: 'warning', message, keys: [] }];
}

function compileRoot(
  root: ManifestNode,
  typeOverrides: TypeOverrides | undefined,
): Omit<Manifest, 'text' | 'file' | 'warnings' | 'locateFinding'> {
  const matcher = compileMatcher(root);
  const normalized = normalizeManifest(root);
  const ownTypes = root.getChild('types');
  const types = ownTypes.withValue({ ...(ownTypes.value as object | undefined), ...typeOverrides });
  // In a manifest with a request of its own, `throwIf` reads that response, and not those of the steps.
  const checkStep = normalized.stages[0]!.format ? () => {} : compileChecks(normalized.stages[0]!);
  const steps = normalized.steps.map((step) => compileStep(step, checkStep));
  const stages = normalized.stages.map((stage) => compileStage(stage, types)) as Manifest['stages'];
  validateTypeNames(ownTypes, stages);
  const requirements = root.getChild('requirements');
  const adaptive = root.getChild('adaptive');
  return {
    name: root.getString('name')!,
    kind: root.getString('kind')!,
    description: root.getString('description')!,
    urlPatterns: root.getStrings('urlPatterns'),
    order: root.getNumber('order'),
    capabilities: root.getStrings('capabilities'),
    requirements: {
      requiresBrowser: requirements.getBoolean('requiresBrowser'),
      requiresLLM: requirements.getBoolean('requiresLLM'),
      requiresCloud: requirements.getBoolean('requiresCloud'),
    },
    match(url) {
      const parsed = URL.parse(url);
      return parsed ? matcher(parsed) : undefined;
    },
    steps,
    stages,
    failure: normalized.failure,
    rateLimit: compileRateLimit(root.getChild('rateLimit')),
    getPreview: compilePreview(root.getChild('preview')),
    reads: classifyInputs(normalized.steps, stages),
    captureResponses: root.has('captureResponses') ? root.getStrings('captureResponses') : undefined,
    crawlDefaults: Object.fromEntries(
      Object.keys(CRAWL_KEYS).flatMap((key) => (root.has(key) ? [[key, root.getChild(key).value]] : [])),
    ),
    adaptive: adaptive.value ? { adaptive: true, threshold: adaptive.getNumber('threshold') } : undefined,
    usesNpmRegistry: root.compilation.usesNpmRegistry ?? false,
  };
}

function validateTypeNames(types: ManifestNode, stages: ManifestStage[]): void {
  const columns = stages.flatMap((stage) => stage.columns.map(({ name }) => name));
  types.mapEntries((node, name) => {
    const isUsed = stages.some(
      ({ fieldTypes, recordsKey }) => fieldTypes.has(name) || fieldTypes.has(`${recordsKey}.${name}`),
    );
    if (!isUsed)
      node.reject(
        `"${name}" is neither a top-level key nor a field of the list in "records".${suggestSpelling(name, columns)}`,
      );
  });
}

function classifyInputs(steps: NormalizedStep[], [stage, ...details]: Manifest['stages']): Manifest['reads'] {
  if (stage.readsInputPage) return stage.pagination || details.length > 0 ? 'page-and-more' : 'page';
  const readsPages = stage.format
    ? stage.format !== 'json' && stage.format !== 'xml'
    : steps.some(({ type }) => type === 'fetchText');
  return readsPages ? 'page-and-more' : 'api';
}
