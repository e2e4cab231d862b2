import { type ErrorCode, GleanerError, toGleanerError } from '../../core/errors.ts';

/** Runs `steps` in order and stops at the first failure, which `createError` converts to the error to throw. */
export async function runSteps<Step, Result>(
  steps: readonly Step[],
  runStep: (step: Step, index: number) => Promise<Result>,
  createError: (error: unknown, index: number, results: Result[]) => GleanerError,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const [index, step] of steps.entries()) {
    try {
      results.push(await runStep(step, index));
    } catch (error) {
      throw createError(error, index, results);
    }
  }
  return results;
}

/** Prefixes the step number. The error is not retryable, because earlier steps may have changed the site's state. */
export function createStepError(error: unknown, index: number, extraDetails: object = {}): GleanerError {
  const { code, message, details } = toGleanerError(error);
  return new GleanerError(code as ErrorCode, `Step ${index + 1}: ${message}`, {
    ...details,
    ...extraDetails,
    retryable: false,
  });
}
