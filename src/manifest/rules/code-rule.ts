import { GleanerError } from '../../core/errors.ts';
import { detectLanguage } from '../../extract/code/languages.ts';
import type { ManifestNode } from '../manifest-node.ts';
import type { Evaluator } from '../evaluation-context.ts';

/** The projection of `code-extract`. `option` gives each of its keys. */
export function compileCodeRule(option: (key: string) => ManifestNode): Evaluator<Promise<unknown>> {
  const getLowercaseList = (key: string): string[] =>
    option(key)
      .getItems()
      .map(({ value }) => String(value).toLowerCase().replace(/^\./, ''));
  const languages = getLowercaseList('languages');
  const extensions = getLowercaseList('extensions');
  const includesPrivate = option('includePrivate').value !== false;
  const maxExports = Number(option('maxExports').value ?? Infinity);
  const maxExamples = Number(option('maxExamples').value ?? Infinity);
  const isAllowed = (list: string[], item: string): boolean => list.length === 0 || list.includes(item);

  return async ({ page, input, notes }) => {
    const file = input.pathname;
    const extension = file.slice(file.lastIndexOf('.') + 1).toLowerCase();
    const language = detectLanguage(extension);
    if (!language || !isAllowed(languages, language) || !isAllowed(extensions, extension)) return { file, exports: [] };
    if (/^\s*<(?:!doctype html|html)/i.test(page!.source)) {
      throw new GleanerError(
        'UNSUPPORTED_CONTENT',
        `${input.href} is a web page, not source code. Give the raw file's URL.`,
      );
    }
    const { findDocumentedDeclarations } = await import('../../extract/code/documented.ts');
    const all = await findDocumentedDeclarations(page!.source, language, extension);
    const kept = all.filter(({ name }) => includesPrivate || !/^[_#]/.test(name));
    if (kept.length > maxExports) notes.push(`maxExports kept ${maxExports} of ${kept.length} entries.`);
    const exports = kept
      .slice(0, maxExports)
      .map((item) => ({ ...item, examples: item.examples.slice(0, maxExamples) }));
    return { file, exports };
  };
}
