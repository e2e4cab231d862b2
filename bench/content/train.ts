// Trains the main-content model and writes its weights: WCXB_DIR=… ARTICLES_DIR=… node bench/content/train.ts
import { writeFileSync } from 'node:fs';
import { fitModel } from './fit.ts';
import { buildTrainingSet } from './training-set.ts';

const weights = fitModel(buildTrainingSet());
writeFileSync(new URL('../../src/extract/content/weights.json', import.meta.url), `${JSON.stringify(weights)}\n`);
