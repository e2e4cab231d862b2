import { BLOCK_TAGS, NON_RENDERED_TAGS } from '../../page/text.ts';
import { hashWord } from './words.ts';

/** Layout category of an element. Values from `block` upwards start a new block. */
export const Kind = {
  inline: 0,
  link: 1,
  image: 2,
  unread: 3,
  lineBreak: 4,
  block: 5,
  cell: 6,
  item: 7,
  list: 8,
  table: 9,
  code: 10,
  paragraph: 11,
  heading: 12,
  headline: 13,
} as const;

export interface TagInfo {
  kind: number;
  hash: number;
  /** 1 to 6 for a heading, or else 0. */
  rank: number;
}

/** Later entries override earlier ones. */
const NAMES_BY_KIND: [kind: number, names: string][] = [
  [Kind.unread, `${[...NON_RENDERED_TAGS].join(' ')} audio canvas datalist object select svg textarea title video`],
  [Kind.inline, 'b button code em font i label noscript small span strong sup time'],
  [Kind.block, [...BLOCK_TAGS].join(' ')],
  [Kind.link, 'a'],
  [Kind.image, 'img'],
  [Kind.lineBreak, 'br'],
  [Kind.cell, 'td th'],
  [Kind.item, 'li dt dd'],
  [Kind.list, 'ul ol dl'],
  [Kind.table, 'table'],
  [Kind.code, 'pre'],
  [Kind.paragraph, 'p'],
  [Kind.heading, 'h2 h3 h4 h5 h6'],
  [Kind.headline, 'h1'],
];

const TAGS = new Map<string, TagInfo>();
for (const [kind, names] of NAMES_BY_KIND) {
  for (const name of names.split(' ')) {
    TAGS.set(name, { kind, hash: hashWord(name), rank: kind >= Kind.heading ? Number(name[1]) : 0 });
  }
}

export function getTagInfo(name: string): TagInfo {
  return TAGS.get(name) ?? { kind: Kind.inline, hash: hashWord(name), rank: 0 };
}
