import { batchTool } from '../../../tools/batch/tool.ts';
import { type DefineCommand, defineToolCommand } from '../tool-command.ts';
import { printJson } from '../output.ts';
import { withProgressBar } from './progress-bar.ts';

export const define: DefineCommand = (command, call) => {
  defineToolCommand(command, call, batchTool, {
    argument: { usage: '[urls...]', description: 'The same as --urls', toParams: (urls) => ({ urls }) },
    async present(run, params) {
      const result = await withProgressBar((more) => run(params, more));
      printJson(result);
      if (!result.data.some(({ ok }) => ok)) process.exitCode = 1;
    },
  });
};
