import type { Element } from 'domhandler';
import { getAncestors } from '../../page/matcher.ts';
import type { Page } from '../../page/page.ts';
import { collapseWhitespace } from '../../page/text.ts';
import { isVisible } from '../../page/visibility.ts';
import { getPageAnalysis } from '../content/page-analysis.ts';
import { Kind } from '../content/tags.ts';
import { getPurposeNames } from '../metadata/byline-blocks.ts';
import { parseGtin } from './gtin.ts';
import { isInCard, type ProductBlock, type ProductRegion } from './region.ts';
import { computeNameOverlap, resolveImages } from './structured.ts';
import type { ProductStatement } from './types.ts';

const NUMBER = String.raw`\s?(?:#|no\b\.?|nr\b\.?|number|num\b\.?|code|id\b)`;
const SKU_LABEL =
  compileLabel(String.raw`sku(?:${NUMBER})?|(?:item|product|article|stock|catalog(?:ue)?|cat\.?|style)${NUMBER}|style(?=:)
art(?:ikel)?\.?[- ]?(?:nr\.?|nummer)|(?:produkt|bestell)-?(?:nummer|nr\.?)|r[ée]f(?:[ée]rence|erencia|\.)?|c[oó]d(?:igo|ice|\.)(?: (?:de |do )?\p{L}+)?
kod produktu|varenummer|tuotenumero|ürün kodu|артикул|арт\.|код товара|商品(?:番号|コード|编号)|品番|货号|상품 ?(?:코드|번호)`);
const GTIN_LABEL = compileLabel(String.raw`(?:gtin|ean|upc|isbn|jan)(?:-?1[234])?(?:${NUMBER})?|barcode|штрих-?код`);
const BRAND_LABEL = compileLabel(
  `brand(?: name)?|manufacturer|marke|hersteller|marque|marca|merk|marka|märke|бренд|производитель|ブランド|メーカー|品牌|브랜드`,
);
/** Negations first, because they contain the positive phrases. */
const AVAILABILITY_PHRASES: [availability: string, pattern: RegExp][] = [
  [
    'OutOfStock',
    /out[- ]of[- ]stock|not in stock|sold[- ]out|unavailable|not available|ausverkauft|nicht (?:mehr )?(?:lieferbar|verfügbar|vorrätig|auf lager)|rupture de stock|épuisé|indisponible|agotado|esaurito|esgotado|uitverkocht|niet op voorraad|niedostępny|нет в наличии|在庫(?:切れ|なし)|売り切れ|缺货|품절/i,
  ],
  ['PreOrder', /pre-?order|vorbestell|précommande|предзаказ/i],
  ['BackOrder', /back-?order/i],
  [
    'InStock',
    /in[- ]stock|auf lager|vorrätig|sofort (?:lieferbar|verfügbar)|en stock|disponibile|em estoque|op voorraad|i lager|в наличии|在庫あり|有货/i,
  ],
];
const MAX_STATUS_DISTANCE = 40;
const MAX_IMAGES = 100;

/** A label starts its line or follows a separator, and ends with a colon or a space. */
function compileLabel(lines: string): RegExp {
  return new RegExp(
    String.raw`(?:^|[|•·(/]\s?|\s(?=\S+(?: \S+)?\s?[:#]))(?:${lines.replaceAll('\n', '|')})(?:\s?[:：#]+\s?|\s|$)`,
    'iu',
  );
}

/** Reads the labelled values, the stock status and the images that are displayed for the page's own product. */
export function readVisibleDetails(page: Page, region: ProductRegion): ProductStatement {
  const lines = region.blocks
    .filter(({ wordCount }) => wordCount <= 20)
    .map((block) => ({ block, text: getLineText(block) }));
  const isOwn = ({ box, texts }: ProductBlock): boolean =>
    isVisible(texts[0]!.parent as Element) && !isInCard(page, region, box);
  const readLabelled = (label: RegExp, parse: (value: string) => string | undefined): string | undefined => {
    for (const [index, { block, text }] of lines.entries()) {
      const match = label.exec(text);
      if (!match || block.distance < -10) continue;
      // In a table or a definition list, the value is the next block.
      const next = lines[index + 1]?.block.distance === block.distance + 1 ? lines[index + 1]!.text : '';
      const value = parse(text.slice(match.index + match[0].length) || next.replace(/^: ?/, ''));
      if (value && isOwn(block)) return value;
    }
    return undefined;
  };
  const readNamed = (name: RegExp, parse: (value: string) => string | undefined): string | undefined =>
    lines
      .values()
      .filter(
        ({ block }) => block.distance >= -4 && block.distance <= 20 && block.distance !== 0 && block.wordCount <= 4,
      )
      .filter(
        ({ block }) =>
          getAncestors(block.texts[0]!, 2).some((element) => name.test(getPurposeNames(element))) && isOwn(block),
      )
      .map(({ text }) => parse(text))
      .find(Boolean);
  const status = lines.find(({ block, text }) => isStatusLine(block) && parseAvailability(text) && isOwn(block));
  return {
    source: 'page',
    name: region.name,
    sku:
      readLabelled(SKU_LABEL, parseSku) ??
      readNamed(/\bsku\b|[-_]sku\b/, (text) => (text.includes(' ') ? undefined : parseSku(text))),
    gtin: readLabelled(GTIN_LABEL, (text) => parseGtin(/^[\d-]+/.exec(text)?.[0])),
    brand: readLabelled(BRAND_LABEL, parseBrand) ?? readNamed(/brand|vendor|manufacturer/, parseBrand),
    availability: status && parseAvailability(status.text),
    images: findImages(page, region),
  };
}

function getLineText({ texts }: ProductBlock): string {
  return collapseWhitespace(texts.map(({ data }) => data).join(' '));
}

function parseSku(text: string): string | undefined {
  const [code] = /^[\p{L}\d][\w./-]{2,39}(?![\p{L}\d])/u.exec(text.replace(/^[#:]\s?/, '')) ?? [];
  return code && /\d|^[A-Z]+[-_][A-Z]/.test(code) ? code.replace(/[./-]+$/, '') : undefined;
}

function parseBrand(text: string): string | undefined {
  const name = text.split(/ [|•·] | \S+ ?:/, 1)[0]!.replace(/^by /i, '');
  const isName =
    /^[\p{Lu}\p{Lo}\d]/u.test(name) &&
    name.split(' ').length <= 3 &&
    !/[:#?]|warranty|part\b|info|website|new$/i.test(name);
  return isName && !BRAND_LABEL.test(name) ? name : undefined;
}

function isStatusLine({ distance, wordCount }: ProductBlock): boolean {
  return distance >= -3 && distance !== 0 && distance <= MAX_STATUS_DISTANCE && wordCount <= 8;
}

function parseAvailability(text: string): string | undefined {
  // "Notify me when back in stock" states no status.
  return /\bwhen\b|\bif\b|\?/i.test(text)
    ? undefined
    : AVAILABILITY_PHRASES.find(([, pattern]) => pattern.test(text))?.[0];
}

/** Returns the images near the name whose `alt` repeats it, or that are in a gallery. */
function findImages(page: Page, region: ProductRegion): string[] | undefined {
  const { name, nameBox } = region;
  if (!name || !nameBox) return undefined;
  const { boxes, elements } = getPageAnalysis(page).layout;
  const urls = boxes
    .filter((box) => box.kind === Kind.image && Math.abs(box.firstBlock - nameBox.firstBlock) <= 15)
    .slice(0, MAX_IMAGES)
    .filter((box) => {
      const image = elements[box.index] as Element;
      const names = [box, box.parent, box.parent.parent].map(({ index }) =>
        index > 0 ? getPurposeNames(elements[index] as Element) : '',
      );
      const isProductImage =
        computeNameOverlap(name, image.attribs.alt ?? '') >= 0.6 ||
        /gallery|(?:product|main).{0,2}(?:im(?:a?g)|photo|media)/.test(names.join(' '));
      return isProductImage && !isInCard(page, region, box);
    })
    .map(({ index }) => (elements[index] as Element).attribs)
    .map((attribs) => attribs['data-src'] ?? attribs.src);
  return resolveImages(page, urls);
}
