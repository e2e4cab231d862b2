import { lookup } from 'node:dns/promises';
import { isIP, type LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';
import { GleanerError } from '../core/errors.ts';

/** Resolves a host name to its IP addresses. */
export type Resolver = (hostname: string) => readonly string[] | Promise<readonly string[]>;

export type AddressClass = 'public' | 'private' | 'link-local';

const IPV4_COMPATIBLE = ipaddr.IPv6.parseCIDR('::/96');
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');

/** Any range other than unicast is `private`. An IPv4-mapped or NAT64 address is classified as its IPv4 address. */
export function classifyAddress(address: string): AddressClass {
  let parsed = ipaddr.process(address);
  if (parsed instanceof ipaddr.IPv6) {
    if (parsed.match(IPV4_COMPATIBLE)) return 'private';
    if (parsed.match(NAT64)) parsed = ipaddr.fromByteArray(parsed.toByteArray().slice(12));
  }
  const range = parsed.range();
  if (range === 'unicast') return 'public';
  return range === 'linkLocal' ? 'link-local' : 'private';
}

/** SSRF protection. It checks the resolved addresses that the socket connects to, which prevents DNS rebinding. */
export class AddressFilter {
  /** Allowed `host` or `host:port` entries; the value is whether link-local addresses are allowed too. */
  readonly #allowed = new Map<string, boolean>();
  readonly #resolver: Resolver;

  constructor(allowPrivate: readonly string[] = [], resolver: Resolver = resolveWithSystemDns) {
    this.#resolver = resolver;
    for (const entry of allowPrivate) if (entry.trim()) this.#allowed.set(parseEntry(entry.trim()), true);
  }

  /** Allows the host and port of `url`. A `listed` URL (from a file) never allows a link-local address. */
  allowUrl(url: string, source: 'typed' | 'listed'): void {
    const target = URL.parse(url);
    if (!target?.hostname) return;
    const key = `${normalizeHostname(target)}:${getPort(target)}`;
    if (!this.#allowed.get(key)) this.#allowed.set(key, source === 'typed');
  }

  /** The ADDRESS_BLOCKED error for a URL whose host is a blocked IP literal or localhost. Makes no DNS lookup. */
  getBlockError(url: string | URL, { anyPort = false } = {}): GleanerError | undefined {
    const target = new URL(url);
    const hostname = normalizeHostname(target);
    if (anyPort && this.#allowed.keys().some((key) => key.startsWith(`${hostname}:`))) return undefined;
    const address = /(^|\.)localhost$/.test(hostname) ? '127.0.0.1' : removeBrackets(hostname);
    return isIP(address) && !this.#isAllowed(target, address) ? createBlockError(target, address) : undefined;
  }

  /** The allowed addresses of the host of `target`. Throws if there are none. */
  async resolveAllowedAddresses(target: URL): Promise<string[]> {
    const host = removeBrackets(target.hostname);
    const addresses = isIP(host) ? [host] : await this.#resolver(host);
    const [first] = addresses;
    if (first === undefined) throw Object.assign(new Error(`${host} has no address`), { code: 'ENOTFOUND' });
    const permitted = addresses.filter((address) => this.#isAllowed(target, address));
    if (permitted.length === 0) throw createBlockError(target, first);
    return permitted;
  }

  /** Throws if the host name resolves only to blocked addresses. An unresolvable name passes. */
  async assertHostnameAllowed(target: URL): Promise<void> {
    await this.resolveAllowedAddresses(target).catch((error: unknown) => {
      if (error instanceof GleanerError) throw error;
    });
  }

  /** A `lookup` for `net.connect`, which skips it for IP literals: call `getBlockError` first. */
  createLookup(target: URL): LookupFunction {
    return createLookupFunction(() => this.resolveAllowedAddresses(target));
  }

  #isAllowed(target: URL, address: string): boolean {
    if (this.#allowed.get(address) ?? this.#allowed.get(`${address}:${getPort(target)}`)) return true;
    const kind = classifyAddress(address);
    if (kind === 'public') return true;
    const hosts = [normalizeHostname(target), isIP(address) === 6 ? `[${address}]` : address];
    return hosts
      .flatMap((host) => [host, `${host}:${getPort(target)}`])
      .some((key) => (kind === 'link-local' ? this.#allowed.get(key) : this.#allowed.has(key)));
  }
}

export function createLookupFunction(resolve: () => Promise<readonly string[]>): LookupFunction {
  return (_hostname, options, callback) => {
    resolve().then(
      (addresses) => {
        const all = addresses.map((address) => ({ address, family: isIP(address) }));
        if (options.all) callback(null, all);
        else callback(null, all[0]!.address, all[0]!.family);
      },
      (error: Error) => callback(error, []),
    );
  };
}

async function resolveWithSystemDns(hostname: string): Promise<string[]> {
  // Browsers resolve *.localhost to loopback (RFC 6761), and every mode must reach the same server.
  if (/\.localhost\.?$/.test(hostname)) return ['127.0.0.1', '::1'];
  return (await lookup(hostname, { all: true })).map(({ address }) => address);
}

function parseEntry(entry: string): string {
  const [, host, port] =
    /^(\[.*\]|[^:/]+)(?::(\d+))?$/.exec(/:.*:/.test(entry) && isIP(entry) === 6 ? `[${entry}]` : entry) ?? [];
  const url = host === undefined ? null : URL.parse(`http://${host}`);
  if (url && !url.hostname.includes('*'))
    return port ? `${normalizeHostname(url)}:${Number(port)}` : normalizeHostname(url);
  throw new GleanerError(
    'INPUT_INVALID',
    `allowPrivate takes entries such as "localhost" or "127.0.0.1:8080", not ${JSON.stringify(entry)}.`,
  );
}

function createBlockError(target: URL, address: string): GleanerError {
  const entry = `${target.hostname}:${getPort(target)}`;
  const subject =
    removeBrackets(target.hostname) === address ? `${address} is` : `${target.hostname} resolves to ${address},`;
  return new GleanerError(
    'ADDRESS_BLOCKED',
    `${subject} a ${classifyAddress(address)} address. If you trust it, add "${entry}" to allowPrivate or GLEANER_ALLOW_PRIVATE.`,
  );
}

function normalizeHostname(url: URL): string {
  return url.hostname.toLowerCase().replace(/\.$/, '');
}

function removeBrackets(hostname: string): string {
  return hostname.startsWith('[') ? hostname.slice(1, -1) : hostname;
}

function getPort({ port, protocol }: URL): string {
  if (port) return port;
  if (protocol.startsWith('socks')) return '1080';
  return protocol === 'https:' || protocol === 'wss:' ? '443' : '80';
}
