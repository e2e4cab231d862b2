import type { Option } from 'commander';

/** Quoted text and URLs come from the user or the page, and stay as they are. */
const PARAMETER_REFERENCE = /"[^"\n]*"|\S*[/\\]\S*|`(\w+)`|(?<![\w.$@=-])([a-z]+(?:[A-Z][a-z]+)+)\b(?![.=(]\w)/g;

/** Also a result key and a step action, so they are parameters only in backticks. */
const AMBIGUOUS_NAMES = new Set(['responseId', 'waitFor']);

/** Rewrites the parameter names in a message (`keepQuery`) as the command's flags (`--keep-query`). */
export function replaceParameterNames(message: string, options: readonly Option[]): string {
  // A diagnostic of a YAML file names that file's keys.
  if (/^\S+\.ya?ml[:,]/.test(message)) return message;
  return message.replace(PARAMETER_REFERENCE, (text, quotedName?: string, bareName?: string) => {
    const name = quotedName ?? (AMBIGUOUS_NAMES.has(bareName!) ? undefined : bareName);
    return options.find((option) => !option.hidden && option.attributeName() === name)?.long ?? text;
  });
}
