import { LEVELS } from '../../src/extract/content/feature-table.ts';
import { type Forest, LEAVES, sigmoid, TREE_DEPTH } from '../../src/extract/content/forest.ts';
import { createSeededRandom } from './random.ts';

const TREES = 150;
const LEARNING_RATE = 0.12;
/** Feature fraction per split, and the approximate row sample per tree. */
const FEATURE_SHARE = 0.2;
const ROWS_PER_TREE = 15_000;
/** A page has a total weight of about 100. */
const L2_REGULARIZATION = 150;

export interface Rows {
  /** For each feature, the level of every row. */
  columns: Uint8Array[];
  targets: Float32Array;
  weights: Float32Array;
}

interface Sample {
  rows: Int32Array;
  gradients: Float32Array;
  hessians: Float32Array;
  /** The node of the growing tree that each row is at. */
  nodes: Uint8Array;
}

/** Gradient boosting of the logistic loss. */
export function fitForest(data: Rows): Forest {
  const forest = { features: [] as number[], levels: [] as number[], leaves: [] as number[] };
  const random = createSeededRandom(1);
  const logOdds = new Float32Array(data.targets.length);
  for (let tree = 0; tree < TREES; tree++) {
    const sample = drawSample(data, logOdds, random);
    const nodes = new Uint8Array(logOdds.length);
    for (let depth = 0; depth < TREE_DEPTH; depth++) {
      const { feature, level } = data.columns
        .flatMap((column, feature) =>
          random() < FEATURE_SHARE ? [{ feature, ...findBestSplit(column, sample, 2 ** depth) }] : [],
        )
        .reduce((best, split) => (split.gain > best.gain ? split : best));
      forest.features.push(feature);
      forest.levels.push(level);
      const column = data.columns[feature];
      for (let row = 0; row < nodes.length; row++) nodes[row] = 2 * nodes[row] + Number(column[row] > level);
      for (let i = 0; i < sample.rows.length; i++) sample.nodes[i] = nodes[sample.rows[i]];
    }
    const leaves = computeLeaves(sample);
    forest.leaves.push(...leaves);
    for (let row = 0; row < nodes.length; row++) logOdds[row] += leaves[nodes[row]] / 1000;
  }
  return forest;
}

/** Gradient-based importance sampling: each row is scaled by the inverse of its sampling probability. */
function drawSample({ targets, weights }: Rows, logOdds: Float32Array, random: () => number): Sample {
  const gradients = new Float32Array(logOdds.length);
  const hessians = new Float32Array(logOdds.length);
  let total = 0;
  for (let row = 0; row < logOdds.length; row++) {
    if (weights[row] === 0) continue;
    const probability = sigmoid(logOdds[row]);
    gradients[row] = (probability - targets[row]) * weights[row];
    hessians[row] = probability * (1 - probability) * weights[row];
    total += Math.abs(gradients[row]) + hessians[row];
  }
  const rows = [];
  for (let row = 0; row < logOdds.length; row++) {
    const odds = Math.min(1, ((Math.abs(gradients[row]) + hessians[row]) * ROWS_PER_TREE) / total);
    if (random() >= odds) continue;
    gradients[rows.length] = gradients[row] / odds;
    hessians[rows.length] = hessians[row] / odds;
    rows.push(row);
  }
  return { rows: Int32Array.from(rows), gradients, hessians, nodes: new Uint8Array(rows.length) };
}

/** The level of one feature that lowers the loss most when every node is split at it. */
function findBestSplit(column: Uint8Array, sample: Sample, nodeCount: number): { level: number; gain: number } {
  const gradients = new Float64Array(nodeCount * LEVELS);
  const hessians = new Float64Array(nodeCount * LEVELS);
  for (let i = 0; i < sample.rows.length; i++) {
    const bin = sample.nodes[i] * LEVELS + column[sample.rows[i]];
    gradients[bin] += sample.gradients[i];
    hessians[bin] += sample.hessians[i];
  }
  const gains = new Float64Array(LEVELS);
  for (let first = 0; first < gradients.length; first += LEVELS) {
    const last = first + LEVELS - 1;
    for (let bin = first + 1; bin <= last; bin++) {
      gradients[bin] += gradients[bin - 1];
      hessians[bin] += hessians[bin - 1];
    }
    for (let bin = first; bin <= last; bin++) {
      gains[bin - first] +=
        computeGain(gradients[bin], hessians[bin]) +
        computeGain(gradients[last] - gradients[bin], hessians[last] - hessians[bin]);
    }
  }
  const gain = Math.max(...gains);
  return { level: gains.indexOf(gain), gain };
}

function computeGain(gradient: number, hessian: number): number {
  return (gradient * gradient) / (hessian + L2_REGULARIZATION);
}

function computeLeaves({ nodes, gradients, hessians }: Sample): number[] {
  const sums = Array.from({ length: LEAVES }, () => ({ gradient: 0, hessian: L2_REGULARIZATION }));
  for (let i = 0; i < nodes.length; i++) {
    sums[nodes[i]].gradient += gradients[i];
    sums[nodes[i]].hessian += hessians[i];
  }
  return sums.map(({ gradient, hessian }) => Math.round((-1000 * LEARNING_RATE * gradient) / hessian) | 0);
}
