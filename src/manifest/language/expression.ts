import { isBlank } from '../../core/record.ts';
import type { ManifestNode } from '../manifest-node.ts';
import type { Evaluator } from '../evaluation-context.ts';
import { compileScopePath, PATH_HEAD } from './path.ts';
import { compileTemplate, PLACEHOLDER } from './template.ts';
import { composeTransforms, compileTransform, isTransform } from './transforms.ts';
import { compileXmlPath } from './xml.ts';

const TOKEN = new RegExp(`${PLACEHOLDER.source}|\\|\\|?|[[\\]]|[^|{[\\]]+|\\{`, 'g');

/** Compiles `head|transform || head|transform`: the first alternative that is not blank. */
export function compileExpression(text: string, node: ManifestNode): Evaluator {
  const alternatives = splitExpression(text).map((words) => compileAlternative(words, node));
  const keepsBlank = node.dialect === 'single' || node.dialect === 'fields';
  if (alternatives.length === 1 && keepsBlank) return alternatives[0]!;
  return coalesceEvaluators(alternatives);
}

export function coalesceEvaluators(
  alternatives: readonly Evaluator[],
  isEmpty: (value: unknown) => boolean = isBlank,
): Evaluator {
  return (context) => {
    for (const alternative of alternatives) {
      const value = alternative(context);
      if (!isEmpty(value)) return value;
    }
    return undefined;
  };
}

/** The head and transforms of each alternative, untrimmed. Pipes in a placeholder or a path's filter stay there. */
export function splitExpression(text: string): string[][] {
  const alternatives: string[][] = [];
  let words: string[] = [];
  let word = '';
  let depth = 0;
  for (const token of text.match(TOKEN) ?? []) {
    if (token === '[' && words.length === 0 && PATH_HEAD.test(`${word.trimStart().slice(0, 2)}[`)) depth++;
    if (token === ']' && depth > 0) depth--;
    if (!token.startsWith('|') || depth > 0) {
      word += token;
      continue;
    }
    words.push(word);
    word = '';
    if (token === '||') {
      alternatives.push(words);
      words = [];
    }
  }
  return [...alternatives, [...words, word]];
}

function compileAlternative(words: string[], node: ManifestNode): Evaluator {
  const headLength = isLiteralText(words[0]!.trim(), node)
    ? words.findLastIndex((word, index) => !index || !isTransform(word)) + 1
    : 1;
  const head = compileHead(words.slice(0, headLength).join('|').trim(), node);
  const names = words.slice(headLength).filter((word) => word.trim() !== '');
  if (names.length === 0) return head;
  const transform = composeTransforms(names.map((name) => compileTransform(name, node)));
  return (context) => transform(head(context), context);
}

/** In workflows and field rules, `{{title}} | Shop` is text: there a pipe counts only before a known transform. */
function isLiteralText(head: string, { dialect }: ManifestNode): boolean {
  return (dialect === 'workflow' || dialect === 'fields') && !PATH_HEAD.test(head) && head.includes('{{');
}

function compileHead(text: string, node: ManifestNode): Evaluator {
  if (PATH_HEAD.test(text)) return compileScopePath(text, node);
  if (text.startsWith('xml:')) return compileXmlPath(text, node);
  return compileTemplate(text, node);
}
