import type { Element } from 'domhandler';
import { getAllElements, getElementsByTagName } from '../../page/elements.ts';
import { getAttribute } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { getRawText } from '../../page/text.ts';
import { isWithinLimits, parseJson } from './embedded-json.ts';
import { LiteralReader } from './js-literal.ts';
import { readFlightRows, unflattenPayload } from './payloads.ts';

/** Matches the start of embedded data: a global assignment, a declaration, or a chunk of a framework's stream. */
const DATA_START = new RegExp(
  [
    String.raw`\b(?:(?:window|self|globalThis)(?:\.(?<property>[\w$.]{1,100})|\[["'](?<key>[^"'\]]{1,100})["']\])`,
    // Shorter names come from minifiers.
    String.raw`|(?:var|let|const)\s+(?<variable>[\w$]{3,100}))\s*=\s*(?=[{[]|JSON\.parse\(|Object\.freeze\(|\(function\()`,
    String.raw`|\b(?<stream>__next_f)\.push\(\[1,|\b(?<remix>__remixContext|__reactRouterContext)\.streamController\.enqueue\(`,
  ].join(''),
  'g',
);

/** Returns the data embedded for the page's scripts, keyed by variable name or script id. Executes no code. */
export function getAppState(page: Page): Record<string, unknown> {
  return page.memoize(readState);
}

function readState(page: Page): Record<string, unknown> {
  const state = new Map<string, unknown>();
  const streams = new Map<string, string>();
  const addEntry = (name: string, read: () => unknown, sourceLength: number): void => {
    const value = tryRead(read);
    const isData = typeof value === 'object' && value !== null && Object.keys(value).length > 0;
    if (isData && isWithinLimits(value, sourceLength)) state.set(name, value);
  };

  for (const script of getElementsByTagName(page, 'script')) {
    const type = getAttribute(script, 'type') ?? '';
    if (/^(?:application|text)\/json/i.test(type)) {
      const id = getAttribute(script, 'id') ?? Object.keys(script.attribs).find((name) => name.startsWith('data-'));
      const text = getRawText(script);
      if (id) addEntry(id, () => readJsonScript(script, text), text.length);
    }
    if (!/^$|script|^module$/i.test(type)) continue;
    for (const { name, isStream, value, length } of findLiterals(getRawText(script))) {
      if (!isStream) addEntry(name, () => value, length);
      else if (typeof value === 'string') streams.set(name, (streams.get(name) ?? '') + value);
    }
  }
  // Inertia and the React bindings of server frameworks put a page's data into an attribute.
  for (const name of ['data-page', 'data-props', 'data-react-props']) {
    const holder = getAllElements(page).find((element) => getAttribute(element, name)?.startsWith('{'));
    const text = holder && getAttribute(holder, name);
    if (text) addEntry(name, () => parseJson(text), text.length);
  }
  for (const [name, stream] of streams) {
    const readRemix = (): unknown => ({
      ...(state.get(name) as object),
      state: unflattenPayload(parseJson(stream.split('\n', 1)[0]!), 'remix'),
    });
    addEntry(name, name === '__next_f' ? () => readFlightRows(stream) : readRemix, page.body.length);
  }
  return Object.fromEntries(state);
}

function readJsonScript({ attribs }: Element, text: string): unknown {
  const value = parseJson(text);
  return attribs.id?.startsWith('__NUXT_DATA__') ? unflattenPayload(value, 'nuxt') : value;
}

function* findLiterals(script: string): Generator<{ name: string; isStream: boolean; value: unknown; length: number }> {
  for (let position = 0; ;) {
    DATA_START.lastIndex = position;
    const match = DATA_START.exec(script);
    if (!match) return;
    const { property, key, variable, stream, remix } = match.groups!;
    const reader = new LiteralReader(script, DATA_START.lastIndex);
    const value = tryRead(() => reader.read());
    // In `[1, 2].map(…)` the literal is not the assigned value.
    const isCompleteExpression = !/^\s*[.[]/.test(script.slice(reader.position, reader.position + 40));
    const name = (property ?? key ?? variable ?? stream ?? remix)!;
    if (isCompleteExpression)
      yield { name, isStream: (stream ?? remix) !== undefined, value, length: reader.position - match.index };
    position = reader.position;
  }
}

function tryRead(read: () => unknown): unknown {
  try {
    return read();
  } catch {
    return undefined;
  }
}
