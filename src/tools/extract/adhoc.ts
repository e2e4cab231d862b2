import { compileSchema } from '../../extract/json-schema.ts';
import { Conversation } from '../../model/conversation.ts';
import { type SchemaValidator, type ModelExtractionResult, extractWithModel } from '../../model/extract.ts';
import { type CallContext, type Result, createResult } from '../tool.ts';
import { chooseModel } from './choose-model.ts';
import { type ModelInput, readModelInput } from './model-input.ts';
import type { ExtractParams } from './parameters.ts';

export interface AdhocData extends ModelExtractionResult {
  input: ModelInput;
  usage: Record<string, unknown> | undefined;
}

export async function run(params: ExtractParams, call: CallContext): Promise<Result<AdhocData>> {
  const { schema, provider } = params;
  const prompt =
    params.prompt || (schema ? 'Extract what the schema describes.' : 'Extract the main facts of the page.');
  const contract = schema && (await compileContract(schema));
  const conversation = new Conversation(await chooseModel('extract', provider, call.runtime), call);
  const { text, input, response } = await readModelInput(params, call);
  const extracted = await extractWithModel(conversation, text, {
    prompt,
    validator: contract,
    compileValidator: compileContract,
  });
  const { usage, notes } = conversation;
  const ungrounded = extracted.grounded.filter(
    ({ value, sourceSpan }) =>
      !sourceSpan && (typeof value === 'number' || (typeof value === 'string' && value !== '')),
  );
  if (ungrounded.length > 0) {
    const fields = ungrounded.slice(0, 10).map(({ field }) => field);
    notes.push(`Not in the text, so perhaps invented (${ungrounded.length} in all): ${fields.join(', ')}.`);
  }
  return createResult({ input, ...extracted, usage }, response, notes);
}

async function compileContract(schema: object): Promise<SchemaValidator> {
  return { schema, check: await compileSchema(schema, 'schema') };
}
