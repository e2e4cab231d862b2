// Each repetition is bounded or ends at the next opener, so that a text full of openers stays linear.
const LINK_TEXT = String.raw`\[((?:\\.|[^[\]\\]|\[(?:[^[\]]|\[[^[\]]{0,80}\]){0,200}\]){0,400})\]`;
const LINK_TARGET = String.raw`(?:\((?:\\.|[^()\\]|\([^()]{0,200}\)){0,2000}\)|\[[\w -]{0,80}\])`;
const CODE = /(?<![\\`])`+([^`]+)`+/;
// Code comes first, since `a[b](c)` is no link. Nor is "[, a][, b]" in a signature.
const CODE_OR_LINK = new RegExp(String.raw`${CODE.source}|(?<!\\)(!?)(?!\[,)${LINK_TEXT}${LINK_TARGET}`, 'g');
const PERMALINK = /^\\?[#¶§🔗\u200b]?$/u;
const TAG = /(?<!\\)<\/?(?:a|img|b|i|em|strong|code|span|sup|sub|small|kbd)(?: [^<>]*)?>/g;
const EMPHASIS = /(?<![\\\w*])(\*{1,3}|_{1,3})(?=[^\s*_])((?:\\.|[^*_\\]|(?<=\w)_(?=\w)){1,400})(?<=\S)\1(?!\w)/g;

/** The plain text of inline Markdown, on one line. */
export function stripMarkdown(markdown: string): string {
  return stripLinks(markdown.replace(/\s+/g, ' '))
    .split(CODE)
    .map((fragment, index) => (index % 2 === 1 ? fragment : stripInlineMarkup(fragment)))
    .join('')
    .trim();
}

function stripLinks(markdown: string): string {
  return markdown.replace(CODE_OR_LINK, (whole, code: string | undefined, image: string, text: string) => {
    if (code) return whole;
    return image || PERMALINK.test(text) ? '' : stripLinks(text);
  });
}

function stripInlineMarkup(text: string): string {
  return text
    .replace(TAG, '')
    .replace(EMPHASIS, '$2')
    .replace(/\\([!-/:-@[-`{-~])/g, '$1');
}
