import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { setUp } from '../../test/gleaner.ts';
import { classifyAddress, AddressFilter } from './address-filter.ts';

test.each([
  ['public', '93.184.216.34 172.32.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808'],
  ['private', '0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 172.16.0.1 192.168.1.1 198.18.0.1 224.0.0.1 255.255.255.255'],
  ['private', ':: ::1 ::7f00:1 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:7f00:1:: fc00::1 fec0::1 ff02::1'],
  ['link-local', '169.254.0.1 fe80::1 fe80::1%eth0 ::ffff:169.254.0.1 64:ff9b::a9fe:1'],
])('classifies as %s: %s', (kind, addresses) => {
  for (const address of addresses.split(' ')) expect([address, classifyAddress(address)]).toEqual([address, kind]);
});

test('blocks every notation of a loopback address', async () => {
  const listHostNotations = (n) => [
    n,
    `0x${n.toString(16)}`,
    `0${n.toString(8)}`,
    `127.${n & 0xffffff}`,
    `[::ffff:${(n >>> 16).toString(16)}:${(n & 0xffff).toString(16)}]`,
  ];
  const isBlocked = (n) =>
    listHostNotations(n).every(
      (host) => new AddressFilter().getBlockError(`http://${host}/`)?.code === 'ADDRESS_BLOCKED',
    );
  await fc.assert(fc.property(fc.integer({ min: 0x7f000000, max: 0x7fffffff }), isBlocked), { seed: 1 });
  for (const host of ['LOCALHOST.', 'app.localhost', '①②⑦.0.0.1'])
    expect(new AddressFilter().getBlockError(`http://${host}/`)).toBeDefined();
});

test('allows a host, or one port of it', () => {
  const filter = new AddressFilter(['10.0.0.1', ' 10.0.0.2:80 ', '::1', '']);
  const isAllowed = (url) => filter.getBlockError(url) === undefined;
  expect(['http://10.0.0.1:9/', 'http://10.0.0.2/', 'http://[::1]:9/'].map(isAllowed)).toEqual([true, true, true]);
  expect(['https://10.0.0.2/', 'http://10.0.0.3/'].map(isAllowed)).toEqual([false, false]);
  expect(() => new AddressFilter(['http://10.0.0.1/'])).toThrow('allowPrivate takes');
});

test('a listed URL never allows a link-local address, not even through a name', async () => {
  const filter = new AddressFilter([], () => ['169.254.0.1']);
  for (const url of ['http://169.254.0.1/', 'http://name.test/', 'http://10.0.0.1/']) filter.allowUrl(url, 'listed');
  expect(filter.getBlockError('http://10.0.0.1/')).toBeUndefined();
  expect(filter.getBlockError('http://169.254.0.1/')).toBeDefined();
  await expect(filter.resolveAllowedAddresses(new URL('http://name.test/'))).rejects.toMatchObject({
    code: 'ADDRESS_BLOCKED',
  });
});

test('connects only to the public addresses of a name', async () => {
  const filter = new AddressFilter([], () => ['10.0.0.1', '93.184.216.34']);
  expect(await filter.resolveAllowedAddresses(new URL('http://mixed.test/'))).toEqual(['93.184.216.34']);
});

test.each(['auto', 'browser', 'fingerprint'])('%s mode refuses loopback by default', async (mode) => {
  const { site, heading } = await setUp({ '/': '<h1>Private</h1>' }, { allowPrivate: [] });
  await expect(heading('/', { mode })).rejects.toMatchObject({ code: 'ADDRESS_BLOCKED' });
  expect(site.requests).toEqual([]);
});
