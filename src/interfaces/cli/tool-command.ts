import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import type { TObject } from 'typebox';
import { GleanerError, toGleanerError } from '../../core/errors.ts';
import { isRecord } from '../../core/record.ts';
import { parseProxyUrl } from '../../network/proxy-pool.ts';
import { callTool } from '../../tools/call.ts';
import type { CallContext, Tool } from '../../tools/tool.ts';
import { replaceParameterNames } from './flag-names.ts';
import { createOptions, parseJsonFlag } from './flags.ts';
import { groupOptions } from './help-groups.ts';
import { printJson } from './output.ts';

export type Params = Record<string, unknown>;

/** What each file in commands/ exports: it gives `command` its arguments and action. */
export type DefineCommand = (command: Command, call: () => CallContext) => void;

export interface ToolPresentation<Output> {
  /** The positional argument, such as `[urls...]`, and the parameters that it stands for. */
  argument?: { usage: string; description: string; toParams(words: string[]): Params };
  /** In place of printing the result as JSON. `run` calls the tool, as often as need be. */
  present?(
    this: void,
    run: (params: Params, overrides?: Partial<CallContext>) => Promise<Output>,
    params: Params,
    context: PresentationContext,
  ): Promise<void>;
}

export interface PresentationContext {
  call: CallContext;
  /** The command's own flags: `json`, and any that it added. */
  flags: Params & { json?: boolean };
}

/** `URL|FILE|-`, for the commands that read one document. */
export const SOURCE_ARGUMENT: ToolPresentation<unknown>['argument'] = {
  usage: '[source]',
  description: 'A URL, a file, or - for standard input',
  toParams([source = '']) {
    if (/^[a-z][a-z\d+.-]+:\/\//i.test(source)) return { url: source };
    if (source === '-' || existsSync(source)) return { file: source };
    throw new GleanerError(
      'FILE_UNREADABLE',
      // A URL without its scheme may start with a password.
      `There is no file ${source.replace(/^[^/]*:[^/]*@/, '')}. For a web page, give a URL that starts with https://.`,
    );
  },
};

/** Makes a command of a tool: a flag for each parameter, `--params` for all at once, and the tool's examples. */
export function defineToolCommand<Schema extends TObject, Output>(
  command: Command,
  getCall: () => CallContext,
  tool: Tool<Schema, Output>,
  { argument, present }: ToolPresentation<Output> = {},
): void {
  const { properties } = tool.parameters;
  command.description(tool.description);
  if (argument) command.argument(argument.usage, argument.description);
  const parameterOptions = Object.entries(properties).flatMap(([name, schema]) => createOptions(name, schema));
  for (const option of groupOptions(parameterOptions, tool.command)) command.addOption(option);
  command.option('--params <json>', 'Any of these parameters as one JSON object, in camelCase');
  addExamples(command, tool.examples);
  command.action(async () => {
    const call = getCall();
    const { params: json, ...options } = command.opts<Params>();
    const isParameter = ([name]: [string, unknown]): boolean => Object.hasOwn(properties, name);
    const params = { ...parseParams(json), ...Object.fromEntries(Object.entries(options).filter(isParameter)) };
    if (argument && command.args.length > 0) mergePositionalParams(params, argument.toParams(command.args));
    if (Array.isArray(options.steps))
      params.steps = await (await import('./steps-file.ts')).expandStepFiles(options.steps);
    // A caller who uses --params knows the parameters by their own names.
    const nameFlags = (message: string): string => (json ? message : replaceParameterNames(message, command.options));
    const run = async (callParams: Params, overrides?: Partial<CallContext>): Promise<Output> => {
      allowTypedHosts(callParams, call);
      const output = await callTool(tool, callParams, { ...call, ...overrides }).catch((thrown: unknown) => {
        const error = toGleanerError(thrown);
        throw error.withMessage(nameFlags(error.message));
      });
      return isRecord(output) && Array.isArray(output.notes)
        ? { ...output, notes: output.notes.map(nameFlags) }
        : output;
    };
    if (present) await present(run, params, { call, flags: command.optsWithGlobals() });
    else printJson(await run(params));
  });
}

export function addExamples(command: Command, examples: readonly string[]): void {
  command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  gleaner ${example}`).join('\n')}`);
}

/** As with curl, a host and port typed on the command line may be a private address. */
function allowTypedHosts({ url, urls, start, proxy }: Params, { runtime }: CallContext): void {
  const listStrings = (value: unknown): string[] => [value].flat(2).filter((text) => typeof text === 'string');
  for (const typed of [
    ...listStrings([url, urls, start]),
    ...listStrings(proxy).map((text) => parseProxyUrl(text).href),
  ]) {
    runtime.fetcher.addressFilter.allowUrl(typed, 'typed');
  }
}

function parseParams(json: unknown): Params {
  const params = typeof json === 'string' ? parseJsonFlag(json, '--params') : {};
  if (isRecord(params)) return params;
  throw new GleanerError('INPUT_INVALID', `--params takes a JSON object, such as '{"mode":"fast"}'.`);
}

function mergePositionalParams(params: Params, positional: Params): void {
  for (const [name, value] of Object.entries(positional)) {
    if (name in params && !Array.isArray(value)) {
      throw new GleanerError('INPUT_INVALID', `${name} is given twice, as the argument and by name. Give it once.`);
    }
    params[name] = Array.isArray(value) ? [value, params[name] ?? []].flat() : value;
  }
}
