/** Replaces control characters, so that page text cannot send escape sequences to a terminal. */
export function sanitizeForTerminal(text: string): string {
  return text.replace(/(?![\t\n]|\r\n)\p{Cc}/gu, '\uFFFD');
}

export function printJson(value: unknown): void {
  // JSON escapes the C0 controls but not the C1 ones, which terminals obey too.
  const escape = (control: string): string => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`;
  process.stdout.write(`${JSON.stringify(value, null, 2).replace(/[\x7f-\x9f]/g, escape)}\n`);
}

export function printWarning(message: string): void {
  process.stderr.write(`${sanitizeForTerminal(message)}\n`);
}

/** Rows as aligned columns, cut to the terminal's width. */
export function formatTable(rows: readonly (readonly unknown[])[], width = process.stdout.columns || Infinity): string {
  const cells = rows.map((row) =>
    row.map((cell) => sanitizeForTerminal(String((cell as string | null) ?? '').replace(/\s/g, ' '))),
  );
  const widths = cells[0]?.map((_, column) =>
    cells.reduce((maxWidth, row) => Math.max(maxWidth, row[column]?.length ?? 0), 0),
  );
  const lines = cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths?.[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
  return lines.map((line) => (line.length > width ? `${line.slice(0, width - 1)}…\n` : `${line}\n`)).join('');
}

/** A listing: a table (its first row the header) for a person at a terminal, else the JSON. */
export function printListing(
  result: unknown,
  rows: readonly (readonly unknown[])[],
  { json, width }: { json?: boolean; width?: number },
): void {
  if (process.stdout.isTTY && !json) process.stdout.write(formatTable(rows, width));
  else printJson(result);
}
