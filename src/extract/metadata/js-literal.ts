import { LIMITS } from '../../core/limits.ts';
import { parseNumberLiteral, parseJson } from './embedded-json.ts';

const WHITESPACE_OR_COMMENT = /(?:\s|\/\/.*|\/\*[^]*?(?:\*\/|$))*/y;
const STRING =
  /"[^"\\\n]*(?:\\[^][^"\\\n]*)*"|'[^'\\\n]*(?:\\[^][^'\\\n]*)*'|`[^`\\$]*(?:(?:\\[^]|\$(?!\{))[^`\\$]*)*`/y;
const NUMBER = /-?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?/iy;
const NAME = /[\p{ID_Continue}$]+/uy;
const CONSTANT = /(?:true|false|null|undefined|NaN|void 0|![01])\b/y;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', v: '\v', 0: '\0', '\n': '' };
/** Shared, because a script has many other expressions, and each new error would capture a stack trace. */
const NOT_A_LITERAL = new SyntaxError('Not a literal');
/** An escape or a character that JSON does not allow in a string, or text that looks like one. */
// oxlint-disable-next-line no-control-regex
const NON_JSON_SYNTAX = /\\(?!["\\/bfnrt]|u[\da-fA-F]{4})|[\0-\x1f]/;

/** Parses JavaScript data literals without executing code. `read` throws a SyntaxError on any other expression. */
export class LiteralReader {
  /** Offset of the next unread character, also after an error. */
  position: number;
  readonly #text: string;
  readonly #variables = new Map<string, unknown>();

  constructor(text: string, position: number) {
    this.#text = text;
    this.position = position;
  }

  read(depth = 0): unknown {
    if (depth > LIMITS.nestingDepth) throw new SyntaxError('Nested too deeply');
    if (this.#consume('{')) return Object.fromEntries(this.#readList('}', () => this.#readEntry(depth + 1)));
    if (this.#consume('[')) return this.#readList(']', () => this.read(depth + 1));
    const string = this.#match(STRING);
    if (string !== undefined) return unquoteString(string);
    const number = this.#match(NUMBER);
    if (number !== undefined) return parseNumberLiteral(number);
    const constant = this.#match(CONSTANT);
    if (constant !== undefined)
      return constant === 'true' || constant === '!0' ? true : constant === 'false' || constant === '!1' ? false : null;
    if (this.#consume('JSON.parse(')) return parseJson(String(this.#readArgument(depth))) ?? this.#fail();
    if (this.#consume('decodeURIComponent(')) return decodeURIComponent(String(this.#readArgument(depth)));
    if (this.#consume('new Date(') || this.#consume('new Set(') || this.#consume('Object.freeze('))
      return this.#readArgument(depth);
    if (this.#consume('Array(')) {
      this.#readArgument(depth);
      return [];
    }
    if (depth === 0 && this.#match(/\(\s*function\s*\(/y)) return this.#readIife();
    const name = this.#match(NAME) ?? '';
    return this.#variables.has(name) ? this.#variables.get(name) : this.#fail();
  }

  /** Nuxt 2 passes each repeated value as an argument: `(function(a,b){a.x=b;return {y:a}}({},1))`. */
  #readIife(): unknown {
    const names = this.#readList(')', () => this.#match(NAME) ?? this.#fail());
    const body = this.position;
    // The arguments follow the body, so the body is parsed twice: to find them, then with their values.
    for (const name of names) this.#variables.set(name, {});
    this.#readFunctionBody();
    this.#consume(')');
    this.#expect('(');
    const values = this.#readList(')', () => this.read(1));
    const end = this.position;
    for (const [index, name] of names.entries()) this.#variables.set(name, values[index] ?? null);
    this.position = body;
    const result = this.#readFunctionBody();
    this.position = end;
    return result;
  }

  #readFunctionBody(): unknown {
    this.#expect('{');
    while (!this.#match(/return\b/y)) this.#readAssignment();
    const result = this.read(1);
    this.#consume(';');
    this.#expect('}');
    return result;
  }

  #readAssignment(): void {
    const target = this.#variables.get(this.#match(NAME) ?? '');
    const key = this.#consume('.') ? this.#match(NAME) : this.#consume('[') ? this.#readArgument(0, ']') : undefined;
    if (typeof target !== 'object' || target === null || (typeof key !== 'string' && typeof key !== 'number'))
      this.#fail();
    // An index past the end would allocate a huge sparse array.
    if (Array.isArray(target) && !(Number(key) <= target.length)) this.#fail();
    this.#expect('=');
    Object.defineProperty(target, key, { value: this.read(1), enumerable: true, writable: true, configurable: true });
    this.#expect(';');
  }

  #readEntry(depth: number): [string, unknown] {
    const quoted = this.#match(STRING);
    const key = quoted === undefined ? (this.#match(NAME) ?? this.#fail()) : unquoteString(quoted);
    this.#expect(':');
    return [key, this.read(depth)];
  }

  #readList<T>(closer: string, readItem: () => T): T[] {
    const items: T[] = [];
    while (!this.#consume(closer)) {
      items.push(readItem());
      if (this.#consume(',')) continue;
      this.#expect(closer);
      break;
    }
    return items;
  }

  #readArgument(depth: number, closer = ')'): unknown {
    const value = this.read(depth + 1);
    this.#expect(closer);
    return value;
  }

  #consume(token: string): boolean {
    this.#skipWhitespace();
    const isNext = this.#text.startsWith(token, this.position);
    if (isNext) this.position += token.length;
    return isNext;
  }

  #expect(token: string): void {
    if (!this.#consume(token)) this.#fail();
  }

  #match(pattern: RegExp): string | undefined {
    this.#skipWhitespace();
    pattern.lastIndex = this.position;
    const token = pattern.exec(this.#text)?.[0];
    this.position += token?.length ?? 0;
    return token;
  }

  #skipWhitespace(): void {
    const next = this.#text[this.position] ?? '';
    if (next > ' ' && next !== '/') return;
    WHITESPACE_OR_COMMENT.lastIndex = this.position;
    if (WHITESPACE_OR_COMMENT.test(this.#text)) this.position = WHITESPACE_OR_COMMENT.lastIndex;
  }

  #fail(): never {
    throw NOT_A_LITERAL;
  }
}

function unquoteString(literal: string): string {
  if (!literal.includes('\\')) return literal.slice(1, -1);
  if (literal[0] === '"' && !NON_JSON_SYNTAX.test(literal)) return JSON.parse(literal) as string;
  return literal
    .slice(1, -1)
    .replace(
      /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|u\{([\da-fA-F]+)\}|([^]))/g,
      (_escape, byte?: string, unit?: string, point?: string, other?: string) =>
        other === undefined ? String.fromCodePoint(parseInt((byte ?? unit ?? point)!, 16)) : (ESCAPES[other] ?? other),
    );
}
