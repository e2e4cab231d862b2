import { GleanerError } from '../../core/errors.ts';
import type { ChainHandler, ContextMiddleware, FetchContext } from '../chain.ts';
import { type ExtractedPage, FetchAttempts, type ModeChoice } from '../fetch-attempts.ts';
import type { PageInspection } from '../inspection.ts';
import { hasAddedText, listAddedLinks, listChangedFields } from '../render-comparison.ts';
import {
  computePredictionKey,
  getUrlTemplate,
  type PredictionPolicy,
  type RenderingTypePredictor,
} from '../rendering-type-predictor.ts';
import { TemplateVerifier } from '../template-verifier.ts';
import type { FetchRequest, FetchResponse } from '../types.ts';

/** Predicts that a render adds nothing to a page that has a missing field or looks unfinished. */
const RENDER_ADDS_NOTHING: PredictionPolicy = { minConfirmations: 3, firstSampleInterval: 10, isPersistent: false };
/** Predicts that the page needs a render, so that its HTTP request can be skipped. */
const RENDER_NEEDED: PredictionPolicy = { minConfirmations: 3, firstSampleInterval: 10, isPersistent: false };

/** Top-level pages, such as `/about` and `/catalog`, share a URL template but rarely a page template. */
const TOP_LEVEL_URL = /^https?:\/\/[^/]+\/[^/\d?]*\/?$/;

/** Resolves mode `auto` to HTTP or the browser; docs/rendering.md states the rules. */
export function createAdaptiveRendering(predictor: RenderingTypePredictor): ContextMiddleware {
  return async (request, context, next) => {
    if (request.mode !== 'auto') return next(request, context);
    // A render would send the request a second time.
    if (request.kind !== 'page' || request.method !== 'GET') return next({ ...request, mode: 'fast' }, context);
    return (await new AdaptiveFetch(predictor, request, context, next).run()).response;
  };
}

class AdaptiveFetch {
  readonly #predictor: RenderingTypePredictor;
  readonly #request: FetchRequest;
  readonly #context: FetchContext;
  readonly #attempts: FetchAttempts;

  constructor(predictor: RenderingTypePredictor, request: FetchRequest, context: FetchContext, next: ChainHandler) {
    this.#predictor = predictor;
    this.#request = request;
    this.#context = context;
    this.#attempts = new FetchAttempts(request, context, next);
  }

  async run(): Promise<ModeChoice> {
    const attempts = this.#attempts;
    const { url } = this.#request;
    const renderNeeded = TOP_LEVEL_URL.test(url)
      ? undefined
      : this.#predictor.getPrediction(this.#describeTemplate(url), RENDER_NEEDED);
    if (renderNeeded?.tryUse()) {
      const rendered = await attempts.tryRender(['UNSUPPORTED_CONTENT']);
      if (!(rendered instanceof GleanerError)) return attempts.useRender(rendered, 'similar pages have all needed it');
    }

    let response: FetchResponse;
    try {
      response = await attempts.sendHttp();
    } catch (error) {
      if (!(error instanceof GleanerError) || error.details.reason !== 'malformed') throw error;
      const rendered = await attempts.tryRender(['BROWSER_UNAVAILABLE', 'NETWORK_ERROR']);
      if (rendered instanceof GleanerError) throw error;
      return attempts.useRender(rendered, "only a browser accepts this server's malformed HTTP");
    }

    const { inspection, refusal, extraction } = await this.#context.evaluator!.evaluate(response);
    if (!extraction) return this.#handleRefusal(response, inspection, refusal!);
    const choice = await this.#chooseMode({ response, inspection, extraction });
    renderNeeded?.observe(choice.wasRenderNeeded);
    return choice;
  }

  /** A script can pass a challenge, dismiss a consent dialog, or replace a login form or a "not found" fallback. */
  async #handleRefusal(
    response: FetchResponse,
    { scripts }: PageInspection,
    refusal: GleanerError,
  ): Promise<ModeChoice> {
    const reason = (refusal.details.reason as string | undefined) ?? '"not found"';
    const isScripted = scripts !== undefined && response.status < 300 && response.redirects.length === 0;
    // Only a login that is kept in browser storage can change a login page.
    const mayChange = isScripted && (reason !== 'login' || this.#context.session.getItems().length > 0);
    if (reason === 'challenge' || reason === 'consent' || mayChange) {
      const rendered = await this.#attempts.tryRender(['BROWSER_UNAVAILABLE', 'TIMEOUT']);
      if (!(rendered instanceof GleanerError)) return this.#attempts.useRender(rendered, `HTTP gave a ${reason} page`);
    }
    return { response, wasRenderNeeded: false };
  }

  async #chooseMode(page: ExtractedPage): Promise<ModeChoice> {
    const attempts = this.#attempts;
    const { response, inspection, extraction } = page;
    const { missing, placeholders = [], fields = {}, links, readsRawData } = extraction;
    const { scripts, classification } = inspection;
    if (inspection.isEncodingUnknown) {
      const rendered = await attempts.tryRender(['BROWSER_UNAVAILABLE']);
      if (!(rendered instanceof GleanerError))
        return attempts.useRender(rendered, 'the page declares no encoding, and is not UTF-8');
    }
    if (!scripts) return attempts.useHttp(response, 'the page has no scripts');
    if (this.#context.options.autoWait) return attempts.useRender(await attempts.render(), '`autoWait` is set');
    if (readsRawData && missing.length === 0) return attempts.useHttp(response, 'the fields read raw data');
    if (classification.isShell) return attempts.useRender(await attempts.render(), 'the page is an app shell');
    if (placeholders.length > 0) {
      return attempts.useRender(await attempts.render(), `HTTP gave a placeholder for ${placeholders.join(', ')}`);
    }
    if (missing.length > 0)
      return this.#completePage(page, `the page has scripts, and HTTP gave no value for ${missing.join(', ')}`);
    if (inspection.unfinishedReason) return this.#completePage(page, inspection.unfinishedReason);

    const verifier = new TemplateVerifier(this.#predictor, attempts, this.#context, page);
    if (links || Object.keys(fields).length > 0)
      return verifier.verify(`${this.#describeTemplate(response.finalUrl)} ${scripts.code}`);
    // Without fields there is nothing to verify, so only evidence that costs no render counts.
    if (scripts.writesFetchedData) return this.#completePage(page, 'a script writes fetched data into the page');
    if (verifier.isRewritten) return this.#completePage(page, 'scripts change the content of similar pages');
    return attempts.useHttp(response, 'the page looks complete');
  }

  /** Renders a page that lacks a field or looks unfinished, unless renders of its template have added nothing. */
  async #completePage({ response, inspection, extraction }: ExtractedPage, reason: string): Promise<ModeChoice> {
    const attempts = this.#attempts;
    const evaluator = this.#context.evaluator!;
    // A script may draw a field only for some values of its inline data, so that data is part of the key.
    const key = computePredictionKey(this.#describeTemplate(response.finalUrl), inspection.scripts, reason);
    const prediction = this.#predictor.getPrediction(key, RENDER_ADDS_NOTHING);
    if (attempts.tryPrediction(prediction, response)) {
      response.notes.unshift(
        `Render skipped: ${reason}, but renders of similar pages added nothing. Mode "browser" forces it.`,
      );
      return attempts.useHttp(response, 'renders of similar pages added nothing');
    }

    const hasMissing = extraction.missing.length > 0;
    const attempt = await (hasMissing ? attempts.tryRender(['BROWSER_UNAVAILABLE']) : attempts.renderWithOwnTimeout());
    const rendered = await attempts.extractRendered(attempt);
    if (rendered instanceof GleanerError) {
      // A page that lacks the fields, and that a script turns into a wall or a "not found" page, is not content.
      const isWall =
        !(attempt instanceof GleanerError) && attempt.status < 300 && rendered.details.reason !== 'challenge';
      if (hasMissing && isWall) return attempts.useRender(attempt, reason, false);
      response.notes.unshift(
        `The page may be incomplete: ${reason}, and it could not be rendered. ${rendered.message}`,
      );
      return attempts.useHttp(response, 'the render failed');
    }
    const hasNewValues = [listChangedFields, listAddedLinks].some(
      (list) => list(extraction, rendered.extraction).length > 0,
    );
    const hasChanged = hasNewValues || hasAddedText(evaluator.getPage(response), evaluator.getPage(rendered.response));
    // A data request may return nothing for this page and a value for the next.
    attempts.recordObservation(prediction, !hasChanged && !rendered.response.dataRequestCount, rendered.response);
    return attempts.useRender(rendered.response, reason, hasMissing ? hasNewValues : hasChanged);
  }

  /** Calls share a prediction only if they have the same session, handler label and selectors. */
  #describeTemplate(url: string): string {
    const { session, selectors } = this.#context;
    return JSON.stringify([getUrlTemplate(new URL(url)), session.id, this.#request.label, selectors]);
  }
}
