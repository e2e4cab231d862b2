import { GleanerError } from '../../../core/errors.ts';
import { learnTool } from '../../../tools/learn/tool.ts';
import { type DefineCommand, defineToolCommand } from '../tool-command.ts';
import { createOption } from '../flags.ts';
import { sanitizeForTerminal, printJson, printWarning } from '../output.ts';

export const define: DefineCommand = (command, call) => {
  const description = 'A field and its value on the page';
  command.addOption(createOption('example', { description, patternProperties: { '': { type: 'string' } } }));
  defineToolCommand(command, call, learnTool, {
    argument: { usage: '[url]', description: 'The same as --url', toParams: ([url]) => ({ url }) },
    async present(run, params, { flags }) {
      if (flags.example && params.examples)
        throw new GleanerError('INPUT_INVALID', 'Give --example or --examples, not both.');
      const result = await run({ ...params, examples: flags.example ?? params.examples });
      if (flags.json || !process.stdout.isTTY) return printJson(result);
      const { manifest, data, also, file, name } = result.data;
      process.stdout.write(`${sanitizeForTerminal(manifest)}\n`);
      printJson(also.length > 0 ? [{ url: result.url, data }, ...also] : data);
      for (const note of result.notes) printWarning(note);
      printWarning(`Saved ${file}. Use it with: gleaner extract URL --extractor ${name}`);
    },
  });
};
