import { expect, test } from 'vitest';
import { Page } from '../page/page.ts';
import { selectFirst } from '../page/select.ts';
import { classifyUnsafeElement, classifyUnsafeUrl } from './unsafe-links.ts';

const classifyPath = (path: string) => classifyUnsafeUrl(new URL(path, 'https://shop.example'));
const classifyAnchor = (body: string) => classifyUnsafeElement(selectFirst(new Page({ body }).document, 'a'));

test.each([
  '/wp-admin/post.php?post=5&action=trash&_wpnonce=1f',
  '/index.php?title=Lamp&action=watch',
  '/course/view.php?id=2&sesskey=x',
  '/orders/7/cancel',
  '/deleteAccount.aspx',
  '/newsletter/unsubscribe/abc',
  '/vote?id=5&how=up',
  '/shop/?add-to-cart=12',
  '/konto/l%C3%B6schen',
])('%s changes state', (path) => {
  expect(classifyPath(path)).toBe('state_changing');
});

test.each([
  '/orders/7',
  '/blog/how-to-delete-a-branch',
  '/help/cancellation-policy',
  '/account/addresses',
  '/docs/install',
  '/index.php?title=Lamp&action=history',
  '/items?pageToken=abc',
  '/wp-admin/edit.php?post_status=trash&paged=2',
  '/search?q=delete',
])('%s is a read', (path) => {
  expect(classifyPath(path)).toBeUndefined();
});

test.each([
  ['<a href=/x>Cancel subscription</a>', 'state_changing'],
  ['<a href=/x>Konto löschen</a>', 'state_changing'],
  ['<a href=/x>削除する</a>', 'state_changing'],
  ['<a href=/x title=Upvote><i></i></a>', 'state_changing'],
  ['<a href=/x data-method=delete>×</a>', 'state_changing'],
  ['<a href=/x onclick="return confirm(1)">Go</a>', 'state_changing'],
  ['<a href=/x>Log out</a>', 'sign_out'],
  ['<a href=/x data-method=get>Orders</a>', undefined],
  ['<a href=/x>Buy a lamp that suits your desk</a>', undefined],
])('%s is %s', (html, expected) => {
  expect(classifyAnchor(html)).toBe(expected);
});
