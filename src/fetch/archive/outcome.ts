import type { ErrorDetails } from '../../core/errors.ts';
import type { FetchResponse } from '../types.ts';

/** The JSON of a metadata record: a render, or the error that a request ended in. */
export type ArchivedOutcome =
  | { error: { code: string; message: string; details: ErrorDetails } }
  | {
      head: Pick<
        FetchResponse,
        'finalUrl' | 'redirects' | 'status' | 'headers' | 'notes' | 'discoveredUrls' | 'failedRequests' | 'axTree'
      >;
      /** The page, then each page that `paginate` clicked to. */
      states: ArchivedPageState[];
      /** The `captureResponses` of the render. */
      capturePatterns: readonly string[] | undefined;
    };

/** Each `key` names the record that holds the body. */
export interface ArchivedPageState {
  url: string;
  key: string;
  /** False for a body that Chromium did not render, such as JSON. */
  isDom: boolean;
  responses: { url: string; status: number; key: string }[] | undefined;
}
