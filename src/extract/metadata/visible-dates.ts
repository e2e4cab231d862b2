import type { Element, Text } from 'domhandler';
import { getAncestors } from '../../page/matcher.ts';
import { getAttribute } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { parseDate } from '../values/date.ts';
import { getPageLocale } from '../values/locale.ts';
import { type BylineBlock, getBylineBlocks, getPurposeNames, penalizeLists } from './byline-blocks.ts';

export interface DateCandidate {
  /** Undefined for a numeric date whose day and month can be swapped. */
  date: string | undefined;
  isModified: boolean;
  score: number;
}

const YEAR_OR_NUMERIC_DATE = /(?:19|20|25)\d\d|\d[./-]\d\d?[./-]\d\d/;
const AMBIGUOUS_DATE = /\b(?:0?[1-9]|1[0-2])[/-](?:0?[1-9]|1[0-2])[/-](?:20)?\d\d\b/;
/** "Berlin, 3 May 2024 – " at the start of a paragraph. */
const DATELINE =
  /^(?:[^\d,]{2,25}, ?|\()?(?:\d\d?\.? ?[^\s\d]{0,10}\d{0,2}\.?|\S{3,9} \d\d?,) ?(?:19|20)\d\d(?=$|\)|\s?[-–—:|„"/.])/;
const MODIFIED_LABEL =
  /updat|modif|edited|revis|reviewed|aktualis|aktualiz|geändert|änderung|bearbeitet|\bstand\b|mise? à jour|actualiz|atualiz|aggiorna|bijgewerkt|uppdater|päivitetty|güncel|обновл|оновл|更新|수정/i;
const PUBLISHED_LABEL =
  /publi|posted|written|created|date|veröffentlich|erstellt|erschienen|geschrieben|verfasst|datum|pubblic|geplaatst|julkaistu|yayın|опублик|投稿|公開|发布|發布|입력|등록/i;
const PUBLISHED_NAME = /publish|pub-?date|(?:entry|post|article|news|story)[-_]{0,2}(?:date|time)|posted|created/;
const DATE_NAME = /(?<!up|vali|candi)date|datum|time|fecha|meta|byline/;
const FOREIGN_NAME = /event|today|current|clock|calendar|expir|deadline|birth|join|regist|deliver|comment/;

/** Returns the dates that the page displays, each scored as the date of its article. */
export function findVisibleDates(page: Page, onlyBesideHeadline: boolean): DateCandidate[] {
  const candidates: (DateCandidate & { line: BylineBlock })[] = [];
  for (const line of getBylineBlocks(page)) {
    if (onlyBesideHeadline && line.positionScore < 2) continue;
    const { numbers, words, endWord, firstWord } = line.block;
    const mayHaveYear = numbers > 0 || words > endWord - firstWord || line.hasBylineHint || line.positionScore >= 2;
    if (line.positionScore < (line.hasBylineHint ? -1 : words <= 14 ? 0 : 1) || !mayHaveYear) continue;
    for (const candidate of readLine(page, line)) candidates.push({ ...candidate, line });
  }
  penalizeLists(page, candidates, ({ date }) => date);
  return candidates;
}

function* readLine(page: Page, line: BylineBlock): Generator<DateCandidate, void> {
  const locale = getPageLocale(page);
  const dateline = line.block.words > 14 && DATELINE.exec(line.texts[0]!.data.trim())?.[0];
  const datelineDate = dateline && parseDate(dateline, { locale });
  if (datelineDate)
    return yield { date: datelineDate, isModified: MODIFIED_LABEL.test(dateline), score: line.positionScore };
  let precedingText = '';
  let hasCandidate = false;
  for (const text of line.texts) {
    const ancestors = getAncestors(text, 3);
    const machineDate = readMachineDate(ancestors);
    for (const segment of machineDate ? [text.data] : splitAtLabels(text.data)) {
      const date = machineDate ?? (YEAR_OR_NUMERIC_DATE.test(segment) ? parseDate(segment, { locale }) : undefined);
      precedingText += ` ${segment}`;
      if (!date && !AMBIGUOUS_DATE.test(segment)) continue;
      yield { date, ...scoreDate(page, line, text, precedingText, machineDate !== undefined) };
      [precedingText, hasCandidate] = ['', true];
    }
  }
  // Markup can split a date into its day, month and year.
  if (hasCandidate || line.texts.length < 2 || !YEAR_OR_NUMERIC_DATE.test(precedingText)) return;
  const date = parseDate(precedingText, { locale });
  if (date) yield { date, ...scoreDate(page, line, line.texts[0]!, precedingText, false) };
}

/** Separates "Published 3 May 2024, updated 5 May 2024" into two texts with one date each. */
function splitAtLabels(text: string): string[] {
  return text.length < 22 ? [text] : text.split(/(?<=\b(?:19|20)\d\d\b)(?![-/.]\d|\s?[年년])/, 4);
}

function readMachineDate(ancestors: Element[]): string | undefined {
  const value = ancestors
    .map(
      (element) =>
        getAttribute(element, 'datetime') ?? (element.name === 'abbr' ? getAttribute(element, 'title') : undefined),
    )
    .find(Boolean);
  return value ? parseDate(value) : undefined;
}

function scoreDate(page: Page, line: BylineBlock, text: Text, label: string, isMachineDate: boolean) {
  const ancestors = getAncestors(text, 3);
  const names = ancestors.map(getPurposeNames);
  const ownNames = names.slice(0, 2).join(' ');
  const hasPublishedLabel = PUBLISHED_LABEL.test(label.replace(/update/gi, ''));
  const isModified = MODIFIED_LABEL.test(label) || (!hasPublishedLabel && /modified/.test(names[0]!));
  let score = line.positionScore;
  if (PUBLISHED_NAME.test(ownNames)) score += 2;
  else if (isMachineDate || DATE_NAME.test(ownNames)) score += 1.5;
  else if (line.hasBylineHint) score += 1;
  if (hasPublishedLabel || isModified) score += 1.5;
  // The hAtom microformat requires the class `updated`, so themes also put it on their only date.
  if (/updated/.test(names[0]!) && !/publish/.test(names[0]!) && !hasPublishedLabel) score -= 1.25;
  if (FOREIGN_NAME.test(ownNames)) score -= 3;
  const { words, endsSentence } = line.block;
  if (words <= 8) score += words <= 5 ? 1 : 0.5;
  else if (words > 14 && !line.hasBylineHint) score -= endsSentence ? 2.5 : 1;
  if (ancestors.some((element) => isTeaserLink(page, element))) score -= 2;
  return { isModified, score };
}

/** True for a link that holds more than a date. A date alone links to the post itself or to its day's archive. */
function isTeaserLink(page: Page, { name, attribs, children }: Element): boolean {
  if (name !== 'a' || !attribs.href || children.length < 3) return false;
  return page.resolveUrl(attribs.href)?.split('#')[0] !== page.url;
}
