import { Conversation } from '../../model/conversation.ts';
import { type SummaryResult, summarizeWithModel } from '../../model/summarize.ts';
import { type CallContext, type Result, createResult } from '../tool.ts';
import { chooseModel } from './choose-model.ts';
import { type ModelInput, readModelInput } from './model-input.ts';
import type { ExtractParams } from './parameters.ts';

export interface SummarizeData extends SummaryResult {
  input: ModelInput;
  usage: Record<string, unknown> | undefined;
}

export async function run(params: ExtractParams, call: CallContext): Promise<Result<SummarizeData>> {
  const conversation = new Conversation(await chooseModel('summarize', params.provider, call.runtime), call);
  const { text, input, response } = await readModelInput(params, call);
  const summarized = await summarizeWithModel(conversation, text, params);
  return createResult({ input, ...summarized, usage: conversation.usage }, response, conversation.notes);
}
