import { unescape as unescapeUrl } from 'node:querystring';
import { type AnyNode, type Element, isTag } from 'domhandler';
import { getMetaContent } from '../../extract/metadata/meta-tags.ts';
import { getCodeText } from '../../extract/write/code.ts';
import type { Page } from '../../page/page.ts';
import { validateSelector, selectAll, selectFirst } from '../../page/select.ts';
import { getText } from '../../page/text.ts';
import type { ManifestNode } from '../manifest-node.ts';
import type { Evaluator } from '../evaluation-context.ts';
import { splitPathSegments } from '../url-pattern.ts';
import { extractSections, getSectionNodes, HEADING_SELECTOR, joinText } from './heading-sections.ts';

const LOCALE = /^[a-z]{2}(?:[-_][a-z]{2,4})?$/i;

const PLATFORM_HOSTS = {
  mdn: /^developer\.mozilla\.org$/,
  readthedocs: /(?:^|\.)(?:readthedocs\.(?:io|org)|rtfd\.io)$/,
  gitbook: /(?:^|\.)gitbook\.(?:io|com)$/,
};

const PLATFORM_MARKUP = {
  docusaurus: '#__docusaurus, .theme-doc-markdown, [class*=theme-doc-], meta[name=generator][content*=docusaurus i]',
  readthedocs: '.wy-nav-side, .wy-nav-content, .rst-content, .rst-versions',
  gitbook: '.gitbook-root, .book-summary, [data-gitbook], meta[name=generator][content*=gitbook i]',
};

const KINDS: Record<string, (ruleNode: ManifestNode) => (page: Page, url: URL) => unknown> = {
  breadcrumbs: compileBreadcrumbs,
  headingSections: compileHeadingSections,
  docsitePlatform: () => detectPlatform,
  docsiteVersion: () => detectVersion,
  mdnSignature: () => extractMdnSignature,
};

/** The rules that a `kind` key names, all about documentation pages. */
export function compileDocumentRule(ruleNode: ManifestNode): Evaluator {
  const kind = ruleNode.getString('kind')!;
  if (!Object.hasOwn(KINDS, kind)) {
    ruleNode.getChild('kind').warn(`This is always absent: the kinds of rule are ${Object.keys(KINDS).join(', ')}.`);
    return () => undefined;
  }
  const read = KINDS[kind]!(ruleNode);
  return ({ page, input }) => read(page!, URL.parse(page!.url ?? '') ?? input);
}

function readSelectors(ruleNode: ManifestNode, key: string): string[] {
  const selectors = ruleNode.getStrings(key);
  for (const selector of selectors) ruleNode.getChild(key).tryCompile(() => validateSelector(selector));
  return selectors;
}

function compileBreadcrumbs(ruleNode: ManifestNode): (page: Page, url: URL) => string[] {
  const selectors = readSelectors(ruleNode, 'selectors');
  return (page, url) => {
    const trails = selectors
      .values()
      .map((selector) => selectAll(page.document, selector).map(getText).filter(Boolean));
    const trail = trails.find((texts) => texts.length > 0);
    return trail ? [...new Set(trail)] : splitPathSegments(url.pathname).slice(0, -1).map(toTitleCase);
  };
}

function toTitleCase(segment: string): string {
  return unescapeUrl(segment)
    .replace(/[-_]+/g, ' ')
    .replace(/(?<![\p{L}\p{N}])\p{L}/gu, (letter) => letter.toUpperCase());
}

function compileHeadingSections(ruleNode: ManifestNode): (page: Page) => unknown[] {
  const selectors = readSelectors(ruleNode, 'rootSelectors');
  const maxLength = ruleNode.getNumber('contentChars') ?? Infinity;
  return ({ document }) => {
    const roots = selectors.values().map((selector) => selectFirst(document, selector));
    return extractSections(roots.find(Boolean) ?? document, maxLength);
  };
}

function detectPlatform(page: Page, url: URL): string {
  const named =
    Object.entries(PLATFORM_HOSTS).find(([, host]) => host.test(url.hostname)) ??
    Object.entries(PLATFORM_MARKUP).find(([, markup]) => selectFirst(page.document, markup));
  return named?.[0] ?? 'unknown';
}

function detectVersion(page: Page, url: URL): string | undefined {
  const declared = getMetaContent(page, 'version') || getMetaContent(page, 'docsearch:version');
  if (declared) return declared;
  const platform = detectPlatform(page, url);
  const segments = splitPathSegments(url.pathname);
  if (platform === 'readthedocs') return segments.find((segment) => !LOCALE.test(segment));
  const isVersion = /^(?:v?\d+(?:\.(?:\d+|x))*(?:-[\w.]+)?|latest|next|stable)$/.test(segments[1] ?? '');
  return (platform === 'docusaurus' || /^(?:docs|api)$/.test(segments[0]!)) && isVersion ? segments[1] : undefined;
}

function extractMdnSignature(page: Page, url: URL): unknown {
  if (detectPlatform(page, url) !== 'mdn') return undefined;
  const { document } = page;
  const title = selectFirst(document, 'h1') ?? selectFirst(document, 'title');
  const name = title && getText(title).split(/ [-|] /, 1)[0];
  const pre = selectFirst(document, 'pre');
  const signature = pre && getCodeText(pre).trim();
  const headings = selectAll(document, HEADING_SELECTOR);
  const findSection = (pattern: RegExp): AnyNode[] | undefined => {
    const index = headings.findIndex((heading) => pattern.test(getText(heading)));
    return index < 0 ? undefined : getSectionNodes(document, headings, index);
  };
  const parameters = findSection(/^parameters/i);
  const returns = findSection(/^return/i);
  if (!signature?.includes('(') || !(name?.includes('(') || parameters || returns)) return undefined;
  const lists = parameters?.filter(isTag) ?? [document];
  return {
    name,
    signature,
    parameters: lists.flatMap((list) => selectAll(list, 'dt')).map(extractParameter),
    returns: returns && { description: joinText(returns) },
  };
}

function extractParameter(term: Element): unknown {
  const definition = selectFirst(term, '+ dd');
  return { name: getText(selectFirst(term, 'code') ?? term), description: definition && getText(definition) };
}
