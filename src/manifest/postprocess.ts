import { GleanerError } from '../core/errors.ts';
import { truncateText } from '../extract/truncate.ts';
import { compileSchema, type SchemaValidator } from '../extract/json-schema.ts';
import { isBlank, isRecord } from '../core/record.ts';
import type { NormalizedStage } from './load/normalize.ts';
import type { ManifestNode } from './manifest-node.ts';
import { stringifyValue } from './evaluation-context.ts';
import { compileLookup } from './language/path.ts';
import { getFirstLine } from './language/transforms.ts';

const MAX_SCHEMA_ERRORS = 5;
const PREVIEW_LENGTH = 500;

export interface Postprocessor {
  /** Makes a projection plain JSON, applies `limits`, and enforces `throwUnless` and `outputSchema`. */
  postprocess(projected: unknown, notes: string[]): Promise<unknown>;
  /** Compiles `outputSchema` lazily, because loading Ajv is slow. */
  loadSchemaValidator(): Promise<SchemaValidator | undefined>;
  /** The parts of `postprocess`, for a crawl, which rejects single records. */
  normalizeOutput(projected: unknown, notes: string[], isFirstPage: boolean): unknown;
  createSchemaError(violations: string[]): GleanerError;
}

export function compilePostprocessor({ name, getKey }: NormalizedStage): Postprocessor {
  const limits = getKey('limits').mapEntries((limit) => limit);
  const assertRequiredValue = compileThrowUnless(getKey('throwUnless'));
  const schema = getKey('outputSchema').value;
  const label = `The outputSchema of "${name}"`;
  let validator: Promise<SchemaValidator> | undefined;
  const postprocessor: Postprocessor = {
    async postprocess(projected, notes) {
      const data = postprocessor.normalizeOutput(projected, notes, true);
      const violations = (await postprocessor.loadSchemaValidator())?.(data) ?? [];
      if (violations.length > 0) throw postprocessor.createSchemaError(violations);
      return data;
    },
    loadSchemaValidator: async () =>
      isRecord(schema) ? (validator ??= compileSchema(schema, label, 'EXTRACTION_FAILED')) : undefined,
    normalizeOutput(projected, notes, isFirstPage) {
      const data: unknown = JSON.parse(JSON.stringify(projected ?? null));
      if (isFirstPage) assertRequiredValue(data);
      if (isRecord(data)) applyLimits(data, limits, notes);
      return data;
    },
    createSchemaError(violations) {
      const more = violations.length > MAX_SCHEMA_ERRORS ? `; and ${violations.length - MAX_SCHEMA_ERRORS} more` : '';
      const listed = violations.slice(0, MAX_SCHEMA_ERRORS).join('; ') + more;
      return new GleanerError(
        'EXTRACTION_FAILED',
        `${label} rejects the result: ${listed}. The site may have changed.`,
      );
    },
  };
  return postprocessor;
}

/** Many services answer 200 for a resource that does not exist. */
function compileThrowUnless(node: ManifestNode): (data: unknown) => void {
  const path = node.getString('path');
  if (path === undefined) return () => {};
  const lookup = compileLookup(path, node.getChild('path'));
  const message = node.getString('message') ?? `The result has no ${path}. Check the URL.`;
  return (data) => {
    if (isBlank(lookup(data))) throw new GleanerError('EXTRACTION_FAILED', message);
  };
}

function applyLimits(data: Record<string, unknown>, limits: [string, ManifestNode][], notes: string[]): void {
  for (const [field, limit] of limits) {
    const value = data[field];
    const isText = typeof value === 'string';
    const maxLength = limit.getNumber(isText ? 'maxChars' : 'maxItems') ?? Infinity;
    if (!(isText || Array.isArray(value)) || value.length <= maxLength) continue;
    data[field] = isText ? truncateText(value, maxLength) : value.slice(0, maxLength);
    notes.push(
      `The manifest's limits cut ${field} from ${value.length} to ${maxLength} ${isText ? 'characters' : 'items'}.`,
    );
  }
}

export function compilePreview(preview: ManifestNode): (data: unknown) => string | undefined {
  if (!preview.has('field')) return () => undefined;
  const lookup = compileLookup(preview.getString('field')!, preview.getChild('field'));
  return (data) => {
    const text = stringifyValue(lookup(data));
    const previewText = preview.getBoolean('firstLine') ? getFirstLine(text) : text;
    return previewText && previewText.length > PREVIEW_LENGTH
      ? `${truncateText(previewText, PREVIEW_LENGTH - 1)}…`
      : previewText || undefined;
  };
}
