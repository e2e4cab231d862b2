import type { Element } from 'domhandler';
import { micromark, type Options } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';
import { Page } from '../../../page/page.ts';
import { selectAll } from '../../../page/select.ts';
import { type Region, getWholePageRegion } from '../../region.ts';
import { getLinkUrl } from '../urls.ts';
import { isCodeBlock } from '../code.ts';
import { toMarkdown } from '../markdown.ts';
import { RegionWalker } from '../region-walker.ts';
import { toText } from '../text.ts';

/** The formatting context of a character. `blocks` is undefined inside a table, which may be unwrapped or flattened. */
interface CharacterContext {
  blocks: string | undefined;
  link: string;
  styles: string[];
}

const STYLES: Record<string, string> = { b: 'strong', dt: 'strong', i: 'em', s: 'del', strike: 'del' };
const RENDERED_TAGS =
  'html, head, body, p, br, hr, h1, h2, h3, h4, h5, h6, ul, ol, li, input, blockquote, pre, code, strong, em, del, a, img, table, thead, tbody, tr, th, td';

/** After a tight item's paragraph, micromark's HTML compiler goes on dropping line feeds, even inside a nested fence. */
const KEEP_CODE_LINES: NonNullable<Options['htmlExtensions']>[number] = {
  enter: {
    codeFencedFence() {
      this.setData('slurpAllLineEndings');
    },
  },
};

/** GFM with raw HTML let through, so that any which the writer leaks shows. Bare URLs stay text. */
export function renderMarkdown(markdown: string): string {
  const noBareLinks = { disable: { null: ['wwwAutolink', 'protocolAutolink', 'emailAutolink'] } };
  const options = {
    allowDangerousHtml: true,
    allowDangerousProtocol: true,
    htmlExtensions: [gfmHtml(), KEEP_CODE_LINES],
  };
  return micromark(markdown, { ...options, extensions: [gfm(), noBareLinks] });
}

/**
 * Writes a region as markdown, renders that with another program's parser, and describes the first difference: in
 * the words, in a block of code, or in the list, quote, heading, link or emphasis around any character.
 */
export function findRoundTripDifference(page: Page, region: Region): string | undefined {
  const rendered = new Page({ body: renderMarkdown(toMarkdown(page, region)) });
  const [leaked] = selectAll(rendered.document, `:not(${RENDERED_TAGS})`);
  if (leaked) return `markup: a <${leaked.name}> appeared`;
  const [before, after] = [
    new CharacterReader(page, region).read(),
    new CharacterReader(rendered, getWholePageRegion(rendered)).read(),
  ];
  const text = before.characters.join('');
  const textDifference =
    describeDifference(text, after.characters.join('')) ??
    describeDifference(getWords(region), getWords(getWholePageRegion(rendered)));
  if (textDifference) return `text: ${textDifference}`;
  const code = before.code.find((block) => !after.code.includes(block));
  if (code !== undefined) return `code: ${JSON.stringify(code.slice(0, 80))} changed`;
  const index = before.contexts.findIndex((context, at) => !isContextPreserved(context, after.contexts[at]!));
  if (index === -1) return undefined;
  const contexts = JSON.stringify([before.contexts[index], after.contexts[index]]);
  return `structure: at ${JSON.stringify(text.slice(index, index + 30))}, ${contexts}`;
}

/** Emphasis may be dropped where markdown cannot say it, but none may appear. */
function isContextPreserved(before: CharacterContext, after: CharacterContext): boolean {
  const hasSameBlocks = before.blocks === undefined || before.blocks === after.blocks;
  const hasSameLink = before.link === after.link || after.blocks?.endsWith('pre') === true;
  return hasSameBlocks && hasSameLink && after.styles.every((style) => before.styles.includes(style));
}

function getWords(region: Region): string {
  return toText(region).trim().replace(/\s+/g, ' ');
}

function describeDifference(before: string, after: string): string | undefined {
  if (before === after) return undefined;
  let index = 0;
  while (before[index] === after[index]) index++;
  const around = (text: string): string => JSON.stringify(text.slice(Math.max(0, index - 30), index + 30));
  return `${around(before)} became ${around(after)}`;
}

/** Lists each character of a region with its formatting context, and each code block. */
class CharacterReader extends RegionWalker {
  readonly characters: string[] = [];
  readonly contexts: CharacterContext[] = [];
  readonly code: string[] = [];
  readonly #page: Page;
  #context: CharacterContext = { blocks: '', link: '', styles: [] };

  constructor(page: Page, region: Region) {
    super(region);
    this.#page = page;
  }

  read(): this {
    this.walkRegion(() => {});
    return this;
  }

  protected writeSpace(): void {}

  protected writeText(text: string): void {
    for (const character of text.replace(/\s/g, '').split('')) {
      this.characters.push(character);
      this.contexts.push(this.#context);
    }
  }

  protected writeElement(element: Element): void {
    const outer = this.#context;
    this.#context = getChildContext(this.#page, element, outer);
    if (isCodeBlock(element)) {
      const { code } = this.readCode(element);
      // Parsers differ on whether a line of spaces in a list item keeps them.
      if (this.#context.blocks?.endsWith('pre') && code.trim()) this.code.push(code.replace(/^[ \t]+$/gm, ''));
      this.writeText(code);
    } else this.walkChildren(element);
    this.#context = outer;
  }
}

function getChildContext(page: Page, element: Element, outer: CharacterContext): CharacterContext {
  const name = isCodeBlock(element) ? 'pre' : element.name;
  if (name === 'a') return { ...outer, link: outer.link || decodePercents(getLinkUrl(page, element) ?? '') };
  const style = STYLES[name] ?? name;
  if (/^(?:strong|em|del)$/.test(style)) return { ...outer, styles: [...outer.styles, style] };
  if (outer.blocks === undefined || /h\d$/.test(outer.blocks)) return outer;
  if (name === 'table') return { ...outer, blocks: undefined };
  return /^(?:li|blockquote|pre|h[1-6])$/.test(name) ? { ...outer, blocks: `${outer.blocks} ${name}` } : outer;
}

function decodePercents(address: string): string {
  return address.replace(/%(?:25)*([\da-f]{2})?/gi, (_, hex?: string) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : '%',
  );
}
