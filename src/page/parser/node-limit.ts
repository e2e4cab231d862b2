import { GleanerError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';

/** Measured peak heap use of a page's tree together with its markdown, links and serialized result. */
const HEAP_BYTES_PER_NODE = 800;
const HEAP_BYTES_PER_CHARACTER = 10;

/** Shorter markup fits any heap in which Node can run Gleaner. */
const MIN_CHECKED_LENGTH = 1_000_000;

/** The most elements and comments that a page may have. An exhausted heap aborts the process, so it lowers the limit. */
export function getMaxNodeCount(markupLength: number): number {
  if (markupLength < MIN_CHECKED_LENGTH) return LIMITS.elements;
  const availableBytes = getHeapLimit() - markupLength * HEAP_BYTES_PER_CHARACTER;
  return Math.min(LIMITS.elements, Math.max(1000, Math.floor(availableBytes / HEAP_BYTES_PER_NODE)));
}

export function createNodeLimitError(maxNodeCount: number): GleanerError {
  const message =
    maxNodeCount === LIMITS.elements
      ? `The page has more than ${maxNodeCount.toLocaleString('en')} elements and comments. Read it with \`format\` "raw", or split it.`
      : `The page is too large for the heap limit of ${Math.round(getHeapLimit() / 2 ** 20)} MB. Raise Node's --max-old-space-size, or read it with \`format\` "raw".`;
  return new GleanerError('LIMIT_EXCEEDED', message);
}

function getHeapLimit(): number {
  return process.getBuiltinModule('node:v8').getHeapStatistics().heap_size_limit;
}
