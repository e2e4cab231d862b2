const MAX_ENTRIES = 1000;

/**
 * Memoizes `compile` by expression. The cache is cleared at `MAX_ENTRIES`, which bounds a long-running server's memory.
 */
export function memoizeCompiler<T>(compile: (expression: string) => T): (expression: string) => T {
  const compiled = new Map<string, T>();
  return (expression) => {
    if (compiled.size > MAX_ENTRIES) compiled.clear();
    return compiled.getOrInsertComputed(expression, compile);
  };
}
