import { Worker } from 'node:worker_threads';
import { GleanerError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { resolveVendoredFile } from '../../core/vendored-files.ts';
import type { Page } from '../../page/page.ts';
import { FontStatistics, type LayoutBlock, layOutPage, renderPagesAsHtml } from './layout.ts';
import { type PdfTextItem, type PdfWorkerData, type PdfWorkerMessage, runPdfWorker } from './worker.ts';

export interface PdfDocument {
  /** The content of each page, as HTML. */
  pages: string[];
  /** The numbers, from 1, of the pages that are scans, are blank, or use a font whose text cannot be decoded. */
  unreadPages: number[];
  metadata: { title?: string | undefined; author?: string | undefined };
}

const MEMORY_POLL_INTERVAL_MS = 100;
const IDLE_TIMEOUT_MS = 5000;

/** A font without a Unicode mapping yields control characters and private-use code points. */
const UNDECODED_CHARACTER = /[\p{Cc}\p{Co}\ufffd]/gu;
const MAX_UNDECODED_SHARE = 0.2;

/** A small PDF can decompress to gigabytes or never finish, so PDF.js runs in a worker that can be terminated. */
let worker: Worker | undefined;
let idleTimer: NodeJS.Timeout | undefined;
let queue: Promise<unknown> = Promise.resolve();

export function readPdf(page: Page): Promise<PdfDocument> {
  return page.memoize(enqueueRead);
}

function enqueueRead(page: Page): Promise<PdfDocument> {
  const result = queue.then(async () => {
    clearTimeout(idleTimer);
    worker ??= startWorker();
    const document = await readInWorker(worker, page);
    idleTimer = setTimeout(terminateWorker, IDLE_TIMEOUT_MS).unref();
    return document;
  });
  queue = result.catch(terminateWorker);
  return result;
}

function startWorker(): Worker {
  const workerData: PdfWorkerData = {
    unpdfUrl: import.meta.resolve('unpdf'),
    // CJK fonts need Adobe's CMaps.
    cMapUrl: `${resolveVendoredFile('pdfjs-dist', 'cmaps')}/`,
  };
  const started = new Worker(`(${String(runPdfWorker)})()`, { eval: true, workerData, execArgv: [] });
  started.on('error', () => {}).unref();
  return started;
}

function terminateWorker(): void {
  void worker?.terminate();
  worker = undefined;
}

async function readInWorker(thread: Worker, { body, url = 'the file' }: Page): Promise<PdfDocument> {
  const { promise, resolve, reject } = Promise.withResolvers<PdfDocument>();
  const fail = (cause: string, code: 'LIMIT_EXCEEDED' | 'UNSUPPORTED_CONTENT' = 'LIMIT_EXCEEDED'): void =>
    reject(new GleanerError(code, `Cannot read ${url} as a PDF (${cause}). Download it with \`saveToFile\`.`));
  const failOnMemory = (): void => fail(`it needs more than ${LIMITS.pdfMemoryBytes / 2 ** 20} MiB of memory`);
  const startTimeout = (seconds: number, subject: string): NodeJS.Timeout =>
    setTimeout(() => fail(`${subject} takes more than ${seconds} s`), seconds * 1000);
  using _documentTimeout = startTimeout(LIMITS.pdfSeconds, 'it');
  using pageTimeout = startTimeout(LIMITS.pdfPageSeconds, 'one page');
  using _memoryPoll = setInterval(() => {
    thread.getHeapStatistics().then(
      (heap) => heap.used_heap_size + heap.external_memory > LIMITS.pdfMemoryBytes && failOnMemory(),
      // It rejects while the worker is starting, and after an error, which is handled below.
      () => {},
    );
  }, MEMORY_POLL_INTERVAL_MS);

  const pages: LayoutBlock[][] = [];
  const unreadPages: number[] = [];
  const statistics = new FontStatistics();
  let textLength = 0;
  thread.on('message', (message: PdfWorkerMessage) => {
    pageTimeout.refresh();
    if ('error' in message) return fail(message.error, 'UNSUPPORTED_CONTENT');
    if ('metadata' in message) return resolve({ pages: renderPagesAsHtml(pages, statistics), unreadPages, ...message });
    const { items, isScanned } = message;
    for (const { text } of items) textLength += text.length;
    if (textLength > LIMITS.bodyBytes) return fail(`its text exceeds ${LIMITS.bodyBytes / 2 ** 20} MiB`);
    statistics.add(items);
    pages.push(layOutPage(items));
    if (isScanned || isUndecoded(items)) unreadPages.push(pages.length);
  });
  const handleCrash = ({ code, message }: NodeJS.ErrnoException): void =>
    code === 'ERR_WORKER_OUT_OF_MEMORY' ? failOnMemory() : fail(message, 'UNSUPPORTED_CONTENT');
  thread.once('error', handleCrash);
  thread.postMessage(new Uint8Array(Buffer.from(body)), []);
  return await promise.finally(() => thread.removeAllListeners('message').off('error', handleCrash).unref());
}

function isUndecoded(items: PdfTextItem[]): boolean {
  const text = items.map((item) => item.text).join('');
  return text.replace(UNDECODED_CHARACTER, '').length < text.length * (1 - MAX_UNDECODED_SHARE);
}

/** A note that names the pages whose text is missing from the result. */
export function describeUnreadPages({ pages, unreadPages }: PdfDocument): string | undefined {
  if (unreadPages.length === 0) return undefined;
  const ranges: [first: number, last: number][] = [];
  for (const pageNumber of unreadPages) {
    const range = ranges.at(-1);
    if (range?.[1] === pageNumber - 1) range[1] = pageNumber;
    else ranges.push([pageNumber, pageNumber]);
  }
  const list = ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(', ');
  const subject =
    unreadPages.length === 1 ? `Page ${list} of ${pages.length} has` : `Pages ${list} of ${pages.length} have`;
  return `${subject} no text layer that can be read (a scan, a blank page or an unmapped font). Gleaner has no OCR.`;
}
