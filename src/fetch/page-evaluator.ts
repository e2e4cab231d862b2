import type { GleanerError } from '../core/errors.ts';
import { type ClassifiedResponse, createProbeUrl, shouldProbe } from '../extract/classification/refusal.ts';
import { getResponseError } from '../network/response-errors.ts';
import { createPage } from '../network/response.ts';
import type { Page } from '../page/page.ts';
import { inspectPage, type PageInspection } from './inspection.ts';
import type {
  ExtractionResult,
  FetchResponse,
  LoginFlow,
  PageExtractor,
  RemotePageExtractor,
  UsedMode,
} from './types.ts';

export interface PageEvaluation<T> {
  inspection: PageInspection;
  /** Defined if the response is an error page or a wall. */
  refusal: GleanerError | undefined;
  /** Undefined for a refusal, so that an extractor's error cannot hide it. */
  extraction: ExtractionResult<T> | undefined;
}

export interface EvaluatorSettings {
  flow: LoginFlow | undefined;
  isAdaptive: boolean;
  /** Fetches and classifies a URL that should not exist. Resolves to undefined if that fails. */
  fetchProbe(url: string, mode: UsedMode): Promise<ClassifiedResponse | undefined>;
}

interface CacheEntry<T> {
  page?: Page;
  inspection?: Promise<PageInspection>;
  extraction?: ExtractionResult<T> | Promise<ExtractionResult<T>>;
  evaluation?: Promise<PageEvaluation<T>>;
}

/** Parses, classifies and extracts each response of one request once, for all the middleware that need the result. */
export class PageEvaluator<T = unknown> {
  readonly #extractor: PageExtractor<T> | RemotePageExtractor<T> | undefined;
  readonly #settings: EvaluatorSettings;
  readonly #entries = new Map<FetchResponse, CacheEntry<T>>();

  constructor(extractor: PageExtractor<T> | RemotePageExtractor<T> | undefined, settings: EvaluatorSettings) {
    this.#extractor = extractor;
    this.#settings = settings;
  }

  /** An evaluator for the auxiliary responses of this request, such as its frames. */
  withoutExtractor(): PageEvaluator {
    return new PageEvaluator(undefined, { ...this.#settings, isAdaptive: false });
  }

  getPage(response: FetchResponse): Page {
    return (this.#getEntry(response).page ??= createPage(response));
  }

  inspect(response: FetchResponse): Promise<PageInspection> {
    return (this.#getEntry(response).inspection ??= this.#inspect(response));
  }

  evaluate(response: FetchResponse): Promise<PageEvaluation<T>> {
    return (this.#getEntry(response).evaluation ??= this.#evaluate(response));
  }

  /** Runs the extractor, also on a refusal. */
  async extract(response: FetchResponse): Promise<ExtractionResult<T>> {
    const extractor = this.#extractor!;
    const { flow, isAdaptive } = this.#settings;
    const options = {
      loginSelector: flow?.expiredWhen?.selector,
      isAdaptive: isAdaptive && response.mode !== 'browser',
    };
    return (this.#getEntry(response).extraction ??=
      'extractRemotely' in extractor
        ? extractor.extractRemotely(response, options)
        : extractor.extract(this.getPage(response), response));
  }

  async #inspect(response: FetchResponse): Promise<PageInspection> {
    if (response.headers['cf-mitigated'] === 'challenge') return { classification: { isChallenge: true } };
    if (this.#extractor && 'extractRemotely' in this.#extractor && response.status < 300) {
      return ((await this.extract(response)) as ExtractionResult<T> & { inspection: PageInspection }).inspection;
    }
    const { flow, isAdaptive } = this.#settings;
    return inspectPage(this.getPage(response), { loginSelector: flow?.expiredWhen?.selector, isAdaptive });
  }

  async #evaluate(response: FetchResponse): Promise<PageEvaluation<T>> {
    const inspection = await this.inspect(response);
    const { url, finalUrl, status, mode } = response;
    const { classification } = inspection;
    const needsProbe = shouldProbe({ url, finalUrl, status, classification });
    const probe = needsProbe ? await this.#settings.fetchProbe(createProbeUrl(url), mode) : undefined;
    const refusal = getResponseError(response, classification, this.#settings.flow, probe);
    return { inspection, refusal, extraction: refusal ? undefined : await this.extract(response) };
  }

  #getEntry(response: FetchResponse): CacheEntry<T> {
    return this.#entries.getOrInsertComputed(response, () => ({}));
  }
}
