import type { ListingCall } from '../../../tools/crawl/listed-urls.ts';
import { workerTool } from '../../../tools/crawl/worker-tool.ts';
import { type DefineCommand, defineToolCommand } from '../tool-command.ts';
import { printWarning } from '../output.ts';

export const define: DefineCommand = (command, call) => {
  defineToolCommand(command, (): ListingCall => ({ ...call(), warn: printWarning }), workerTool);
};
