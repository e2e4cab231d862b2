import { collapseWhitespace } from '../../page/text.ts';

export interface DocComment {
  description?: string;
  parameters: { name: string; type?: string; description?: string }[];
  returns?: { type?: string; description?: string };
  examples: string[];
}

/** Reads the text of a documentation comment, without its delimiters. Unknown tags are left out. */
export function parseDocComment(text: string): DocComment {
  const [lead = '', ...blocks] = withOwnLines(text).split(/^[ \t]*(?=@[A-Za-z]+(?:[\s{]|$))/m);
  const startsWithTag = /^@[A-Za-z]/.test(lead);
  const comment: DocComment = {
    description: (startsWithTag ? '' : lead.trim()) || undefined,
    parameters: [],
    examples: [],
  };
  for (const block of startsWithTag ? [lead, ...blocks] : blocks) {
    const tag = /^@[A-Za-z]+/.exec(block)![0];
    const body = block.slice(tag.length);
    if (['@param', '@arg', '@argument'].includes(tag)) comment.parameters.push(parseParameter(body));
    else if (tag === '@return' || tag === '@returns') comment.returns = parseReturns(body);
    else if (tag === '@example' && body.trim()) comment.examples.push(body.trim());
    else if (tag === '@description') comment.description ??= body.trim();
  }
  return comment;
}

/** In a comment of one line, tags follow the text on that line. */
function withOwnLines(text: string): string {
  return text.trim().includes('\n')
    ? text
    : text.trim().replace(/ (?=@(?:param|arg|argument|returns?|example)\b)/g, '\n');
}

function parseParameter(body: string): DocComment['parameters'][number] {
  const { type, rest } = splitType(body);
  // An optional parameter is written `[name=default]`.
  const [written = '', optional, plain] = /^\[([^=\]]*)\S*|^([^\s:]*)/.exec(rest) ?? [];
  return { name: optional ?? plain ?? '', type, description: parseDescription(rest.slice(written.length)) };
}

function parseReturns(body: string): DocComment['returns'] {
  const { type, rest } = splitType(body);
  return { type, description: parseDescription(rest) };
}

/** A type stands in braces, which may nest. */
function splitType(body: string): { type?: string; rest: string } {
  const text = collapseWhitespace(body);
  let depth = 0;
  for (const { 0: brace, index } of text.startsWith('{') && !text.startsWith('{@') ? text.matchAll(/[{}]/g) : []) {
    depth += brace === '{' ? 1 : -1;
    if (depth === 0) return { type: text.slice(1, index).trim(), rest: text.slice(index + 1).trim() };
  }
  return { rest: text };
}

function parseDescription(text: string): string | undefined {
  return text.replace(/^\s*(?:- |:)/, '').trim() || undefined;
}
