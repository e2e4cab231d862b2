import { getErrorMessage } from '../../../core/errors.ts';
import { parseTokenBudget } from '../../agent/budget.ts';
import { serveMcp } from '../../mcp/server.ts';
import { addExamples, type DefineCommand } from '../tool-command.ts';
import { collectList } from '../flags.ts';
import { printWarning } from '../output.ts';

export const define: DefineCommand = (command, call) => {
  command
    .description('Serve the tools to an MCP client over standard input and output.')
    .option('--reply-tokens <n>', 'Size of one reply (default: GLEANER_REPLY_TOKENS, else 8000)')
    .option('--allow-session <id>', 'Let the agent use one of your sessions; repeatable', collectList)
    .action(async ({ replyTokens, allowSession }: { replyTokens?: string; allowSession?: string[] }) => {
      try {
        call().runtime.options.allowSessions = allowSession;
        await serveMcp({ ...call(), budget: parseTokenBudget(replyTokens) });
      } catch (error) {
        // Other commands print their errors on standard output, which here is the client's.
        printWarning(getErrorMessage(error));
        process.exitCode = 1;
      }
    });
  addExamples(command, ['mcp', 'mcp --allow-private localhost:3000 --allow-session shop']);
};
