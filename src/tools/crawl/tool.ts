import type { Row } from '../../crawl/row.ts';
import type { Summary } from '../../crawl/summary.ts';
import type { InferRecord } from '../../extract/records/record-type.ts';
import type { CrawlList } from './history.ts';
import { defineTool } from '../tool.ts';
import { crawlParameters } from './parameters.ts';

/** Every action except `list` returns a summary. */
export type CrawlResult<Params> = Params extends
  | { action: 'list' }
  | { seed: string }
  | { status: string }
  | { limit: number }
  ? CrawlList
  : Summary<CrawlRecordOf<Params>>;

/** The type of a crawl's rows, inferred from `fields`, `detailFields`, `types` and `columns`. */
export type CrawlRecordOf<Params> = InferRecord<Params, Row>;

export const crawlTool = defineTool({
  name: 'web_crawl',
  command: 'crawl',
  description: 'Crawl a site or a list of URLs into a table of pages or records; resume, show or list crawls.',
  parameters: crawlParameters,
  localOnly: [
    'urlsFile',
    'input',
    'urlColumn',
    'chunks',
    'maxTokens',
    'overlapTokens',
    'queue',
    'handlers',
    'followUnsafe',
    'changes',
    'key',
  ],
  examples: [
    'crawl --start https://shop.example/ --out pages.csv --report pages.html',
    'crawl --start https://shop.example/catalog/ --include ^/catalog/ --field price=jsonld:Product.offers.price --out products.csv',
    'crawl --urls-file urls.txt --each .product --field name=css:h2 --field link=css:a@href --out products.jsonl',
    'crawl https://shop.example/lamps --each .card --next a.next --field name=css:h2 --follow css:a@href --detail-field sku=css:#sku --out lamps.xlsx',
    'crawl --out pages.csv --resume',
  ],
  load: () => import('./crawl.ts'),
});
