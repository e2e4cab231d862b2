import { deflateSync } from 'node:zlib';

const JAPANESE_FONT = `<</Type/Font/Subtype/Type0/BaseFont/HeiseiMin-W3/Encoding/UniJIS-UCS2-H/DescendantFonts[
  <</Type/Font/Subtype/CIDFontType0/BaseFont/HeiseiMin-W3/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>
  /FontDescriptor<</Type/FontDescriptor/FontName/HeiseiMin-W3/Flags 6>>>>]>>`;
const RESOURCES = `<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/J${JAPANESE_FONT}>>>>`;

/**
 * A PDF with one page for each content stream, which the page references `repeatCount` times. Its fonts are `/F`
 * (Helvetica) and `/J` (Japanese, UniJIS-UCS2-H). `pageEntries` is added to each page's dictionary.
 */
export function createPdf(contents: string | string[], repeatCount = 1, pageEntries = '') {
  const pages = [contents].flat().map((content, index) => {
    const stream = deflateSync(content).toString('latin1');
    const id = 4 + 2 * index;
    return `${id} 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources${RESOURCES}${pageEntries}
/Contents[${`${id + 1} 0 R `.repeat(repeatCount)}]>> endobj
${id + 1} 0 obj <</Length ${stream.length}/Filter/FlateDecode>> stream
${stream}
endstream endobj`;
  });
  return Buffer.from(
    `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[${pages.map((_, index) => `${4 + 2 * index} 0 R`).join(' ')}]/Count ${pages.length}>> endobj
3 0 obj <</Title(Report)>> endobj
${pages.join('\n')}
trailer <</Root 1 0 R/Info 3 0 R>>`,
    'latin1',
  );
}

/** The operators that draw `text` at `x` from the left and `y` from the top. */
export const drawText = (text: string, x = 50, y = 50, size = 10) =>
  `BT /F ${size} Tf ${x} ${800 - y} Td (${text}) Tj ET\n`;

export const createTextPdf = (text: string) => createPdf(drawText(text));
