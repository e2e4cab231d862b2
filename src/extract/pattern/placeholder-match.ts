import { isPlaceholder } from '../classification/placeholder.ts';

/** True if `value` is a placeholder such as "Loading…" that `pattern` does not contain literally. */
export function isPlaceholderMatch(value: string, pattern = ''): boolean {
  return isPlaceholder(value) && !pattern.toLowerCase().includes(value.trim().toLowerCase().slice(0, 4));
}
