import { GleanerError } from '../core/errors.ts';
import { isRecord } from '../core/record.ts';
import { stringifyValue } from './evaluation-context.ts';

export type PathKey = string | number;

export interface ManifestFinding {
  severity: 'error' | 'warning';
  message: string;
  keys: readonly PathKey[];
}

/** Returns the address filter's error for a literal host. With `anyPort`, one allowed port of the host is enough. */
export type AddressCheck = (url: string, options?: { anyPort: boolean }) => GleanerError | undefined;

/** State collected while one manifest compiles. */
export interface CompilationState {
  readonly checkAddress: AddressCheck | undefined;
  readonly findings: ManifestFinding[];
  /** The scope names declared by the steps compiled so far. */
  readonly storedNames: Set<string>;
  usesNpmRegistry?: boolean;
}

/**
 * Selects how blank values and a few edge cases evaluate, which the documented kinds define differently. `single` has
 * one request; `multi` is aggregates, chains and the JSON recipes; `fields` is field rules.
 */
export type Dialect = 'single' | 'multi' | 'workflow' | 'fields';

/** A value in a manifest with its key path, so that diagnostics can point to it. */
export class ManifestNode {
  readonly value: unknown;
  readonly compilation: CompilationState;
  readonly keys: readonly PathKey[];
  readonly dialect: Dialect;

  constructor(
    value: unknown,
    compilation: CompilationState,
    keys: readonly PathKey[] = [],
    dialect: Dialect = 'single',
  ) {
    this.value = value;
    this.compilation = compilation;
    this.keys = keys;
    this.dialect = dialect;
  }

  get label(): string {
    return formatKeyPath(this.keys);
  }

  get exists(): boolean {
    return this.value !== undefined;
  }

  getChild(key: PathKey): ManifestNode {
    const { value } = this;
    const isOwn = typeof value === 'object' && value !== null && Object.hasOwn(value, key);
    const child = isOwn ? (value as Record<PathKey, unknown>)[key] : undefined;
    return new ManifestNode(child, this.compilation, [...this.keys, key], this.dialect);
  }

  withDialect(dialect: Dialect): ManifestNode {
    return new ManifestNode(this.value, this.compilation, this.keys, dialect);
  }

  /** A part of this node's value, which has no key of its own. */
  withValue(value: unknown): ManifestNode {
    return new ManifestNode(value, this.compilation, this.keys, this.dialect);
  }

  has(key: string): boolean {
    return this.getChild(key).exists;
  }

  getString(key: string): string | undefined {
    return this.has(key) ? stringifyValue(this.getChild(key).value) : undefined;
  }

  getNumber(key: string): number | undefined {
    const { value } = this.getChild(key);
    return typeof value === 'number' ? value : undefined;
  }

  getBoolean(key: string, defaultValue = false): boolean {
    const { value } = this.getChild(key);
    return typeof value === 'boolean' ? value : defaultValue;
  }

  getStrings(key: string): string[] {
    return this.getChild(key)
      .getItems()
      .map((item) => stringifyValue(item.value));
  }

  /** The items of a list. A scalar or map counts as a list of one. */
  getItems(): ManifestNode[] {
    if (Array.isArray(this.value)) return this.value.map((_, index) => this.getChild(index));
    return this.exists ? [this] : [];
  }

  /** Compiles each value of a map. */
  mapEntries<T>(compile: (node: ManifestNode, key: string) => T): [string, T][] {
    return Object.keys(isRecord(this.value) ? this.value : {}).map((key) => [key, compile(this.getChild(key), key)]);
  }

  /** Returns the name under `key`, and declares it as readable by later steps. */
  declareName(key: string, defaultValue?: string): string | undefined {
    const name = this.getString(key) ?? defaultValue;
    if (name !== undefined) this.compilation.storedNames.add(name);
    return name;
  }

  warn(message: string): void {
    this.compilation.findings.push({ severity: 'warning', message, keys: this.keys });
  }

  /** Marks the manifest invalid. Compilation continues, so that one pass reports every error. */
  reject(message: string): void {
    this.compilation.findings.push({ severity: 'error', message, keys: this.keys });
  }

  /** Compiles a selector, regex or path. A `GleanerError` becomes a finding at this node. */
  tryCompile<T>(build: (label: string) => T, severity: ManifestFinding['severity'] = 'error'): T | undefined {
    try {
      return build(this.label);
    } catch (error) {
      if (!(error instanceof GleanerError)) throw error;
      const message = error.message.replace(`${this.label}: `, '').replace(/^Step 1: /, '');
      this.compilation.findings.push({ severity, message, keys: this.keys });
      return undefined;
    }
  }
}

export function formatKeyPath(keys: readonly PathKey[]): string {
  return keys.map((key, index) => (typeof key === 'number' ? `[${key}]` : index ? `.${key}` : key)).join('');
}
