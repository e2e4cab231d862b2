import { expect, test } from 'vitest';
import { classifyFailure } from './failures.ts';

test("an extraction failure is transient on a list's later page, and final on its first", () => {
  const page = { status: 200, error: { code: 'EXTRACTION_FAILED', message: 'Not JSON.' } };
  expect(classifyFailure(page)).toBeUndefined();
  expect(classifyFailure({ ...page, userData: { pageIndex: 1 } })).toBe('transient');
});
