import { formatCodeBlock } from '../extract/write/code.ts';

export interface Chapter {
  url: string;
  title: string | undefined;
  markdown: string;
}

/** Joins pages into one markdown document, with a table of contents and the source of each page. */
export function compileChapters(name: string, chapters: readonly Chapter[]): string {
  const titles = chapters.map(({ title, url }) =>
    (title || url).replace(/\s+/g, ' ').replace(/[\\[\]<>*_`#]/g, '\\$&'),
  );
  const contents = titles.map((title, index) => `${index + 1}. [${title}](#page-${index + 1})`);
  const bodies = chapters.map(
    ({ url, markdown }, index) =>
      `---\n\n<a id="page-${index + 1}"></a>\n\n## ${titles[index]}\n\nSource: <${url.replace(/[<>\s]/g, encodeURIComponent)}>\n\n${markdown.trim()}`,
  );
  return `${[`# ${name}`, '## Contents', contents.join('\n'), ...bodies].join('\n\n')}\n`;
}

/** Makes text that Gleaner did not convert safe to embed: a code block, unless it is markdown without active content. */
export function embedVerbatimText(text: string, contentType = ''): string {
  const isPlainMarkdown =
    contentType.includes('markdown') && !/<[a-z!/?]|&#|(?:javascript|vbscript|data)\\?[:&]/i.test(text);
  return isPlainMarkdown ? text : formatCodeBlock(text.trimEnd(), '');
}
