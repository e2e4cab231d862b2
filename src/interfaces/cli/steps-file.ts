import { buffer } from 'node:stream/consumers';
import { createInputError } from '../../core/errors.ts';
import { isRecord } from '../../core/record.ts';
import { decodeText, readTextFile } from '../../store/text-file.ts';
import { parseYaml } from '../../store/yaml.ts';

/** Reads a YAML or JSON list of steps from `file`, or from standard input for `-`. */
export async function readStepsFile(file: string): Promise<unknown[]> {
  const text = file === '-' ? decodeText(await buffer(process.stdin), 'Standard input') : readTextFile(file);
  const parsed = parseYaml(text, file, { schema: 'failsafe' });
  const steps = isRecord(parsed) && Object.keys(parsed).length === 1 ? parsed.steps : parsed;
  if (Array.isArray(steps)) return steps;
  throw createInputError(`${file} must hold a list of steps, such as "- click: button".`);
}

/** Replaces each value of `--steps` that names a file with the steps in that file. */
export async function expandStepFiles(entries: readonly unknown[]): Promise<unknown[]> {
  const isFile = (entry: unknown): entry is string => typeof entry === 'string' && /\.(ya?ml|json)$/i.test(entry);
  return (await Promise.all(entries.map(async (entry) => (isFile(entry) ? readStepsFile(entry) : [entry])))).flat();
}
