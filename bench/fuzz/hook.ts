// Gives the tests ./fast-check.ts where they ask for fast-check.
import { registerHooks } from 'node:module';

const replacementUrl = import.meta.resolve('./fast-check.ts');

registerHooks({
  resolve: (specifier, context, next) =>
    next(specifier === 'fast-check' && context.parentURL !== replacementUrl ? replacementUrl : specifier, context),
});
