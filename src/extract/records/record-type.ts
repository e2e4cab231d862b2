import type { ValueType } from '../values/types.ts';

interface ValueByType {
  number: number;
  integer: number;
  money: number;
  date: string;
  datetime: string;
  boolean: boolean;
  url: string;
}

type Property<Params, Key extends string> = Params extends Record<Key, infer Value> ? Value : Record<never, never>;
type UntypedValue<Definition> = Definition extends `${'json' | 'jsonld' | 'product'}:${string}` ? unknown : string;

type FieldValue<Definition, Type> = Type extends 'list'
  ? UntypedValue<Definition>[] | null
  : Type extends Exclude<ValueType, 'list'>
    ? ValueByType[Type] | null
    : UntypedValue<Definition> | null;

type Fields<Definitions, Types> = {
  -readonly [Name in keyof Definitions]: FieldValue<
    Definitions[Name],
    Name extends keyof Types ? Types[Name] : undefined
  >;
} & {
  -readonly [Name in keyof Types & string as Types[Name] extends 'money' ? `${Name}_currency` : never]: string | null;
};

/** The values of `fields` and `detailFields`, as `types` converts them. */
export type InferFields<Params> = Fields<
  Property<Params, 'fields'> & Property<Params, 'detailFields'>,
  Property<Params, 'types'>
>;

/** The type of a record: with `columns` exactly those, and otherwise the fields beside those of `Base`. */
export type InferRecord<Params, Base> = Params extends { columns: readonly (infer Name extends string)[] }
  ? {
      [Column in Name]: Column extends keyof InferFields<Params>
        ? InferFields<Params>[Column]
        : Column extends keyof Base
          ? Base[Column]
          : unknown;
    }
  : InferFields<Params> & {
      [Column in keyof Base as Column extends keyof InferFields<Params> ? never : Column]: Base[Column];
    };
