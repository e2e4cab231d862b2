import { GleanerError } from '../../core/errors.ts';
import { isBlank } from '../../core/record.ts';
import { type Evaluator, setVariable, stringifyValue } from '../evaluation-context.ts';
import { compileLookup, compileLookups, compileOptionalScopePath } from '../language/path.ts';
import { compileTemplate } from '../language/template.ts';
import { compileTransform, compileTransformKeys, type ValueTransform } from '../language/transforms.ts';
import type { ManifestNode } from '../manifest-node.ts';
import { compileFirstMatch } from '../rules/text-rules.ts';
import type { ManifestStep } from './step.ts';

export function compileRegexStep(node: ManifestNode): Evaluator {
  const from = compileOptionalScopePath(node, 'from');
  const findMatch = compileFirstMatch(node, 'pattern');
  return (context) => {
    const value = findMatch(stringifyValue(from?.(context)));
    if (value === undefined && node.getBoolean('required')) {
      const cause = `${node.label}: the required pattern /${node.getString('pattern')}/ matches nothing in "${node.getString('from')}".`;
      throw new GleanerError('EXTRACTION_FAILED', `${cause} The page may have changed.`);
    }
    return value ?? node.getChild('default').value;
  };
}

export function compileSelect(node: ManifestNode): Evaluator {
  const from = compileOptionalScopePath(node, 'from');
  const lookup = compileLookup(node.getString('path') ?? '', node.getChild('path'));
  const track = node.getString('trackFrom');
  const transform =
    track !== undefined && node.getString('transform') === 'youtubeTranscript'
      ? compileTransform(`youtubeTranscript:${track}`, node.getChild('trackFrom'))
      : compileTransformKeys(node);
  return (context) => transform(lookup(from ? from(context) : { ...context.scope }), context);
}

export function compileReadable(node: ManifestNode): ManifestStep {
  const from = compileOptionalScopePath(node, 'from');
  const urlFrom = compileOptionalScopePath(node, 'urlFrom');
  const name = node.declareName('as');
  return async (context) => {
    const { extractArticle } = await import('./readable.ts');
    const url = stringifyValue(urlFrom?.(context)) || context.input.href;
    const article = extractArticle(stringifyValue(from?.(context)), url);
    if (article.ok || !node.getBoolean('optional')) setVariable(context, name, article);
  };
}

export function compileFind(node: ManifestNode): ValueTransform {
  const included = compileLookups(node, 'include');
  const lookups = [...compileLookups(node, 'where'), ...included];
  const getExpected = compileTemplate(node.getString('equals') ?? '', node.getChild('equals'));
  const getMessage = compileTemplate(node.getString('errorMessage') ?? '', node.getChild('errorMessage'));
  const listVariants = node.getString('transform') === 'slugVariants' ? listSlugVariants : (text: string) => [text];
  return (items, context) => {
    if (!Array.isArray(items)) return undefined;
    const expected = getExpected(context);
    const isExpected = (value: unknown): boolean =>
      value != null && listVariants(stringifyValue(value)).includes(expected);
    const item: unknown = items.find((candidate) => lookups.some((lookup) => isExpected(lookup(candidate))));
    if (item === undefined) {
      const cause = `${node.label}: none of the ${items.length} items matches "${expected}". Check the URL.`;
      throw new GleanerError('EXTRACTION_FAILED', getMessage(context) || cause);
    }
    const label = included[0]?.(item);
    if (!isBlank(label)) context.labels.set(item, label);
    return item;
  };
}

function listSlugVariants(text: string): string[] {
  const lower = text.toLowerCase();
  const slugs = [lower.replaceAll('&', '').replace(/[^a-z0-9]/g, '-'), lower.replace(/[^a-z0-9]+/g, '-')];
  return [text, lower, ...slugs.map((slug) => /[^-](?:.*[^-])?/.exec(slug)?.[0] ?? '')];
}
