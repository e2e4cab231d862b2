import { type Static, Type } from 'typebox';
import { fetchParameters, sourceParameters } from '../parameters.ts';

const { Array, Boolean, Enum, Integer, Number, Object, Optional, String, Union } = Type;
const CLOSED = { additionalProperties: false };

/** Spread into the schema of every tool that searches lines; `searchLines` takes them. */
export const lineSearchParameters = {
  linesMatching: Optional(Union([Array(String()), String()], { description: 'Find the lines that hold these texts' })),
  contextLines: Optional(Integer({ minimum: 0, maximum: 1000, description: 'Lines around each match (default: 0)' })),
  caseSensitive: Optional(Boolean({ description: 'Match the letter case too' })),
};

const download = Object(
  { dir: Optional(String()), filename: Optional(String()), maxBytes: Optional(Integer({ minimum: 1 })) },
  CLOSED,
);

const comparison = Object(
  {
    snapshotName: Optional(String()),
    snapshotTag: Optional(String()),
    compareTag: Optional(String()),
    maxSnapshotAgeSeconds: Optional(Number({ minimum: 0 })),
  },
  CLOSED,
);

export const scrapeParameters = Object({
  ...sourceParameters,
  format: Optional(
    Enum(['markdown', 'text', 'llm', 'html', 'json', 'raw', 'ax-tree'], { description: 'Default: markdown' }),
  ),
  onlyMainContent: Optional(Boolean({ description: 'Leave out menus, footers and the like; outranks include' })),
  include: Optional(Union([Array(String()), String()], { description: 'CSS selectors of the parts to keep' })),
  exclude: Optional(Union([Array(String()), String()], { description: 'CSS selectors of the parts to remove' })),
  maxChars: Optional(Integer({ minimum: 1, description: 'Return only this much; a responseId holds the rest' })),
  ...lineSearchParameters,
  chunks: Optional(Boolean({ description: 'Also split the content between paragraphs' })),
  maxTokens: Optional(Integer({ minimum: 1, description: 'Size of a chunk (default: 500)' })),
  overlapTokens: Optional(Integer({ minimum: 0, description: 'Repeated from the chunk before (default: 50)' })),
  links: Optional(Boolean({ description: "Return the page's links" })),
  metadata: Optional(Boolean({ description: 'Return JSON-LD, microdata, OpenGraph and app state' })),
  store: Optional(Boolean({ description: 'Keep the result and its page under a responseId' })),
  followAlternates: Optional(Boolean({ description: "Read a near-empty page's alternate form (default: true)" })),
  followMetaRefresh: Optional(Boolean({ description: "Follow a near-empty page's meta refresh (default: true)" })),
  saveToFile: Optional(Union([Boolean(), download], { description: 'Download the URL to a file instead' })),
  snapshotName: Optional(String({ description: 'Save the content as a baseline for diff' })),
  snapshotTag: Optional(String({ description: 'Version label of that baseline' })),
  diff: Optional(Union([Boolean(), comparison], { description: 'Compare the content with a baseline' })),
  task: Optional(String({ description: 'summarize, or what a summary should cover; needs a model' })),
  sentences: Optional(Integer({ minimum: 1, description: 'Summarize in this many sentences' })),
  bullets: Optional(Integer({ minimum: 1, description: 'Summarize in this many bullet points' })),
  ...fetchParameters,
});

export type ScrapeParams = Static<typeof scrapeParameters>;
