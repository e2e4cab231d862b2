import { join } from 'node:path';
import { GleanerError } from '../../core/errors.ts';
import type { ModelAdapter, ModelTask } from '../../model/adapter.ts';
import { isPiAiInstalled, createPiAiAdapter } from '../../model/pi-ai.ts';
import type { Runtime } from '../runtime.ts';

const INSTALL_HINT = 'install @earendil-works/pi-ai beside Gleaner';
const NO_MODEL_HINT = 'The parameters selector, selectors, regexes, query and extractor need no model.';

/**
 * Returns the first model that supports `task`: the caller's or host's, then the configured one, then a registered one.
 */
export async function chooseModel(
  task: ModelTask,
  requestedProvider: string | undefined,
  runtime: Runtime,
): Promise<ModelAdapter> {
  const provider = requestedProvider || process.env.PI_WEB_MODEL_PROVIDER || 'auto';
  if (provider === 'off') throw createUnavailableError(`The provider is "off". Set provider to auto. ${NO_MODEL_HINT}`);
  const { model, adapters } = runtime.options;
  const isChosen = (id: string): boolean => provider === 'auto' || provider === id;
  const isSuitable = ({ id, capabilities }: ModelAdapter): boolean => isChosen(id) && capabilities.includes(task);
  if (model && isSuitable(model)) return model;

  const settings = runtime.config.model;
  const usesSettings = settings && (isChosen('pi-ai') || provider === settings.provider);
  if (usesSettings && isPiAiInstalled()) return createPiAiAdapter(settings);

  const registered = adapters?.() ?? [];
  const adapter = registered.find(isSuitable);
  if (adapter) return adapter;

  if (usesSettings)
    throw createUnavailableError(`config.yaml names a model, but its library is missing: ${INSTALL_HINT}.`);
  const availableModels = [model ?? [], registered]
    .flat()
    .map(({ id, capabilities }) => `${id} (${capabilities.join(', ')})`);
  if (settings) availableModels.push('pi-ai (extract, summarize)');
  if (availableModels.length > 0)
    throw createUnavailableError(
      `No model for provider "${provider}" can ${task}. There are: ${availableModels.join(', ')}.`,
    );
  throw createUnavailableError(
    `No language model is set. In ${join(runtime.home, 'config.yaml')}, write ` +
      '"model: { provider: openai, id: gpt-5.4-mini }", or "model: { baseUrl: http://localhost:11434/v1, id: llama3.2 }" ' +
      `for an OpenAI-compatible endpoint, and ${INSTALL_HINT}. In code, pass createGleaner a model. ${NO_MODEL_HINT}`,
  );
}

function createUnavailableError(message: string): GleanerError {
  return new GleanerError('MODEL_UNAVAILABLE', message);
}
