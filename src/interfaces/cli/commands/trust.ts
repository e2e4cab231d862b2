import { realpathSync, statSync } from 'node:fs';
import { createInputError } from '../../../core/errors.ts';
import { printJson } from '../output.ts';
import { addExamples, type DefineCommand } from '../tool-command.ts';

export const define: DefineCommand = (command, getCall) => {
  command
    .description(
      "Let a directory's manifests use the tokens in config.yaml, and its login flows type secrets on any origin that they list.",
    )
    .argument('[directory]', 'The project directory; its subdirectories are not included', '.')
    .option('--revoke', 'Withdraw the trust')
    .action((path: string, { revoke }: { revoke?: boolean }) => {
      if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
        throw createInputError(`${path} is not a directory.`);
      const directory = realpathSync(path);
      const { security } = getCall().runtime;
      if (revoke) security.delete('trustedProject', directory);
      else security.update('trustedProject', directory, () => true);
      printJson({ status: 'ok', data: { directory, trusted: !revoke }, notes: [] });
    });
  addExamples(command, ['trust', 'trust ../shop --revoke']);
};
