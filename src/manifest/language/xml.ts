import { Parser } from 'htmlparser2';
import { GleanerError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import type { Page } from '../../page/page.ts';
import type { ManifestNode } from '../manifest-node.ts';
import type { Evaluator } from '../evaluation-context.ts';

/** Names are in lower case, and entities are as written. */
interface XmlElement {
  name: string;
  attributes: Record<string, string>;
  parent: XmlElement | undefined;
  source: string;
  /** The bounds of its inner markup. */
  start: number;
  end: number;
}

const HEAD = /^xml:(first|all|attrs|attr):(.+?)(?:@([^@\]]+))?$/;
const STEP = /^([^[\]\s]+)(?:\[([^=]+)=["']?(.*?)["']?\])?$/;

/** Compiles `xml:first:a>b`, `xml:all:a>b`, `xml:attr:a>b[rel=x]@href` or `xml:attrs:a>b@href`. */
export function compileXmlPath(text: string, node: ManifestNode): Evaluator {
  const [, form = '', path = '', attribute] = HEAD.exec(text) ?? [];
  const steps = path.split('>').flatMap((step) => compileStep(step.trim()) ?? []);
  if (steps.length < path.split('>').length || form.startsWith('attr') !== (attribute !== undefined)) {
    node.warn(`"${text}" is always absent. Write xml:first:a>b, xml:all:a>b, xml:attr:a>b@name or xml:attrs:a>b@name.`);
    return () => undefined;
  }
  const getValue = (element: XmlElement): string | undefined =>
    attribute === undefined ? getInnerMarkup(element) : getAttribute(element, attribute);
  return ({ page }) => {
    const values = (page?.memoize(parseXmlElements) ?? [])
      .values()
      .filter((element) => matchesPath(element, steps))
      .map(getValue)
      .filter((value) => value !== undefined);
    return form === 'all' || form === 'attrs' ? values.toArray() : values.next().value;
  };
}

/** The parser's offsets give each element's markup exactly as it was served. */
function parseXmlElements({ source }: Page): XmlElement[] {
  const elements: XmlElement[] = [];
  const openElements: XmlElement[] = [];
  const parser: Parser = new Parser(
    {
      onopentag(name, attributes) {
        const start = parser.endIndex + 1;
        const element = { name, attributes, parent: openElements.at(-1), source, start, end: start };
        if (openElements.push(element) > LIMITS.nestingDepth || elements.push(element) > LIMITS.elements) {
          const limits = `${LIMITS.nestingDepth} levels or ${LIMITS.elements} elements`;
          throw new GleanerError('LIMIT_EXCEEDED', `The XML has more than ${limits}. Request a smaller document.`);
        }
      },
      onclosetag() {
        const element = openElements.pop();
        if (element) element.end = parser.startIndex;
      },
    },
    { xmlMode: true, decodeEntities: false, lowerCaseTags: true, lowerCaseAttributeNames: true },
  );
  parser.end(source);
  return elements;
}

function getInnerMarkup({ source, start, end }: XmlElement): string {
  return source.slice(start, end).replace(/<!\[CDATA\[(.*?)(?:\]\]>|$)/gs, '$1');
}

type XmlStep = (element: XmlElement) => boolean;

function compileStep(text: string): XmlStep | undefined {
  const [, written, attribute, value] = STEP.exec(text) ?? [];
  const name = written?.toLowerCase();
  if (name === undefined) return undefined;
  return (element) => element.name === name && (attribute === undefined || getAttribute(element, attribute) === value);
}

function getAttribute({ attributes }: XmlElement, name: string): string | undefined {
  const key = name.trim().toLowerCase();
  return Object.hasOwn(attributes, key) ? attributes[key] : undefined;
}

/** Each step is a descendant of the one before, at any depth. */
function matchesPath(element: XmlElement, steps: readonly XmlStep[]): boolean {
  let index = steps.length - 1;
  if (!steps[index--]!(element)) return false;
  for (let ancestor = element.parent; ancestor && index >= 0; ancestor = ancestor.parent) {
    if (steps[index]!(ancestor)) index--;
  }
  return index < 0;
}
