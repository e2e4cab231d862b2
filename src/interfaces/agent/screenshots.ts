import { readFileSync } from 'node:fs';
import type { BrowserData } from '../../tools/browser/browser.ts';
import type { Result } from '../../tools/tool.ts';

export interface ImageContent {
  type: 'image';
  data: string;
  mimeType: 'image/png';
}

/** About what a model is charged for one viewport. */
export const IMAGE_TOKENS = 1300;
/** Model APIs refuse a larger image, and with it every later turn of the conversation. */
const IMAGE_LIMITS = { bytes: 3_750_000, pixels: 8000 };

/** The last of a browser call's screenshots, at most `count`. The result's notes name the others. */
export function loadScreenshots({ data, notes }: Result<BrowserData>, count: number): ImageContent[] {
  const images: ImageContent[] = [];
  for (const path of (data.steps ?? [data]).flatMap(({ blobPath }) => blobPath ?? []).toReversed()) {
    const png = readFileSync(path);
    const longestSide = Math.max(png.readUInt32BE(16), png.readUInt32BE(20));
    if (images.length < count && png.length <= IMAGE_LIMITS.bytes && longestSide <= IMAGE_LIMITS.pixels) {
      images.unshift({ type: 'image', data: png.toString('base64'), mimeType: 'image/png' });
    } else {
      notes.push(`${path} is saved, but does not fit this reply. Take one screenshot a call, without fullPage.`);
    }
  }
  return images;
}
