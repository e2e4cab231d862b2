import { defineTool } from '../tool.ts';
import { extractParameters } from './parameters.ts';

export const extractTool = defineTool({
  name: 'web_extract',
  command: 'extract',
  description:
    'Get data from one page: by CSS or XPath selectors, as a product, by a site manifest (action "list" shows them), by text ' +
    'patterns or JSON paths, as the passages closest to a query, or through a language model.',
  parameters: extractParameters,
  localOnly: ['file', 'overwrite'],
  examples: [
    'extract https://example.com --selector h1',
    `extract https://example.com --selectors '{"title":"h1","link":"a@href"}'`,
    'extract https://example.com/stock --each table --out stock.xlsx',
    'extract https://www.npmjs.com/package/undici --extractor npm',
    'extract manual.html --query "retry policy" --top-n 3',
    'extract https://example.com --bullets 3',
  ],
  load: () => import('./dispatch.ts'),
});
