import { type Static, Type } from 'typebox';
import { fetchParameters, sourceParameters } from '../parameters.ts';
import { recordParameters } from '../record-parameters.ts';

const { Array, Boolean, Enum, Integer, Number, Object, Optional, Record, String, Union, Unknown } = Type;

const noAdditionalProperties = { additionalProperties: false };
const count = Optional(Integer({ minimum: 0 }));
const positive = Optional(Integer({ minimum: 1 }));
const flag = Optional(Boolean());
const name = Optional(String());

const section = Object(
  {
    name,
    start: String(),
    end: Optional(String()),
    includeStart: flag,
    includeEnd: flag,
    caseSensitive: flag,
    maxChars: positive,
  },
  noAdditionalProperties,
);

const excerpt = Object(
  { needle: String(), before: count, after: count, caseSensitive: flag, maxOccurrences: positive },
  noAdditionalProperties,
);

const regex = Object(
  {
    name,
    pattern: String(),
    flags: Optional(String()),
    captureGroup: Optional(Union([Integer({ minimum: 0 }), String()])),
    capture: Optional(Enum(['full', 'first', 'firstNonEmpty'])),
    includeContains: Optional(String()),
    dedupe: flag,
    sort: flag,
    maxMatches: positive,
    contextBefore: count,
    contextAfter: count,
  },
  noAdditionalProperties,
);

const filter = Object(
  {
    type: Enum(['heading', 'section', 'code-block', 'table', 'symbol']),
    name,
    pattern: Optional(String()),
    level: Optional(Integer({ minimum: 1, maximum: 6 })),
    language: Optional(String()),
  },
  noAdditionalProperties,
);

export const extractParameters = Object({
  action: Optional(
    Enum(
      [
        'selector',
        'css-extract',
        'xpath-extract',
        'regex-extract',
        'records',
        'product',
        'vertical',
        'list',
        'pattern',
        'cosine',
        'surface',
        'adhoc',
        'summarize',
      ],
      { description: 'Default: inferred from the other parameters' },
    ),
  ),
  ...sourceParameters,

  selector: Optional(String({ description: 'One selector, whose elements are returned' })),
  selectorType: Optional(Enum(['css', 'xpath', 'text'], { description: 'How to read selector (default: css)' })),
  selectors: Optional(
    Record(String(), String(), { description: 'Field name to CSS selector, or to XPath or regex if action says so' }),
  ),
  attribute: Optional(String({ description: 'Attribute to return in place of the text' })),
  limit: Optional(
    Integer({ minimum: 1, description: 'Matches returned (default: 10 for selector, 1 per field, 5 per regex)' }),
  ),
  autoSave: Optional(Boolean({ description: 'Remember what matched, for adaptive' })),
  adaptive: Optional(Boolean({ description: 'Find the element again when the selector matches nothing' })),
  identifier: Optional(String({ description: 'Name under which a match is remembered (default: the selector)' })),
  threshold: Optional(Number({ description: 'Minimum score, from 0 to 1, that adaptive accepts' })),
  flags: Optional(String({ description: 'regex-extract: regex flags, such as i' })),

  ...recordParameters,
  out: Optional(String({ description: 'Table to write: .csv, .jsonl, .json, .xlsx, .parquet or .sqlite' })),
  overwrite: Optional(Boolean({ description: 'Replace an out file that Gleaner did not write' })),

  extractor: Optional(String({ description: 'vertical: name of the manifest (default: the one that fits the URL)' })),

  format: Optional(
    Enum(['text', 'markdown', 'html', 'llm', 'json', 'raw'], {
      description: 'Form of the matched elements, or of the page that a text action reads',
    }),
  ),
  sourceFormat: Optional(
    Enum(['text', 'markdown', 'html', 'json'], { description: 'pattern, surface: how to read the source' }),
  ),
  onlyMainContent: Optional(Boolean({ description: 'Text actions: leave out navigation, footers and the like' })),

  sections: Optional(Array(section, { description: 'pattern: the text between a literal start and end' })),
  markers: Optional(Array(Union([String(), section]), { description: 'pattern: strings to locate' })),
  contains: Optional(Array(String(), { description: 'pattern: strings to test for; keeps results that hold one' })),
  excerpts: Optional(Array(excerpt, { description: 'pattern: the text around a needle' })),
  regexes: Optional(Array(regex, { description: 'pattern: regex matches, with groups and offsets' })),
  jsonPaths: Optional(
    Array(Union([String(), Object({ name, path: String() }, noAdditionalProperties)]), {
      description: 'pattern: JSONPath queries on a JSON source',
    }),
  ),
  include: Optional(
    Array(Union([String(), filter]), { description: 'pattern: CSS selectors to keep, or filters of parts to list' }),
  ),
  extractSchema: Optional(
    Union([Enum(['api-reference', 'changelog', 'faq', 'compatibility-table']), Record(String(), Unknown())], {
      description: 'pattern: preset filters, or a JSON Schema to fill from the named operations',
    }),
  ),
  length: Optional(
    Enum(['short', 'medium', 'long', 'full'], {
      description: 'pattern: cap each text at 500, 2,000 or 10,000 characters, or not at all',
    }),
  ),
  extract: Optional(
    Enum(['api-surface', 'symbol-ref'], { description: "A page's functions and classes, or the symbols in its code" }),
  ),

  query: Optional(String({ description: 'cosine: words to find the closest passages for' })),
  topN: Optional(Integer({ minimum: 1, description: 'cosine: passages returned (default: 5)' })),
  minScore: Optional(Number({ minimum: 0, maximum: 1, description: 'cosine: minimum score returned (default: 0)' })),

  prompt: Optional(String({ description: 'adhoc, summarize: what the model should look for' })),
  schema: Optional(Record(String(), Unknown(), { description: "adhoc: JSON Schema that the model's answer must fit" })),
  sentences: Optional(Integer({ minimum: 1, description: 'summarize: length in sentences (default: 3)' })),
  bullets: Optional(Integer({ minimum: 1, description: 'summarize: length in bullet points' })),
  provider: Optional(String({ description: "adhoc, summarize: a model adapter's id, auto (the default) or off" })),

  ...fetchParameters,
});

export type ExtractParams = Static<typeof extractParameters>;
export type ExtractAction = NonNullable<ExtractParams['action']>;
