import { hash } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { GleanerError, getErrorMessage } from '../../core/errors.ts';
import { isRecord } from '../../core/record.ts';
import { readTextFile } from '../../store/text-file.ts';
import type { FetchResponse } from '../../fetch/types.ts';
import type { Manifest } from '../compile.ts';

const VERSION = 1;

/** One recorded run of a manifest. */
export interface ManifestExample {
  url: string;
  /** The value of `{{npmRegistry}}`. */
  npmRegistry?: string;
  /** The requested hosts for which a token was configured, which `requiresToken` depends on. */
  tokenHosts?: string[];
  /** The run was stopped after this many records. */
  maxRecords?: number | undefined;
  responses: RecordedResponse[];
  result: unknown;
}

/** A request and its response. Keys with default values are omitted. */
export interface RecordedResponse {
  url: string;
  method?: string;
  requestBody?: string;
  status?: number;
  finalUrl?: string;
  contentType?: string;
  link?: string;
  json?: unknown;
  /** The body, or its lines. */
  text?: string | string[];
  /** What a render captured, and the pages that it clicked to. */
  responses?: FetchResponse['responses'];
  laterPages?: FetchResponse['laterPages'];
  /** Set when the request failed without a response. */
  error?: { code: string; message: string; httpStatus?: number };
}

export function getExamplePath({ file, name }: Pick<Manifest, 'file' | 'name'>): string {
  return join(dirname(file), `${name}.example.json`);
}

/** Examples that were recorded with a login contain private pages, so they are stored under `home`. */
export function getPrivateExamplePath({ file, name }: Pick<Manifest, 'file' | 'name'>, home: string): string {
  return join(home, 'examples', `${name}-${hash('sha256', resolve(file)).slice(0, 12)}.example.json`);
}

export function readExamples(path: string): ManifestExample[] {
  if (!existsSync(path)) return [];
  const throwUnreadable = (cause: string): never => {
    throw new GleanerError('FILE_UNREADABLE', `${path} ${cause}`);
  };
  let content: unknown;
  try {
    content = JSON.parse(readTextFile(path));
  } catch (error) {
    throwUnreadable(`is not JSON: ${getErrorMessage(error)}. Fix it, or delete it and record again.`);
  }
  const { version, examples } = isRecord(content) ? content : {};
  if (Number(version) > VERSION) throwUnreadable('is from a newer Gleaner. Upgrade to read it.');
  if (Number(version) === VERSION && Array.isArray(examples) && examples.every(isExample)) return examples;
  return throwUnreadable(`must hold "version": ${VERSION} and "examples", each with url, responses and result.`);
}

/** Adds an example to the file, replacing one with the same URL. */
export function saveExample(path: string, example: ManifestExample, isPrivate = false): void {
  const byUrl = new Map([...readExamples(path), example].map((item) => [item.url, item]));
  try {
    if (isPrivate) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const text = JSON.stringify({ version: VERSION, examples: [...byUrl.values()] }, null, 2);
    writeFileSync(path, `${text}\n`, { mode: isPrivate ? 0o600 : 0o666 });
  } catch (error) {
    throw new GleanerError('FILE_UNWRITABLE', `Cannot write ${path}: ${getErrorMessage(error)}. Check the directory.`);
  }
}

function isExample(value: unknown): value is ManifestExample {
  const hasUrl = (item: unknown): item is Record<string, unknown> => isRecord(item) && URL.canParse(item.url as string);
  return hasUrl(value) && 'result' in value && Array.isArray(value.responses) && value.responses.every(hasUrl);
}
