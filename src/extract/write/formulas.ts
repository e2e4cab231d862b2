import type { Page } from '../../page/page.ts';

/** TeX between the delimiters of MathJax and KaTeX. Each alternative stops at the next opener, so matching is linear. */
const TEX_SPAN =
  /(\$\$[^$]+\$\$|\\\((?:[^\\]|\\[^()])+\\\)|\\\[(?:[^\\]|\\[^[\]])+\\\]|\\begin\{[a-z*]+\}(?:[^\\]|\\(?!begin|end))+\\end\{[a-z*]+\}|(?<!\\)\$(?=[^\s$\d])[^$]*[^\s$\\]\$(?!\d))/;
const TEX_SYNTAX = /\\[a-z]{2}|[_^]\{/i;

/** Splits text into prose, at even indexes, and TeX formulas that a script would typeset, at odd indexes. */
export function splitFormulas(page: Page, text: string): string[] | undefined {
  if (!/[$\\]/.test(text) || text.length > 100_000) return undefined;
  const parts = text.split(TEX_SPAN);
  if (parts.length === 1) return undefined;
  return parts.some((part, index) => index % 2 === 1 && TEX_SYNTAX.test(part)) || page.memoize(loadsMathRenderer)
    ? parts
    : undefined;
}

function loadsMathRenderer(page: Page): boolean {
  return /mathjax|katex/i.test(page.source);
}
