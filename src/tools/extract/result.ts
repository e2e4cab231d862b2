import type { InferFields } from '../../extract/records/record-type.ts';
import type { RenderData, Result } from '../tool.ts';
import type { ExtractAction, ExtractParams } from './parameters.ts';

type DataOf<Module> = Module extends { run(...args: never[]): Promise<Result<infer Data>> } ? Data : never;

/** Gives `fields` the keys of the caller's `selectors`. */
type WithFields<Data, Params> = Params extends { selectors: infer Selectors }
  ? Omit<Data, 'fields'> & { fields: { -readonly [Name in keyof Selectors]: string[] } }
  : Data;

interface DataByAction<Params> {
  selector: DataOf<typeof import('./selector.ts')>;
  'css-extract': WithFields<DataOf<typeof import('./field-map.ts')>, Params>;
  'xpath-extract': WithFields<DataOf<typeof import('./field-map.ts')>, Params>;
  'regex-extract': WithFields<DataOf<typeof import('./regex-extract.ts')>, Params>;
  records: { records: (Params extends { fields: object } ? InferFields<Params> : Record<string, unknown>)[] };
  product: DataOf<typeof import('./product.ts')>;
  vertical: DataOf<typeof import('./vertical.ts')>;
  list: DataOf<typeof import('./list.ts')>;
  pattern: DataOf<typeof import('./pattern.ts')>;
  cosine: DataOf<typeof import('./cosine.ts')>;
  surface: DataOf<typeof import('./surface.ts')>;
  adhoc: DataOf<typeof import('./adhoc.ts')>;
  summarize: DataOf<typeof import('./summarize.ts')>;
}

type Has<Name extends keyof ExtractParams> = Name extends unknown ? Record<Name, NonNullable<unknown>> : never;
type Operation = 'sections' | 'markers' | 'contains' | 'excerpts' | 'regexes' | 'jsonPaths' | 'include';

/** The first rule that the parameters match determines the action, as in dispatch.ts. */
type ActionRules = [
  [Has<'selector'>, 'selector'],
  [Has<'selectors'>, 'css-extract'],
  [Has<'each' | 'field' | 'fields' | 'types'>, 'records'],
  [{ extract: 'api-surface' }, 'surface'],
  [Has<'extractor'>, 'vertical'],
  [Has<Operation | 'extract' | 'sourceFormat' | 'extractSchema' | 'length'>, 'pattern'],
  [Has<'sentences' | 'bullets'>, 'summarize'],
  [Has<'query'>, 'cosine'],
  [Has<'prompt' | 'schema'>, 'adhoc'],
];

type FirstMatchingAction<Params, Rows> = Rows extends [[infer Shape, infer Action extends ExtractAction], ...infer Rest]
  ? Params extends Shape
    ? Action
    : FirstMatchingAction<Params, Rest>
  : [keyof Params] extends [never]
    ? 'list'
    : ExtractAction;

type ActionOf<Params> = Params extends { action: 'pattern'; extract: 'api-surface' }
  ? 'surface'
  : Params extends { action: infer Action extends ExtractAction }
    ? Action
    : FirstMatchingAction<Params, ActionRules>;

/** The result of `extract(params)`, typed for the action that `params` names or implies. */
export type ExtractResult<Params = ExtractParams> = Result<
  DataByAction<Params>[ActionOf<Params>] & RenderData & (Params extends { out: string } ? { out: string } : unknown)
>;
