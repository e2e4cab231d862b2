import type { Api, Model, Models } from '@earendil-works/pi-ai';
import { GleanerError } from '../core/errors.ts';
import { REDACTED, redactSecrets } from '../core/redact.ts';
import type { ModelAdapter } from './adapter.ts';
import { createChatAdapter } from './chat.ts';

/** The `model` of config.yaml. */
export interface ModelSettings {
  provider?: string;
  id: string;
  baseUrl?: string;
  apiKey?: string;
  contextTokens?: number;
}

interface Connection {
  models: Models;
  model: Model<Api>;
}

/** Small, because a local server drops what does not fit its window without saying so. */
const ENDPOINT_CONTEXT_TOKENS = 4096;
const SETTINGS = ['provider', 'id', 'baseUrl', 'apiKey', 'contextTokens'];

export function isPiAiInstalled(): boolean {
  try {
    import.meta.resolve('@earendil-works/pi-ai');
    return true;
  } catch {
    return false;
  }
}

/** The configured model, through the optional peer @earendil-works/pi-ai. */
export async function createPiAiAdapter(settings: ModelSettings): Promise<ModelAdapter> {
  checkSettings(settings);
  const { models, model } = (await loadBuiltInModel(settings)) ?? (await createEndpointModel(settings));
  const { apiKey, contextTokens = model.contextWindow } = settings;
  return createChatAdapter(
    'pi-ai',
    async (context, signal) => {
      const reply = await models.complete(model, context, { apiKey, signal, maxRetries: 2 });
      if (reply.errorMessage === undefined) return reply;
      const resolved = await models.getAuth(model).catch(() => undefined);
      const cause = redactApiKeys(reply.errorMessage, [apiKey, resolved?.auth.apiKey]);
      return { ...reply, errorMessage: `${model.id} at ${URL.parse(model.baseUrl)?.host ?? model.provider}: ${cause}` };
    },
    contextTokens,
  );
}

function checkSettings(settings: ModelSettings): void {
  const { provider, id, baseUrl, apiKey = '', contextTokens = ENDPOINT_CONTEXT_TOKENS } = settings;
  if (typeof id !== 'string' || id === '')
    throwConfigError('needs an id, as in { provider: openai, id: gpt-5.4-mini }');
  const unknown = Object.keys(settings).find((name) => !SETTINGS.includes(name));
  if (unknown) throwConfigError(`has the unknown setting "${unknown}". The settings are ${SETTINGS.join(', ')}`);
  if (!provider && !baseUrl)
    throwConfigError("needs a provider (one of pi-ai's) or a baseUrl (an OpenAI-compatible endpoint)");
  if (baseUrl && !(/^https?:\/\/[^/@]+(?:\/|$)/.test(baseUrl) && URL.canParse(baseUrl))) {
    throwConfigError('needs a baseUrl such as http://localhost:11434/v1, with no password in it');
  }
  if (typeof apiKey !== 'string') throwConfigError('needs an apiKey that is a string');
  if (!Number.isInteger(contextTokens) || contextTokens < 1000)
    throwConfigError('needs a contextTokens of 1000 or more');
}

function throwConfigError(problem: string): never {
  throw new GleanerError('MODEL_UNAVAILABLE', `The model in config.yaml ${problem}.`);
}

/** With a `baseUrl`, the provider may be any name, such as "ollama". */
async function loadBuiltInModel({ provider, id, baseUrl }: ModelSettings): Promise<Connection | undefined> {
  if (!provider) return undefined;
  const models = (await import('@earendil-works/pi-ai/providers/all')).builtinModels();
  const model = models.getModel(provider, id);
  if (model) return { models, model: { ...model, baseUrl: baseUrl ?? model.baseUrl } };
  if (baseUrl) return undefined;
  const ids = models.getModels(provider).map((known) => known.id);
  if (ids.length > 0)
    throwConfigError(`is "${id}", which ${provider} does not list. Its models include ${ids.slice(-12).join(', ')}`);
  const providers = models.getProviders().map((known) => known.id);
  return throwConfigError(
    `names the unknown provider "${provider}". Add a baseUrl, or use one of ${providers.join(', ')}`,
  );
}

async function createEndpointModel({ id, baseUrl = '' }: ModelSettings): Promise<Connection> {
  const [{ createModels, createProvider }, { openAICompletionsApi }] = await Promise.all([
    import('@earendil-works/pi-ai/models'),
    import('@earendil-works/pi-ai/api/openai-completions.lazy'),
  ]);
  const model: Model<'openai-completions'> = {
    id,
    name: id,
    api: 'openai-completions',
    provider: 'endpoint',
    baseUrl,
    reasoning: false,
    // `store` is OpenAI's own parameter, and other servers such as Gemini's reject it.
    compat: { supportsStore: false },
    input: ['text'],
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    contextWindow: ENDPOINT_CONTEXT_TOKENS,
    maxTokens: ENDPOINT_CONTEXT_TOKENS,
  };
  // pi-ai insists on a key. No key from the environment may go to a host that it was not made for.
  const auth = { apiKey: { name: 'none', resolve: () => Promise.resolve({ auth: { apiKey: 'none' } }) } };
  const models = createModels();
  models.setProvider(createProvider({ id: model.provider, auth, models: [model], api: openAICompletionsApi() }));
  return { models, model };
}

/** A server that refuses a key often quotes it, whole or with its middle starred. */
function redactApiKeys(message: string, keys: (string | undefined)[]): string {
  return redactSecrets(
    message,
    keys.filter((key) => key !== 'none'),
  )
    .replace(/[\w-]{1,20}\*{3,}[\w-]*/g, REDACTED)
    .slice(0, 1000);
}
