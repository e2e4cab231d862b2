import { createInputError } from '../../core/errors.ts';
import type { RecordJob } from '../../extract/fields/record-job.ts';
import { type FieldSpec, parseFieldSpecs, parseLocator } from '../../extract/fields/spec.ts';
import { FieldStage } from '../../extract/records/field-stage.ts';
import { LINK_HEADER } from '../../extract/records/next-page.ts';
import { expandColumns } from '../../extract/values/types.ts';
import type { CrawlPlan } from '../plan.ts';
import { RESERVED_COLUMNS } from '../row.ts';

/** Compiles the plan's `each`, `fields`, `next`, `follow`, `detailFields` and `download`. Throws INPUT_INVALID. */
export function compileFieldJob({ reading, scope }: CrawlPlan): RecordJob {
  const { types, columns, detailFields = [] } = reading;
  const specs = parseFieldSpecs([...reading.fields, ...detailFields], types);
  const reserved = specs.find(({ name }) => RESERVED_COLUMNS.includes(name));
  if (reserved)
    throw createInputError(`Field "${reserved.name}": every row has that column already. Rename the field.`);
  const [listSpecs, detailSpecs] = [specs.slice(0, reading.fields.length), specs.slice(reading.fields.length)];
  const compileLocator = (name: string, text: string | undefined, fields: FieldSpec[]): FieldSpec | undefined => {
    const field = fields.find((candidate) => candidate.name === text);
    return field ? { name, source: field.source } : text === undefined ? undefined : parseLocator(name, text);
  };
  const each = compileLocator('each', reading.each, []);
  const follow = compileLocator('follow', reading.follow, listSpecs);
  const download = compileLocator('download', reading.download, specs);
  const isDetailDownload = follow !== undefined && !listSpecs.some(({ name }) => name === reading.download);
  const keepRequested = (fields: FieldSpec[]): FieldSpec[] =>
    fields.filter((field) => !columns || expandColumns([field]).some(({ name }) => columns.includes(name)));
  // A crawl follows rel="next" in a Link header as it does in HTML.
  const followsHeader = each?.source.kind === 'json' && !scope.isList && !follow;
  const listStage = new FieldStage({
    each,
    fields: keepRequested(listSpecs),
    hasImplicitFields: each !== undefined && specs.length === 0 && !follow && !download && !reading.format,
    types,
    next: reading.next ?? (followsHeader ? LINK_HEADER : undefined),
    follow,
    download: isDetailDownload ? undefined : download,
  });
  if (!follow) return { stages: [listStage] };
  return {
    stages: [
      listStage,
      new FieldStage({ fields: keepRequested(detailSpecs), download: isDetailDownload ? download : undefined }),
    ],
  };
}
