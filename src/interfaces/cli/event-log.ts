import { type GleanerEvent, subscribeToEvents } from '../../core/events.ts';
import { printWarning } from './output.ts';

/** Writes each event to standard error as one line. */
export function logEvents(format: 'text' | 'json' = 'text'): Disposable {
  return subscribeToEvents((event) => printWarning(format === 'json' ? formatJson(event) : formatText(event)));
}

function formatJson(event: GleanerEvent): string {
  return JSON.stringify({ ...event, time: new Date(event.time).toISOString() });
}

/** logfmt, after the time and the event type. */
function formatText({ time, type, callId: _, ...fields }: GleanerEvent): string {
  const pairs = Object.entries(fields).map(([name, value]) => {
    const isBare = typeof value === 'string' && /^[^\s"]+$/.test(value);
    return `${name}=${isBare ? value : JSON.stringify(value)}`;
  });
  return [new Date(time).toISOString(), type, ...pairs].join(' ');
}
