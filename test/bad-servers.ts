import type { ServerResponse } from 'node:http';
import { gzipSync } from 'node:zlib';

/** Long enough to pass as the page in a client that does not detect truncation. */
const PARTIAL_HTML = `<!doctype html><title>Half</title><h1>Half</h1><p>${'Words of the first half. '.repeat(200)}`;
const HTML = { 'content-type': 'text/html' };
const GZIP = { ...HTML, 'content-encoding': 'gzip' };
const GZIP_BOMB = gzipSync(Buffer.alloc(20e6, ' '));

/** The `maxBytes` value under which `bomb` and `endless` fail quickly. */
export const MAX_BYTES = 1e6;

const createRawResponder = (text: string) => (response: ServerResponse) => void response.socket!.end(text);

/** Faulty responses, each with the error code expected in every mode. */
export const FAULTS: Record<string, [code: string, answer: (response: ServerResponse) => void]> = {
  reset: ['NETWORK_ERROR', (response) => response.writeHead(200, HTML).write(PARTIAL_HTML, () => response.destroy())],
  'reset-without-length': [
    'NETWORK_ERROR',
    ({ socket }) =>
      socket!.write(`HTTP/1.1 200 OK\r\ncontent-type: text/html\r\n\r\n${PARTIAL_HTML}`, () =>
        setTimeout(() => socket!.resetAndDestroy(), 100),
      ),
  ],
  'reset-text': [
    'NETWORK_ERROR',
    (response) => response.writeHead(200, { 'content-type': 'text/csv' }).write('a,b\n1,', () => response.destroy()),
  ],
  short: [
    'NETWORK_ERROR',
    createRawResponder(`HTTP/1.1 200 OK\r\ncontent-type: text/html\r\ncontent-length: 99999\r\n\r\n${PARTIAL_HTML}`),
  ],
  'two-lengths': [
    'NETWORK_ERROR',
    createRawResponder(`HTTP/1.1 200 OK\r\ncontent-length: 40\r\ncontent-length: 50\r\n\r\n${PARTIAL_HTML}`),
  ],
  'cut-gzip': [
    'NETWORK_ERROR',
    (response) => response.writeHead(200, GZIP).end(gzipSync(PARTIAL_HTML).subarray(0, -12)),
  ],
  part: [
    'NETWORK_ERROR',
    (response) =>
      response
        .writeHead(206, { ...HTML, 'content-range': `bytes 0-${PARTIAL_HTML.length - 1}/99999` })
        .end(PARTIAL_HTML),
  ],
  'not-http': ['NETWORK_ERROR', createRawResponder('220 mail server ready\r\n')],
  drip: [
    'TIMEOUT',
    (response) => {
      response.writeHead(200, HTML).write(PARTIAL_HTML);
      const timer = setInterval(() => response.write('.'), 100);
      response.on('close', () => clearInterval(timer));
    },
  ],
  loop: ['LIMIT_EXCEEDED', (response) => response.writeHead(302, { location: response.req.url }).end()],
  bomb: ['LIMIT_EXCEEDED', (response) => response.writeHead(200, GZIP).end(GZIP_BOMB)],
  endless: [
    'LIMIT_EXCEEDED',
    (response) => {
      const writeChunk = () => response.write(PARTIAL_HTML.repeat(20));
      response.writeHead(200, HTML).on('drain', writeChunk);
      writeChunk();
    },
  ],
  headers: [
    'LIMIT_EXCEEDED',
    createRawResponder(`HTTP/1.1 200 OK\r\nx-filler: ${'x'.repeat(600_000)}\r\n\r\n${PARTIAL_HTML}`),
  ],
  error: ['HTTP_ERROR', (response) => response.writeHead(500, HTML).end(PARTIAL_HTML)],
};
