import { readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { GleanerError, getErrorMessage } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { readTextFile } from '../store/text-file.ts';
import { type ManifestValidation, validateManifest, formatErrors, type Manifest } from './compile.ts';
import type { AddressCheck } from './manifest-node.ts';
import type { ManifestDiagnostic } from './load/parse.ts';
import { suggestSpelling } from './load/suggestion.ts';
import { matchesPatternHost, type UrlMatch } from './url-pattern.ts';

export type ManifestLayer = 'builtin' | 'user' | 'project';

export interface ActiveManifest {
  manifest: Manifest;
  source: ManifestLayer;
  /** Whether it replaced a manifest of the same name. */
  overridden: boolean;
}

export interface MatchedManifest extends ActiveManifest {
  match: UrlMatch;
}

/** A cached manifest file. It is reread when `statSignature` changes, and compiled lazily. */
interface ManifestFile {
  path: string;
  layer: ManifestLayer;
  statSignature: string;
  /** Undefined for an example file. */
  text: string | undefined;
  validation?: ManifestValidation;
}

/** The directory of each layer, lowest priority first. Without `project`, there is no project layer. */
export function getLayerDirectories(project: string | undefined): [ManifestLayer, string][] {
  const root = dirname(fileURLToPath(import.meta.resolve('web-gleaner/package.json')));
  const user = join(process.env.PI_SCRAPER_STORAGE_ROOT || join(homedir(), '.pi', 'scraper'), 'verticals');
  const directories: [ManifestLayer, string][] = [
    ['builtin', join(root, 'verticals')],
    ['user', user],
  ];
  // In the home directory, the project and user layers are the same directory.
  if (project !== undefined && getProjectManifestDirectory(project) !== user)
    directories.push(['project', getProjectManifestDirectory(project)]);
  return directories;
}

export function getProjectManifestDirectory(project: string): string {
  return join(project, '.pi', 'scraper', 'verticals');
}

/** The manifests of all layers. Every call rescans the directories, so a running server sees edits. */
export class ManifestCatalog {
  readonly #directories: [ManifestLayer, string][];
  readonly #checkAddress: AddressCheck | undefined;
  #files = new Map<string, ManifestFile>();

  constructor(directories: [ManifestLayer, string][], checkAddress?: AddressCheck) {
    this.#directories = directories;
    this.#checkAddress = checkAddress;
  }

  /** The active manifests in listing order, and the diagnostics of every file. */
  listManifests(): { active: ActiveManifest[]; diagnostics: ManifestDiagnostic[] } {
    const files = this.#scanDirectories();
    return {
      active: this.#resolveOverrides(files),
      diagnostics: files.flatMap((file) => this.#validateFile(file).diagnostics),
    };
  }

  findManifest(name: string): Manifest | undefined {
    const files = this.#scanDirectories();
    const findAmong = (candidates: ManifestFile[]): ActiveManifest | undefined =>
      this.#resolveOverrides(candidates).find(({ manifest }) => manifest.name === name);
    return (findAmong(prefilterByName(files, [name])) ?? findAmong(files))?.manifest;
  }

  getManifest(name: string): Manifest {
    const manifest = this.findManifest(name);
    if (manifest) return manifest;
    const errors = formatErrors(this.getRejectionDiagnostics(name));
    const names = this.listManifests().active.map((active) => active.manifest.name);
    const message = errors
      ? `The manifest "${name}" is invalid:\n${errors}`
      : `No manifest is named "${name}".${suggestSpelling(name, names)} \`gleaner verticals list\` shows them all.`;
    throw new GleanerError('EXTRACTOR_NOT_FOUND', message);
  }

  /** The diagnostics of the invalid files that declare `name`. */
  getRejectionDiagnostics(name: string): ManifestDiagnostic[] {
    return prefilterByName(this.#scanDirectories(), [name])
      .map((file) => this.#validateFile(file))
      .filter((validation) => !validation.manifest && (validation.name ?? name) === name)
      .flatMap(({ diagnostics }) => diagnostics);
  }

  /** The manifests that match `url`, ordered by pattern specificity, then layer priority, then listing order. */
  findMatches(url: string): MatchedManifest[] {
    const files = this.#scanDirectories();
    const names = this.#resolveOverrides(prefilterByHost(files, url)).map(({ manifest }) => manifest.name);
    const getLayerPriority = ({ source }: ActiveManifest): number =>
      this.#directories.findIndex(([layer]) => layer === source);
    return this.#resolveOverrides(new Set([...prefilterByHost(files, url), ...prefilterByName(files, names)]))
      .flatMap((active) => {
        const match = active.manifest.match(url);
        return match && active.manifest.kind !== 'builtin' ? [{ ...active, match }] : [];
      })
      .sort((a, b) => b.match.specificity - a.match.specificity || getLayerPriority(b) - getLayerPriority(a));
  }

  /**
   * A built-in that takes any host is skipped if it calls an API, as `gitlab` does, because the URL does not show that
   * the host runs it. It is also skipped on a host that another built-in serves, such as github.com.
   */
  findBestMatch(url: string): Manifest | undefined {
    const isKnownService = (): boolean =>
      this.#resolveOverrides(prefilterByHost(this.#scanDirectories(), url)).some(
        ({ manifest, source }) =>
          source === 'builtin' && manifest.urlPatterns.some((pattern) => matchesPatternHost(pattern, url)),
      );
    return this.findMatches(url).find(
      ({ match, source, manifest }) =>
        match.namesHost || source !== 'builtin' || (manifest.reads !== 'api' && !isKnownService()),
    )?.manifest;
  }

  #resolveOverrides(files: Iterable<ManifestFile>): ActiveManifest[] {
    const byLayer = Map.groupBy(files, ({ layer }) => layer);
    const active = new Map<string, ActiveManifest>();
    for (const [source] of this.#directories) {
      const manifests = (byLayer.get(source) ?? []).flatMap((file) => this.#validateFile(file).manifest ?? []);
      for (const manifest of manifests.sort(compareListingOrder)) {
        active.set(manifest.name, { manifest, source, overridden: active.has(manifest.name) });
      }
    }
    return [...active.values()];
  }

  #validateFile(file: ManifestFile): ManifestValidation {
    return (file.validation ??= validateManifest(file.text ?? '', file.path, this.#checkAddress));
  }

  #scanDirectories(): ManifestFile[] {
    const files = this.#directories.flatMap(([layer, directory]) =>
      listManifestPaths(directory).flatMap((path) => readManifestFile(path, layer, this.#files.get(path)) ?? []),
    );
    this.#files = new Map(files.map((file) => [file.path, file]));
    return files.filter(({ text }) => text !== undefined);
  }
}

function listManifestPaths(directory: string): string[] {
  try {
    return readdirSync(directory)
      .filter((name) => /\.(?:ya?ml|jsonc?)$/i.test(name) && !name.startsWith('._'))
      .sort()
      .map((name) => join(directory, name));
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return [];
    throw new GleanerError('FILE_UNREADABLE', `Cannot list the manifests in ${directory}: ${getErrorMessage(error)}.`);
  }
}

function readManifestFile(
  path: string,
  layer: ManifestLayer,
  cached: ManifestFile | undefined,
): ManifestFile | undefined {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return undefined;
    const statSignature = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    if (cached?.statSignature === statSignature) return cached;
    const mayBeExample = path.endsWith('.example.json');
    if (stats.size <= LIMITS.manifestBytes) {
      const text = readTextFile(path);
      // A manifest for the site shop.example may have an example's suffix.
      const isExample = mayBeExample && (text.includes('"examples"') || !text.includes('"urlPatterns"'));
      return { path, layer, statSignature, text: isExample ? undefined : text };
    }
    if (mayBeExample) return undefined;
    throw new Error(
      `A manifest is limited to ${LIMITS.manifestBytes} bytes, and this file has ${stats.size}. Split it.`,
    );
  } catch (error) {
    const diagnostic: ManifestDiagnostic = {
      severity: 'error',
      message: getErrorMessage(error),
      file: path,
      line: 1,
      column: 1,
    };
    return {
      path,
      layer,
      statSignature: '',
      text: '',
      validation: { manifest: undefined, name: undefined, diagnostics: [diagnostic] },
    };
  }
}

/** Parsing dominates the cost, so a text search excludes most files first. */
function prefilterByName(files: ManifestFile[], names: string[]): ManifestFile[] {
  if (names.length === 0) return [];
  const alternatives = names.map((name) => RegExp.escape(name)).join('|');
  const definition = new RegExp(`name["']?\\s*:[\\s"'>|-]*(?:${alternatives})(?![\\w-])`);
  return files.filter(({ text }) => definition.test(text!));
}

function prefilterByHost(files: ManifestFile[], url: string): ManifestFile[] {
  const domain = URL.parse(url)?.hostname.split('.').slice(-2).join('.') ?? '';
  // An IDN or IPv6 host has several spellings.
  if (/xn--|\[/.test(domain)) return files;
  const mention = new RegExp(`${RegExp.escape(domain)}|/\\\\?/[:*]`, 'i');
  return files.filter(({ text }) => mention.test(text!));
}

function compareListingOrder(a: Manifest, b: Manifest): number {
  const [first, second] = [a.order ?? Infinity, b.order ?? Infinity];
  if (first !== second) return first < second ? -1 : 1;
  return compareStrings(a.name.toLowerCase(), b.name.toLowerCase()) || compareStrings(a.file, b.file);
}

function compareStrings(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
