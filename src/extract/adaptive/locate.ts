import type { Element } from 'domhandler';
import type { Page } from '../../page/page.ts';
import { getAttribute, type FieldSelector } from '../fields/selector.ts';
import type { Fingerprint } from './fingerprint.ts';
import { healSelector } from './heal.ts';
import { getPageIndex } from './page-index.ts';
import { type EligibilityPredicate, Relocator, type SearchResult } from './relocate.ts';

const DEFAULT_THRESHOLD = 0.35;

interface LocateOptions {
  fingerprint?: Fingerprint | undefined;
  /** The minimum score to accept, from 0 to 1. */
  threshold?: number | undefined;
  /** Narrows the search, such as to the items of a list. */
  within?: EligibilityPredicate | undefined;
}

type LocateResult =
  | { strategy: 'adaptive' | 'healed'; elements: Element[]; score: number }
  | { strategy: 'none'; reason: string };

/** Relocates a selector that matches nothing: by its fingerprint, else by the names and text in the selector. */
export function locateElements(page: Page, selector: FieldSelector, options: LocateOptions = {}): LocateResult {
  const { fingerprint, within } = options;
  const threshold = Math.min(1, Math.max(0, options.threshold ?? DEFAULT_THRESHOLD));
  const { attribute } = selector;
  const isEligible: EligibilityPredicate = (element) =>
    (attribute === undefined || getAttribute(element, attribute) !== undefined) && (within?.(element) ?? true);

  if (!fingerprint) {
    const healed = applyThreshold('healed', healSelector(page, selector, isEligible), threshold);
    if (healed.strategy !== 'none') return healed;
    return {
      strategy: 'none',
      reason: `${healed.reason} No fingerprint is saved: use autoSave while the selector works.`,
    };
  }

  const { nodeByElement } = getPageIndex(page);
  const relocator = new Relocator(page, fingerprint);
  const relocated = applyThreshold('adaptive', relocator.findMatch(isEligible), threshold);
  if (relocated.strategy !== 'none') {
    // Most callers read only the first match, so the others are searched for only after it is found.
    const isOther: EligibilityPredicate = (element) =>
      isEligible(element) && nodeByElement.get(element) !== nodeByElement.get(relocated.elements[0]!);
    const rest =
      fingerprint.rest &&
      applyThreshold('adaptive', new Relocator(page, fingerprint.rest).findMatch(isOther), threshold);
    return rest?.strategy === 'adaptive'
      ? { ...relocated, elements: [...relocated.elements, ...rest.elements] }
      : relocated;
  }
  const healed = applyThreshold('healed', healSelector(page, selector, isEligible), threshold);
  if (healed.strategy === 'none') return relocated;
  // Healing must not return an element that the fingerprint disqualifies.
  const nodes = healed.elements.map((element) => nodeByElement.get(element)!);
  const isConsistent =
    (nodes.length === 1 || fingerprint.size > 1) && !relocator.scoreCandidates([nodes])[0]!.objection;
  return isConsistent ? healed : relocated;
}

function applyThreshold(strategy: 'adaptive' | 'healed', result: SearchResult, threshold: number): LocateResult {
  if ('reason' in result) return { strategy: 'none', reason: result.reason };
  const score = Math.round(result.score * 1000) / 1000;
  if (score >= threshold) return { strategy, elements: result.elements, score };
  return { strategy: 'none', reason: `The closest element scores ${score}, below the threshold of ${threshold}.` };
}
