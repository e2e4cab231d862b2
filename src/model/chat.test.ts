import { expect, test } from 'vitest';
import { createChatAdapter } from './chat.ts';

test.each([
  ['<think>Is it {1}?</think>{"a":1}', '{"a":1}'],
  ['Is it {1}?\n</think>\n\n{"a":1}', '{"a":1}'],
  ['[1] may fit.</think>\n{"a":1}', '{"a":1}'],
  ['{"tag":"</think>"}', '{"tag":"</think>"}'],
])('removes the reasoning from %j', async (text, expected) => {
  const adapter = createChatAdapter('test', async () => ({ content: [{ type: 'text', text }], stopReason: 'stop' }));
  expect((await adapter.run({ task: 'extract', input: '' })).text).toBe(expected);
});
