import { compileRegex, matchRegex } from '../../extract/regex.ts';
import type { Page } from '../../page/page.ts';
import { isRecord } from '../../core/record.ts';
import type { ManifestNode } from '../manifest-node.ts';
import { stringifyValue, type Evaluator } from '../evaluation-context.ts';
import { cleanSection } from '../language/transforms.ts';

/** The manifest's `clean`. It is prepared once for a page, however many rules read it. */
export interface TextCleaner {
  clean(text: string): string;
  getPageText: (page: Page) => string;
  isDeclared: boolean;
}

export function compileCleaner(node: ManifestNode): TextCleaner {
  const clean = (text: string): string => {
    const stripped = node.getBoolean('stripTags') ? text.replace(/<[^<>]+>/g, ' ') : text;
    const collapsed = node.getBoolean('collapseWhitespace') ? stripped.replace(/\s+/g, ' ') : stripped;
    return node.getBoolean('trim', true) ? collapsed.trim() : collapsed;
  };
  return { clean, getPageText: (page) => clean(page.source), isDeclared: isRecord(node.value) };
}

/** The regex under `key`, with its siblings `flags` and `group`. */
export function compileFirstMatch(node: ManifestNode, key: string): (text: string) => string | undefined {
  const regex = node
    .getChild(key)
    .tryCompile((label) => compileRegex(node.getString(key) ?? '', node.getString('flags') ?? 'u', label));
  const group = node.getString('group');
  return (text) => {
    const [match] = regex ? matchRegex(regex, text, 1) : [];
    if (!match || group === undefined) return match && getFirstGroupOrMatch(match);
    return /^\d+$/.test(group) ? match[Number(group)] : match.groups?.[group];
  };
}

/** A field of the `pattern` kind: absent, one string or several. */
export function compileAllMatches(node: ManifestNode): Evaluator {
  const regex = node.tryCompile((label) => compileRegex(stringifyValue(node.value), 'gmu', label));
  return ({ page }) => {
    const values = matchRegex(regex!, page!.source).flatMap((match) => getFirstGroupOrMatch(match) ?? []);
    return values.length > 1 ? values : values[0];
  };
}

/** On HTML, a regex that names tags reads the markup, and `clean` applies to what it finds. */
export function compileMarkupRegex(node: ManifestNode, cleaner: TextCleaner): (page: Page) => string | undefined {
  const firstMatch = compileFirstMatch(node, 'regex');
  if (!cleaner.isDeclared) return (page) => firstMatch(page.source);
  const namesTags = /[<>]/.test(node.getString('regex')!.replace(/\(\?<(?:\w+>|[=!])/g, ''));
  return (page) =>
    (namesTags ? '' : firstMatch(page.memoize(cleaner.getPageText))) || cleaner.clean(firstMatch(page.source) ?? '');
}

export function compileTokens(node: ManifestNode): (text: string) => string[] {
  const after = node.getString('after') ?? '';
  const onlyPaths = node.getString('while') === 'sourcePath';
  return (text) => {
    const start = text.indexOf(after);
    const tokens: string[] = [];
    for (const [word] of start < 0 ? [] : text.slice(start + after.length).matchAll(/\S+/g)) {
      const token = /^[([{]*(.*[^),.;:([{]|.*[([{])?/.exec(word)?.[1] ?? '';
      if (onlyPaths && token && !/\/|\.[A-Za-z\d]+(?::[\d-]+)?$/.test(token)) break;
      if (token) tokens.push(token);
    }
    return tokens;
  };
}

export function compileSectionList(node: ManifestNode): (text: string) => string[] {
  const section = compileSection(node);
  const phrases = node
    .getStrings('knownPhrases')
    .map((phrase) => ({ phrase, words: splitWords(phrase).map(toLowerCase) }));
  const rejected = node.getStrings('rejectPrefixes');
  const minLength = node.getNumber('minLength') ?? 1;
  return (text) => {
    const words = splitWords(section(text));
    const lower = words.map(toLowerCase);
    const entries = new Set<string>();
    for (let position = 0; position < words.length;) {
      const known = phrases.find((phrase) => phrase.words.every((word, index) => lower[position + index] === word));
      entries.add(cleanSection(known?.phrase ?? words[position]!));
      position += known?.words.length || 1;
    }
    return [...entries].filter(
      (name) => name.length >= minLength && !rejected.some((prefix) => name.startsWith(prefix)),
    );
  };
}

function compileSection(node: ManifestNode): (text: string) => string {
  const pattern = node.getString('afterRegex');
  const regex = pattern && node.getChild('afterRegex').tryCompile((label) => compileRegex(pattern, 'i', label));
  const after = node.getString('after') ?? '';
  const before = node.getString('before');
  return (text) => {
    const [match] = regex ? matchRegex(regex, text, 1) : [];
    const [index, marker] = match ? [match.index, match[0]] : [text.indexOf(after), after];
    const rest = index < 0 ? text : text.slice(index + marker.length);
    return before ? rest.split(before, 1)[0]! : rest;
  };
}

function splitWords(text: string): string[] {
  return text.split(/\s+|(?<=\p{Ll})(?=\p{Lu})/u).filter(Boolean);
}

function toLowerCase(text: string): string {
  return text.toLowerCase();
}

function getFirstGroupOrMatch(match: RegExpExecArray): string | undefined {
  return match.length > 1 ? match[1] : match[0];
}
