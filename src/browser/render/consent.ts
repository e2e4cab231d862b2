import { readFile } from 'node:fs/promises';
import type Autoconsent from '@duckduckgo/autoconsent';
import type { CompactCMPRuleset, IndexedCMPRuleset } from '@duckduckgo/autoconsent';
import type { Frame, Page } from 'playwright';
import { raceTimeout } from '../../core/timeouts.ts';
import { resolveVendoredFile } from '../../core/vendored-files.ts';
import { isNavigationInterruption } from '../errors.ts';

/** The exports of the CommonJS build, which TypeScript models as the default export. */
type AutoconsentModule = typeof Autoconsent;

const MAX_OPT_OUT_MS = 8000;

let library: Promise<{ source: string; rules: IndexedCMPRuleset }> | undefined;

/** Refuses optional cookies in any consent dialog that autoconsent recognizes. Resolves to whether there was one. */
export async function rejectConsent(page: Page, budgetMs: number, isConsentWall: boolean): Promise<boolean> {
  const { source, rules } = await (library ??= loadLibrary());
  const { filterCompactRules } = await import('@duckduckgo/autoconsent');
  const rejectInFrame = async (frame: Frame): Promise<boolean> => {
    const mainFrame = frame === page.mainFrame();
    const frameRules = JSON.stringify(filterCompactRules(rules, { url: frame.url(), mainFrame }));
    const script = `(() => { const module = {}; ${source}\n; return (${optOut.toString()})(module.exports, ${frameRules}); })()`;
    // A consent page often navigates as soon as its button is clicked.
    return frame.evaluate<boolean>(script).catch(isNavigationInterruption);
  };
  const frames = page.frames().filter((frame) => frame.url().startsWith('http'));
  const results = await Promise.all(
    frames.map((frame) => raceTimeout(Math.min(budgetMs, MAX_OPT_OUT_MS), rejectInFrame(frame))),
  );
  return results.includes(true) || (isConsentWall && clickRejectButton(page, budgetMs));
}

/** autoconsent's heuristic looks only at overlays, so on a page that is itself the prompt, only its classifier is used. */
async function clickRejectButton(page: Page, budgetMs: number): Promise<boolean> {
  const { classifyButtonTextRegex } = await import('@duckduckgo/autoconsent/heuristics');
  const buttons = page.locator('button, [role=button], input[type=submit], a').filter({ visible: true });
  const labels = await buttons.evaluateAll((elements: HTMLInputElement[]) =>
    elements.map(({ innerText, value }) => innerText || value || ''),
  );
  const index = labels.findIndex((label) => classifyButtonTextRegex(label) === 'reject');
  if (index < 0) return false;
  await buttons.nth(index).dispatchEvent('click', {}, { timeout: Math.min(budgetMs, MAX_OPT_OUT_MS) + 1 });
  return true;
}

async function loadLibrary(): Promise<{ source: string; rules: IndexedCMPRuleset }> {
  const [source, rules] = await Promise.all([
    readFile(resolveVendoredFile('@duckduckgo/autoconsent', 'dist/autoconsent.cjs.js'), 'utf8'),
    readFile(resolveVendoredFile('@duckduckgo/autoconsent', 'rules/compact-rules.json'), 'utf8'),
  ]);
  return { source, rules: JSON.parse(rules) as IndexedCMPRuleset };
}

/** Runs in the page. Detection is called directly, because autoconsent's own loop retries for ten seconds. */
async function optOut({ default: Consent }: AutoconsentModule, compact: CompactCMPRuleset): Promise<boolean> {
  const consent = new Consent(async () => {}, { enabled: false, isMainWorld: true, heuristicMode: 'reject' });
  consent.parseDeclarativeRules({ autoconsent: [], compact });
  // A cosmetic rule only hides the dialog, which would turn a consent wall into an empty page.
  consent.rules = consent.rules.filter(({ isCosmetic }) => !isCosmetic);
  for (let attempt = 0; attempt < 2; attempt++) {
    for (const platform of await consent.findCmp(0)) {
      if (await platform.detectPopup().catch(() => false)) return platform.optOut();
    }
    // The second attempt uses only the heuristic that looks for a reject button.
    consent.rules = [];
  }
  return false;
}
