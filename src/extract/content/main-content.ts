import type { Page } from '../../page/page.ts';
import type { Region } from '../region.ts';
import { selectBlocks } from './block-selection.ts';
import { buildContentRegion } from './content-region.ts';
import type { Layout, LayoutNodes } from './layout.ts';
import { scoreBlocks, type ContentModel, loadModel } from './model.ts';
import { type PageAnalysis, getPageAnalysis } from './page-analysis.ts';
import weights from './weights.json' with { type: 'json' };

export interface ContentSelection {
  layout: Layout & LayoutNodes;
  analysis: PageAnalysis;
  /** 1 for each block that is content. */
  kept: Uint8Array;
}

/** Trained by bench/content/train.ts. docs/main-content.md credits the data sets. */
const MODEL = loadModel(weights);

/** Returns the main content: the page without navigation, banners, footers and other boilerplate. */
export function getMainContent(page: Page): Region {
  return page.memoize(findMainContent);
}

function findMainContent(page: Page): Region {
  const { layout, analysis, kept } = page.memoize(selectContent);
  return buildContentRegion(layout, analysis, kept);
}

/** Cross-validation passes a `model` that was trained without the page's site. */
export function selectContent(page: Page, model: ContentModel = MODEL): ContentSelection {
  const analysis = getPageAnalysis(page);
  const { layout } = analysis;
  return { layout, analysis, kept: selectBlocks(analysis, scoreBlocks(analysis, model)) };
}
