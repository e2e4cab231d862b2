import { type Static, Type } from 'typebox';
import { lineSearchParameters } from '../scrape/parameters.ts';

const { Integer, Object, Optional, String } = Type;

export const resultParameters = Object({
  responseId: Optional(String({ description: 'Stored result to read' })),
  jobId: Optional(String({ description: 'Job whose record to read' })),
  snapshotUrl: Optional(String({ description: 'Page whose snapshots to list' })),
  snapshotName: Optional(String({ description: 'Only the snapshots with this name' })),
  snapshotTag: Optional(String({ description: 'Only the snapshots with this tag' })),
  sessionId: Optional(String({ description: 'Session that the snapshots were saved under' })),
  offset: Optional(Integer({ minimum: 0, description: 'Read the text from this character' })),
  length: Optional(Integer({ minimum: 1, description: 'Read this many characters' })),
  ...lineSearchParameters,
});

export type ResultParams = Static<typeof resultParameters>;
