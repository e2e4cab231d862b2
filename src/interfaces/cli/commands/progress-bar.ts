import type { ListingCall } from '../../../tools/crawl/listed-urls.ts';
import type { Progress } from '../../../tools/tool.ts';

/** Runs a crawl or a batch as the command does: with the person's own hosts allowed and, on a terminal, a progress bar. */
export async function withProgressBar<Output>(
  run: (overrides: Partial<ListingCall>) => Promise<Output>,
): Promise<Output> {
  if (!process.stderr.isTTY) return run({ isCommand: true });
  const { Presets, SingleBar } = await import('cli-progress');
  const format = '{bar} {value}/{total} pages · {rate}/s · {queued} queued · {errors} errors';
  const bar = new SingleBar({ format, barsize: 24, clearOnComplete: true, linewrap: true }, Presets.shades_classic);
  // The rate is that of the last few seconds, so the pages that a resumed crawl already had soon drop out of it.
  const recent = [{ at: performance.now(), done: 0 }];
  const onProgress = ({ done, total = done, errors = 0 }: Progress): void => {
    const at = performance.now();
    recent.push({ at, done });
    while (recent.length > 2 && at - recent[1]!.at > 3000) recent.shift();
    const rate = ((done - recent[0]!.done) * 1000) / (at - recent[0]!.at);
    bar.setTotal(total);
    bar.update(done, { rate: rate.toFixed(rate < 10 ? 1 : 0), queued: total - done, errors });
  };
  try {
    bar.start(1, 0, { rate: 0, queued: 1, errors: 0 });
    return await run({ isCommand: true, onProgress });
  } finally {
    bar.stop();
  }
}
