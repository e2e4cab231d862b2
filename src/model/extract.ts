import { GleanerError } from '../core/errors.ts';
import { isRecord } from '../core/record.ts';
import type { ModelRequest, ModelResponse } from './adapter.ts';
import {
  type Answer,
  toPlainData,
  groundAnswer,
  type GroundedValue,
  listLeaves,
  mergeAnswers,
  removeNulls,
} from './answer.ts';
import type { Conversation } from './conversation.ts';
import type { TextChunk } from './split.ts';

/** A JSON Schema and its validator, which returns the violations. */
export interface SchemaValidator {
  schema: object;
  check(value: unknown): string[];
}

export interface ModelExtractionRequest {
  prompt: string;
  /** Validates the merged answer. */
  validator: SchemaValidator | undefined;
  /** Compiles the validator for one part of a long page. */
  compileValidator(schema: object): Promise<SchemaValidator>;
}

export interface ModelExtractionResult {
  data: unknown;
  grounded: GroundedValue[];
  /** The model's answers as it wrote them. */
  raw: string;
}

/** Asks the model about a text of any length, and finds each value of its answer in the text. */
export async function extractWithModel(
  conversation: Conversation,
  text: string,
  extraction: ModelExtractionRequest,
): Promise<ModelExtractionResult> {
  const { prompt, validator } = extraction;
  const parts = conversation.splitInput(text);
  const isSplit = parts.length > 1;
  const partValidator =
    isSplit && validator ? await extraction.compileValidator(relaxSchema(validator.schema) as object) : validator;
  const replies = await conversation.mapParts(parts, (part, index) => {
    const position = `This is part ${index + 1} of ${parts.length} of the page. Give only what this part states.`;
    const request = {
      task: 'extract',
      input: part.header + part.text,
      prompt: isSplit ? `${prompt}\n\n${position}` : prompt,
    } as const;
    return extractPart(
      conversation,
      { ...request, ...(partValidator && { schema: partValidator.schema }) },
      part,
      partValidator,
      isSplit,
    );
  });
  const answers = replies.map((reply) => reply.answer);
  const answer = isSplit ? mergePartAnswers(conversation, answers, validator) : answers[0]!;
  return { data: toPlainData(answer), grounded: listLeaves(answer), raw: replies.map(({ raw }) => raw).join('\n\n') };
}

async function extractPart(
  conversation: Conversation,
  request: ModelRequest,
  part: TextChunk,
  validator: SchemaValidator | undefined,
  mayBeEmpty: boolean,
): Promise<{ answer: Answer; raw: string }> {
  const requestAnswer = async (
    prompt: string | undefined,
  ): Promise<{ answer: Answer; raw: string; violations: string[] }> => {
    const response = await conversation.sendRequest({ ...request, prompt });
    const raw = response.text ?? JSON.stringify(response.data ?? null);
    const data = parseResponseData(response, validator);
    const answer = groundAnswer(data ?? null, part);
    if (data === undefined) return { answer, raw, violations: [raw.trim() ? 'it is not JSON' : 'it is empty'] };
    if (mayBeEmpty && data === null) return { answer, raw, violations: [] };
    const validated = validateAnswer(answer, validator);
    // A null of one part must reach the merge, in case the whole schema requires the key.
    return { ...validated, raw, ...(mayBeEmpty && { answer }) };
  };
  const first = await requestAnswer(request.prompt);
  if (first.violations.length === 0) return first;
  // The refused answer may quote the page, so it stays out of the instructions.
  const second = await requestAnswer(
    `${request.prompt}\n\nYour last answer was refused: ${formatList(first.violations)}. Correct that.`,
  );
  if (second.violations.length > 0)
    throw createInvalidOutputError(conversation, 'even after a repair attempt', second.violations);
  conversation.notes.push(
    `The model's first answer was refused (${formatList(first.violations)}), and it corrected it.`,
  );
  return second;
}

/** An adapter may give the value, or only the text that holds it. Undefined when there is no value. */
function parseResponseData({ data, text = '' }: ModelResponse, validator: SchemaValidator | undefined): unknown {
  if (data !== undefined && (typeof data !== 'string' || !validator || validator.check(data).length === 0)) return data;
  const outputText = (data ?? text).trim();
  const fenced = /^```\w*\n([^]*?)\n```/m.exec(outputText)?.[1];
  const opener = outputText.search(/[[{]/);
  const embedded = outputText.slice(opener, outputText.lastIndexOf(outputText[opener] === '[' ? ']' : '}') + 1);
  // Without a schema, prose is an answer too, and a "[1]" in it is not the value.
  for (const candidate of [outputText, fenced ?? '', validator ? embedded : '']) {
    try {
      return JSON.parse(candidate);
    } catch {
      // The next candidate may be JSON.
    }
  }
  const isProse = outputText !== '' && !/^[[{`]/.test(outputText);
  return isProse && !validator?.check(outputText).length ? outputText : undefined;
}

/** A model writes null for what it did not find, which a schema may only allow to be left out. */
function validateAnswer(
  answer: Answer,
  validator: SchemaValidator | undefined,
): { answer: Answer; violations: string[] } {
  const violations = validator?.check(toPlainData(answer)) ?? [];
  if (violations.length === 0) return { answer, violations };
  const present = removeNulls(answer);
  return validator?.check(toPlainData(present)).length === 0
    ? { answer: present, violations: [] }
    : { answer, violations };
}

function mergePartAnswers(
  conversation: Conversation,
  answers: Answer[],
  validator: SchemaValidator | undefined,
): Answer {
  const report = { conflicts: new Set<string>(), duplicateCount: 0 };
  const { answer, violations } = validateAnswer(mergeAnswers(answers, report), validator);
  if (violations.length > 0)
    throw createInvalidOutputError(conversation, `once its ${answers.length} parts are merged`, violations);
  const { notes } = conversation;
  notes.push(`The page was read in ${answers.length} parts, and the answers were merged.`);
  if (report.duplicateCount > 0)
    notes.push(`Items that several parts gave were kept once (${report.duplicateCount} dropped).`);
  if (report.conflicts.size > 0) {
    notes.push(
      `The parts disagree on ${formatList([...report.conflicts])}. The first value that is in the text was kept.`,
    );
  }
  return answer;
}

/**
 * Removes the schema's presence constraints, since a value may be in another part. Array item schemas are unchanged.
 */
function relaxSchema(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(relaxSchema);
  if (!isRecord(schema)) return schema;
  const relaxed = Object.entries(schema).flatMap(([keyword, value]): [string, unknown][] => {
    if (['required', 'minItems', 'minProperties', 'contains'].includes(keyword)) return [];
    if (['allOf', 'anyOf', 'oneOf'].includes(keyword)) return [[keyword.replace('one', 'any'), relaxSchema(value)]];
    if (!['properties', '$defs', 'definitions'].includes(keyword) || !isRecord(value)) return [[keyword, value]];
    return [[keyword, Object.fromEntries(Object.entries(value).map(([name, member]) => [name, relaxSchema(member)]))]];
  });
  return Object.fromEntries(relaxed);
}

function createInvalidOutputError({ model }: Conversation, when: string, violations: string[]): GleanerError {
  const remedy = 'Make optional what the page may lack, or use a stronger model.';
  return new GleanerError(
    'MODEL_OUTPUT_INVALID',
    `The answer of ${model.id} is not valid, ${when}: ${formatList(violations)}. ${remedy}`,
  );
}

function formatList(items: string[]): string {
  const shown = items.slice(0, 10).map((item) => item.slice(0, 200));
  return shown.join('; ') + (items.length > shown.length ? `; and ${items.length - shown.length} more` : '');
}
