import { matchesUrlGlob } from '../../browser/render/response-capture.ts';
import { type ErrorCode, GleanerError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { assertAllowedByRobots } from '../../network/robots.ts';
import type { ContextMiddleware, FetchContext } from '../chain.ts';
import type { CapturedResponse, FetchRequest, FetchResponse } from '../types.ts';
import type { ArchiveIndex, IndexEntry } from './archive-index.ts';
import type { ArchivedOutcome, ArchivedPageState } from './outcome.ts';
import { computeRequestKey, getHttpVariant, type KeyedRequest, REDACTED_HEADER } from './request-key.ts';
import type { StoredRecord } from './warc-reader.ts';

const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);
const REDACTED_NOTE = 'The archive has REDACTED where this page repeated a cookie, token or secret.';

/** Answers every request from `index`. It never calls the next middleware, so nothing is fetched, rendered or delayed. */
export function createReplayer(index: ArchiveIndex): ContextMiddleware {
  return async (request, context) => {
    context.deadline.signal.throwIfAborted();
    const response = await new Replay(index, request, context).run();
    const { length } = response.body;
    if (length <= context.maxBytes) return response;
    throw new GleanerError(
      'LIMIT_EXCEEDED',
      `The archived body of ${request.url} has ${length} bytes. Raise \`maxBytes\`.`,
    );
  };
}

class Replay {
  readonly #index: ArchiveIndex;
  readonly #request: FetchRequest;
  readonly #context: FetchContext;

  constructor(index: ArchiveIndex, request: FetchRequest, context: FetchContext) {
    this.#index = index;
    this.#request = request;
    this.#context = context;
  }

  async run(): Promise<FetchResponse> {
    const request = this.#request;
    const isPage = request.kind === 'page';
    if (!isPage || (request.mode !== 'auto' && request.mode !== 'browser')) return this.#replayHttp();
    const rendered = this.#index.findEntry(computeRequestKey(request, 'rendered'));
    if (request.mode === 'browser') {
      if (rendered) return this.#replayOutcome(await this.#index.readEntry(rendered));
      throw await this.#createMissError(request.url, request.steps?.length ? 'render with these `steps`' : 'render');
    }
    // `auto` renders after its HTTP request, so an older render belongs to an earlier version of the page.
    const http = this.#findHttpEntry(request);
    if (!rendered || (http && http.time > rendered.time)) return this.#replayHttp();
    const stored = await this.#index.readEntry(rendered);
    if (!http) return this.#replayOutcome(stored);
    // A render that failed or was refused only served to verify the HTTP response.
    if ('error' in parseOutcome(stored)) return this.#replayHttp();
    const response = await this.#replayOutcome(stored);
    return (await this.#context.evaluator?.evaluate(response))?.refusal?.details.reason === 'challenge' ||
      response.status >= 400
      ? this.#replayHttp()
      : response;
  }

  #findHttpEntry(request: KeyedRequest): IndexEntry | undefined {
    return this.#index.findHttpEntry(request, getHttpVariant(this.#request));
  }

  async #replayHttp(): Promise<FetchResponse> {
    const redirects: string[] = [];
    const head = { url: this.#request.url, redirects, mode: 'fast' } as const;
    for (let hop: KeyedRequest = this.#request; redirects.length <= LIMITS.redirects;) {
      const entry = this.#findHttpEntry(hop);
      if (!entry && this.#request.kind === 'robots')
        return { ...head, finalUrl: hop.url, status: 404, headers: {}, body: '', notes: [] };
      if (!entry) throw await this.#createMissError(hop.url, 'response');
      const stored = await this.#index.readEntry(entry);
      if (stored.record.warcType === 'metadata') return this.#replayOutcome(stored);
      const response = await this.#index.readResponse(stored);
      if (!response) throw await this.#createMissError(hop.url, 'body');
      const { status, headers, body, isRedacted } = response;
      const location = REDIRECT_STATUSES.has(status) && headers.location ? URL.parse(headers.location, hop.url) : null;
      if (!location?.protocol.startsWith('http')) {
        return { ...head, finalUrl: hop.url, status, headers, body, notes: isRedacted ? [REDACTED_NOTE] : [] };
      }
      redirects.push(hop.url);
      await this.#context.onRedirect?.(location.href);
      hop = status >= 307 ? { ...hop, url: location.href } : { url: location.href, method: 'GET' };
    }
    throw new GleanerError(
      'LIMIT_EXCEEDED',
      `${head.url} redirects more than ${LIMITS.redirects} times in the archive.`,
    );
  }

  async #replayOutcome(stored: StoredRecord): Promise<FetchResponse> {
    const outcome = parseOutcome(stored);
    if ('error' in outcome)
      throw new GleanerError(outcome.error.code as ErrorCode, outcome.error.message, outcome.error.details);
    const { url } = this.#request;
    const patterns = this.#context.options.captureResponses;
    if (patterns?.some((pattern) => !outcome.capturePatterns?.includes(pattern))) {
      throw await this.#createMissError(url, 'render with these `captureResponses`');
    }
    const notes = new Set(outcome.head.notes);
    const readBody = async (key: string): Promise<Buffer> => {
      const entry = this.#index.findEntry(key);
      if (!entry) throw await this.#createMissError(url, 'body');
      const { record, body } = await this.#index.readEntry(entry);
      if (record.warcHeader(REDACTED_HEADER)) notes.add(REDACTED_NOTE);
      return Buffer.from(body);
    };
    const readCapture = async ({
      key,
      ...head
    }: NonNullable<ArchivedPageState['responses']>[number]): Promise<CapturedResponse> => ({
      ...head,
      json: JSON.parse((await readBody(key)).toString()),
    });
    const [first, ...later] = await Array.fromAsync(outcome.states, async (state) => {
      const bytes = await readBody(state.key);
      const captures =
        patterns && state.responses?.filter((capture) => patterns.some((glob) => matchesUrlGlob(capture.url, glob)));
      return {
        url: state.url,
        body: state.isDom ? bytes.toString() : bytes,
        responses: captures && (await Promise.all(captures.map(readCapture))),
      };
    });
    const laterPages = later.length > 0 ? (later as FetchResponse['laterPages']) : undefined;
    return { ...outcome.head, ...first!, url, mode: 'browser', laterPages, notes: [...notes] };
  }

  /** Throws ROBOTS_DISALLOWED if that is why the archive lacks `url`. */
  async #createMissError(url: string, part: string): Promise<GleanerError> {
    await assertAllowedByRobots(new URL(url), this.#context);
    const { method } = this.#request;
    const target = method === 'GET' ? url : `${method} ${url} with this body`;
    return new GleanerError(
      'NOT_IN_ARCHIVE',
      `The archive has no ${part} for ${target}. Run without \`replay\` to fetch it.`,
    );
  }
}

function parseOutcome({ body }: StoredRecord): ArchivedOutcome {
  return JSON.parse(Buffer.from(body).toString()) as ArchivedOutcome;
}
