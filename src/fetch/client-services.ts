import type { Renderer } from '../browser/render-job.ts';
import type { HttpTransport } from '../http/http-transport.ts';
import type { AddressFilter } from '../network/address-filter.ts';
import type { ProxyPool } from '../network/proxy-pool.ts';
import type { RobotsCache } from '../network/robots.ts';
import type { Session } from '../session/session.ts';
import type { ArchiveMiddleware } from './middleware/archive.ts';
import type { RenderingTypePredictor } from './rendering-type-predictor.ts';
import type { SessionAuthenticator } from './session-authenticator.ts';
import type { HostScheduler, LoginFlow } from './types.ts';

/** What a client shares with the other calls of its Gleaner, and its session. */
export interface ClientServices {
  addressFilter: AddressFilter;
  http: HttpTransport;
  proxyPool: ProxyPool;
  scheduler: HostScheduler;
  robotsCache: RobotsCache;
  predictor: RenderingTypePredictor;
  /** Serves the call's `archive` or `replay`. */
  archive: ArchiveMiddleware | undefined;
  /** Aborts when the Gleaner closes. */
  closing: AbortSignal;
  debugDirectory: string | undefined;
  session: Session;
  flow: LoginFlow | undefined;
  getAuthenticator(this: void): SessionAuthenticator;
  createRenderer(): Promise<Renderer>;
  acquireRenderSlot(signal: AbortSignal): Promise<Disposable>;
  clearSession(): Promise<void>;
}
