import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import envPaths from 'env-paths';
import type { Resolver } from '../network/address-filter.ts';
import { TlsSettings } from '../network/tls-settings.ts';
import { Fetcher, type FetcherSettings } from '../fetch/fetcher.ts';
import type { ModelAdapter } from '../model/adapter.ts';
import { type Config, readConfig, type TlsOptions } from '../store/config.ts';
import type { SecurityStore } from '../store/security-store.ts';

export interface GleanerOptions {
  /** Where sessions, fingerprints, crawls and results are kept. Default: `GLEANER_HOME`, else the platform's. */
  home?: string;
  /** The working directory: login flows, project manifests and relative paths. */
  cwd?: string;
  /** `host` or `host:port` entries that may be private addresses, beside those in `GLEANER_ALLOW_PRIVATE`. */
  allowPrivate?: readonly string[];
  /** The language model for `adhoc` and `summarize`. */
  model?: ModelAdapter;
  /** Resolves host names in place of the system's resolver. Its answers still pass the address guard. */
  resolver?: Resolver;
  /** The CDP URL of a running Chromium. Default: `GLEANER_BROWSER_ENDPOINT`, else that of `config.yaml`. */
  browserEndpoint?: string;
  /** Where to save the HTML, screenshot and console log of each page that fails or lacks a field. */
  debugDirectory?: string;
  /** Private certificate authorities and client certificates, in place of the `tls` setting of `config.yaml`. */
  tls?: TlsOptions;
  /** True trusts the files in `cwd` with credentials; false ignores them. Default: as `gleaner trust` recorded. */
  trustProject?: boolean;
}

/** Options that an interface sets and users cannot. */
export interface HostOptions {
  /** Sessions of the user that an agent may use, beside those in `GLEANER_ALLOW_SESSIONS`. */
  allowSessions?: readonly string[];
  /** Supplies middleware that runs last before the transports, for the calls of one session. */
  getInterceptor?: FetcherSettings['getInterceptor'];
  /** Model adapters that the host has registered, best first. */
  adapters?: () => readonly ModelAdapter[];
}

/** The service container of one Gleaner. Services are created on first use and disposed in reverse order. */
export class Runtime implements AsyncDisposable {
  readonly home: string;
  readonly cwd: string;
  readonly options: GleanerOptions & HostOptions;
  readonly #services = new Map<(runtime: Runtime) => unknown, unknown>();

  constructor(options: GleanerOptions & HostOptions = {}) {
    this.options = options;
    this.cwd = resolve(options.cwd ?? '.');
    this.home = resolve(options.home || process.env.GLEANER_HOME || envPaths('gleaner', { suffix: '' }).data);
  }

  /** Returns the singleton made by `create`, which must be a module-level function. It is disposed with the runtime. */
  use<T>(create: (runtime: Runtime) => T): T {
    if (!this.#services.has(create)) this.#services.set(create, create(this));
    return this.#services.get(create) as T;
  }

  get config(): Config {
    return this.use(loadConfig);
  }

  get security(): SecurityStore {
    return this.fetcher.security;
  }

  /** The directory whose manifests and login flows are read, if any. */
  get projectDirectory(): string | undefined {
    return this.options.trustProject === false ? undefined : this.cwd;
  }

  /** Whether the project's files may use the user's tokens and secrets. */
  get isProjectTrusted(): boolean {
    return (
      this.options.trustProject ??
      (process.env.GLEANER_TRUST_PROJECT === '1' ||
        this.security.get('trustedProject', realpathSync(this.cwd)) === true)
    );
  }

  get fetcher(): Fetcher {
    return this.use(createFetcher);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await using stack = new AsyncDisposableStack();
    for (const service of this.#services.values()) if (isDisposable(service)) stack.use(service);
    this.#services.clear();
  }
}

function loadConfig(runtime: Runtime): Config {
  return readConfig(runtime.home);
}

function createFetcher(runtime: Runtime): Fetcher {
  const { home, cwd, projectDirectory: project, options } = runtime;
  const loadTlsSettings = (): TlsSettings =>
    options.tls ? new TlsSettings(options.tls, cwd) : new TlsSettings(runtime.config.tls ?? undefined, home);
  const allowPrivate = [...(options.allowPrivate ?? []), ...(process.env.GLEANER_ALLOW_PRIVATE ?? '').split(',')];
  const debugDirectory = options.debugDirectory && resolve(cwd, options.debugDirectory);
  return new Fetcher({
    contact: runtime.config.contact,
    getInterceptor: options.getInterceptor,
    home,
    project,
    isProjectTrusted: () => runtime.isProjectTrusted,
    allowPrivate,
    resolver: options.resolver,
    debugDirectory,
    browserEndpoint: options.browserEndpoint || process.env.GLEANER_BROWSER_ENDPOINT || runtime.config.browserEndpoint,
    loadTlsSettings,
  });
}

function isDisposable(service: unknown): service is Disposable | AsyncDisposable {
  return (
    typeof service === 'object' && service !== null && (Symbol.dispose in service || Symbol.asyncDispose in service)
  );
}
