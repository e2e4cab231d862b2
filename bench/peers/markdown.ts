// node markdown.ts CONVERTER DIRECTORY OUT: each file in DIRECTORY as markdown. The first two take its main content.
import { appendFileSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const CONVERTERS = {
  async Gleaner() {
    const gleaner = (await import('../../dist/index.js')).createGleaner();
    const params = { baseUrl: 'https://example.com/', onlyMainContent: true, links: false, metadata: false };
    return async (content: string) => (await gleaner.scrape({ content, ...params })).data.markdown;
  },
  async Readability() {
    const { Readability } = await import('@mozilla/readability');
    const { parseHTML } = await import('linkedom');
    const turndown = new (await import('turndown')).default();
    const convert = async (html: string) =>
      turndown.turndown(new Readability(parseHTML(html).document).parse()?.content ?? '');
    // It throws on a few pages, which then count as empty.
    return (html: string) => convert(html).catch(() => '');
  },
  async 'Gleaner-page'() {
    const gleaner = (await import('../../dist/index.js')).createGleaner();
    const params = { baseUrl: 'https://example.com/', links: false, metadata: false };
    return async (content: string) => (await gleaner.scrape({ content, ...params })).data.markdown;
  },
  async mdream() {
    const { htmlToMarkdown } = await import('mdream');
    return (html: string) => htmlToMarkdown(html, { origin: 'https://example.com/' });
  },
};

const [name, directory, path] = process.argv.slice(2);
const convert = await CONVERTERS[name]();
const out = openSync(path, 'w');
for (const id of readdirSync(directory)) {
  const markdown = await convert(readFileSync(join(directory, id)).toString());
  appendFileSync(out, `${JSON.stringify({ id, markdown })}\n`);
}
