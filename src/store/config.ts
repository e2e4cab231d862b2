import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { GleanerError } from '../core/errors.ts';
import { isRecord } from '../core/record.ts';
import { checkFormatVersion } from './format-version.ts';
import { readTextFile } from './text-file.ts';
import { parseYaml } from './yaml.ts';

/** A certificate for mutual TLS with one origin: `certPath` and `keyPath` (PEM), or `pfxPath` (PKCS #12). */
export interface ClientCertificate {
  origin: string;
  certPath?: string;
  keyPath?: string;
  pfxPath?: string;
  passphrase?: string;
}

export interface TlsOptions {
  /** PEM or DER files of certificate authorities to trust, in addition to the default ones. */
  caPath?: string | string[];
  clientCertificates?: ClientCertificate[];
}

/** The user's `config.yaml` in the home directory. */
export interface Config {
  /** API tokens by host, sent with a manifest's requests to that host. A string is a bearer token. */
  tokens?: Record<string, string | { header: string; value: string }>;
  tls?: TlsOptions;
  /** An email address or URL at which a site's operator can reach the user. It is added to the user agent. */
  contact?: string;
  /** The CDP URL of a running Chromium to use in place of launching one. */
  browserEndpoint?: string;
  /** The language model: one of pi-ai's providers, or an OpenAI-compatible `baseUrl`. */
  model?: { provider?: string; id: string; baseUrl?: string; apiKey?: string; contextTokens?: number };
}

const VERSION = 1;
const SETTINGS = ['version', 'tokens', 'contact', 'tls', 'model', 'browserEndpoint'];

export function readConfig(home: string): Config {
  const path = join(home, 'config.yaml');
  if (!existsSync(path)) return {};
  // Scalars stay strings, so that the token 0012345 is not read as the number 12345.
  const config = parseYaml(readTextFile(path), path, { schema: 'failsafe', customTags: ['null'] }) ?? {};
  const fail = (cause: string): never => {
    throw new GleanerError('INPUT_INVALID', `${path}: ${cause}`);
  };
  if (!isRecord(config)) return fail(`expected a map of ${SETTINGS.join(', ')}.`);
  const versionError = checkFormatVersion(config.version, VERSION);
  if (versionError) fail(versionError);
  const unknown = Object.keys(config).find((key) => !SETTINGS.includes(key));
  if (unknown) fail(`unknown setting "${unknown}". The settings are ${SETTINGS.join(', ')}.`);
  if (config.contact != null && !(typeof config.contact === 'string' && /^[!-'*-~]{3,200}$/.test(config.contact))) {
    fail('contact must be one email address or URL, in ASCII and without parentheses.');
  }
  const { model } = config;
  if (isRecord(model) && model.contextTokens != null) model.contextTokens = Number(model.contextTokens);
  return config;
}
