import { VALUE_TYPES } from '../../extract/values/types.ts';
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
import { throwIf, extract, fields, clean, REQUEST, requests, RULE } from './rule-keys.ts';
import { chainSteps, workflowSteps } from './step-keys.ts';

const paginate = objectKey('Read further pages and join their lists', {
  next: { ...referenceKey('rule'), description: 'The next link: a selector, a $ path, a rule, or link-header' },
  click: { ...referenceKey('rule'), description: 'A selector for the button that loads more or shows the next page' },
  param: stringKey('The query parameter or {{name}} that takes the page number or cursor'),
  cursor: { ...referenceKey('rule'), description: 'Where a response names the next cursor' },
  start: numberKey('The first number; default: 1'),
  step: numberKey('What each page adds to it; default: 1'),
  while: { ...referenceKey('rule'), description: 'Go on only while this is true or has a value' },
  maxPages: numberKey('Default: 10, or no limit in a crawl of `records`'),
  list: stringListKey('The output keys to join; default: the lists of records'),
});

const adaptive: KeySchema = {
  ...objectKey('Relocate selectors that stop matching', { threshold: numberKey('The least score, from 0 to 1') }),
  type: ['boolean', 'object'],
};

const ONE_REQUEST: KeySchemas = { request: referenceKey('request'), paginate };
const RULED: KeySchemas = { ...ONE_REQUEST, fields, clean, adaptive };
const CODE: KeySchemas = {
  languages: stringListKey('typescript, javascript, python or rust; default: all'),
  extensions: stringListKey('File extensions; default: all'),
  includePrivate: booleanKey('Keep names that start with _; default: true'),
  maxExports: numberKey('Keep this many entries'),
  maxExamples: numberKey('Keep this many examples of each'),
};

const extractList = objectKey(
  'One record for each item of a list',
  {
    path: stringKey('A $ path to the list'),
    fields: extract,
    as: stringKey('Output name; default: items'),
    omitUndefined: booleanKey('Absent keys are always left out'),
  },
  'path',
  'fields',
);

function createRecipeSchema(inputs: KeySchemas): KeySchema {
  const primitive = stringKey('The engine, such as http.jsonResource or html.extract');
  return {
    properties: {
      ...inputs,
      recipe: objectKey(
        'The primitive and its inputs',
        { primitive, profile: anyKey('Unused'), result: anyKey('A projection'), throwIf, ...inputs },
        'primitive',
      ),
    },
    required: ['recipe'],
  };
}

const RECIPE_INPUTS: KeySchemas = { ...RULED, ...CODE, extract, requests };

/** What `steps` holds depends on the primitive. */
export const RECIPES = {
  workflow: createRecipeSchema({ ...RECIPE_INPUTS, steps: workflowSteps }),
  other: createRecipeSchema({ ...RECIPE_INPUTS, steps: chainSteps }),
};

/** The keys of each kind, beside `COMMON`. */
export const KINDS: Record<string, KeySchema> = {
  'api-json': {
    properties: { steps: chainSteps, ...ONE_REQUEST, extract, extractList, extractListWrapper: extract },
    required: ['request'],
  },
  'api-json-aggregate': { properties: { requests, extract }, required: ['requests', 'extract'] },
  'api-json-chain': { properties: { steps: chainSteps, extract }, required: ['steps', 'extract'] },
  'api-xml': { properties: { ...ONE_REQUEST, extract }, required: ['request', 'extract'] },
  selector: {
    properties: {
      ...ONE_REQUEST,
      adaptive,
      extract: dictionaryKey('Output name → selector or field rule', {
        ...objectKey('A rule', RULE),
        type: ['string', 'object'],
      }),
    },
    required: ['request', 'extract'],
  },
  pattern: {
    properties: { ...ONE_REQUEST, extract: dictionaryKey('Output name → regex', stringKey('A regex')) },
    required: ['request', 'extract'],
  },
  'html-extract': {
    properties: { ...RULED, render: booleanKey('false: read the page as it is served, and never render it') },
    required: ['fields'],
  },
  'text-extract': { properties: RULED, required: ['fields'] },
  'http-workflow': { properties: { steps: workflowSteps, extract }, required: ['steps'] },
  'code-extract': { properties: CODE },
  recipe: RECIPES.other,
  builtin: {
    properties: { handler: { ...stringKey('Reserved: builtin.<name>'), pattern: '^builtin\\.' } },
    required: ['handler'],
  },
};

/** The keys that apply to the output of the manifest, and to that of each `follow`. */
const OUTPUT_KEYS: KeySchemas = {
  browserSteps: listKey('Steps that run before the page is read, as in the `steps` parameter', {
    type: ['string', 'object'],
  }),
  records: stringKey('The output key whose items are the records'),
  follow: referenceKey('follow'),
  throwIf,
  throwUnless: objectKey(
    'Fail when a value of the result is blank',
    { path: stringKey('Where to look in the result'), message: stringKey('What that means') },
    'path',
  ),
  noteIf: listKey(
    'Add a note when a value is set',
    objectKey(
      'A note',
      { path: stringKey('Where to look, as for throwIf'), message: stringKey('Template') },
      'path',
      'message',
    ),
  ),
  limits: dictionaryKey(
    'Output name → its limit',
    objectKey('A limit', { maxChars: numberKey('Cut a longer string'), maxItems: numberKey('Cut a longer list') }),
  ),
  outputSchema: { description: 'A JSON Schema that the result must match, before `follow` adds to it', type: 'object' },
};

/** Defaults for the crawl parameters of the same names. */
export const CRAWL_KEYS: KeySchemas = {
  columns: { ...stringListKey('Exactly these columns, in this order'), items: { type: 'string' } },
  key: { ...stringListKey('The columns that identify a row, for `changes`'), items: { type: 'string' } },
  download: stringKey('The field of a record that holds the URLs of its files'),
  require: { ...stringListKey('Columns that must be filled: name, or name=0.95'), items: { type: 'string' } },
  minRows: numberKey('Fail with fewer records'),
  maxErrorRate: numberKey('Fail if a larger share of pages fails'),
};

export const COMMON_KEYS = {
  type: 'object',
  required: ['name', 'kind', 'description', 'urlPatterns'],
  properties: {
    name: {
      ...stringKey('A letter, then letters, digits, _ or -; at most 64 in all'),
      pattern: '^[A-Za-z][A-Za-z0-9_-]{0,63}$',
    },
    kind: { description: 'How it gets its data', enum: Object.keys(KINDS) },
    description: { ...stringKey('What it extracts, in a few words'), minLength: 1 },
    urlPatterns: listKey('The URLs that it takes, such as https://shop.example/item/:id', { type: 'string' }),
    version: numberKey("The format's version: 1"),
    order: numberKey("Its place in its layer's listing"),
    matchOptions: objectKey('Adjusts the captures of a matched URL', {
      defaults: dictionaryKey('Values for missing captures', scalarKey()),
      query: dictionaryKey(
        'Captures from the query',
        objectKey('A capture', {
          from: stringKey('The parameter; default: the same name'),
          default: scalarKey('If it is missing'),
          enum: stringListKey('Refuse other values'),
        }),
      ),
      constraints: dictionaryKey('Capture → a regex that it must match, if it is present', stringKey('A regex')),
      exclude: dictionaryKey('Refuse these values of a capture', stringListKey()),
    }),
    ...OUTPUT_KEYS,
    ...CRAWL_KEYS,
    captureResponses: stringListKey("URL globs of the page's own JSON responses, which become @.responses"),
    types: dictionaryKey('Field name → the type that its value is converted to', { enum: VALUE_TYPES }),
    rateLimit: objectKey(
      "The service's limit on requests",
      {
        requests: numberKey('How many requests may start in any period of `seconds`'),
        seconds: numberKey('Default: 1'),
        requestsWithContact: numberKey('Replaces `requests` when config.yaml sets `contact`'),
        backoff: stringKey('The path at which a JSON response gives the seconds to pause'),
      },
      'requests',
    ),
    preview: objectKey('The short text that stands for a result', {
      field: stringKey('Output name'),
      firstLine: booleanKey('Only its first line'),
    }),
    requirements: objectKey('What it needs', {
      requiresBrowser: booleanKey('Use browser mode unless the call names a mode'),
      requiresLLM: booleanKey('Shown in the listing'),
      requiresCloud: booleanKey('Shown in the listing'),
    }),
    capabilities: stringListKey('Labels for the listing'),
    options: dictionaryKey('Notes for readers; they have no effect', {}),
  },
} satisfies KeySchema;

export const DEFINITIONS: KeySchemas = {
  follow: objectKey(
    "Read each record's detail page, and add its values to the record",
    {
      url: stringKey('The field of the record that holds the URL, or a template of its fields'),
      fields: { ...fields, description: 'Rules for an HTML page; a plain string is a selector' },
      extract: { ...extract, description: 'Expressions for a JSON response' },
      clean,
      paginate,
      ...OUTPUT_KEYS,
    },
    'url',
  ),
  request: objectKey('The request to make', REQUEST, 'urlTemplate'),
  rule: { description: 'A field rule', properties: RULE, additionalProperties: false, items: referenceKey('rule') },
};
