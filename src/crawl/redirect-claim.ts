/**
 * What a request does about a redirect:
 * - `claimed`: it follows the redirect and produces the target's row.
 * - `waiting`: another request in flight has claimed the target, but may be only passing through it.
 * - `yielded`: another request produces the target's row.
 */
export type ClaimState = 'claimed' | 'waiting' | 'yielded';

/** The request that holds a redirect's target: as its own URL, or as an alias that it claimed. */
export interface TargetHolder {
  isClaimant: boolean;
  claimState: ClaimState | null | undefined;
  isAliasInFlight: boolean;
}

export function decideRedirectClaim({ isClaimant, claimState, isAliasInFlight }: TargetHolder): ClaimState {
  // If requests could yield to one that yields or waits, none would report a redirect loop.
  if (isClaimant || claimState === 'yielded' || claimState === 'waiting') return 'claimed';
  return isAliasInFlight ? 'waiting' : 'yielded';
}
