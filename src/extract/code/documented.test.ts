import { expect, test } from 'vitest';
import { findDocumentedDeclarations } from './documented.ts';

const outline = (entries) => entries.map(({ name, kind, signature }) => [name, kind, signature]);

test('TypeScript', async () => {
  const source = `const text = '/** Not a comment. */ x';
/**
 * Adds two numbers.
 * @param {{ n: number }} a - The first,
 *   of two.
 * @arg [b=1] The second.
 * @returns {number} Their sum.
 * @example
 * if (x) {
 *   add(1, 2);
 * }
 * @deprecated
 */
export async function add<T>(
  a: T, b = { n: 1 }
): Promise<number> { return 1; }
/** Doubles. @param n A number. */
const double = (n: number): number => n * 2;
/** A shelf. */
@sealed export default class Shelf extends Base {
  /** Counts. */ count(): number { return 0; }
  /** Nothing follows. */
}
/** Options. */ interface Options { a: 1 }
/** A limit. */ export const LIMIT = 5;
/** Unnamed. */ run(1);`;
  const entries = await findDocumentedDeclarations(source.replaceAll('\n', '\r\n'), 'typescript', 'ts');
  expect(entries[0]).toEqual({
    name: 'add',
    kind: 'function',
    signature: 'export async function add<T>( a: T, b = { n: 1 } ): Promise<number>',
    description: 'Adds two numbers.',
    parameters: [
      { name: 'a', type: '{ n: number }', description: 'The first, of two.' },
      { name: 'b', description: 'The second.' },
    ],
    returns: { type: 'number', description: 'Their sum.' },
    examples: ['if (x) {\n  add(1, 2);\n}'],
    lineStart: 2,
    lineEnd: 13,
  });
  expect(entries[1]).toMatchObject({ description: 'Doubles.', parameters: [{ name: 'n', description: 'A number.' }] });
  expect(outline(entries.slice(1))).toEqual([
    ['double', 'function', 'const double = (n: number): number =>'],
    ['Shelf', 'class', 'export default class Shelf extends Base'],
    ['count', 'function', 'count(): number'],
    ['Options', 'interface', 'interface Options'],
    ['LIMIT', 'variable', 'export const LIMIT = 5'],
    ['anonymous', 'variable', 'run(1)'],
  ]);
});

test('Python', async () => {
  const source = `"""The module."""
class Shelf(Base):
    '''A shelf.'''
    @cached
    async def count(self, a: int = 1) -> int:
        """Counts.

        Twice.
        @param a: How many.
        """
    def bare(self):
        return "no"
`;
  const entries = await findDocumentedDeclarations(source, 'python', 'py');
  expect(outline(entries)).toEqual([
    ['Shelf', 'class', 'class Shelf(Base)'],
    ['count', 'function', 'async def count(self, a: int = 1) -> int'],
  ]);
  expect(entries[1]).toMatchObject({
    description: 'Counts.\n\nTwice.',
    parameters: [{ name: 'a', description: 'How many.' }],
    lineStart: 6,
    lineEnd: 10,
  });
});

test('Rust', async () => {
  const source = `//! The crate.
/// Adds.
/// Twice.
#[inline]
pub fn add(a: i32) -> i32 { a }
/** A shelf. */
pub struct Shelf { n: i32 }
// Plain.
/// Counts.
trait Count {}`;
  const entries = await findDocumentedDeclarations(source, 'rust', 'rs');
  expect(outline(entries)).toEqual([
    ['add', 'function', 'pub fn add(a: i32) -> i32'],
    ['Shelf', 'class', 'pub struct Shelf'],
    ['Count', 'interface', 'trait Count'],
  ]);
  expect(entries[0]).toMatchObject({ description: 'Adds.\nTwice.', lineStart: 2, lineEnd: 3 });
});
