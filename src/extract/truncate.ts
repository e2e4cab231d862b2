/** Moves an offset back by one if it would split a surrogate pair. */
export function alignToCodePoint(text: string, offset: number): number {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff ? offset - 1 : offset;
}

/** At most `length` code units from the start of a text, in whole characters. */
export function truncateText(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, alignToCodePoint(text, length));
}
