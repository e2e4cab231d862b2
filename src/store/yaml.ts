import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import { GleanerError, getErrorMessage } from '../core/errors.ts';

const require = createRequire(import.meta.url);

/** Parses a user's YAML. Errors give the position but never quote the text, which may contain a secret. */
export function parseYaml(text: string, path: string, options: Yaml.SchemaOptions = {}): unknown {
  const { LineCounter, parse, YAMLError } = require('yaml') as typeof Yaml;
  const lineCounter = new LineCounter();
  try {
    // YAML allows CR alone as a line break, and the library does not.
    return parse(text.replace(/\r(?!\n)/g, '\n'), { ...options, lineCounter, prettyErrors: false, logLevel: 'error' });
  } catch (error) {
    const position = error instanceof YAMLError ? lineCounter.linePos(error.pos[0]) : undefined;
    throw new GleanerError(
      'INPUT_INVALID',
      `${path}${position ? `:${position.line}:${position.col}` : ''}: ${getErrorMessage(error)}`,
    );
  }
}
