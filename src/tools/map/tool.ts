import { defineTool } from '../tool.ts';
import { mapParameters } from './parameters.ts';

export const mapTool = defineTool({
  name: 'web_map',
  command: 'map',
  description: "List a site's URLs from its robots.txt, sitemaps and llms.txt, without fetching any page.",
  parameters: mapParameters,
  examples: ['map https://docs.example/', 'map https://shop.example/sitemap-products.xml.gz --max-sitemaps 200'],
  load: () => import('./map.ts'),
});
