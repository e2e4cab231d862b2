import type { Page } from '../../page/page.ts';
import { isRecord } from '../../core/record.ts';
import { type JsonLdNode, unwrapValue, getTypes, resolvePath } from './json-ld.ts';

const ARTICLE_TYPE = /(?:Article|Posting|^Recipe|^Report|^Question|^Review|^CriticReview|^PodcastEpisode)$/i;
const WEB_PAGE_TYPE = /Page$/i;
/** Types of embedded entities, whose authors and dates are not those of the page. */
const SECONDARY_TYPE =
  /^(?:Comment|Answer|Person|WebSite|Blog|\w*Organization|\w*Rating|\w*List|ListItem|ImageObject|WP\w+)$/i;

/**
 * Returns the top-level `items` that describe the page itself, most specific first. Excludes comments, customer reviews
 * and teasers. `names` holds the page's title and URLs.
 */
export function findMainEntities(
  page: Page,
  items: JsonLdNode[],
  names: { title: string; urls: string[] },
): JsonLdNode[] {
  const top = [...items, ...resolvePath(page, items, ['@graph']).flat()].filter(isRecord);
  // The `mainEntity` of an FAQ page is a list of questions, not an article.
  const containers = top.filter((node) => !hasType(node, /^(?:FAQ|Collection)Page$/));
  const declared = resolvePath(page, containers, ['mainEntity'])
    .flat()
    .map((node) => unwrapValue(page, node));
  const nodes = [...new Set([...declared.filter(isRecord), ...top])].filter(
    (node) => '@type' in node && !hasType(node, SECONDARY_TYPE),
  );

  const isReviewed = nodes.some((node) => !hasType(node, WEB_PAGE_TYPE) && !hasType(node, /Review$/));
  const subjects = nodes.filter((node) => !hasType(node, WEB_PAGE_TYPE) && !(isReviewed && hasType(node, /Review$/)));
  const articles = subjects.filter((node) => hasType(node, ARTICLE_TYPE));
  const pages = nodes.filter((node) => hasType(node, WEB_PAGE_TYPE));
  if (articles.length === 0) return [...pages, ...filterByPageIdentity(subjects, names)];
  return [...filterByPageIdentity(articles, names), ...pages];
}

/** If `nodes` have different names, returns those that match the page's title or URL. */
function filterByPageIdentity(nodes: JsonLdNode[], { title, urls }: { title: string; urls: string[] }): JsonLdNode[] {
  if (new Set(nodes.map(getEntityName)).size <= 1) return nodes;
  const paths = urls.map(getUrlPath);
  return nodes.filter((node) => {
    const pageReference = node.mainEntityOfPage;
    const url = (isRecord(pageReference) ? pageReference['@id'] : pageReference) ?? node.url;
    const name = getEntityName(node);
    return (
      (typeof url === 'string' && paths.includes(getUrlPath(url))) ||
      (name !== '' && title.toLowerCase().includes(name))
    );
  });
}

function getEntityName({ headline, name }: JsonLdNode): string {
  const text = headline ?? name;
  return typeof text === 'string' ? text.trim().toLowerCase() : '';
}

function getUrlPath(url: string): string {
  return url.replace(/^https?:\/\/[^/]*|\/?(?:#.*)?$/gs, '');
}

function hasType(node: JsonLdNode, pattern: RegExp): boolean {
  return getTypes(node).some((type) => pattern.test(type));
}
