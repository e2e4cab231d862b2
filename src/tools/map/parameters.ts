import { type Static, Type } from 'typebox';
import { fetchParameters } from '../parameters.ts';

const { Integer, Object, Optional, String } = Type;
const { sessionId, headers, userAgent, respectRobots, timeoutSeconds, proxy, archive, replay } = fetchParameters;

export const mapParameters = Object({
  url: String({ description: 'Any URL of the site, or of a sitemap' }),
  maxSitemaps: Optional(Integer({ minimum: 1, description: 'Sitemap files to read (default: 20)' })),
  sessionId,
  headers,
  userAgent,
  respectRobots,
  timeoutSeconds,
  proxy,
  archive,
  replay,
});

export type MapParams = Static<typeof mapParameters>;
