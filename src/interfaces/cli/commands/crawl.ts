import type { CrawlList } from '../../../tools/crawl/history.ts';
import type { ListingCall } from '../../../tools/crawl/listed-urls.ts';
import { crawlTool } from '../../../tools/crawl/tool.ts';
import { type DefineCommand, defineToolCommand } from '../tool-command.ts';
import { printJson, printListing, printWarning } from '../output.ts';
import { withProgressBar } from './progress-bar.ts';

export const define: DefineCommand = (command, call) => {
  defineToolCommand(command, (): ListingCall => ({ ...call(), warn: printWarning }), crawlTool, {
    argument: { usage: '[start...]', description: 'The same as --start', toParams: (start) => ({ start }) },
    async present(run, params, { flags }) {
      const result = await withProgressBar((more) => run(params, more));
      if ('crawls' in result) return printListing(result, buildListingRows(result), flags);
      const isForPerson = process.stdout.isTTY && !flags.json;
      if (!isForPerson) printJson(result);
      const terminal = isForPerson ? process.stdout : process.stderr;
      if (!terminal.isTTY) return;
      const { formatCrawlSummary } = await import('./crawl-summary.ts');
      terminal.write(formatCrawlSummary(result, params, terminal.columns || Infinity));
    },
  });
};

function buildListingRows({ crawls }: CrawlList): unknown[][] {
  const rows = crawls.map((crawl) => [
    crawl.crawl_id,
    crawl.crawl_status,
    crawl.pages,
    crawl.updated.slice(0, 16),
    crawl.seed,
    crawl.out,
  ]);
  return [['ID', 'STATUS', 'PAGES', 'UPDATED', 'START', 'OUT'], ...rows];
}
