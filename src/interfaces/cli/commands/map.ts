import { mapTool } from '../../../tools/map/tool.ts';
import { type DefineCommand, defineToolCommand } from '../tool-command.ts';

export const define: DefineCommand = (command, call) => {
  defineToolCommand(command, call, mapTool, {
    argument: { usage: '[url]', description: 'The same as --url', toParams: ([url]) => ({ url }) },
  });
};
