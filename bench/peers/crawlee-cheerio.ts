// node crawlee-cheerio.ts START [titles] OUT: Gleaner's built-in columns, but from the whole body, not the main content.
// With `titles`, only the URL and the title.
import { createWriteStream } from 'node:fs';
import { CheerioCrawler } from '@crawlee/cheerio';
import { createLinkFilter, getTunedOptions } from './crawlee.ts';

const [start, path] = [process.argv[2], process.argv.at(-1)];
const isTitlesOnly = process.argv[3] === 'titles';
const out = createWriteStream(path);
const newLinks = createLinkFilter(start);
const { origin } = new URL(start);

const crawler = new CheerioCrawler({
  ...getTunedOptions(32),
  async requestHandler({ $, request, response, addRequests }) {
    const links = $('a[href]')
      .toArray()
      .flatMap(({ attribs }) => URL.parse(attribs.href, request.url)?.href ?? []);
    const found = newLinks(links);
    if (found.length > 0) await addRequests(found);
    if (isTitlesOnly) {
      out.write(`${JSON.stringify({ url: request.url, title: $('title').first().text() })}\n`);
      return;
    }
    const meta = new Map(
      $('meta')
        .toArray()
        .map(({ attribs }) => [attribs.name ?? attribs.property, attribs.content]),
    );
    const jsonLd = $('script[type="application/ld+json"]').text();
    $('script, style').remove();
    const words = $('body').text().match(/\S+/g) ?? [];
    const internal = links.filter((link) => link.startsWith(origin)).length;
    const row = {
      url: request.url,
      status: response.statusCode,
      title: $('title').first().text(),
      meta_description: meta.get('description'),
      h1: $('h1').first().text(),
      lang: $('html').attr('lang'),
      canonical: $('link[rel=canonical]').attr('href'),
      robots: meta.get('robots'),
      published: meta.get('article:published_time'),
      modified: meta.get('article:modified_time'),
      author: meta.get('author'),
      words: words.length,
      excerpt: words.slice(0, 100).join(' '),
      schema_types: [...new Set(jsonLd.match(/(?<="@type": ?")\w+/g))].join('|'),
      internal_links: internal,
      external_links: links.length - internal,
      images: $('img').length,
    };
    out.write(`${JSON.stringify(row)}\n`);
  },
});
await crawler.run([start]);
out.end();
