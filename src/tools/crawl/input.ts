import { resolve } from 'node:path';
import { createInputError } from '../../core/errors.ts';
import { createInputRequests } from '../../crawl/input/input-requests.ts';
import { PAGE_COLUMNS } from '../../crawl/page-columns.ts';
import type { InputPlan } from '../../crawl/plan.ts';
import type { CrawlRequest } from '../../crawl/request.ts';
import { RESERVED_COLUMNS } from '../../crawl/row.ts';
import { FILES_COLUMN } from '../../extract/records/field-stage.ts';
import { expandColumns } from '../../extract/values/types.ts';
import { listFieldDefinitions } from '../record-parameters.ts';
import { getOrigins, type ListingCall } from './listed-urls.ts';
import type { CrawlParams } from './parameters.ts';

/** Returns a request for each row of `input`, or of a `urlsFile` whose `urlColumn` is named. */
export async function readInputStarts(
  params: CrawlParams,
  { runtime, isCommand }: ListingCall,
): Promise<{ requests: CrawlRequest[]; input: InputPlan; isList: true; notes: string[] }> {
  const { urlColumn, steps, types } = params;
  const file = params.input ?? params.urlsFile;
  const starts = [params.start ?? [], params.url ?? []].flat();
  if (file === undefined) throw createInputError('`urlColumn` names a column of `input`, which is not set.');
  const conflict = (['urls', 'urlsFile', 'sitemap', 'seedSitemap', 'include', 'exclude', 'strategy'] as const).find(
    (name) => params[name] !== undefined && params[name] !== file,
  );
  if (conflict) throw createInputError(`Each input row makes one request, so \`${conflict}\` cannot be used with it.`);
  if (starts.length + Number(urlColumn !== undefined) > 1) {
    throw createInputError('Each input row makes one request. Give one `start` or `urlColumn`.');
  }
  const definitions = [...listFieldDefinitions(params), ...listFieldDefinitions({ fields: params.detailFields })];
  const names = definitions.map((definition) => definition.split('=', 1)[0]!.trim());
  const takenColumns = [
    ...RESERVED_COLUMNS,
    ...(names.length > 0
      ? expandColumns(names.map((name) => ({ name, type: types?.[name] }))).map(({ name }) => name)
      : PAGE_COLUMNS),
    ...(params.format ? ['content'] : []),
    ...(params.download ? [FILES_COLUMN] : []),
  ];
  const { requests, plan } = await createInputRequests(resolve(runtime.cwd, file), {
    start: starts[0],
    urlColumn,
    steps,
    takenColumns,
  });
  if (isCommand)
    for (const origin of getOrigins(requests.map(({ url }) => url)))
      runtime.fetcher.addressFilter.allowUrl(origin, 'listed');
  return { requests, input: plan, isList: true, notes: [] };
}
