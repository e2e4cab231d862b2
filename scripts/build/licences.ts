import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Rolldown } from 'tsdown';
import { VENDORED_FILES } from '../../src/core/vendored-files.ts';

/** The modules that a plugin has bundled outside the main build. */
export const separatelyBundledIds = new Set<string>();

/** A package without a licence file may state its licence in its README, or only in package.json. */
function formatLicenceNotice(directory: string): string {
  const { name, version, license, author, repository } = JSON.parse(
    readFileSync(join(directory, 'package.json'), 'utf8'),
  );
  const readFirstMatch = (pattern: string): string | undefined =>
    globSync(pattern, { cwd: directory }).map((file) => readFileSync(join(directory, file), 'utf8'))[0];
  const text =
    readFirstMatch('{LICENSE,license,LICENCE}*') ??
    /^#+ licen[cs]e\s*\n([^]*?)(?=^#|$(?![^]))/im.exec(readFirstMatch('{README,readme}*') ?? '')?.[1] ??
    (license && `Copyright ${author?.name ?? author ?? `the authors of ${name}`}. Licensed under ${license}.`);
  if (!text) throw new Error(`${name} is bundled, but states no licence.`);
  const source = repository ? `Source: ${repository.url ?? repository}\n\n` : '';
  return `## ${name} ${version} (${license})\n\n${source}${text.trim()}\n`;
}

/** The licences of the bundled libraries ask that their texts go with every copy. */
export const writeLicences: Rolldown.Plugin = {
  name: 'licences',
  generateBundle() {
    const packageDirectories = [...this.getModuleIds(), ...separatelyBundledIds].flatMap(
      (id) => /^[^\0]*node_modules\/(@[^/]+\/)?[^/]+/.exec(id.replaceAll('\\', '/'))?.[0] ?? [],
    );
    packageDirectories.push(...Object.keys(VENDORED_FILES).map((name) => join('node_modules', name)));
    const notices = [...new Set(packageDirectories)].map(formatLicenceNotice);
    const source = ['# Libraries bundled in this directory\n', ...new Set(notices.sort())].join('\n');
    this.emitFile({ type: 'asset', fileName: 'THIRD-PARTY-LICENSES.md', source });
  },
};
