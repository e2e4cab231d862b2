import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createGleanerFromRuntime } from '../src/interfaces/library.ts';
import { type Route, startSite } from '../src/interfaces/test/site.ts';
import { Runtime } from '../src/tools/runtime.ts';

/** Creates one Gleaner and one Chromium for a test file. The address filter allows two of its three servers. */
export async function createBrowserFixture(afterAll: (end: () => Promise<void>) => void) {
  const stack = new AsyncDisposableStack();
  afterAll(() => stack.disposeAsync());
  const home = stack.use(mkdtempDisposableSync(join(tmpdir(), 'gleaner-test-'))).path;
  const [site, otherSite, blockedSite] = [
    stack.use(await startSite()),
    stack.use(await startSite()),
    stack.use(await startSite()),
  ];
  const runtime = stack.use(new Runtime({ home, cwd: home, allowPrivate: [site.host, otherSite.host] }));
  const gleaner = createGleanerFromRuntime(runtime);
  let pageCount = 0;
  return {
    site,
    otherSite,
    blockedSite,
    home,
    runtime,
    gleaner,
    /** Serves `route` at a unique path, and returns its URL. */
    serve: (route: Route, on = site) => {
      const path = `/page-${++pageCount}`;
      on.route({ [path]: route });
      return on.url(path);
    },
    /** Returns the first value of `selector` on the rendered page. */
    readField: async (url: string, selector: string, params = {}) =>
      (await gleaner.extract({ url, mode: 'browser', selectors: { value: selector }, ...params })).data.fields.value[0],
    /** Returns all values of `selector` on the rendered page. */
    extractAll: async (url: string, selector: string, params = {}) =>
      (await gleaner.extract({ url, mode: 'browser', selectors: { all: selector }, limit: 1000, ...params })).data
        .fields.all,
    /** Returns the text of the rendered page. */
    readText: async (url: string, params = {}) =>
      (await gleaner.scrape({ url, mode: 'browser', format: 'text', ...params })).data.text,
  };
}
