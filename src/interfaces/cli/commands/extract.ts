import { extractTool } from '../../../tools/extract/tool.ts';
import { type DefineCommand, defineToolCommand, SOURCE_ARGUMENT } from '../tool-command.ts';

export const define: DefineCommand = (command, call) => {
  defineToolCommand(command, call, extractTool, { argument: SOURCE_ARGUMENT });
};
