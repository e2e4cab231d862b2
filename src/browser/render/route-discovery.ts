import { isNavigationInterruption } from '../errors.ts';
import { callInjectedScript } from '../injected-script.ts';
import type { NavigationObserver } from '../interceptor.ts';
import type { Tab } from '../tab.ts';
import { createBriefWait } from '../waits.ts';

/** Elements of one signature are no longer probed once they have led nowhere on this many pages. */
const MAX_PAGES_WITHOUT_ROUTE = 3;

/** Aborts any navigation that the injected script cannot cancel. */
const BLOCKING_OBSERVER: NavigationObserver = {
  async onRequest(paused, interceptor) {
    await interceptor.abortRequest(paused);
    return true;
  },
};

/** Finds the routes of one site that are reached by a click handler in place of an `href`. */
export class RouteDiscovery {
  /** For each element signature, the number of pages on which it led nowhere. -Infinity once it has led somewhere. */
  readonly #missCounts = new Map<string, number>();

  /** Returns undefined if none of the page's `signatures` needs a probe. Otherwise the tab's document is unusable afterwards. */
  async discoverRoutes(
    tab: Tab,
    signatures: readonly string[],
    budgetMs: number,
  ): Promise<{ urls: string[]; notes: string[] } | undefined> {
    const skippedSignatures = [...this.#missCounts].flatMap(([key, count]) =>
      count >= MAX_PAGES_WITHOUT_ROUTE ? key : [],
    );
    if (new Set(signatures).isSubsetOf(new Set(skippedSignatures))) return undefined;
    const result = await this.#probe(tab, skippedSignatures, budgetMs).catch((error: unknown) => {
      if (!isNavigationInterruption(error)) throw error;
      return { probes: [], isComplete: false };
    });
    for (const [signature, probes] of Map.groupBy(result.probes, (probe) => probe.signature)) {
      const hasRoute = probes.some(({ url }) => url);
      const missCount = hasRoute ? -Infinity : (this.#missCounts.get(signature) ?? 0) + 1;
      this.#missCounts.set(signature, hasRoute && probes[0]!.isMenuItem ? Infinity : missCount);
    }
    return {
      urls: [...new Set(result.probes.flatMap(({ url }) => (url?.startsWith('http') ? url : [])))],
      notes: result.isComplete ? [] : ['Not every clickable element of the page could be checked for a route.'],
    };
  }

  async #probe(tab: Tab, skippedSignatures: string[], budgetMs: number) {
    tab.isSandboxed = true;
    await tab.setObserver(BLOCKING_OBSERVER);
    return callInjectedScript(tab, 'probeRoutes', { wait: createBriefWait(budgetMs), skippedSignatures });
  }
}
