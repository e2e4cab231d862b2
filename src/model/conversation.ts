import { addAbortListener } from 'node:events';
import { GleanerError, getErrorMessage } from '../core/errors.ts';
import { isRecord } from '../core/record.ts';
import type { ModelAdapter, ModelRequest, ModelResponse } from './adapter.ts';
import { type TextChunk, splitText } from './split.ts';

type Usage = Record<string, unknown>;

export interface ConversationOptions {
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: { done: number; total: number }) => void) | undefined;
}

const DEFAULT_CONTEXT_TOKENS = 32_000;
/** Above this size, a model's output limit cannot hold the data of one part. */
const MAX_PART_TOKENS = 50_000;
const MAX_PART_COUNT = 200;
const PART_CONCURRENCY = 4;
const RESPONSE_TIMEOUT_MINUTES = 10;

/** The requests of one call to one model, with their notes and total usage. */
export class Conversation {
  readonly model: ModelAdapter;
  readonly notes: string[] = [];
  /** The sum over all requests. */
  usage: Usage | undefined;
  readonly #options: ConversationOptions;

  constructor(model: ModelAdapter, options: ConversationOptions = {}) {
    this.model = model;
    this.#options = options;
  }

  /** Splits `text` into parts that leave half of the context window for the instructions and the answer. */
  splitInput(text: string): TextChunk[] {
    const tokens = Math.min(MAX_PART_TOKENS, (this.model.contextTokens ?? DEFAULT_CONTEXT_TOKENS) / 2);
    const parts = splitText(text, tokens)
      .take(MAX_PART_COUNT + 1)
      .toArray();
    if (parts.length <= MAX_PART_COUNT) return parts;
    const remedy = "Set onlyMainContent, or raise the model's contextTokens.";
    throw new GleanerError(
      'LIMIT_EXCEEDED',
      `The page would take over ${MAX_PART_COUNT} requests to ${this.model.id}. ${remedy}`,
    );
  }

  /** Maps `parts` with bounded concurrency, and starts no further part after a failure. */
  async mapParts<T>(parts: TextChunk[], mapPart: (part: TextChunk, index: number) => Promise<T>): Promise<T[]> {
    const results: T[] = [];
    let done = 0;
    // A failing loop closes this iterator, which ends the other loops too.
    const queue = parts.entries().map((entry) => entry);
    const runWorker = async (): Promise<void> => {
      for (const [index, part] of queue) {
        results[index] = await mapPart(part, index);
        this.#options.onProgress?.({ done: ++done, total: parts.length });
      }
    };
    await Promise.all(Array.from({ length: PART_CONCURRENCY }, runWorker));
    return results;
  }

  async sendRequest(request: ModelRequest): Promise<ModelResponse> {
    const { signal: callerSignal } = this.#options;
    const timeoutSignal = AbortSignal.timeout(RESPONSE_TIMEOUT_MINUTES * 60_000);
    const signal = callerSignal ? AbortSignal.any([callerSignal, timeoutSignal]) : timeoutSignal;
    try {
      signal.throwIfAborted();
      // An adapter may ignore its signal.
      const stopped = Promise.withResolvers<never>();
      using _listener = addAbortListener(signal, () => stopped.reject(signal.reason));
      const { data, text, usage } = await Promise.race([stopped.promise, this.model.run(request, signal)]);
      if (usage) this.usage = addUsage(this.usage ?? {}, usage);
      return { data, text };
    } catch (error) {
      if (callerSignal?.aborted) throw new GleanerError('ABORTED', 'The call was cancelled.');
      if (error instanceof GleanerError) throw error;
      const cause = timeoutSignal.aborted
        ? `no answer came in ${RESPONSE_TIMEOUT_MINUTES} minutes`
        : getErrorMessage(error).replace(/\.$/, '');
      const message = `The model ${this.model.id} failed: ${cause}. Check that it is reachable and that its key is right.`;
      throw new GleanerError('MODEL_UNAVAILABLE', message);
    }
  }
}

function addUsage(total: Usage, increment: Usage): Usage {
  const added = Object.entries(increment).map(([name, value]): [string, unknown] => {
    const before = total[name];
    if (typeof value === 'number' && typeof before === 'number') return [name, before + value];
    return [name, isRecord(value) && isRecord(before) ? addUsage(before, value) : value];
  });
  return { ...total, ...Object.fromEntries(added) };
}
