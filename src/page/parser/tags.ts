// What the HTML standard's tree construction needs to know about each tag, as bit flags.

export interface Tag {
  /** In lower case. */
  readonly name: string;
  readonly flags: number;
}

export const VOID = 1 << 0;
/** Holds text in which tags are not recognised. */
export const RAW_TEXT = 1 << 1;
/** Stops the search for the element that an unknown end tag closes. */
export const SPECIAL = 1 << 2;
/** End tags do not reach past it. */
export const SCOPE = 1 << 3;
export const BUTTON = 1 << 4;
export const LIST = 1 << 5;
export const TABLE_SCOPE = 1 << 6;
/** A new list item does not close an earlier one that lies beyond it. */
export const ITEM_SCOPE = 1 << 7;
/** Reopened when a block that it was left open in has ended. */
export const FORMATTING = 1 << 8;
/** Formatting from outside is not reopened inside it. */
export const FORMATTING_SCOPE = 1 << 9;
export const CLOSES_P = 1 << 10;
export const HEADING = 1 << 11;
export const IMPLIED_END_TAG = 1 << 12;
export const HEAD_CONTENT = 1 << 13;
export const TABLE_PART = 1 << 14;
/** Holds only table parts; anything else is moved in front of the table. */
export const FOSTER_PARENTING = 1 << 15;
export const TABLE_SECTION = 1 << 16;
/** Ends SVG or MathML that was left open. */
export const EXITS_FOREIGN = 1 << 17;
/** The start tag does more than open an element and, with `CLOSES_P`, close a paragraph. */
export const HAS_START_RULES = 1 << 22;
/** The end tag of the current element does more, or less, than close it. */
export const HAS_END_RULES = 1 << 23;

// These describe one element rather than its tag.
export const SVG = 1 << 18;
export const MATH = 1 << 19;
export const FOREIGN = SVG | MATH;
/** An SVG or MathML element whose children are HTML. */
export const HTML_INTEGRATION_POINT = 1 << 20;
export const OPEN = 1 << 21;

const HEADINGS = 'h1 h2 h3 h4 h5 h6';
const BLOCKS = `article aside blockquote center dd details dir dl dt fieldset figcaption figure footer form header hgroup
  hr li listing main menu nav ol plaintext pre search section summary ul xmp ${HEADINGS}`;
const HEAD_TAGS = 'base basefont bgsound link meta noframes script style template title';
const TABLE_PARTS = 'caption col colgroup tbody td tfoot th thead tr';

const TAGS_BY_FLAGS: [flags: number, tags: string][] = [
  [VOID, 'area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr'],
  [RAW_TEXT, 'iframe noembed noframes plaintext script style textarea title xmp'],
  [
    SPECIAL | ITEM_SCOPE,
    `${BLOCKS} ${HEAD_TAGS} ${TABLE_PARTS} applet body button frameset head html iframe marquee noembed noscript object
    select table textarea`,
  ],
  [SPECIAL, 'address div p'],
  [SCOPE, 'applet caption html marquee object select table td template th'],
  [BUTTON, 'button'],
  [LIST, 'ol ul'],
  [TABLE_SCOPE, 'html table template'],
  [FORMATTING, 'a b big code em font i nobr s small strike strong tt u'],
  [FORMATTING_SCOPE, 'applet caption marquee object td template th'],
  [CLOSES_P, `${BLOCKS} address dialog div p`],
  [HEADING, HEADINGS],
  [IMPLIED_END_TAG, 'dd dt li optgroup option p rb rp rt rtc'],
  [HEAD_CONTENT, HEAD_TAGS],
  [TABLE_PART, TABLE_PARTS],
  [FOSTER_PARENTING, 'colgroup table tbody tfoot thead tr'],
  [TABLE_SECTION, 'tbody tfoot thead'],
  [
    HAS_START_RULES,
    `body button dd dt form frameset head html image li listing math optgroup option pre rb rp rt rtc select svg
    table`,
  ],
  [HAS_END_RULES, 'body form frameset html'],
  [
    EXITS_FOREIGN,
    `b big blockquote body br center code dd div dl dt em embed head hr i img li listing menu meta nobr ol p pre ruby s
    small span strike strong sub sup table tt u ul var ${HEADINGS}`,
  ],
];

const RULE_FLAGS = VOID | RAW_TEXT | FORMATTING | HEADING | HEAD_CONTENT | TABLE_PART;
const FLAGS_BY_TAG = new Map<string, number>();
for (const [flags, tags] of TAGS_BY_FLAGS) {
  const impliedFlags = (flags & RULE_FLAGS ? HAS_START_RULES : 0) | (flags & FORMATTING ? HAS_END_RULES : 0);
  for (const tag of tags.split(/\s+/)) FLAGS_BY_TAG.set(tag, getTagFlags(tag) | flags | impliedFlags);
}

export function getTagFlags(tag: string): number {
  return FLAGS_BY_TAG.get(tag) ?? 0;
}

/** The flags of an element in the SVG or MathML namespace. */
export function getForeignFlags(
  namespace: number,
  tag: string,
  attributes: { parse(): { encoding?: string } },
): number {
  const boundary = namespace | SPECIAL | SCOPE | ITEM_SCOPE;
  if (namespace === SVG)
    return tag === 'foreignobject' || tag === 'desc' || tag === 'title' ? boundary | HTML_INTEGRATION_POINT : SVG;
  if (tag !== 'annotation-xml') return /^m(?:[inos]|text)$/.test(tag) ? boundary | HTML_INTEGRATION_POINT : MATH;
  return /^(?:text\/html|application\/xhtml\+xml)$/i.test(attributes.parse().encoding ?? '')
    ? boundary | HTML_INTEGRATION_POINT
    : boundary;
}

/** Prefixes of the doctype public identifiers that trigger quirks mode. */
const QUIRKS_PUBLIC_ID =
  /^(?:html$|[+-]\/\/(?:ietf|as|advasoft|metrius|microsoft|netscape|o'reilly|silmaril|softquad|spyglass|sq|sun|w3o|webtechs)\b|-\/\/w3c\/\/dtd (?:w3 html|html (?:3|experimental|4\.0 (?:frameset|transitional))))/i;

export function isQuirksDoctype(declaration: string): boolean {
  const match = /^doctype\s*html(?:\s*$|\s+system\b|\s+public\s*(["'])(.*?)\1\s*(["'])?)/is.exec(declaration);
  if (!match) return true;
  const [, , publicId = '', systemId] = match;
  return (
    QUIRKS_PUBLIC_ID.test(publicId) ||
    (!systemId && /^-\/\/w3c\/\/dtd html 4\.01 (?:frameset|transitional)/i.test(publicId))
  );
}
