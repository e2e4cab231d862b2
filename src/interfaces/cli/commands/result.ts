import { toGleanerError } from '../../../core/errors.ts';
import { resultTool } from '../../../tools/result/tool.ts';
import { type DefineCommand, defineToolCommand } from '../tool-command.ts';
import { printJson } from '../output.ts';

export const define: DefineCommand = (command, call) => {
  defineToolCommand(command, call, resultTool, {
    argument: { usage: '[id]', description: 'A responseId or a jobId', toParams: ([responseId]) => ({ responseId }) },
    async present(run, params) {
      // The two kinds of id look alike.
      const retryAsJobId = (error: unknown): Promise<unknown> => {
        if (toGleanerError(error).code !== 'STORED_RESULT_NOT_FOUND' || !params.responseId) throw error;
        return run({ ...params, jobId: params.responseId }).catch(() => Promise.reject(error));
      };
      printJson(await run(params).catch(retryAsJobId));
    },
  });
};
