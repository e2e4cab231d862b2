export type Language = 'typescript' | 'javascript' | 'python' | 'rust';

/** `extension` is in lower case, without its dot. */
export function detectLanguage(extension: string): Language | undefined {
  if (/^[cm]?tsx?$/.test(extension)) return 'typescript';
  if (/^[cm]?jsx?$/.test(extension)) return 'javascript';
  if (extension === 'py') return 'python';
  return extension === 'rs' ? 'rust' : undefined;
}
