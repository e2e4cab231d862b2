import { type Element, isTag } from 'domhandler';
import { getRawText } from '../nodes.ts';

/** TeX for each MathML layout element; `#1` to `#3` stand for its children. */
const TEMPLATES = new Map(
  Object.entries({
    mfrac: String.raw`\frac{#1}{#2}`,
    mroot: String.raw`\sqrt[#2]{#1}`,
    msup: '#1^{#2}',
    msub: '#1_{#2}',
    msubsup: '#1_{#2}^{#3}',
    munderover: '#1_{#2}^{#3}',
    munder: String.raw`\underset{#2}{#1}`,
    mover: String.raw`\overset{#2}{#1}`,
    semantics: '#1',
    maction: '#1',
  }),
);

const TOKEN_TAGS: ReadonlySet<string> = new Set(['mi', 'mn', 'mo', 'ms', 'mtext']);
const FUNCTION_NAME = /^(?:(?:arc)?(?:sin|cos|tan)h?|cot|sec|csc|log|ln|exp|lim|min|max|sup|inf|det|gcd)$/;

/** A `<math>` element as TeX between dollar signs: its TeX annotation if it has one, else a conversion. */
export function convertMathToTex(math: Element): string {
  const annotation = math.children
    .find(isTag)
    ?.children.find((node) => isTag(node) && node.attribs.encoding === 'application/x-tex');
  const source = annotation ? getRawText(annotation) : math.attribs.alttext || convertElement(math);
  const tex = source.replace(/\s+/g, ' ').trim();
  return tex === '' ? '' : `$${tex}$`;
}

function convertElement(element: Element): string {
  const { name, attribs } = element;
  const children = element.children.filter(isTag);
  if (TOKEN_TAGS.has(name) || children.length === 0) return name === 'mspace' ? ' ' : convertToken(element);
  if (name === 'mphantom' || name.startsWith('annotation')) return '';
  const parts = children.map(convertElement);
  const template =
    name === 'mfrac' && /^0\D*$/.test(attribs.linethickness ?? '') ? '{#1 \\atop #2}' : TEMPLATES.get(name);
  if (template?.startsWith('#1') && template !== '#1' && !TOKEN_TAGS.has(children[0]!.name)) parts[0] = `{${parts[0]}}`;
  if (template) return template.replace(/#(\d)/g, (_, position: string) => parts[Number(position) - 1] ?? '');
  if (name === 'mtable') return String.raw`\begin{matrix}${parts.join(' \\\\ ')}\end{matrix}`;
  if (name === 'mtr' || name === 'mlabeledtr') return parts.join(' & ');
  if (name === 'mfenced') return `${attribs.open ?? '('}${parts.join(',')}${attribs.close ?? ')'}`;
  const row = parts.map((part, index) => (needsSpace(parts[index - 1] ?? '', part) ? ` ${part}` : part)).join('');
  return name === 'msqrt' ? String.raw`\sqrt{${row}}` : row;
}

function needsSpace(previous: string, next: string): boolean {
  return /\d/.test(previous.at(-1) ?? '') && /^\d/.test(next);
}

function convertToken(token: Element): string {
  // U+2061 to U+2064 are invisible operators.
  const text = getRawText(token)
    .replace(/[\u2061-\u2064]/g, '')
    .replace(/[\\{}$%#&_]/g, (character) => (character === '\\' ? '\\backslash ' : `\\${character}`));
  if (token.name === 'mtext' || token.name === 'ms') return text.trim() === '' ? ' ' : String.raw`\text{${text}}`;
  const name = text.trim();
  if (FUNCTION_NAME.test(name)) return `\\${name} `;
  return token.name === 'mi' && /^[a-z]{2,}$/i.test(name) ? String.raw`\mathrm{${name}}` : name;
}
