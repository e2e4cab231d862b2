import { isRecoverableError } from '../manifest/requests/manifest-client.ts';
import { getAncestorsAndSelf } from '../manifest/rules/sole.ts';
import { selectAll } from '../page/select.ts';
import { type DataSource, isIncidental, type ManifestDraft, type PageSource, sortByCost } from './candidate.ts';
import { createExample, type FieldExample } from './example.ts';
import { findLists, type ListDraft, selectBestList } from './lists.ts';
import { findOccurrences } from './occurrences.ts';
import { findCandidates, type InferenceContext, rankCandidates, selectBestDraft } from './record.ts';

const MAX_LINKS = 3;

/** Finds a list that has some of the examples in one item, and a link in that item to a page that has the others. */
export async function inferListWithDetails(
  sources: readonly DataSource[],
  pageKinds: readonly PageSource['kind'][],
  context: InferenceContext,
): Promise<ListDraft | undefined> {
  const { examples, page } = context;
  const lists = await findLists(sources, context, examples.length - 1);
  const [widest] = sortByCost(lists).sort((left, right) => right.fields.size - left.fields.size);
  const listed = examples.filter(({ name }) => widest?.fields.has(name) && !isIncidental(widest.fields.get(name)!));
  if (listed.length === 0 || listed.length === examples.length) return undefined;
  const detailExamples = examples.filter((example) => !listed.includes(example));
  let linkName = 'link';
  while (examples.some(({ name }) => name === linkName)) linkName = `detail_${linkName}`;

  // The links nearest to a listed value come first.
  const elements = listed.flatMap((example) =>
    findOccurrences(page, example)
      .slice(0, 3)
      .map(({ element }) => element),
  );
  const links = [0, 1, 2, 3, 4].flatMap((height) =>
    elements.flatMap((element) =>
      selectAll(getAncestorsAndSelf(element)[height] ?? element, ':scope[href], a[href]').slice(0, 5),
    ),
  );
  const urls = new Set(links.map(({ attribs }) => page.resolveUrl(attribs.href!) ?? ''));
  const ownUrl = new URL(context.urlTemplate.url);
  const onSite = urls
    .values()
    .filter((url) => URL.parse(url)?.origin === ownUrl.origin && url.split('#')[0] !== ownUrl.href);
  for (const url of onSite.take(MAX_LINKS)) {
    const givenLink = listed.find(({ text, isUrl }) => isUrl && page.resolveUrl(text) === url);
    const listContext = { ...context, examples: givenLink ? listed : [...listed, createExample(linkName, url)] };
    const list = selectBestList(await findLists(sources, listContext, 0));
    const urlField = givenLink?.name ?? linkName;
    const otherUrls = new Set(
      list?.rows
        .map((row) => row[urlField] as string)
        .filter((other) => other !== url && URL.parse(other)?.origin === ownUrl.origin),
    );
    const siblings = [...otherUrls].slice(0, context.siblingCount);
    const details = list && (await inferDetailFields(url, detailExamples, siblings, pageKinds, context));
    if (!details) continue;
    const exampleIndex = list.rows.findIndex((row) => row[urlField] === url);
    return { ...list, follow: { url: urlField, fields: details.fields, exampleIndex } };
  }
  return undefined;
}

async function inferDetailFields(
  url: string,
  examples: readonly FieldExample[],
  siblings: readonly string[],
  pageKinds: readonly PageSource['kind'][],
  listContext: InferenceContext,
): Promise<ManifestDraft | undefined> {
  for (const kind of pageKinds) {
    try {
      const source = await listContext.validator.loadPage(url, kind);
      // A detail page has no URL pattern of its own, so its rules cannot use captures.
      const urlTemplate = { url, pattern: `${new URL(url).origin}/:path*`, variables: [] };
      const context = { ...listContext, urlTemplate, examples, page: source.page };
      const candidates = await findCandidates([source], context);
      if (candidates.values().every(({ length }) => length > 0))
        return selectBestDraft(await rankCandidates(candidates, siblings, context), [source]);
    } catch (error) {
      if (!isRecoverableError(error)) throw error;
    }
  }
  return undefined;
}
