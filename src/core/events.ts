import { channel } from 'node:diagnostics_channel';
import { redactLogText } from './redact.ts';

/** `requestId` is shared by the retries, redirects and renders of one request. */
interface RequestEventFields {
  requestId: number;
  url: string;
}

export type EventPayload =
  | ({ type: 'request.start'; method: string; mode: string; kind: string } & RequestEventFields)
  | ({ type: 'request.end'; status: number; durationMs: number; finalUrl?: string } & RequestEventFields)
  | ({ type: 'request.error'; code: string; message: string; durationMs: number } & RequestEventFields)
  | ({ type: 'request.retry'; attempt: number; reason: string; delayMs: number } & RequestEventFields)
  | ({ type: 'render.decision'; mode: 'fast' | 'browser'; reason: string } & RequestEventFields)
  | ({ type: 'debug.save'; path: string; reason: string } & RequestEventFields)
  | { type: 'host.pause'; host: string; durationMs: number; reason: string }
  | { type: 'host.throttle'; host: string; concurrency: number; delayMs: number; reason: string }
  | { type: 'proxy.pause'; proxy: string; durationMs: number }
  | { type: 'session.login'; sessionId: string | undefined; reason: string };

/** `time` is in milliseconds since the epoch. `callId` identifies the tool call, such as one crawl. */
export type GleanerEvent = EventPayload & { time: number; callId: number };

export type GleanerEventListener = (event: GleanerEvent) => void;

const eventChannel = channel('gleaner');
let lastCallId = 0;

/** Publishes the events of one call on the `gleaner` diagnostics channel, without secrets. */
export class EventPublisher {
  readonly callId = ++lastCallId;
  readonly #getSecrets: () => Iterable<string>;

  constructor(getSecrets: () => Iterable<string> = () => []) {
    this.#getSecrets = getSecrets;
  }

  publish(payload: EventPayload): void {
    if (!eventChannel.hasSubscribers) return;
    const secrets = [...this.#getSecrets()];
    const event: Record<string, unknown> = { time: Date.now(), callId: this.callId };
    for (const [name, value] of Object.entries(payload)) {
      if (value === undefined) continue;
      const isText = typeof value === 'string' && name !== 'type';
      event[name] = isText ? redactLogText(value, secrets) : value;
    }
    eventChannel.publish(event);
  }

  /** Subscribes to the events of this call only. */
  subscribe(listener: GleanerEventListener): Disposable {
    return subscribeToEvents((event) => {
      if (event.callId === this.callId) listener(event);
    });
  }
}

/** Subscribes to the events of every call in this process. */
export function subscribeToEvents(listener: GleanerEventListener): Disposable {
  const onMessage = (event: unknown): void => {
    try {
      listener(event as GleanerEvent);
    } catch (error) {
      // diagnostics_channel would rethrow it as an uncaught exception, which ends the process.
      process.emitWarning(Error.isError(error) ? error : String(error));
    }
  };
  eventChannel.subscribe(onMessage);
  return { [Symbol.dispose]: () => eventChannel.unsubscribe(onMessage) };
}
