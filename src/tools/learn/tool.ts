import { defineTool } from '../tool.ts';
import { learnParameters } from './parameters.ts';

export const learnTool = defineTool({
  name: 'web_learn',
  command: 'learn',
  description: "Write a manifest from example values on one page, to extract them from the site's other pages.",
  parameters: learnParameters,
  localOnly: ['overwrite'],
  examples: [
    'learn https://shop.example/item/101 --name shop --example name="Brass lantern" --example price=19.95',
    'learn https://shop.example/item/101 --name shop --example price=19.95 --also https://shop.example/item/202',
    'learn https://shop.example/lamps --name lamps',
  ],
  load: () => import('./learn.ts'),
});
