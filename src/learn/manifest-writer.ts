import { Document, isMap, isScalar, visit } from 'yaml';
import { classifyPage } from '../extract/classification/classify-page.ts';
import type { ApiSource, RuleCandidate, ManifestDraft, DataSource } from './candidate.ts';
import { formatMember } from './json-paths.ts';

type ManifestKeys = Record<string, unknown>;

export interface ManifestHeader {
  name: string;
  description: string;
  urlPatterns: string[];
}

/** Converts a draft to the simplest manifest kind that can express it. */
export function buildManifest(draft: ManifestDraft, { name, ...header }: ManifestHeader): ManifestKeys {
  const { kind, ...body } = buildBody(draft);
  const { each, paginate, follow, types = {} } = draft;
  const detailFields =
    follow && Object.fromEntries([...follow.fields].map(([field, rule]) => [field, buildRule(rule)]));
  return {
    name,
    kind,
    ...header,
    ...body,
    records: each && 'items',
    paginate,
    follow: follow && { url: follow.url, fields: detailFields },
    types: Object.keys(types).length > 0 ? types : undefined,
  };
}

/** Returns every source that a draft reads, in dependency order. */
export function getDraftSources({ fields, each }: ManifestDraft): DataSource[] {
  const listWithDependencies = ({ source }: RuleCandidate): DataSource[] => [
    ...(source.kind === 'api' ? [...source.dependencies.values()].flatMap(listWithDependencies) : []),
    source,
  ];
  return [...new Set((each ? [each] : [...fields.values()]).flatMap(listWithDependencies))];
}

/** YAML, with `comment` at the top and each field's own comment above it. */
export function formatYaml(manifest: ManifestKeys, comment: string, comments: ReadonlyMap<string, string>): string {
  const document = new Document(JSON.parse(JSON.stringify(manifest)), { aliasDuplicateObjects: false });
  document.commentBefore = comment.replace(/^/gm, ' ');
  const output = 'extract' in manifest ? 'extract' : 'fields';
  const fields = document.getIn([output, 'items', 'fields']) ?? document.get(output);
  const fieldMaps = [fields, document.getIn(['follow', 'fields'])].filter(isMap);
  for (const { key } of fieldMaps.flatMap(({ items }) => items)) {
    if (isScalar(key) && comments.get(key.value as string)) key.commentBefore = ` ${comments.get(key.value as string)}`;
  }
  visit(document, {
    Map(_, map) {
      map.flow =
        !fieldMaps.includes(map) &&
        ['css', 'label', 'column', 'meta', 'jsonLd', 'state'].some((key) => isScalar(map.get(key, true)));
    },
  });
  return document.toString({ lineWidth: 0, singleQuote: true });
}

function buildBody(draft: ManifestDraft): ManifestKeys {
  const { fields, each } = draft;
  const sources = getDraftSources(draft);
  const [soleSource] = sources.length === 1 ? sources : [];
  const mapFields = (write: (candidate: RuleCandidate, name: string) => unknown): ManifestKeys => {
    const record = Object.fromEntries([...fields].map(([name, candidate]) => [name, write(candidate, name)]));
    return each ? { items: { each: buildRule(each), fields: record } } : record;
  };
  // A filter can refer to the URL only where `$` is the step scope.
  const filtersByUrl = fields.values().some(({ rule }) => typeof rule === 'string' && /[=+]\$[.[]/.test(rule));
  if (soleSource && !filtersByUrl) {
    if (soleSource.kind === 'api')
      return { kind: 'api-json', request: soleSource.request, extract: mapFields((field) => buildRule(field)) };
    const requirements = soleSource.kind === 'rendered' ? { requiresBrowser: true } : undefined;
    const render = soleSource.kind === 'served' && classifyPage(soleSource.page).isShell ? false : undefined;
    return { kind: 'html-extract', requirements, render, fields: mapFields((field) => buildRule(field)) };
  }

  const apis = sources.filter((source): source is ApiSource => source.kind === 'api');
  const onPage = [...(each ? [] : fields), ...apis.flatMap(({ dependencies: needs }) => [...needs])].filter(
    ([, { source }]) => source.kind !== 'api',
  );
  const pageStep = { fields: Object.fromEntries(onPage.map(([name, field]) => [name, buildRule(field)])), as: 'html' };
  const steps = [...(onPage.length > 0 ? [pageStep] : []), ...apis.map(({ request, name }) => ({ request, as: name }))];
  if (each)
    return {
      kind: 'api-json',
      steps: steps.slice(0, -1),
      request: apis.at(-1)!.request,
      extract: mapFields((field) => buildRule(field)),
    };
  return {
    kind: 'api-json-chain',
    steps,
    extract: mapFields((field, name) =>
      field.source.kind === 'api' ? buildRule(field, `$.${field.source.name}`) : `$.html${formatMember(name)}`,
    ),
  };
}

function buildRule({ fallbacks = [], ...candidate }: RuleCandidate, root = '$'): unknown {
  const { rule, paths, transforms } = candidate;
  if (fallbacks.length > 0) {
    // A number in JSON-LD may be stale, so it must agree with the displayed one.
    const mustAgree = 'jsonLd' in (rule as object) && fallbacks[0]!.transforms.some((name) => name.includes('Number'));
    return { firstOf: [candidate, ...fallbacks].map((item) => buildRule(item)), sole: mustAgree || undefined };
  }
  if (typeof rule === 'string')
    return (paths ?? [rule]).map((path) => [root + path, ...transforms].join('|')).join(' || ');
  const transform = transforms.join('|') || undefined;
  return paths
    ? { firstOf: paths.map((path) => ({ state: path.replace(/^\./, ''), transform })) }
    : { ...rule, transform };
}
