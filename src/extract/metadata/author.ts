import type { Element, Text } from 'domhandler';
import { isRecord } from '../../core/record.ts';
import { getAncestors } from '../../page/matcher.ts';
import { getAttribute } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { collapseWhitespace } from '../../page/text.ts';
import { summarizeHead } from '../content/head.ts';
import { Kind } from '../content/tags.ts';
import { type BylineBlock, getBylineBlocks, getPurposeNames, penalizeLists } from './byline-blocks.ts';
import { readJsonLdProperty, readMetaTags, readMicrodataProperty } from './declared.ts';
import { getSiteName, getTitle } from './identity.ts';
import { unwrapValue } from './json-ld.ts';
import { AUTHOR_LABEL, cleanDeclaredName, parseLeadingNames } from './names.ts';

interface AuthorCandidate {
  names: string[];
  score: number;
}

const AUTHOR_TAGS =
  'citation_author parsely-author sailthru.author article:author og:article:author dc.creator dcterms.creator author'.split(
    ' ',
  );
const AUTHOR_NAME = /author(?!it|iz)|autor|auteur|byline|writer|\bfn\b|posted-?by|creator|username|contributor/;
const OTHER_DETAIL_NAME =
  /prep|date|time|bio\b|descr|job|role|position|title|label|prefix|avatar|social|follow|categor|comment|count|review/;
const PROFILE_URL =
  /\/(?:authors?|autor(?:en|es|in)?|auteurs?|writers?|contributors?|journalists?|profile?s?(?!\/(?:sign|log))|by|staff)\/[^/]|[?&]author=/i;
const TRAILING_LABEL = new RegExp(`${AUTHOR_LABEL.source}$`, 'i');
const OTHER_CREDIT =
  /(?:sort|filter|shop|browse|\bled|made|sold|photo|foto|image|bild|illustr|powered|design|theme|sponsor|review|edit|check|translat|present|host|übersetz)\S*(?: \S+)?\s*$/i;
const CONJUNCTION = /(?:[,&]|\s(?:and|und|et|y|e|en|och|og|и))\s*$/;
const FULL_NAME = /^\p{Lu}\p{Ll}+(?:-\p{Lu}\p{Ll}+)? (?:\p{Lu}\. )?\p{Lu}\p{Ll}+(?:-\p{Lu}\p{Ll}+)?$/u;
const MIN_SCORE = 3.5;

/** Returns the page's authors, joined with commas, from structured data or the byline. */
export function getAuthor(page: Page): string | undefined {
  return page.memoize(findAuthor);
}

/** Like `getAuthor`, without the analysis of the page that finds its byline. */
export function getDeclaredAuthor(page: Page): string | undefined {
  return findAuthor(page, false);
}

function findAuthor(page: Page, readsByline = true): string | undefined {
  const readNames = (declarations: IteratorObject<readonly unknown[]>): string[] | undefined =>
    declarations.map((values) => readDeclaredNames(page, values)).find((names) => names.length > 0);
  const structured = readNames(readJsonLdProperty(page, 'author'));
  const declared =
    structured ?? readNames(readMetaTags(page, AUTHOR_TAGS)) ?? readNames(readMicrodataProperty(page, 'author'));
  const isPersonal = declared?.every((name) => isPersonalName(page, name));
  if (declared && isPersonal && structured) return declared.join(', ');
  const visible = readsByline ? pickBestByline(page)?.names : undefined;
  // Structured data often holds the publisher or an account name, where the byline names the writer.
  const confirmsDeclared = declared?.some((name) => visible?.some((other) => name.includes(other)));
  const prefersVisible = !declared || (!confirmsDeclared && visible?.every((name) => isPersonalName(page, name)));
  if (prefersVisible) return visible?.join(', ');
  // Site templates put the operator's name in the generic meta tag of every page.
  const isOperator = (name: string): boolean =>
    isSiteName(page, name) && !(FULL_NAME.test(name) && page.memoize(summarizeHead).isArticle);
  return structured || confirmsDeclared || !declared?.some(isOperator) ? declared?.join(', ') : undefined;
}

function readDeclaredNames(page: Page, authors: readonly unknown[]): string[] {
  const names = authors
    .map((author) => (isRecord(author) ? unwrapValue(page, [author.name].flat()[0]) : author))
    .flatMap((name) => (typeof name === 'string' && cleanDeclaredName(name)) || []);
  return [...new Set(names)];
}

/** True for a name of several words that is not the site's. */
function isPersonalName(page: Page, name: string): boolean {
  return /\S \S|\p{Lo}/u.test(name) && !isSiteName(page, name);
}

function isSiteName(page: Page, name: string): boolean {
  const compact = (text = ''): string => text.toLowerCase().replace(/[^\p{L}]/gu, '');
  const domain = URL.parse(page.url ?? '')
    ?.hostname.split('.')
    .at(-2);
  const titleSuffix = getTitle(page)
    ?.split(/ [|–—-] /)
    .slice(1)
    .at(-1);
  return [getSiteName(page), domain, titleSuffix]
    .map(compact)
    .some((site) => site.length > 2 && compact(name).includes(site));
}

function pickBestByline(page: Page): AuthorCandidate | undefined {
  const lines = getBylineBlocks(page);
  const candidates = lines.flatMap((line, index) => {
    if (line.positionScore < (line.hasBylineHint ? -1 : 1)) return [];
    // In a sentence, "by" and "von" are prepositions, and a profile link is a mention.
    if (!line.hasBylineHint && line.block.words > 14 && line.block.endsSentence) return [];
    const previous = lines[index - 1]?.index === line.index - 1 ? lines[index - 1] : undefined;
    const candidate = readByline(line, previous);
    return candidate ? [{ ...candidate, line }] : [];
  });
  penalizeLists(page, candidates, ({ names }) => names[0]);
  return candidates.filter(({ score }) => score >= MIN_SCORE).sort((a, b) => b.score - a.score)[0];
}

function readByline(line: BylineBlock, previous: BylineBlock | undefined): AuthorCandidate | undefined {
  let precedingText = previous && previous.block.words <= 2 ? previous.texts.map(({ data }) => data).join(' ') : '';
  let candidate: AuthorCandidate | undefined;
  let nameElement: Element | undefined;
  for (const text of line.texts) {
    const data = collapseWhitespace(text.data);
    const markupScore = scoreMarkup(text);
    const ownLabel = findLabel(data, line);
    const followsLabel = line.block.words <= 20 && endsWithLabel(precedingText);
    const followsConjunction = candidate !== undefined && CONJUNCTION.test(precedingText);
    const hasLabel = ownLabel !== undefined || followsLabel;
    const isSibling =
      nameElement !== undefined && text.parent !== nameElement && (text.parent as Element).name === nameElement.name;
    precedingText = `${precedingText} ${data}`;
    if (!hasLabel && markupScore === 0 && !(followsConjunction && isSibling)) continue;
    if (getAncestors(text, 3).some(({ name }) => /^(?:button|label|code)$/.test(name))) continue;
    const isLink = getAncestors(text, 2).some(({ name }) => name === 'a');
    const names = parseLeadingNames(
      data.slice(ownLabel ?? 0),
      markupScore >= 2 || (followsLabel && isLink) || (ownLabel !== undefined && line.block.words <= 2),
    );
    if (names.length === 0) continue;
    nameElement ??= text.parent as Element;
    const isFullName = /\S \S|\p{Lo}/u.test(names[0]!);
    const score = line.positionScore + markupScore + (hasLabel ? 2 : 0) + (isFullName ? 0.5 : -0.5);
    if (!candidate || (hasLabel && score > candidate.score + 1)) candidate = { names, score };
    // Co-authors are marked up alike, each in an element of its own.
    else if (isFullName && (markupScore >= 2.5 || followsConjunction))
      candidate.names = [...new Set([...candidate.names, ...names])];
  }
  return candidate ?? readUnmarkedByline(line);
}

/** Reads a line beside the headline that holds only a date and a full name, such as "Jana Berg, 3 May 2024". */
function readUnmarkedByline({ texts, block, positionScore }: BylineBlock): AuthorCandidate | undefined {
  if (positionScore < 3 || block.words > 10 || block.linkWords > 0 || block.box.kind >= Kind.heading) return undefined;
  const parts = texts.flatMap(({ data }) => data.split(/[|•·,]|\s[-–/]\s/)).map(collapseWhitespace);
  const names = parts.filter((part) => FULL_NAME.test(part));
  return names.length === 1 && parts.some((part) => /\d.*\b(?:19|20)\d\d\b/.test(part))
    ? { names, score: MIN_SCORE }
    : undefined;
}

/** Returns the offset after an author label in `text`. Inside running text, "by" and "von" are only prepositions. */
function findLabel(text: string, line: BylineBlock): number | undefined {
  const label = AUTHOR_LABEL.exec(text);
  if (!label) return undefined;
  const before = text.slice(0, label.index);
  const isAtStart = before === '' && (line.block.words <= 12 || !line.block.endsSentence || line.hasBylineHint);
  const isAfterDetail = /(?:\d|[|•·,–-]|Uhr|[ap]m)\s*$/i.test(before) && line.block.words <= 20;
  return (isAtStart || isAfterDetail) && !OTHER_CREDIT.test(before) ? label.index + label[0].length : undefined;
}

function endsWithLabel(text: string): boolean {
  const tail = text.trim().slice(-60);
  const label = TRAILING_LABEL.exec(tail);
  if (!label) return false;
  // After any other word, the preposition belongs to a phrase such as "Sort by" or "Photo by".
  const before = tail.slice(0, label.index);
  return !OTHER_CREDIT.test(before) && (!/\p{L}\s*$/u.test(before) || before.trim().includes(' '));
}

/** Returns how strongly the elements around `text` mark it as the name of an author. */
function scoreMarkup(text: Text): number {
  const ancestors = getAncestors(text, 3);
  if (ancestors.some((element) => getAttribute(element, 'itemprop') === 'review')) return 0;
  for (const [depth, element] of ancestors.entries()) {
    const names = getPurposeNames(element);
    if (isProfileLink(element)) return 3;
    if (OTHER_DETAIL_NAME.test(names) && !/name|\bfn\b/.test(names)) return 0;
    if (AUTHOR_NAME.test(names)) return /name|\bfn\b/.test(names) ? 2.5 : depth < 2 ? 2 : 1;
  }
  return 0;
}

function isProfileLink(link: Element): boolean {
  if (link.name !== 'a') return false;
  return /\bauthor\b/.test(getAttribute(link, 'rel') ?? '') || PROFILE_URL.test(getAttribute(link, 'href') ?? '');
}
