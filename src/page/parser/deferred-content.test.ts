import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseHtml } from '../parse.ts';
import { selectFirst } from '../select.ts';
import { getInnerHtml } from '../serialize.ts';
import { getText } from '../text.ts';

const parseBodyHtml = (html) => getInnerHtml(selectFirst(parseHtml(html), 'body'));

test('streamed Suspense content replaces its fallback, through nested boundaries and segments', () => {
  const document =
    parseHtml(`<h2>Price</h2><!--$?--><template id="B:0"></template><p>Loading</p><!--$-->…<!--/$--><!--/$-->
    <h2>Sizes</h2><table><tbody><template id="P:2"></template></tbody></table>
    <div hidden id="S:0"><p>$24<!--$?--><template id="B:1"></template>?<!--/$--></p></div>
    <div hidden id="S:1">.50</div><table hidden><tbody id="S:2"><tr><td>XL</tbody></table>`);
  expect(getText(document)).toBe('Price $24.50 Sizes XL');
  expect(getText(selectFirst(document, 'h2 + p'))).toBe('$24.50');
  expect(selectFirst(document, '[hidden], template')).toBeUndefined();
});

test('a boundary whose content never arrived keeps its fallback', () => {
  const html = '<p><!--$?--><template id="B:0"></template>Loading<!--/$--></p>';
  expect(parseBodyHtml(html)).toBe(html);
});

test('a declarative shadow root replaces the children of its host, which fill its slots', () => {
  const shadow = '<h2><slot name=title>Untitled</slot></h2><slot name=note>No note</slot><p><slot></slot></p>';
  const html = `<x-card><template shadowrootmode=open>${shadow}</template>a<b slot=title>b</b><i slot=none>c</i></x-card>`;
  expect(parseBodyHtml(html)).toBe('<x-card><h2><b slot="title">b</b></h2>No note<p>a</p></x-card>');
});

test("a shadow root's styles apply only inside it", () => {
  const shadow = '<style>b { display: none }</style><b>1</b><i>2</i><slot></slot>';
  const html = `<style>i { display: none }</style><div><template shadowrootmode=open>${shadow}</template><b>3</b><i>4</i></div>`;
  expect(getText(parseHtml(html))).toBe('23');
});

test('Cloudflare email protection is decoded', () => {
  const cipher = Buffer.from([0x42, ...Buffer.from('a@b.example').map((byte) => byte ^ 0x42)]).toString('hex');
  const path = '/cdn-cgi/l/email-protection';
  const html = `<a href="${path}" data-cfemail="${cipher}">[email protected]</a> <a href="${path}#${cipher}">Mail</a>`;
  expect(parseBodyHtml(html)).toBe(`<a data-cfemail="${cipher}">a@b.example</a> <a href="mailto:a@b.example">Mail</a>`);
});

test('any arrangement of placeholders and slots gives a consistent tree', async () => {
  const unit = fc.constantFrom(
    ...'<div>|</div>|x|<slot>|</slot>|<slot name=a>|<p slot=a>|</template>|<template shadowrootmode=open>|<!--/$-->|<!--$?-->'.split(
      '|',
    ),
    ...[0, 1].flatMap((id) => [
      `<div id="S:${id}">`,
      ...['B', 'P'].map((kind) => `<template id="${kind}:${id}"></template>`),
    ]),
  );
  const isConsistent = (parent) =>
    (parent.children ?? []).every(
      (child, index) =>
        child.parent === parent && child.next === (parent.children[index + 1] ?? null) && isConsistent(child),
    );
  const property = fc.property(fc.string({ unit, maxLength: 25, size: 'max' }), (html) =>
    isConsistent(parseHtml(html)),
  );
  await fc.assert(property, { seed: 1, numRuns: 5000 });
});
