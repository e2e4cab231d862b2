import type { HttpRequest } from '../../network/types.ts';

export interface InPageResponse {
  url: string;
  status: number;
  headers: [string, string][];
  /** Base64. Absent when the body exceeds `maxBytes`. */
  body?: string;
}

/** Returns undefined when the request fails or redirects to another origin. */
export async function sendRequest(
  { url, ...init }: HttpRequest & { redirect?: 'manual' },
  maxBytes: number,
): Promise<InPageResponse | undefined> {
  const response = await fetch(url, { ...(init as RequestInit), mode: 'same-origin' }).catch(() => undefined);
  if (!response) return undefined;
  const metadata = { url: response.url, status: response.status, headers: [...response.headers] };
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    if ((size += chunk.length) > maxBytes) return metadata;
    chunks.push(chunk);
  }
  // A Blob would take a round trip to the browser process.
  const body = new Uint8Array(size);
  for (let offset = 0, index = 0; index < chunks.length; offset += chunks[index++]!.length)
    body.set(chunks[index]!, offset);
  return { ...metadata, body: body.toBase64() };
}
