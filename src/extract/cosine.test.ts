import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { rankBlocks } from './cosine.ts';

test.each([
  ['The shop opens at nine each day. ', 'Refunds take five days.', 'REFUNDS'],
  ['Магазин открывается в девять утра. ', 'Возврат денег занимает пять дней.', 'возврат'],
  ['商店每天早上九点开门。', '退款需要五天时间。', '如何退款'],
  ['店は毎朝九時に開きます。', 'キャンセルは五日かかります。', 'ｷｬﾝｾﾙ'],
  ['가게는 아홉 시에 엽니다. ', '환불은 오일 걸립니다.', '환불'],
  ['ร้านเปิดเก้าโมงเช้าทุกวัน', 'การคืนเงินใช้เวลาห้าวัน', 'คืนเงิน'],
  ['दुकान सुबह नौ बजे खुलती है। ', 'वापसी में पाँच दिन लगते हैं।', 'वापसी'],
])('finds a passage among "%s"', (filler, passage, query) => {
  const [best] = rankBlocks(`${filler.repeat(100)}\n\n${passage}\n\n${filler.repeat(100)}`, query);
  expect(best.text).toContain(passage);
  expect(best.score).toBeGreaterThan(0);
});

test('scores by cosine similarity and ignores query terms that are in no block', () => {
  expect(rankBlocks('red red lamp', 'lamp zebra')[0].score).toBeCloseTo(1 / Math.sqrt(5));
});

test('returns exact slices that cover the text, by descending score', async () => {
  const text = fc.string({
    unit: fc.constantFrom('lamp', ' ', '\n\n', '. ', '😀'.repeat(99), '灯'.repeat(70)),
    size: 'medium',
  });
  const property = fc.property(text, (source) => {
    const blocks = rankBlocks(source, 'lamp 灯');
    for (const [rank, block] of blocks.entries()) {
      expect(source.slice(block.charStart, block.charEnd)).toBe(block.text);
      expect(block.text.isWellFormed() && block.text.length <= 613).toBe(true);
      expect(block.score).toBeLessThanOrEqual(blocks[rank - 1]?.score ?? 1);
    }
    const inOrder = blocks.toSorted((a, b) => a.index - b.index).map((block) => block.text);
    expect(inOrder.join('').replace(/\s/g, '')).toBe(source.replace(/\s/g, ''));
  });
  await fc.assert(property, { seed: 1 });
});
