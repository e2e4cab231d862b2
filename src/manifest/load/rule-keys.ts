import {
  type KeySchema,
  type KeySchemas,
  stringKey,
  numberKey,
  booleanKey,
  anyKey,
  scalarKey,
  stringListKey,
  listKey,
  dictionaryKey,
  referenceKey,
  objectKey,
} from './schema-builders.ts';

export const headers = dictionaryKey('Request headers; not templates, and never credentials', scalarKey());
export const transform: KeySchema = {
  description: 'A transform, or a list of them',
  type: ['string', 'array', 'object'],
};
export const throwIf = objectKey(
  'Fail when a value is not blank',
  {
    path: stringKey('Where to look'),
    message: stringKey('Template; default: that value'),
    code: { description: 'Default: EXTRACTION_FAILED', enum: ['EXTRACTION_FAILED', 'BLOCKED', 'HTTP_ERROR'] },
  },
  'path',
);
export const extract = dictionaryKey('Output name → expression', {});
export const fields = dictionaryKey('Output name → field rule', referenceKey('rule'));
export const clean = objectKey('Prepares the text that regex, tokens and sectionList read', {
  stripTags: booleanKey('Tags become spaces'),
  collapseWhitespace: booleanKey('Runs of white space become one space'),
  trim: booleanKey('Default: true'),
});

export const REQUEST: KeySchemas = {
  urlTemplate: stringKey('The URL, with {{captures}}'),
  method: { description: 'Default: GET', enum: ['GET', 'POST', 'PUT', 'DELETE'] },
  queryPassthrough: stringListKey("Parameters to copy from the input URL's query"),
  queryParams: dictionaryKey('Parameter → template', { type: ['string', 'number', 'boolean', 'null'] }),
  headers,
  bodyTemplate: {
    description: 'A JSON body, as a template or a map of templates',
    type: ['string', 'object', 'array'],
  },
};

export const requests = dictionaryKey(
  'Scope name → request; they run at the same time',
  objectKey(
    'A request',
    { ...REQUEST, optional: booleanKey('A failure leaves it absent'), fallback: anyKey('Stored if it fails') },
    'urlTemplate',
  ),
);

const has = objectKey('Which objects qualify', { has: stringListKey('Paths that must exist') });

export const WALK: KeySchemas = {
  collect: listKey(
    'Rows from every qualifying object, at any depth',
    objectKey('A collector', {
      walkObjects: objectKey('The walk', {
        when: has,
        emit: dictionaryKey('Name → path, {exists} or {path, transform}', {}),
      }),
    }),
  ),
  dedupeBy: stringListKey('Keep the first row for each value of these keys'),
  maxItems: numberKey('Keep this many rows'),
  walkObjects: objectKey('Search objects at any depth', {
    when: has,
    first: objectKey('The first value that is not empty', {
      path: stringKey('Where it is in an object'),
      transform,
      when: has,
      preferIncludes: stringKey('Favour a value that holds this'),
    }),
  }),
  path: stringKey('A path in the JSON'),
  transform,
};

export const RULE: KeySchemas = {
  css: stringKey('A CSS selector; a@href gives an attribute'),
  xpath: stringKey('An XPath 1.0 expression'),
  attribute: stringKey('Read this attribute, not the text'),
  all: booleanKey('Give every match as a list'),
  column: stringKey('The cell under this header of a table'),
  sole: booleanKey('Skip former prices and related items, and give nothing if the other matches disagree'),
  without: stringKey('With sole: a CSS selector for the parts of the text to leave out, such as a badge'),
  matching: stringKey('With sole or label: a regex that the value must match'),
  textNode: {
    description: "With sole: read the match's own text node of this number, from 1, or each",
    type: ['number', 'string'],
  },
  first: booleanKey('With sole or label: give the first of several values that disagree'),
  label: stringKey('The value after this label, whatever its letter case, punctuation or plural'),
  below: booleanKey('With label: read the table cell under the label'),
  within: stringKey('With label: a CSS selector for an element around the label'),
  part: stringKey('With label: a CSS selector for the first of several values, such as a'),
  selectorText: stringListKey('Text of the first of these selectors that has any'),
  meta: stringListKey('Content of a meta tag, by name or property'),
  jsonLd: stringListKey('A JSON-LD type and path, such as Product.offers.price'),
  state: stringListKey('A path in embedded state, such as __NEXT_DATA__.props.pageProps.id'),
  each: { ...referenceKey('rule'), description: 'A selector, JSON path or rule that gives the items of a list' },
  fields: { ...fields, description: 'The rules for one item of each' },
  firstOf: listKey('The first of these rules that gives a value', referenceKey('rule')),
  object: { ...fields, description: 'Nested rules' },
  value: anyKey('A constant; a string is a template'),
  regex: stringKey('The first match in the text or markup'),
  flags: stringKey('Regex flags; default: u'),
  group: scalarKey('Regex group; default: 1'),
  tokens: objectKey('The words that follow a marker', {
    after: stringKey('The marker'),
    while: stringKey('sourcePath: stop at a word that is no path'),
  }),
  sectionList: objectKey('Names in a run of text', {
    afterRegex: stringKey('Start after this match'),
    after: stringKey('Start after this text'),
    before: stringKey('End before this text'),
    knownPhrases: stringListKey('Names of several words'),
    rejectPrefixes: stringListKey('Drop names that start with these'),
    minLength: numberKey('Drop shorter names'),
  }),
  kind: stringKey('breadcrumbs, headingSections, docsitePlatform, docsiteVersion or mdnSignature'),
  selectors: stringListKey('For breadcrumbs'),
  rootSelectors: stringListKey('For headingSections'),
  contentChars: numberKey("For headingSections: the longest section's text"),
  ...WALK,
  transforms: transform,
  optional: booleanKey('A page may lack it: never render or wait for it'),
};
