import { GleanerError } from '../../core/errors.ts';
import { type RankedBlock, rankBlocks, tokenizeTerms } from '../../extract/cosine.ts';
import { readSource } from '../source.ts';
import { type CallContext, type Result, createResult } from '../tool.ts';
import { getPageText } from './page-text.ts';
import type { ExtractParams } from './parameters.ts';

export interface CosineData {
  query: string;
  totalBlocks: number;
  /** Best first. */
  blocks: RankedBlock[];
}

export async function run(params: ExtractParams, call: CallContext): Promise<Result<CosineData>> {
  const { query = '', topN = 5, minScore = 0, format = 'text' } = params;
  if (tokenizeTerms(query).length === 0) {
    const message = 'The cosine action needs a query with a word of two or more characters, such as "refund policy".';
    throw new GleanerError('EXTRACT_INPUT_MISSING', message);
  }
  const { value: ranked, response } = await readSource(params, call, {
    async extract(page) {
      const value = rankBlocks(await getPageText(page, format, params), query);
      return { value, missing: value[0]?.score ? [] : ['query'] };
    },
  });
  const blocks = ranked.filter(({ score }) => score >= minScore).slice(0, topN);
  const notes = ranked[0]?.score ? [] : ['No word of the query is in the source.'];
  return createResult({ query, totalBlocks: ranked.length, blocks }, response, notes);
}
