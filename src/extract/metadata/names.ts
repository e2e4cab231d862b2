import { collapseWhitespace } from '../../page/text.ts';

const VERBS =
  'written|posted|published|submitted|started|created|reported|story|words|kolumne|kommentar|interview|text|article|geschrieben|verfasst|veröffentlicht|erstellt|gepostet|ein beitrag|ein artikel|écrit|publié|rédigé|posté|escrito|publicado|scritto|pubblicato|geschreven|geplaatst|skrevet|skriven';
const PREPOSITIONS = 'by|von|par|por|door|di|av|af|przez|от';
const NOUNS =
  'authors?|autor(?:\\(?in(?:nen)?\\)?|en|a|e|zy|ka)?|auteure?|autrice|text(?: (?:&|und|and) \\S+)?|tekst|texte|texto|verfasser(?:in)?|yazar|szerző|författare|kirjoittaja|oleh|автор|текст|责任编辑|作者|著者|筆者|记者|記者|文|글|기자';

/** "By", "Written by" or "Author:" in several languages. */
export const AUTHOR_LABEL = new RegExp(
  `(?<![a-zà-ÿа-я])(?:(?:(?:${VERBS}) )?(?:${PREPOSITIONS})(?::\\s*|\\s+|$)|(?:${NOUNS})\\s*(?:[:：/／]\\s*|$))`,
  'i',
);
const PARTICLE = /^(?:and|und|et|y|e|en|og|och|и|&|de[nlr]?|della|d[aiou]s?|van|von|zu|la|le|te[nr]|al|el|bin|ben)$/;
/** What follows the names in a byline: a separator, a date, a role or a place. */
const NAME_END =
  /\s*(?:[|•·»([@—]|\s[-–/]\s|[-–/]$|\d{1,4}[\s./:-]|\s\d|,?\s(?:on|am|in|at|for|für|le|el|il|op|vom|um|aus|from|updated|published|posted|last)(?:[\s:]|$)|,?\s(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d)/;
const NOT_A_NAME =
  /^(?:https?:|\/|#|www\.)|^(?:unknown|anonymous|null|undefined|none|authors?|autor(?:in)?|by|about|über|share|follow|home|contact|e-?mail|twitter|facebook|linkedin|website|publiziert|veröffentlicht|geschrieben|posted|published|written|via|staff|team)$|^(?:about|on|über|view|more|all|alle|mehr|read|see|follow|posts?|articles?|written|posted|published|updated|last|share)\s/i;
/** A month or weekday is capitalized like a name. */
const STARTS_WITH_DATE =
  /^\s*\p{L}+[.,]{0,2} \d\d?(?:st|nd|rd|th)?\b[.,]? (?:\d{4}|\p{L}+)|^\s*(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\w*, /u;
const MAX_NAME_WORDS = 5;

/** Returns `text` without a leading label, or undefined if it is a URL or has no letters. */
export function cleanDeclaredName(text: string): string | undefined {
  const collapsed = collapseWhitespace(text);
  const label = AUTHOR_LABEL.exec(collapsed);
  // "Von" and "Di" also start surnames, which are a single word.
  const name =
    label?.index === 0 && !/^(?:von|di) \S+$/i.test(collapsed) ? collapsed.slice(label[0].length) : collapsed;
  return /\p{L}/u.test(name) && !NOT_A_NAME.test(name) ? name : undefined;
}

/**
 * Returns the names that `text` starts with. Unless markup says that the text is a name (`isMarked`), each must be
 * capitalized or in a script without case.
 */
export function parseLeadingNames(text: string, isMarked: boolean): string[] {
  if (STARTS_WITH_DATE.test(text)) return [];
  const [head = ''] = collapseWhitespace(text).split(NAME_END, 1);
  const parts = head
    .replace(/[\s,:;]+$|(?<!\b[A-Z]|Jr|Sr)\.\s*$/, '')
    .split(/\s*[,、]\s*(?:and\s)?|\s(?:and|und|et|och|og|и|&)\s/);
  const names: string[] = [];
  for (const part of parts) {
    const words = part.split(' ');
    if (
      words.length > MAX_NAME_WORDS ||
      part.length < 2 ||
      part.length > 50 ||
      /[:!?]/.test(part) ||
      NOT_A_NAME.test(part)
    )
      break;
    const isCapitalized = words.every((word) => /^[\p{Lu}\p{Lo}"“„']/u.test(word) || PARTICLE.test(word));
    const isHandle = isMarked && names.length === 0 && words.length <= 2 && /^\p{L}/u.test(part);
    if (!isCapitalized && !isHandle) break;
    names.push(part);
  }
  // In "A, B and C" all are names. In "A, Senior Editor" the rest is a role.
  return /\s(?:and|und|et|och|og|и|&)\s|、/.test(head) ? names : names.slice(0, 1);
}
