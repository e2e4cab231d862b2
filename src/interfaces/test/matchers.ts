import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import {
  expect as baseExpect,
  type ExpectMatcherState,
  type MatcherReturnType,
  type Page,
  test,
} from '@playwright/test';
import { GleanerError } from '../../core/errors.ts';
import { parseLocator } from '../../extract/fields/spec.ts';
import { FieldStage } from '../../extract/records/field-stage.ts';
import { describeInvalidValues, summarizeInvalidValues } from '../../extract/records/notes.ts';
import type { InferFields } from '../../extract/records/record-type.ts';
import type { ValueType } from '../../extract/values/types.ts';
import { getLayerDirectories, ManifestCatalog } from '../../manifest/catalog.ts';
import { compileManifest } from '../../manifest/compile.ts';
import { readManifestPage } from '../../manifest/run.ts';
import { readTextFile } from '../../store/text-file.ts';
import { readBrowserPage } from './read-page.ts';

/** By name: a CSS selector, an XPath, or `kind:argument` as in a crawl's `fields`. */
type Fields = Record<string, string>;

export interface ExtractOptions {
  /** The items of a list. With it, the value is an array of records. */
  each?: string;
  types?: Record<string, ValueType>;
  /** In milliseconds. Default: the `expect` timeout of the project. */
  timeout?: number;
}

/** Asymmetric matchers, such as `expect.any(Number)`, are typed as records. */
type Expected<Value> = { [Key in keyof Value]: Value[Key] | Record<string, unknown> };
type ExpectedRecord<Definitions, Options> = Expected<InferFields<{ fields: Definitions } & Options>>;

/** One reading of the page: why it does not match, or undefined if it does. */
type Attempt = () => Promise<{ actual: unknown; failure: string | undefined }>;

const RETRY_INTERVALS_MS = [20, 50, 100, 250];

const extended = baseExpect.extend({
  toExtract(page: Page, fields: Fields, expected: unknown, options: ExtractOptions = {}) {
    const extract = createExtractor(page, fields, options);
    return retryAttempt(this, 'toExtract', options.timeout, async () => compareData(await extract(), expected));
  },

  async toMatchDataSnapshot(page: Page, name: string, fields: Fields, options: ExtractOptions = {}) {
    if (this.isNot) throw new Error('toMatchDataSnapshot does not support "not".');
    const extract = createExtractor(page, fields, options);
    const { config } = test.info();
    // The `aria` kind has no platform in its path, and data is the same on every platform.
    const path = test.info().snapshotPath(name.replace(/(?:\.json)?$/, '.json'), { kind: 'aria' });
    const exists = existsSync(path);
    if (exists && config.updateSnapshots !== 'all') {
      const expected: unknown = JSON.parse(readTextFile(path));
      const result = await retryAttempt(this, 'toMatchDataSnapshot', options.timeout, async () =>
        compareData(await extract(), expected),
      );
      if (result.pass || config.updateSnapshots !== 'changed') return result;
    }
    if (config.updateSnapshots === 'none')
      return { pass: false, message: () => `The snapshot ${path} does not exist.` };
    let previous: unknown;
    const { actual } = await retryAttempt(this, 'toMatchDataSnapshot', options.timeout, async () => {
      const { data, notes } = await extract();
      const isStable = notes.length === 0 && isDeepStrictEqual(data, previous);
      previous = data;
      return { actual: data, failure: isStable ? undefined : 'unstable' };
    });
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `${JSON.stringify(actual, null, 2)}\n`);
    return {
      pass: config.updateSnapshots !== 'missing',
      message: () => `The snapshot ${path} did not exist, and was written.`,
    };
  },

  toSatisfyManifest(page: Page, nameOrPath: string, options: Pick<ExtractOptions, 'timeout'> = {}) {
    const manifest = /\.(?:ya?ml|jsonc?)$/i.test(nameOrPath)
      ? compileManifest(readTextFile(nameOrPath), resolve(nameOrPath))
      : new ManifestCatalog(getLayerDirectories(process.cwd())).getManifest(nameOrPath);
    const { format } = manifest.stages[0];
    if (format !== 'html' && format !== 'text')
      throw new Error(`The manifest "${manifest.name}" does not read an HTML page.`);
    return retryAttempt(this, 'toSatisfyManifest', options.timeout, async () => {
      try {
        const { value, refusal, missing, notes, invalidValues } = await readManifestPage(
          manifest,
          page.url(),
          await readBrowserPage(page),
        );
        const isSatisfied = !refusal && missing.length === 0 && invalidValues.length === 0;
        const causes = [
          ...(refusal ? [refusal] : []),
          ...notes,
          ...(missing.length > 0 ? [`Missing: ${missing.join(', ')}`] : []),
        ];
        return { actual: value, failure: isSatisfied ? undefined : causes.join('\n') };
      } catch (error) {
        if (error instanceof GleanerError && error.code === 'EXTRACTION_FAILED')
          return { actual: undefined, failure: error.message };
        throw error;
      }
    });
  },
});

export interface PageMatchers {
  /** Retries until the page's `fields` equal `expected`. */
  toExtract<const Definitions extends Fields, const Options extends ExtractOptions = Record<never, never>>(
    fields: Definitions,
    expected: NoInfer<
      Options extends { each: string } ? ExpectedRecord<Definitions, Options>[] : ExpectedRecord<Definitions, Options>
    >,
    options?: Options,
  ): Promise<void>;
}

/** Playwright's `expect`, with matchers for the data of a page. */
export const expect = extended as {
  (page: Page, message?: string): PageMatchers & Omit<ReturnType<typeof extended<Page>>, 'toExtract'>;
} & typeof extended;

function createExtractor(
  page: Page,
  fields: Fields,
  { each, types = {} }: ExtractOptions,
): () => Promise<{ data: unknown; notes: string[] }> {
  const unknown = Object.keys(types).find((name) => !Object.hasOwn(fields, name));
  if (unknown !== undefined) throw new Error(`\`types\` names "${unknown}", which is not a field.`);
  const specs = Object.entries(fields).map(([name, text]) => ({ ...parseLocator(name, text), type: types[name] }));
  return async () => {
    const stage = new FieldStage({ fields: specs, each: each === undefined ? undefined : parseLocator('each', each) });
    const reading = stage.read(await readBrowserPage(page), { url: page.url(), pageIndex: 0, settings: {} });
    const records = reading.records.map(({ values }) => values);
    const unmatched = Object.entries(reading.unmatched ?? {}).map(([name, advice]) =>
      `"${name}" matched nothing. ${advice}`.trim(),
    );
    const invalid = describeInvalidValues(summarizeInvalidValues(reading.invalidValues ?? []));
    return { data: each === undefined ? records[0] : records, notes: [...reading.notes, ...unmatched, ...invalid] };
  };
}

function compareData(
  { data, notes }: { data: unknown; notes: string[] },
  expected: unknown,
): Awaited<ReturnType<Attempt>> {
  try {
    baseExpect(data).toEqual(expected);
    return { actual: data, failure: undefined };
  } catch (error) {
    // The first two lines are the header of `toEqual`.
    const diff = (error as Error).message.split('\n').slice(2).join('\n');
    return { actual: data, failure: [diff, ...notes].join('\n\n') };
  }
}

/** Repeats `attempt` until it has the outcome that the assertion asks for, or the timeout has passed. */
async function retryAttempt(
  state: ExpectMatcherState,
  name: string,
  timeout = state.timeout,
  attempt: Attempt,
): Promise<MatcherReturnType> {
  const endsAt = timeout === 0 ? Infinity : performance.now() + timeout;
  for (let count = 0; ; count++) {
    const { actual, failure } = await attempt();
    const pass = failure === undefined;
    if (pass !== state.isNot || performance.now() >= endsAt) {
      const header = state.utils.matcherHint(name, 'page', 'expected', { isNot: state.isNot });
      const detail = failure ?? `The page matches: ${state.utils.printReceived(actual)}`;
      return { name, pass, actual, message: () => `${header}\n\nTimed out after ${timeout} ms.\n\n${detail}` };
    }
    await sleep(RETRY_INTERVALS_MS[count] ?? RETRY_INTERVALS_MS.at(-1));
  }
}
