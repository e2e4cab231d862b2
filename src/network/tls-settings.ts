import { X509Certificate } from 'node:crypto';
import { resolve } from 'node:path';
import { createSecureContext, getCACertificates, type SecureContext, type SecureContextOptions } from 'node:tls';
import { createInputError, getErrorMessage } from '../core/errors.ts';
import { isRecord } from '../core/record.ts';
import type { ClientCertificate, TlsOptions } from '../store/config.ts';
import { readBytes } from '../store/text-file.ts';

const CERTIFICATE_KEYS = ['origin', 'certPath', 'keyPath', 'pfxPath', 'passphrase'];
const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The user's private certificate authorities and client certificates. */
export class TlsSettings {
  readonly #configuredCas: string[];
  readonly #clientContexts = new Map<string, SecureContext>();
  #defaultContext: SecureContext | undefined;
  #privateCas: string[] | undefined;

  /** Reads and validates every file. Relative paths in `options` start at `directory`. */
  constructor(options: TlsOptions = {}, directory = '.') {
    assertKnownKeys(options, ['caPath', 'clientCertificates'], 'tls');
    this.#configuredCas = [options.caPath ?? []].flat().flatMap((path) => readCaFile(resolve(directory, path)));
    for (const certificate of [options.clientCertificates ?? []].flat()) {
      assertKnownKeys(certificate, CERTIFICATE_KEYS, 'tls.clientCertificates');
      const url = URL.parse(certificate.origin ?? '');
      if (url?.protocol !== 'https:') {
        throw createInputError(
          'Each entry of tls.clientCertificates needs an origin such as https://intranet.example.',
        );
      }
      this.#clientContexts.set(url.origin, this.#createClientContext(certificate, directory));
    }
  }

  /** The authorities of `caPath` and `NODE_EXTRA_CA_CERTS` that are not public. Chromium and impit do not trust them. */
  get privateCas(): string[] {
    if (this.#privateCas) return this.#privateCas;
    const extraCas = [...this.#configuredCas, ...getCACertificates('extra')];
    const removeWhitespace = (pem: string): string => pem.replace(/\s/g, '');
    const publicCas = new Set(extraCas.length > 0 ? getCACertificates('bundled').map(removeWhitespace) : []);
    return (this.#privateCas = extraCas.filter((pem) => !publicCas.has(removeWhitespace(pem))));
  }

  get isCustomized(): boolean {
    return this.#clientContexts.size > 0 || this.privateCas.length > 0;
  }

  hasClientCertificate(origin: string): boolean {
    return this.#clientContexts.has(origin);
  }

  /** Undefined if Node's default context applies. */
  getSecureContext(origin: string): SecureContext | undefined {
    const clientContext = this.#clientContexts.get(origin);
    if (clientContext || this.#configuredCas.length === 0) return clientContext;
    return (this.#defaultContext ??= this.#createContext({}));
  }

  #createClientContext(
    { origin, certPath, keyPath, pfxPath, passphrase }: ClientCertificate,
    directory: string,
  ): SecureContext {
    if (pfxPath === undefined && certPath === undefined) {
      throw createInputError(`The client certificate for ${origin} needs certPath and keyPath, or pfxPath.`);
    }
    const read = (path: string | undefined): Buffer | undefined =>
      path ? Buffer.from(readBytes(resolve(directory, path))) : undefined;
    const files = { cert: read(certPath), key: read(keyPath ?? certPath), pfx: read(pfxPath) };
    try {
      return this.#createContext({ ...files, passphrase });
    } catch (error) {
      const cause = getErrorMessage(error);
      throw createInputError(
        `Cannot load the client certificate for ${origin} (${cause}). Check its files and passphrase.`,
      );
    }
  }

  #createContext(options: SecureContextOptions): SecureContext {
    return createSecureContext({ ...options, ca: [...getCACertificates(), ...this.#configuredCas] });
  }
}

/** Reads a PEM bundle or one DER certificate. */
function readCaFile(path: string): string[] {
  const bytes = Buffer.from(readBytes(path));
  try {
    return (bytes.toString().match(PEM_CERTIFICATE) ?? [bytes]).map((source) => new X509Certificate(source).toString());
  } catch {
    throw createInputError(`tls.caPath: ${path} is not a certificate in PEM or DER format.`);
  }
}

function assertKnownKeys(value: unknown, keys: string[], name: string): void {
  if (isRecord(value) && Object.keys(value).every((key) => keys.includes(key))) return;
  throw createInputError(`${name} takes a map with the keys ${keys.join(', ')}.`);
}
