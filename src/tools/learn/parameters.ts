import { type Static, Type } from 'typebox';
import { fetchParameters } from '../parameters.ts';

const { Array, Boolean, Enum, Integer, Number, Object, Optional, Record, String, Union } = Type;
const { sessionId, headers, userAgent, respectRobots, timeoutSeconds, proxy, archive, replay, waitFor, locale } =
  fetchParameters;

export const learnParameters = Object({
  url: String({ description: 'Page to learn from' }),
  name: Optional(String({ description: "The manifest's name (default: from the host)" })),
  examples: Optional(
    Record(String(), Union([String(), Number(), Boolean()]), {
      description: "Field name → its value on that page (default: propose the page's main list)",
    }),
  ),
  also: Optional(Array(String(), { maxItems: 20, description: 'Other pages of the same kind to check against' })),
  siblings: Optional(
    Integer({
      minimum: 0,
      maximum: 20,
      description: 'Similar pages to find and check against, without `also` (default: 3; with a login, 0)',
    }),
  ),
  list: Optional(Boolean({ description: 'Whether the examples are one item of a list (default: detect it)' })),
  overwrite: Optional(Boolean({ description: 'Replace a manifest of this name' })),
  mode: Optional(Enum(['auto', 'fast', 'browser'], { description: 'auto (the default) renders only if necessary' })),
  sessionId,
  headers,
  userAgent,
  respectRobots,
  timeoutSeconds,
  proxy,
  archive,
  replay,
  waitFor,
  locale,
});

export type LearnParams = Static<typeof learnParameters>;
