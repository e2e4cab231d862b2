import type { EventPublisher } from '../core/events.ts';
import type { Session } from '../session/session.ts';
import type { Deadline } from './deadline.ts';
import type { HostThrottle } from './throttle.ts';
import type { RobotsRules } from './types.ts';

/** The immutable settings and services of one request, shared by its retries, redirects and renders. */
export interface RequestContext {
  readonly requestId: number;
  readonly deadline: Deadline;
  readonly session: Session;
  readonly events: EventPublisher;
  readonly throttle: HostThrottle;
  /** Undefined when robots.txt does not apply. */
  readonly getRobots: ((url: URL) => RobotsRules | Promise<RobotsRules>) | undefined;
  readonly onRedirect?: ((url: string) => void | Promise<void>) | undefined;
  readonly locale: string | undefined;
  readonly cache: 'off' | 'use' | 'refresh';
  readonly maxBytes: number;
}

/** The context of one HTTP attempt. */
export interface HttpContext extends RequestContext {
  readonly transport: 'fast' | 'fingerprint';
  /** Undefined when the transport sends its own. */
  readonly userAgent: string | undefined;
  /** The upstream proxy of this attempt. */
  readonly upstream: string | undefined;
  /** A streamed body is read at the caller's rate, so its host slot is released when the headers arrive. */
  readonly isStreamed: boolean;
  /** Set for a request that is part of a render, which already holds the host's slot. */
  readonly holdsHostSlot?: boolean;
}
