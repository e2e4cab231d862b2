import { isTag } from 'domhandler';
import { getAllElements } from '../page/elements.ts';
import type { Page } from '../page/page.ts';
import { getOuterHtml } from '../page/serialize.ts';
import { getRawText } from '../page/text.ts';
import { createPage } from '../network/response.ts';
import type { FetchClient, CapturedExchange } from '../fetch/types.ts';
import { compileManifest } from '../manifest/compile.ts';
import { isRecoverableError } from '../manifest/requests/manifest-client.ts';
import { type ManifestRunOptions, runManifest } from '../manifest/run.ts';
import { type ManifestDraft, type PageSource, type RuleCandidate, sortByCost } from './candidate.ts';
import type { FieldExample } from './example.ts';
import { buildManifest, getDraftSources } from './manifest-writer.ts';

/** Creates a client with the call's options and an empty cookie jar. */
export type ContextFactory = (kind: PageSource['kind']) => ManifestRunOptions & { client: FetchClient };

export type ExtractedRow = Record<string, unknown>;

const MAX_LIST_LENGTH = 300;
const SAMPLE_LENGTH = 100;

/** Loads each page once in each mode, and runs drafts with the engine that will run the manifest. */
export class DraftValidator {
  readonly #createContext: ContextFactory;
  readonly #loaded = new Map<string, Promise<PageSource>>();

  readonly #clients: FetchClient[] = [];

  readonly #examples: readonly FieldExample[];

  constructor(createContext: ContextFactory, examples: readonly FieldExample[]) {
    this.#examples = examples;
    this.#createContext = createContext;
  }

  loadPage(
    url: string,
    kind: PageSource['kind'],
    onExchange?: (exchange: CapturedExchange) => void,
  ): Promise<PageSource> {
    return this.#loaded.getOrInsertComputed(`${kind} ${url}`, async () => {
      await using client = this.#createContext(kind).client;
      this.#clients.push(client);
      const loaded = await client.load(url, { extract: () => ({ value: undefined, missing: [] }) }, { onExchange });
      const page = createPage(loaded.response);
      const body = page.kind === 'html' ? shortenLongLists(page, this.#examples) : undefined;
      if (body === undefined) return { kind, response: loaded.response, page };
      const response = { ...loaded.response, body };
      return { kind, response, page: createPage(response) };
    });
  }

  /** Whether `text` contains a cookie, storage item or header of any request so far. */
  containsCredential(text: string): boolean {
    return this.#clients.some((client) => client.redact(text) !== text);
  }

  /** Returns the value of each candidate on the page at `url`. */
  async evaluateCandidates(
    candidates: readonly RuleCandidate[],
    url: string,
    pattern: string,
  ): Promise<Map<RuleCandidate, unknown>> {
    const values = new Map<RuleCandidate, unknown>();
    for (const group of Map.groupBy(candidates, ({ source }) => source).values()) {
      const fields = new Map(group.map((candidate, index) => [`c${index}`, candidate]));
      const [row] = await this.extractRows({ fields }, url, pattern);
      for (const [name, candidate] of fields) values.set(candidate, row?.[name]);
    }
    return values;
  }

  /** Returns the draft's records for `url`. A draft that fails, as when its API requires a cookie, has none. */
  async extractRows(draft: ManifestDraft, url: string, pattern: string): Promise<ExtractedRow[]> {
    const onPage = getDraftSources(draft).find((source) => source.kind !== 'api');
    const loaded = onPage && (await this.loadPage(url, onPage.kind)).response;
    const context = this.#createContext(draft.paginate && onPage ? onPage.kind : 'served');
    await using _ = context.client;
    try {
      const written = buildManifest(draft, { name: 'trial', description: 'A trial', urlPatterns: [pattern] });
      const { data } = await runManifest(compileManifest(JSON.stringify(written), 'trial.json'), url, {
        ...context,
        loaded,
      });
      return draft.each ? ((data as { items?: ExtractedRow[] }).items ?? []) : [data as ExtractedRow];
    } catch (error) {
      if (isRecoverableError(error)) return [];
      throw error;
    }
  }
}

/**
 * Returns the page's HTML with each very long list cut to its first items and those most similar to the examples, or
 * undefined if it has no such list. Inference then costs the same for any list length. `page` is modified.
 */
function shortenLongLists(page: Page, examples: readonly FieldExample[]): string | undefined {
  const lists = getAllElements(page).filter(
    ({ children }) => children.length > MAX_LIST_LENGTH && children.filter(isTag).length > MAX_LIST_LENGTH,
  );
  for (const list of lists) {
    const scored = list.children.filter(isTag).map((item, index, items) => {
      const text = getRawText(item);
      const score = examples.reduce(
        (sum, example) => sum + (text.includes(example.text) ? 10 : Number(example.probe.test(text))),
        0,
      );
      return { item, cost: index < SAMPLE_LENGTH || index >= items.length - 5 ? -Infinity : -score };
    });
    const removed = new Set<unknown>(
      sortByCost(scored)
        .slice(SAMPLE_LENGTH + 50)
        .map(({ item }) => item),
    );
    list.children = list.children.filter((child) => !removed.has(child) && (isTag(child) || !removed.has(child.prev)));
  }
  return lists.length > 0 ? getOuterHtml(page.document) : undefined;
}
