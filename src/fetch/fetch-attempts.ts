import { GleanerError } from '../core/errors.ts';
import type { ChainHandler, FetchContext } from './chain.ts';
import type { PageInspection } from './inspection.ts';
import type { Prediction } from './rendering-type-predictor.ts';
import type { ExtractionResult, FetchRequest, FetchResponse } from './types.ts';

/** A response that is content, with what the extractor read from it. */
export interface ExtractedPage {
  response: FetchResponse;
  inspection: PageInspection;
  extraction: ExtractionResult<unknown>;
}

export interface ModeChoice {
  response: FetchResponse;
  /** Whether HTTP alone would have given a wrong answer. */
  wasRenderNeeded: boolean;
}

/** The ways in which `auto` can fetch one page, and the reporting of its choice. */
export class FetchAttempts {
  readonly #request: FetchRequest;
  readonly #context: FetchContext;
  readonly #next: ChainHandler;

  constructor(request: FetchRequest, context: FetchContext, next: ChainHandler) {
    this.#request = request;
    this.#context = context;
    this.#next = next;
  }

  sendHttp(): Promise<FetchResponse> {
    return this.#next({ ...this.#request, mode: 'fast' }, this.#context);
  }

  render(context = this.#context): Promise<FetchResponse> {
    return this.#next({ ...this.#request, mode: 'browser' }, context);
  }

  /** Returns an error that has one of `codes`, and throws any other. */
  tryRender(codes: string[]): Promise<FetchResponse | GleanerError> {
    return this.render().catch((error: unknown) => {
      if (error instanceof GleanerError && codes.includes(error.code)) return error;
      throw error;
    });
  }

  /** A render whose failure leaves the HTTP response usable, and so must not spend the request's timeout. */
  async renderWithOwnTimeout(): Promise<FetchResponse | GleanerError> {
    using deadline = this.#context.createDeadline();
    try {
      return await this.#context.deadline.suspendDuring(this.render({ ...this.#context, deadline }));
    } catch (error) {
      if (!(error instanceof GleanerError) || error.code === 'ABORTED') throw error;
      return error;
    }
  }

  async extractRendered(response: FetchResponse | GleanerError): Promise<ExtractedPage | GleanerError> {
    if (response instanceof GleanerError) return response;
    const { inspection, refusal, extraction } = await this.#context.evaluator!.evaluate(response);
    return extraction ? { response, inspection, extraction } : refusal!;
  }

  /** Whether `response` may rely on `prediction` in place of a render. If so, it records the key. */
  tryPrediction(prediction: Prediction, response: FetchResponse): boolean {
    if (this.#context.renderSettings?.skipPredictions || !prediction.tryUse()) return false;
    (response.predictions ??= []).push(prediction.key);
    return true;
  }

  recordObservation(prediction: Prediction, wasCorrect: boolean, rendered: FetchResponse): void {
    if (!wasCorrect && !prediction.isRefuted) (rendered.refutedPredictions ??= []).push(prediction.key);
    prediction.observe(wasCorrect);
  }

  useHttp(response: FetchResponse, reason: string): ModeChoice {
    this.#publishDecision('fast', reason);
    return { response, wasRenderNeeded: false };
  }

  useRender(response: FetchResponse, reason: string, wasRenderNeeded = true): ModeChoice {
    this.#publishDecision('browser', reason);
    response.notes.unshift(`Rendered: ${reason}.`);
    return { response, wasRenderNeeded };
  }

  #publishDecision(mode: 'fast' | 'browser', reason: string): void {
    const { events, requestId } = this.#context;
    events.publish({ type: 'render.decision', requestId, url: this.#request.url, mode, reason });
  }
}
