import type { Rolldown } from 'tsdown';

/**
 * typebox reuses a name for a namespace and a type parameter, and for a function and a global type. The declaration
 * bundler treats each pair as one binding, so the type's name is made distinct first.
 */
export const disambiguateTypeboxNames: Rolldown.Plugin = {
  name: 'disambiguate-typebox-names',
  transform: {
    order: 'pre',
    filter: { id: /node_modules.typebox.*\.d\.mts$/ },
    handler: (code) =>
      code.replace(/^(?!import |export [*{]).+/gm, (line) =>
        line
          .replace(/(?<!\w\.)\b((?:Extends)?Result)\b(?!\.)/g, '$1Type')
          .replace(/(?<!function |\.)\bRecord</g, 'globalThis.Record<'),
      ),
  },
};
