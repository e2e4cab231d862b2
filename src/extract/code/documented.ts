import type { Parser, SyntaxNode } from '@lezer/common';
import { collapseWhitespace } from '../../page/text.ts';
import { type DocComment, parseDocComment } from './doc-comment.ts';
import type { Language } from './languages.ts';

export interface DocumentedDeclaration extends DocComment {
  name: string;
  kind: 'function' | 'class' | 'interface' | 'variable';
  signature: string;
  /** The lines of the comment. */
  lineStart: number;
  lineEnd: number;
}

/** A documentation comment and what it documents. */
interface CommentedNode {
  text: string;
  from: number;
  to: number;
  declaration: SyntaxNode;
}

/** Node names of the three grammars. */
const WRAPPERS = /^(?:ExportDeclaration|AmbientDeclaration|AttributeItem|ExpressionStatement)$/;
const FUNCTIONS =
  /^(?:(?:Ambient)?Function(?:Declaration|Definition|Expression|Item)|ArrowFunction|Method(?:Declaration|Type))$/;
const CLASSES = /^(?:Class(?:Declaration|Definition|Expression)|(?:Struct|Enum|Union)Item)$/;
const INTERFACES = /^(?:InterfaceDeclaration|TypeAliasDeclaration|TraitItem|TypeItem)$/;
const NAMES = /^(?:(?:Variable|Type|Property|PrivateProperty)Definition|(?:Bound|Type|Field)?Identifier|PropertyName)$/;
const BODIES =
  /^(?:Block|Body|ClassBody|EnumBody|ObjectType|ObjectExpression|ArrayExpression|(?:Field)?DeclarationList|EnumVariantList)$/;
const DECORATIONS = /^(?:Decorator|Attribute|LineComment|BlockComment)$/;

/** Every documented declaration of a source file, exported or not, in order. */
export async function findDocumentedDeclarations(
  text: string,
  language: Language,
  extension: string,
): Promise<DocumentedDeclaration[]> {
  const source = text.replace(/\r\n?/g, '\n');
  const readComment = language === 'python' ? readDocstring : language === 'rust' ? readRustComment : readBlockComment;
  const getLineNumber = createLineCounter(source);
  const found: DocumentedDeclaration[] = [];
  const cursor = (await loadParser(language, extension)).parse(source).cursor();
  while (cursor.next()) {
    const commentedNode =
      /Comment$|^(?:Function|Class)Definition$/.test(cursor.name) && readComment(cursor.node, source);
    if (!commentedNode) continue;
    const lines = { lineStart: getLineNumber(commentedNode.from), lineEnd: getLineNumber(commentedNode.to - 1) };
    found.push({
      ...describeDeclaration(commentedNode.declaration, source, language),
      ...parseDocComment(commentedNode.text),
      ...lines,
    });
  }
  return found;
}

async function loadParser(language: Language, extension: string): Promise<Parser> {
  if (language === 'python') return (await import('@lezer/python')).parser;
  if (language === 'rust') return (await import('@lezer/rust')).parser;
  const dialect = language === 'javascript' ? 'jsx' : extension.endsWith('x') ? 'ts jsx' : 'ts';
  return (await import('@lezer/javascript')).parser.configure({ dialect });
}

/** Gives line numbers for offsets that come in rising order, in one pass over the source. */
function createLineCounter(source: string): (offset: number) => number {
  let line = 1;
  let at = 0;
  return (offset) => {
    for (; at < offset; at++) if (source[at] === '\n') line++;
    return line;
  };
}

function readBlockComment(comment: SyntaxNode, source: string): CommentedNode | undefined {
  const { from, to } = comment;
  const declaration = /^\/\*\*[^*/]/.test(source.slice(from, from + 4)) && findNextCodeNode(comment, source);
  if (!declaration) return undefined;
  return { text: source.slice(from + 3, to - 2).replace(/^[ \t]*\* ?/gm, ''), from, to, declaration };
}

function readRustComment(first: SyntaxNode, source: string): CommentedNode | undefined {
  const isDocLine = (node: SyntaxNode | null): node is SyntaxNode =>
    node?.name === 'LineComment' && /^\/\/\/(?!\/)/.test(source.slice(node.from, node.from + 4));
  if (!isDocLine(first)) return readBlockComment(first, source);
  if (isDocLine(first.prevSibling)) return undefined;
  let last = first;
  for (let next = last.nextSibling; isDocLine(next); next = next.nextSibling) last = next;
  const declaration = findNextCodeNode(last, source);
  const text = source.slice(first.from, last.to).replace(/^[ \t]*\/\/\/ ?/gm, '');
  return declaration && { text, from: first.from, to: last.to, declaration };
}

function readDocstring(declaration: SyntaxNode, source: string): CommentedNode | undefined {
  const statement = listChildren(declaration.getChild('Body')).find(({ name }) => name !== ':' && name !== 'Comment');
  const string = statement?.name === 'ExpressionStatement' && statement.firstChild;
  if (!string || string.name !== 'String') return undefined;
  const [first = '', ...rest] = (
    /^[ru]?("""|'''|"|')(.*)\1$/is.exec(source.slice(string.from, string.to))?.[2] ?? ''
  ).split('\n');
  const indent = rest.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return {
    text: [first, ...rest.map((line) => line.slice(indent))].join('\n'),
    from: string.from,
    to: string.to,
    declaration,
  };
}

/** What follows a comment, past any ordinary comments. Another documentation block or a closing bracket is nothing. */
function findNextCodeNode(comment: SyntaxNode, source: string): SyntaxNode | undefined {
  let node = comment.nextSibling;
  while (node?.name.endsWith('Comment') && !source.startsWith('/**', node.from)) node = node.nextSibling;
  // The grammar takes a decorator before `export` for a class of its own.
  if (node?.name === 'ClassDeclaration' && !node.getChild('class')) node = node.nextSibling;
  return node && /^[A-Za-z]/.test(node.name) && !node.name.endsWith('Comment') ? node : undefined;
}

function listChildren(node: SyntaxNode | null): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node?.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

function describeDeclaration(
  statement: SyntaxNode,
  source: string,
  language: Language,
): Pick<DocumentedDeclaration, 'name' | 'kind' | 'signature'> {
  const declaration = unwrapDeclaration(statement);
  const parts = listChildren(declaration);
  // In `const f = () => {}`, the value says what is declared.
  const subject = isCallableOrClass(declaration) ? declaration : (parts.find(isCallableOrClass) ?? declaration);
  const named = findNameNode(declaration, parts, language);
  const start = listChildren(statement).find(({ name }) => !DECORATIONS.test(name)) ?? statement;
  const body = listChildren(subject).find(({ name }) => BODIES.test(name) || name === 'Arrow');
  const end = body?.name === 'Arrow' ? body.to : body?.from;
  const head =
    end === undefined && !isCallableOrClass(subject)
      ? readFirstLine(source, start.from, statement.to)
      : source.slice(start.from, end ?? statement.to);
  return {
    name: named ? source.slice(named.from, named.to) : 'anonymous',
    kind: getDeclarationKind(subject),
    signature: collapseWhitespace(head).replace(/ ?[;={]$/, ''),
  };
}

function unwrapDeclaration(node: SyntaxNode): SyntaxNode {
  const inner = WRAPPERS.test(node.name) && listChildren(node).findLast(({ name }) => /^[A-Z]/.test(name));
  return inner ? unwrapDeclaration(inner) : node;
}

function findNameNode(declaration: SyntaxNode, parts: SyntaxNode[], language: Language): SyntaxNode | null | undefined {
  if (language === 'python') return declaration.getChild('VariableName');
  if (NAMES.test(declaration.name)) return declaration;
  if (declaration.name === 'AssignmentExpression') return parts[0]?.getChild('PropertyName') ?? parts[0];
  return parts.find(({ name }) => NAMES.test(name));
}

function isCallableOrClass(node: SyntaxNode): boolean {
  return getDeclarationKind(node) === 'function' || getDeclarationKind(node) === 'class';
}

function getDeclarationKind(node: SyntaxNode): DocumentedDeclaration['kind'] {
  if (FUNCTIONS.test(node.name) || (node.name === 'Property' && node.getChild('ParamList'))) return 'function';
  if (CLASSES.test(node.name)) return 'class';
  return INTERFACES.test(node.name) ? 'interface' : 'variable';
}

function readFirstLine(source: string, from: number, to: number): string {
  return source.slice(from, to).split('\n', 1)[0]!;
}
