import { interceptMethod, type PageActivity } from './activity.ts';
import { waitForPageIdle, type WaitOptions } from './idle.ts';
import { getRoots, queryAll } from './load-stage.ts';

export interface RouteProbeOptions {
  /** The wait for the app to render the current route again. */
  wait: WaitOptions;
  /** Signatures of the elements that need no further probe on this site. */
  skippedSignatures: readonly string[];
}

export interface RouteProbe {
  /** Equal for elements that are expected to behave alike on every page of a site. */
  signature: string;
  /** Whether the element is in a navigation landmark, so that its target is the same on every page. */
  isMenuItem: boolean;
  url: string | undefined;
}

/** Moves a single-page app to `url` as the Back button would, without loading a document. */
export function navigateInApp(url: string): void {
  const oldURL = location.href;
  history.replaceState(null, '', url);
  scrollTo({ top: 0, behavior: 'instant' });
  dispatchEvent(new PopStateEvent('popstate', { state: null }));
  if (new URL(oldURL).hash !== location.hash) dispatchEvent(new HashChangeEvent('hashchange', { oldURL, newURL: url }));
}

/** Returns the visible elements that look like links but have no URL. Buttons and form controls are excluded. */
export function findRouteCandidates(activity: PageActivity, skippedSignatures: readonly string[]): Element[] {
  const realLink = 'a[href]:not([href=""], [href="#"], [href^="javascript:" i])';
  const control =
    'button, input, select, textarea, label, summary, form, [aria-haspopup], [aria-expanded], [aria-pressed], [role=button], [role=checkbox], [role=switch], [role=radio], [role=option]';
  const hasPointerCursor = (element: Element | null): boolean =>
    element !== null && getComputedStyle(element).cursor === 'pointer';
  const isCandidate = (element: Element): boolean => {
    if (element.closest(realLink)) return false;
    if (element.matches('[role=link], [routerlink]')) return true;
    if (element.closest(control)) return false;
    return element.matches('a, [onclick]') || (hasPointerCursor(element) && !hasPointerCursor(element.parentElement));
  };
  return queryAll(getRoots(activity), 'body *, :host *').filter(
    (element) =>
      isCandidate(element) && element.checkVisibility() && !skippedSignatures.includes(getSignature(element)),
  );
}

export function isMenuItem(element: Element): boolean {
  return element.closest('nav, [role=navigation]') !== null;
}

export function getSignature(element: Element): string {
  const label = isMenuItem(element) ? element.parentElement!.textContent + element.textContent : '';
  return `${element.localName} ${element.getAttribute('class')} ${element.getAttribute('role')} ${label.slice(-300)}`;
}

/**
 * Clicks each candidate with all side effects disabled, and records where it would have navigated. The document is
 * unusable afterwards. `isComplete` is false if the time budget ended first.
 */
export async function probeRoutes(
  activity: PageActivity,
  { wait, skippedSignatures }: RouteProbeOptions,
): Promise<{ probes: RouteProbe[]; isComplete: boolean }> {
  const deadline = activity.now() + wait.budgetMs;
  const maxProbesWithoutRoute = 5;
  const probes: RouteProbe[] = [];
  let target: string | undefined;
  disableSideEffects((url) => {
    const href = URL.parse(String(url), document.baseURI)?.href;
    if (href !== location.href) target ??= href;
  });
  let { revision } = activity;
  let candidates = findRouteCandidates(activity, skippedSignatures);
  for (let index = 0; index < candidates.length && activity.now() < deadline; index++) {
    if (target || !candidates[index]!.isConnected) {
      // The router may have rendered the previous target although the URL did not change.
      dispatchEvent(new PopStateEvent('popstate', { state: history.state }));
      await activity.sleep(0);
      if (activity.revision !== revision) {
        await waitForPageIdle(activity, wait);
        candidates = findRouteCandidates(activity, skippedSignatures);
      }
    }
    revision = activity.revision;
    const element = candidates[index];
    if (!element) return { probes, isComplete: false };
    const probe = { signature: getSignature(element), isMenuItem: isMenuItem(element) };
    const results = probes.filter(({ signature }) => signature === probe.signature);
    if (results.length >= maxProbesWithoutRoute && !results.some(({ url }) => url)) {
      probes.push({ ...probe, url: undefined });
      target = undefined;
      continue;
    }
    const scriptCount = document.querySelectorAll('script, link').length;
    target = undefined;
    element.dispatchEvent(new MouseEvent('click', { bubbles: true, cancelable: true, composed: true, view: window }));
    await activity.sleep(0);
    // A router changes the URL only after it has loaded the code of a lazy route.
    const mayBeLoading =
      element.matches('[role=link], [routerlink]') || document.querySelectorAll('script, link').length > scriptCount;
    for (let remainingMs = mayBeLoading ? 500 : 20; !target && remainingMs > 0; remainingMs -= 10)
      await activity.sleep(10);
    probes.push({ ...probe, url: target });
  }
  return { probes, isComplete: probes.length >= candidates.length };
}

/** Blocks navigation, storage writes, and every request but a GET that the page has made before. */
export function disableSideEffects(onNavigation: (url: unknown) => void): void {
  const requestedUrls = new Set(performance.getEntriesByType('resource').map(({ name }) => name));
  const isRepeatedGet = (method: unknown, url: unknown): boolean =>
    /^get$/i.test(String(method)) && requestedUrls.has(URL.parse(String(url), document.baseURI)?.href ?? '');
  const disableMethods = (owner: object, ...names: string[]): void => {
    for (const name of names) interceptMethod(owner, name, () => undefined);
  };
  for (const name of ['pushState', 'replaceState']) {
    interceptMethod(History.prototype, name, (_proceed, [, , url]) => onNavigation(url ?? location.href));
    // A router's own wrapper holds a reference to the native method.
    Reflect.deleteProperty(history, name);
  }
  interceptMethod(window, 'open', (_proceed, [url]) => (onNavigation(url ?? location.href), null));
  navigation.addEventListener('navigate', (event) => {
    if (!event.formData) onNavigation(event.destination.url);
    event.preventDefault();
  });
  interceptMethod<Window, Promise<unknown>>(window, 'fetch', (proceed, [input, init]) => {
    const request = input instanceof Request ? input : { method: 'GET', url: input };
    return isRepeatedGet((init as RequestInit)?.method ?? request.method, request.url)
      ? proceed()
      : new Promise(() => {});
  });
  const allowedRequests = new WeakSet<XMLHttpRequest>();
  interceptMethod<XMLHttpRequest, void>(XMLHttpRequest.prototype, 'open', (proceed, [method, url], request) => {
    if (isRepeatedGet(method, url)) allowedRequests.add(request);
    proceed();
  });
  interceptMethod<XMLHttpRequest, void>(XMLHttpRequest.prototype, 'send', (proceed, _args, request) => {
    if (allowedRequests.has(request)) proceed();
  });
  disableMethods(History.prototype, 'back', 'forward', 'go');
  disableMethods(HTMLFormElement.prototype, 'submit', 'requestSubmit');
  disableMethods(Navigator.prototype, 'sendBeacon');
  disableMethods(WebSocket.prototype, 'send');
  disableMethods(Worker.prototype, 'postMessage');
  disableMethods(Storage.prototype, 'setItem', 'removeItem', 'clear');
  disableMethods(IDBObjectStore.prototype, 'add', 'put', 'delete', 'clear');
  Object.defineProperty(document, 'cookie', { get: String.bind(null, document.cookie), set() {}, configurable: true });
}
