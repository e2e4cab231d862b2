import type * as Unpdf from 'unpdf';

/** A run of text. `x` and `y` locate the start of its baseline, in a frame rotated so that it reads along `x`. */
export interface PdfTextItem {
  text: string;
  x: number;
  y: number;
  width: number;
  size: number;
  font: string;
  /** The writing direction on the displayed page, in quarter turns. */
  rotation: number;
  isRightToLeft: boolean;
}

export interface PdfWorkerData {
  unpdfUrl: string;
  cMapUrl: string;
}

/** The worker sends one message for each page, and then the metadata or an error. */
export type PdfWorkerMessage =
  | { items: PdfTextItem[]; isScanned: boolean }
  | { metadata: { title?: string | undefined; author?: string | undefined } }
  | { error: string };

type PdfJsPage = Awaited<ReturnType<Awaited<ReturnType<typeof Unpdf.getDocumentProxy>>['getPage']>>;

/** The worker's entry point. It is evaluated from its source text, so it may reference nothing outside itself. */
export function runPdfWorker(): void {
  const { parentPort, workerData } = process.getBuiltinModule('node:worker_threads');
  const { unpdfUrl, cMapUrl } = workerData as PdfWorkerData;
  const send = (message: PdfWorkerMessage): void => parentPort!.postMessage(message, []);
  /** A scan may have this much text, such as a page number or a scanner's stamp. */
  const maxStampLength = 100;
  /** Listing a page's images decodes them, so after this many scans in a row a sparse page is assumed to be one. */
  const maxVerifiedScans = 5;

  async function readItems(page: PdfJsPage): Promise<PdfTextItem[]> {
    const { Util } = await ((await import(unpdfUrl)) as typeof Unpdf).getResolvedPDFJS();
    const { transform } = page.getViewport({ scale: 1 });
    const items: PdfTextItem[] = [];
    const addItem = (text: string, matrix: number[], width: number, font: string, direction: string): void => {
      const [a, b, c, d, left, top] = Util.transform(transform, matrix) as number[];
      const rotation = (Math.round(Math.atan2(b!, a!) / (Math.PI / 2)) + (direction === 'ttb' ? 5 : 4)) % 4;
      const [x, y] = [
        [left!, top!],
        [top!, -left!],
        [-left!, -top!],
        [-top!, left!],
      ][rotation]!;
      const size = Math.hypot(c!, d!) || 1;
      if (text.trim() === '') return;
      items.push({ text, x: x!, y: y!, width, size, font, rotation, isRightToLeft: direction === 'rtl' });
    };
    for (const item of (await page.getTextContent()).items) {
      if (!('str' in item)) continue;
      addItem(item.str, item.transform, item.dir === 'ttb' ? item.height : item.width, item.fontName, item.dir);
    }
    // The values of form fields and typewriter annotations are not part of the page's content stream.
    for (const { subtype, rect, hidden, ...field } of await page.getAnnotations()) {
      const isChecked = field.fieldValue === (field.exportValue ?? field.buttonValue);
      const fieldText = field.fieldType === 'Btn' ? (isChecked && !field.pushButton ? '[x]' : '') : field.fieldValue;
      const value = subtype === 'FreeText' ? field.contentsObj?.str : subtype === 'Widget' ? fieldText : '';
      const text = [value ?? []].flat().join(', ');
      const matrix = [10, 0, 0, 10, rect[0], Math.max(rect[1] + 3, rect[3] - 12)];
      if (!hidden && !field.password) addItem(text, matrix, Math.min(rect[2] - rect[0], text.length * 5), '', 'ltr');
    }
    return items;
  }

  async function hasFullPageImage(page: PdfJsPage): Promise<boolean> {
    const { OPS } = await ((await import(unpdfUrl)) as typeof Unpdf).getResolvedPDFJS();
    const { fnArray, argsArray } = await page.getOperatorList();
    const { width, height } = page.getViewport({ scale: 1 });
    const imageOperators = [OPS.paintImageXObject, OPS.paintInlineImageXObject, OPS.paintImageMaskXObject];
    // An image fills the unit square, so its area is the determinant of the current transformation matrix.
    const savedAreas: number[] = [];
    let area = 1;
    return fnArray.some((operator, index) => {
      const args = argsArray[index];
      if (operator === OPS.save) savedAreas.push(area);
      else if (operator === OPS.restore) area = savedAreas.pop() ?? area;
      else if (operator === OPS.transform) area *= Math.abs(args[0] * args[3] - args[1] * args[2]);
      return imageOperators.includes(operator) && area > (width * height) / 2;
    });
  }

  async function readDocument(bytes: Uint8Array): Promise<void> {
    const { getDocumentProxy, getMeta } = (await import(unpdfUrl)) as typeof Unpdf;
    // PDF.js logs to standard output unless `verbosity` is 0.
    const document = await getDocumentProxy(bytes, { verbosity: 0, cMapUrl, cMapPacked: true });
    let consecutiveScans = 0;
    for (let pageNumber = 1; pageNumber <= document.numPages; pageNumber++) {
      const page = await document.getPage(pageNumber);
      const items = await readItems(page);
      const length = items.reduce((sum, { text }) => sum + text.length, 0);
      const isScanned =
        length === 0 ||
        (length < maxStampLength && (consecutiveScans >= maxVerifiedScans || (await hasFullPageImage(page))));
      consecutiveScans = isScanned ? consecutiveScans + 1 : 0;
      send({ items, isScanned });
      page.cleanup();
    }
    const { info } = await getMeta(document);
    await document.loadingTask.destroy();
    send({ metadata: { title: info.Title || undefined, author: info.Author || undefined } });
  }

  parentPort!.on('message', (bytes: Uint8Array) => {
    readDocument(bytes).catch(({ message }: Error) => send({ error: message }));
  });
}
