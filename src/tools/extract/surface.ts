import { GleanerError } from '../../core/errors.ts';
import { type ApiSurface, joinModules, extractApiModule } from '../../extract/surface/surface.ts';
import { readSource } from '../source.ts';
import { type CallContext, type Result, createResult } from '../tool.ts';
import { getPageText } from './page-text.ts';
import type { ExtractParams } from './parameters.ts';

export async function run(params: ExtractParams, call: CallContext): Promise<Result<ApiSurface>> {
  const { extract, sourceFormat, format } = params;
  if (extract === 'symbol-ref') rejectParameter('extract', extract);
  if (sourceFormat === 'json') rejectParameter('sourceFormat', sourceFormat);
  if (format && format !== 'markdown') rejectParameter('format', format);
  const { value, response } = await readSource(params, call, {
    async extract(page) {
      const surface = joinModules([extractApiModule(await getPageText(page, 'markdown', params), page.url)]);
      return { value: surface, missing: surface.fallback ? ['api-surface'] : [] };
    },
  });
  return createResult(value, response);
}

function rejectParameter(field: string, value: string): never {
  const message = `The surface action reads Markdown or HTML, and does not take ${field} "${value}". It belongs to pattern.`;
  throw new GleanerError('INPUT_INVALID', message, { field });
}
