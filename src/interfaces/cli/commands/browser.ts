import { planActions } from '../../../tools/browser/plan.ts';
import { actionParameters } from '../../../tools/browser/parameters.ts';
import { browserTool } from '../../../tools/browser/tool.ts';
import { validateParams } from '../../../tools/call.ts';
import { type DefineCommand, defineToolCommand, type Params, SOURCE_ARGUMENT } from '../tool-command.ts';
import { readStepsFile } from '../steps-file.ts';
import { printJson } from '../output.ts';

export const define: DefineCommand = (command, getCall) => {
  defineToolCommand(command, getCall, browserTool, {
    argument: {
      ...SOURCE_ARGUMENT!,
      usage: '[steps]',
      description: 'A YAML or JSON file of steps, - for standard input, or a URL to open',
    },
    async present(run, { file, ...given }, { call }) {
      const params = typeof file === 'string' ? { ...given, steps: await readStepsFile(file) } : convertToSteps(given);
      for (const { step } of planActions(validateParams(browserTool, params, call), call)) {
        if (step?.action === 'navigate')
          call.runtime.fetcher.addressFilter.allowUrl(step.url, file ? 'listed' : 'typed');
      }
      printJson(await run(params));
    },
  });
};

/** The page ends with the command, so an action that is given a URL opens it first. */
function convertToSteps({ url, ...params }: Params): Params {
  if (url === undefined) return params;
  if (Array.isArray(params.steps)) return { ...params, steps: [{ navigate: url }, ...params.steps] };
  const isActionParameter = ([name]: [string, unknown]): boolean =>
    name !== 'timeoutSeconds' && name in actionParameters.properties;
  const { action = 'navigate', ...fields } = Object.fromEntries(Object.entries(params).filter(isActionParameter));
  const steps = action === 'navigate' ? [{ action, url, ...fields }] : [{ navigate: url }, { action, ...fields }];
  return { ...Object.fromEntries(Object.entries(params).filter((entry) => !isActionParameter(entry))), steps };
}
