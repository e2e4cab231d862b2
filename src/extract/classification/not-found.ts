import { crc32 } from 'node:zlib';
import type { Element } from 'domhandler';
import { getElementsByTagName } from '../../page/elements.ts';
import { joinTextNodes } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { collapseWhitespace, getText } from '../../page/text.ts';
import { type BriefContent, selectByTag } from './brief-content.ts';
import { getNames } from './landmarks.ts';

/** `certain`: the page only says "not found". `possible`: to be compared with the response to a nonexistent URL. */
export type NotFoundEvidence = 'certain' | 'possible';

// The phrases only save the probe request: a page in any other language is detected by its structure and the probe.
const PAGE_NOUN = compileAlternatives(`page|url|seite|página|pagina|pàgina|sida|side|sivu|stron|strán|stran|oldal|sayfa
halaman|trang|lehte|puslap|lapa|страниц|сторінк|σελίδα|صفح|דף|עמוד|पेज|पृष्ठ|หน้า|ページ|页|頁|페이지|404`);
const NOT_FOUND = compileAlternatives(String.raw`(?:not|n['’]t|cannot) (?:be )?(?:found|find|exist)|no longer exists
nicht gefunden(?: werden)?|existiert (?:leider )?nicht(?: mehr)?|introuvable|non trouvée?|n['’]existe (?:pas|plus)|no (?:encontrad[ao]|existe|trobada|se (?:ha )?encontr\p{L}+)
não (?:foi )?(?:encontrad[ao]|existe)|non (?:trovat[ao]|esiste)|niet gevonden|bestaat niet|hittades inte|inte hittas|ikke (?:fundet|funnet)|finnes ikke
ei löy\p{L}+|ei leitud|nie (?:znaleziono|istnieje|została znaleziona)|nenalezena?|nenájdená|nebyla nalezena|nem található|nu a fost găsită|negăsită
bulunamadı|tidak ditemukan|không tìm thấy|nerastas|nav atrasta|nije pronađena|не (?:найден[ао]?|существует|знайден[ао]|е намерена)|δεν? βρέθηκε
غير موجودة?|(?:یافت|پیدا) نشد|לא נמצא|नहीं मिला|ไม่พบ|見つかりません(?:でした)?|存在しません|未找到|找不到|不存在|찾을 수 없\p{L}+`);
/** After `/`, `#` or `№`, the number is an item's id. */
const BARE_STATUS = /^[^\w/#№]*(?:(?:error|http|fehler|erreur|errore|erro|ошибка)\W*)?404(?:\W*error)?\W*$/i;
const NOT_FOUND_NAME = /(?<![\w-])(?:error|page)[-_]?404|not[-_]?found/i;
const MAX_MESSAGE_LENGTH = 400;

function compileAlternatives(lines: string): RegExp {
  return new RegExp(lines.replaceAll('\n', '|'), 'iu');
}

export function findNotFoundEvidence(page: Page, content: BriefContent): NotFoundEvidence | undefined {
  const { titles, prose, texts } = content;
  const message = removeUrlEcho(page, prose);
  // An error message has no figures. An item that is merely named "404" or "Not Found" usually has some.
  const hasData =
    /\d/.test(message.replace(/\b404\b|(?:©|copyright).*/gi, '')) || selectByTag(content, 'table', 'pre').length > 0;
  const isBrief = prose.length <= MAX_MESSAGE_LENGTH;
  const leadingSentences = prose.length < MAX_MESSAGE_LENGTH / 2 ? prose.split(/(?<=[.!。])\s*/, 2) : [];
  const hasStatement = titles.some(isNotFoundStatement);
  if (isBrief && (hasStatement || (!hasData && leadingSentences.some(isNotFoundStatement)))) return 'certain';
  const hasStatus = [...titles, ...texts.slice(0, 1)].some((text) => BARE_STATUS.test(text));
  if (hasStatus && isBrief && !hasData) return 'certain';
  if (isSearchResult(page)) return undefined;
  const isNamed = [...getElementsByTagName(page, 'body'), ...content.elements].some((node) =>
    NOT_FOUND_NAME.test(getNames(node)),
  );
  if (hasStatement || hasStatus || isNamed || (isBrief && NOT_FOUND.test(texts.join(' ')))) return 'possible';
  return isBrief && !hasData && message.length >= 20 && isDeadEnd(page, content) ? 'possible' : undefined;
}

/**
 * An error page can be long, with suggested products or a site map. If a long page is headed "not found", returns
 * a digest of its first texts for comparison with a probe.
 */
export function computeLongErrorPageDigest(page: Page): number | undefined {
  const getFirstText = (tag: string): string => getElementsByTagName(page, tag).slice(0, 1).map(getText).join('');
  const [h1, title] = [getElementsByTagName(page, 'h1')[0], getElementsByTagName(page, 'title')[0]];
  if (!mayStateNotFound(h1) && !mayStateNotFound(title)) return undefined;
  const heading = getFirstText('h1') || getFirstText('title');
  if (!BARE_STATUS.test(heading) && !heading.split(/ [|–—-] /).some(isNotFoundStatement)) return undefined;
  return crc32(removeUrlEcho(page, `${getFirstText('title')} ${heading} ${getFirstText('p')}`));
}

/** Spares most pages `getText`, which parses the style sheets to decide where words are separated. */
function mayStateNotFound(element: Element | undefined): boolean {
  if (!element) return false;
  return [' ', ''].some((separator) => {
    const text = collapseWhitespace(joinTextNodes(element, separator));
    return /4 ?0 ?4/.test(text) || NOT_FOUND.test(text);
  });
}

/** True for "Not found" and "Sorry, this page was not found", and false for "Module not found". */
function isNotFoundStatement(text: string): boolean {
  if (text.length > 100 || !NOT_FOUND.test(text)) return false;
  const [before = '', after = ''] = text.split(NOT_FOUND, 2);
  if (!/\p{L}/u.test(before + after)) return true;
  // A phrase that continues, as in "Page not found errors explained", is a subject.
  const continues = PAGE_NOUN.test(before) && /^["”']? \p{L}+(?<! on| here| at| in)(?: |$)/u.test(after);
  return PAGE_NOUN.test(before + after) && !continues && !/^(?:how|why|what|fix)/i.test(before);
}

/** True if the page is excluded from indexing, or its only link leads to the home page. */
function isDeadEnd(page: Page, content: BriefContent): boolean {
  const url = URL.parse(page.url ?? '');
  if (!url || (url.pathname === '/' && url.search === '')) return false;
  if (url.search !== '') {
    // The probe changes the last parameter, which proves nothing if the page ignores it.
    const value = getRequestedName(url).toLowerCase();
    if (!content.titles.some((title) => title.toLowerCase().includes(value))) return false;
  }
  const links = selectByTag(content, 'a');
  return (
    content.isNoIndex || (links.length === 1 && page.resolveUrl(links[0]!.attribs.href ?? '#') === `${url.origin}/`)
  );
}

/** True if a field repeats a query value. An empty result is an answer, although every nonexistent term gives it. */
function isSearchResult(page: Page): boolean {
  const values = new Set(URL.parse(page.url ?? '')?.searchParams.values());
  return getElementsByTagName(page, 'input').some(
    ({ attribs: { type, value } }) => type !== 'hidden' && value && values.has(value),
  );
}

/** Returns the part of `url` that `createProbeUrl` replaces: the last query value, else the last path segment. */
function getRequestedName(url: URL): string {
  const segment = url.pathname.split('/').findLast(Boolean) ?? '';
  return [...url.searchParams.values()].at(-1) ?? new URLSearchParams(`s=${segment}`).get('s')!;
}

/** Returns the lower-case words of `text`, without any repetition of the requested name. */
function removeUrlEcho(page: Page, text: string): string {
  const normalize = (words: string): string =>
    ` ${
      words
        .toLowerCase()
        .match(/[\p{L}\p{N}©]+/gu)
        ?.join('  ') ?? ''
    } `;
  const url = URL.parse(page.url ?? '');
  const echo = normalize(url ? getRequestedName(url) : '');
  return (echo.trim() ? normalize(text).replaceAll(echo, '') : normalize(text)).replaceAll('  ', ' ').trim();
}

/** Returns a digest of the visible text that is equal for a site's "not found" page at any URL. */
export function computeContentDigest(page: Page, { texts }: BriefContent): number {
  return crc32(removeUrlEcho(page, texts.join(' ')).replace(/[\d ]+/g, ''));
}
