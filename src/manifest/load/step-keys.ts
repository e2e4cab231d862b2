import {
  type KeySchema,
  type KeySchemas,
  stringKey,
  booleanKey,
  anyKey,
  scalarKey,
  stringListKey,
  listKey,
  dictionaryKey,
  referenceKey,
  objectKey,
} from './schema-builders.ts';
import { headers, transform, extract, fields, requests, WALK, RULE } from './rule-keys.ts';

const CONDITIONS: KeySchemas = {
  when: stringKey('Run only if this scope path has a value'),
  unless: stringKey('Run only if it has none'),
};

export const chainSteps: KeySchema = {
  ...listKey(
    'Run in order; each sees what the earlier ones stored',
    objectKey('A step', {
      ...CONDITIONS,
      requests,
      request: referenceKey('request'),
      fields: { ...fields, description: 'Rules for the input page as it is served, in place of request' },
      select: stringKey('A $ path in the response, or an @ path in the scope'),
      find: objectKey('Choose one item of a list', {
        where: stringListKey('The path to compare'),
        equals: scalarKey('Template'),
        include: stringListKey('Another path to compare, and what a template shows for the item'),
        transform: stringKey('slugVariants: compare slugs too'),
        errorMessage: stringKey('Template'),
      }),
      as: stringKey('Scope name for the result'),
    }),
  ),
  minItems: 1,
};

const STEP: KeySchemas = { ...CONDITIONS, as: stringKey('Scope name for the result') };
const FROM: KeySchemas = { ...STEP, from: stringKey('Scope path of the input') };
const URL_KEYS: KeySchemas = {
  url: stringKey('URL template'),
  urlFrom: stringKey('Scope path of the URL; outranks url'),
  stripTranscriptFormat: booleanKey('Remove &fmt=srv3 from the URL'),
};
const optional = booleanKey('Go on if it fails');

const WORKFLOW_STEP: KeySchemas = {
  fetchText: objectKey('GET text', {
    ...STEP,
    ...URL_KEYS,
    headers,
    optional,
    preferPage: booleanKey('Fetch it as a page, which may be rendered'),
  }),
  postJson: objectKey('POST JSON', {
    ...STEP,
    ...URL_KEYS,
    headers,
    optional,
    body: anyKey('A map whose strings are templates'),
  }),
  tryJson: objectKey('GET JSON from the first endpoint that gives it', {
    ...STEP,
    endpoints: listKey('Tried in order', {
      ...objectKey('An endpoint', {
        ...CONDITIONS,
        ...URL_KEYS,
        requiresToken: booleanKey(
          'Try it only if config.yaml has a token for its host; robots.txt then does not apply',
        ),
      }),
      type: ['object', 'string'],
    }),
    endpointAs: stringKey('Scope name for the URL that answered'),
    finalUrlAs: stringKey('Scope name for that URL after redirects'),
    onStatus: dictionaryKey(
      'Status → the error that it means',
      objectKey('An error', {
        code: stringKey('Default: HTTP_<status>'),
        message: stringKey('Its message'),
        retryable: booleanKey('Default: false'),
      }),
    ),
    fallback: anyKey('A projection to store when no endpoint answers'),
    continueOnError: booleanKey('Try the next endpoint after any failure'),
    optional,
    headers,
  }),
  regex: objectKey(
    'The first match in a text',
    {
      ...FROM,
      pattern: stringKey('The regex'),
      flags: RULE.flags!,
      group: RULE.group!,
      default: anyKey('Stored when nothing matches'),
      required: booleanKey('Fail when nothing matches'),
    },
    'pattern',
  ),
  readable: objectKey("A page's main content", {
    ...FROM,
    urlFrom: stringKey("Scope path of the page's URL"),
    optional,
  }),
  select: objectKey('A part of a value', { ...FROM, path: stringKey('A path in it'), transform }),
  transform: objectKey('A transformed value', {
    ...FROM,
    transform,
    trackFrom: stringKey('Scope path of the caption track'),
  }),
  jsonWalk: objectKey('Search JSON at any depth', { ...FROM, ...WALK, rule: objectKey('The walk', WALK) }),
  extract: { ...extract, description: 'A projection; ends the workflow' },
  ...CONDITIONS,
};

export const workflowSteps: KeySchema = {
  ...listKey('Run in order', objectKey('A step, with one type key', WORKFLOW_STEP)),
  minItems: 1,
};
