import { GleanerError } from '../core/errors.ts';
import type { FetchContext } from './chain.ts';
import type { ExtractedPage, FetchAttempts, ModeChoice } from './fetch-attempts.ts';
import { listAddedLinks, listChangedFields } from './render-comparison.ts';
import {
  computePredictionKey,
  getUrlTemplate,
  type Prediction,
  type PredictionPolicy,
  type RenderingTypePredictor,
} from './rendering-type-predictor.ts';

/** Predicts that HTTP gives the same fields and links as a render. */
const HTTP_AGREES: PredictionPolicy = { minConfirmations: 1, firstSampleInterval: 10, isPersistent: true };
/** Predicts, within one crawl, that a render adds only the links that the first render added, such as a menu's. */
const SAME_LINKS_ADDED: PredictionPolicy = { minConfirmations: 2, firstSampleInterval: 10, isPersistent: false };

/** After a verification fails, this many pages of the template get the note without another attempt. */
const UNVERIFIABLE_USES = 20;

/** Compares one page from HTTP with a render, if it is the first of its template or a sample. */
export class TemplateVerifier {
  readonly #predictor: RenderingTypePredictor;
  readonly #attempts: FetchAttempts;
  readonly #context: FetchContext;
  readonly #page: ExtractedPage;

  constructor(predictor: RenderingTypePredictor, attempts: FetchAttempts, context: FetchContext, page: ExtractedPage) {
    this.#predictor = predictor;
    this.#attempts = attempts;
    this.#context = context;
    this.#page = page;
  }

  /** Whether any call's verification found that the scripts of this template change a field. */
  get isRewritten(): boolean {
    return this.#getContentPrediction().isRefuted;
  }

  async verify(template: string): Promise<ModeChoice> {
    const { response, extraction } = this.#page;
    const { options, events, renderSettings } = this.#context;
    const hasLinks = extraction.links !== undefined;
    const key = computePredictionKey(
      template,
      Object.keys(extraction.fields ?? {}),
      hasLinks,
      options.locale,
      options.timezone,
      renderSettings?.tracksChanges ?? false,
    );
    const stored = this.#predictor.getPrediction(key, HTTP_AGREES);
    let prediction = stored;
    for (;;) {
      if (hasLinks && stored.isRefuted) {
        prediction = this.#predictor.getPrediction(computePredictionKey(key, events.callId), SAME_LINKS_ADDED);
      }
      if (!prediction.pendingObservation || prediction.isConfirmed) break;
      await this.#context.deadline.suspendDuring(this.#context.deadline.race(prediction.pendingObservation));
    }
    if (prediction.isRefuted || renderSettings?.skipPredictions) return this.#renderRefuted();
    if (this.#attempts.tryPrediction(prediction, response))
      return this.#attempts.useHttp(response, 'the template is verified');
    const { unverifiable } = prediction;
    if (unverifiable && unverifiable.remainingUses-- > 0) return this.#useUnverified(prediction, unverifiable.reason);

    const observation = this.#compareWithRender(prediction, prediction !== stored).finally(
      () => (prediction.pendingObservation = undefined),
    );
    prediction.pendingObservation = observation.catch(() => {});
    return observation;
  }

  async #renderRefuted(): Promise<ModeChoice> {
    const reason = 'scripts change the requested values on similar pages';
    const rendered = await this.#attempts.tryRender(['BROWSER_UNAVAILABLE']);
    if (!(rendered instanceof GleanerError)) return this.#attempts.useRender(rendered, reason);
    this.#page.response.notes.unshift(`The values may be wrong: ${reason}. ${rendered.message}`);
    return this.#attempts.useHttp(this.#page.response, 'the render failed');
  }

  async #compareWithRender(prediction: Prediction, allowsKnownLinks: boolean): Promise<ModeChoice> {
    const { response, extraction } = this.#page;
    const rendered = await this.#attempts.extractRendered(await this.#attempts.renderWithOwnTimeout());
    if (rendered instanceof GleanerError) return this.#recordUnverifiable(prediction, rendered.message);
    const changedFields = listChangedFields(extraction, rendered.extraction);
    const addedLinks = listAddedLinks(extraction, rendered.extraction);
    const differences = addedLinks.length > 0 ? [...changedFields, 'links'] : changedFields;
    const [failed] = rendered.response.failedRequests ?? [];
    if (failed && differences.length === 0) {
      return this.#recordUnverifiable(
        prediction,
        `Its request to ${failed.url} failed (${failed.status ?? failed.error}).`,
      );
    }
    prediction.unverifiable = undefined;
    if (changedFields.length > 0) this.#getContentPrediction().observe(false);
    const knownLinks = allowsKnownLinks ? (prediction.knownLinks ??= new Set(addedLinks)) : undefined;
    // The data may change while the HTML does not, and a stored verdict would then hide the change.
    const mayDiverge = this.#context.renderSettings?.tracksChanges && rendered.response.dataRequestCount;
    const agrees = !mayDiverge && changedFields.length === 0 && addedLinks.every((link) => knownLinks?.has(link));
    this.#attempts.recordObservation(prediction, agrees, rendered.response);
    // A script that requests data may get the displayed value for this page, and another for the next.
    if (agrees && rendered.response.dataRequestCount) prediction.advanceNextSample();
    if (differences.length === 0) return this.#attempts.useHttp(response, 'a render gave the same values');
    return this.#attempts.useRender(rendered.response, `scripts change ${differences.join(', ')}`, !agrees);
  }

  #recordUnverifiable(prediction: Prediction, reason: string): ModeChoice {
    prediction.unverifiable = { reason, remainingUses: UNVERIFIABLE_USES };
    return this.#useUnverified(prediction, reason);
  }

  #useUnverified({ key }: Prediction, reason: string): ModeChoice {
    const { response } = this.#page;
    (response.predictions ??= []).push(key);
    response.notes.unshift(`Not verified in a browser, so the page's scripts may change these values. ${reason}`);
    return this.#attempts.useHttp(response, 'verification failed');
  }

  #getContentPrediction(): Prediction {
    const { response, inspection } = this.#page;
    const key = computePredictionKey(
      getUrlTemplate(new URL(response.finalUrl)),
      this.#context.session.id,
      inspection.scripts!.code,
    );
    return this.#predictor.getPrediction(key, HTTP_AGREES);
  }
}
