import { hash } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { DebugCapture } from '../browser/render-job.ts';
import { createUnwritableError } from '../store/downloads.ts';
import type { FetchClient, FetchResponse } from './types.ts';

export interface DebugRecord {
  url: string;
  requestId: number;
  /** The error, or the missing fields. */
  reason: string;
  response: FetchResponse | undefined;
  capture: DebugCapture | undefined;
}

/** Writes `NAME.log`, `NAME.html` and, for a render, `NAME.png`. */
export async function saveDebugFiles(
  directory: string,
  { url, requestId, reason, response, capture }: DebugRecord,
  client: Pick<FetchClient, 'redact' | 'events'>,
): Promise<void> {
  const { host, pathname } = new URL(url);
  const slug = client.redact(host + pathname).replace(/[^\w-]+/g, '_');
  const base = join(directory, `${slug.slice(0, 80)}-${hash('sha256', url).slice(0, 8)}`);
  const body = response?.body ?? capture?.html;
  const summary = response ? `${response.status} ${response.finalUrl} (${response.mode})` : 'No response';
  const log = [url, summary, reason, ...(response?.notes ?? []), ...(capture?.consoleLog ?? [])].join('\n');
  const files = {
    log: client.redact(`${log}\n`),
    // latin1 maps each byte to one character, so that redaction leaves a body in any encoding intact.
    html:
      typeof body === 'string'
        ? client.redact(body)
        : body && Buffer.from(client.redact(Buffer.from(body).toString('latin1')), 'latin1'),
    png: capture?.screenshot,
  };
  try {
    await mkdir(directory, { recursive: true, mode: 0o700 });
    for (const [extension, content] of Object.entries(files)) {
      if (content !== undefined) await writeFile(`${base}.${extension}`, content, { mode: 0o600 });
    }
  } catch (error) {
    throw createUnwritableError(directory, error as Error);
  }
  client.events.publish({ type: 'debug.save', requestId, url, path: `${base}.log`, reason });
}
