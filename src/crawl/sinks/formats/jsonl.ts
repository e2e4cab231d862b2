import type { LineFormat } from './format.ts';

export const format: LineFormat = {
  encodeHeader: () => '',
  encodeRows: (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join(''),
};
