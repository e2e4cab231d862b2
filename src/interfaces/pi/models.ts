import type { ExtensionAPI, ExtensionContext } from '@earendil-works/pi-coding-agent';
import type { ModelAdapter } from '../../model/adapter.ts';
import { createChatAdapter } from '../../model/chat.ts';

/** What another extension sends with `pi:model-adapter/register`. */
interface Registration {
  id: string;
  capabilities: string[];
  priority?: number;
  adapter: Pick<ModelAdapter, 'run' | 'contextTokens'>;
}

export function createHostModelAdapter({ model, modelRegistry }: ExtensionContext): ModelAdapter | undefined {
  if (!model) return undefined;
  return createChatAdapter(
    'host',
    (chat, signal) => modelRegistry.complete(model, chat, { signal }),
    model.contextWindow,
  );
}

/** Tracks the adapters that other extensions register. The returned function lists them, highest priority first. */
export function watchAdapters(pi: ExtensionAPI): () => ModelAdapter[] {
  const registrations = new Map<string | undefined, Registration>();
  pi.events.on('pi:model-adapter/register', (registration) => {
    if (isRegistration(registration)) registrations.set(registration.id, registration);
  });
  pi.events.on('pi:model-adapter/unregister', (registration) =>
    registrations.delete((registration as Partial<Registration>).id),
  );
  // Extensions that loaded earlier registered before this listener existed.
  pi.on('session_start', () => pi.events.emit('pi:model-adapter/discover', {}));
  return () =>
    [...registrations.values()]
      .sort((a, b) => (b.priority ?? 0) - (a.priority ?? 0))
      .map(({ id, capabilities, adapter }) => ({
        id,
        capabilities,
        contextTokens: adapter.contextTokens,
        run: (request, signal) => adapter.run(request, signal),
      }));
}

function isRegistration(registration: unknown): registration is Registration {
  const { id, capabilities, adapter } = (registration ?? {}) as Partial<Registration>;
  return typeof id === 'string' && Array.isArray(capabilities) && typeof adapter?.run === 'function';
}
