import { Type } from 'typebox';
import { VALUE_TYPES } from '../extract/values/types.ts';

const { Array, Enum, Optional, Record, String, Union } = Type;

/** Spread into the schemas of `extract` and `crawl`. */
export const recordParameters = {
  each: Optional(
    String({ description: 'One record for each match of this selector or JSONPath, or row of this table' }),
  ),
  field: Optional(
    Union([Array(String()), String()], {
      description: 'name=kind:argument; kinds: css xpath json column jsonld meta product tag class id regex rawregex',
    }),
  ),
  fields: Optional(Record(String(), String(), { description: 'Map of column name to kind:argument, such as css:h2' })),
  types: Optional(
    Record(String(), Enum(VALUE_TYPES), { description: "Field types, read in the page's locale", flag: 'type' }),
  ),
};

/** Returns `field` and `fields` as one list of `name=kind:argument`. */
export function listFieldDefinitions(params: {
  field?: string | readonly string[];
  fields?: Record<string, string>;
}): string[] {
  return [params.field ?? [], Object.entries(params.fields ?? {}).map((entry) => entry.join('='))].flat();
}
