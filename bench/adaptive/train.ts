// Trains the relocation ranker on the tuning sites of WCXB and SWDE, and writes src/extract/adaptive/weights.json:
//   node bench/adaptive/train.ts [--cases N] [--cache FILE]
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import type { Element } from 'domhandler';
import { createFingerprint } from '../../src/extract/adaptive/fingerprint.ts';
import { predictProbabilities, type RankerWeights } from '../../src/extract/adaptive/ranker.ts';
import { Relocator } from '../../src/extract/adaptive/relocate.ts';
import { createSeededRandom } from '../content/random.ts';
import { listSwdeFiles, readSwdeFile } from '../learn/swde-split.ts';
import { classifyOutcome, createCaseGenerator, loadWcxbPages } from './sampling.ts';

interface Sample {
  inputs: number[][];
  /** The indexes of the correct candidates. */
  correct: number[];
  isRemoval: boolean;
}

const HIDDEN_UNITS = 24;
const EPOCHS = 16;
const BATCH_SIZE = 16;
const WEIGHT_DECAY = 0.1;

const { values: options } = parseArgs({
  options: { cases: { type: 'string', default: '6500' }, cache: { type: 'string' } },
});

function* generateSamples(start: number): Generator<Sample> {
  const wcxb = loadWcxbPages(true);
  const swde = listSwdeFiles('tuning').flatMap((site) =>
    readSwdeFile(site)
      .pages.slice(0, 12)
      .map(({ html }) => ({ site, type: '', readSource: () => html })),
  );
  const generators = [
    createCaseGenerator(wcxb, 'basic', true, 'train'),
    createCaseGenerator(swde, 'basic', true, 'train'),
    createCaseGenerator([...wcxb, ...swde], 'hard', true, 'train'),
    createCaseGenerator(wcxb, 'basic', true, 'train 2'),
    createCaseGenerator(wcxb, 'hard', false, 'train'),
  ];
  for (let number = start; number < Number(options.cases); number++) {
    const testCase = generators[number % generators.length]!(number);
    const relocator = new Relocator(testCase.after, createFingerprint(testCase.before, testCase.saved));
    const isEligible = ({ attribs }: Element) => !testCase.selector.attribute || testCase.selector.attribute in attribs;
    const { groups, inputs } = relocator.listRankerCandidates(isEligible);
    const correct = [...groups.keys()].filter(
      (index) =>
        classifyOutcome(
          groups[index]!.map(({ elements }) => elements.at(-1)!),
          testCase,
        ) === 'found',
    );
    yield {
      inputs: inputs.map((input) => input.map((value) => Number(value.toFixed(2)))),
      correct,
      isRemoval: testCase.expected.length === 0,
    };
  }
}

/** Minimizes the cross-entropy of a softmax over the candidates and "no match", with AdamW. */
function trainRanker(samples: Sample[]): RankerWeights {
  const random = createSeededRandom(1);
  const width = samples.find(({ inputs }) => inputs.length > 0)!.inputs[0]!.length + 1;
  const outputOffset = HIDDEN_UNITS * width;
  const createVector = () => new Float64Array(outputOffset + HIDDEN_UNITS);
  const parameters = createVector().map((_, index) => (random() - 0.5) * (index < outputOffset ? 0.2 : 1));
  const [gradient, momentum, variance] = [createVector(), createVector(), createVector()];
  const stepCount = Math.floor((EPOCHS * samples.length) / BATCH_SIZE);
  for (let step = 1; step <= stepCount; step++) {
    gradient.fill(0);
    for (let batchIndex = 0; batchIndex < BATCH_SIZE; batchIndex++) {
      const { inputs, correct } = samples[Math.floor(random() * samples.length)]!;
      const activations = inputs.map((input) =>
        Array.from({ length: HIDDEN_UNITS }, (_, unit) => {
          let sum = parameters[(unit + 1) * width - 1]!;
          for (let index = 0; index < width - 1; index++) sum += input[index]! * parameters[unit * width + index]!;
          return Math.max(0, sum);
        }),
      );
      const odds = activations.map((units) =>
        Math.exp(
          Math.min(
            50,
            units.reduce((sum, value, unit) => sum + value * parameters[outputOffset + unit]!, 0),
          ),
        ),
      );
      const total = odds.reduce((sum, value) => sum + value, 1);
      const correctTotal = correct.reduce((sum, index) => sum + odds[index]!, 0);
      for (const [candidate, input] of inputs.entries()) {
        const error = odds[candidate]! / total - (correct.includes(candidate) ? odds[candidate]! / correctTotal : 0);
        for (const [unit, activation] of Math.abs(error) > 1e-4 ? activations[candidate]!.entries() : []) {
          if (activation === 0) continue;
          const delta = error * parameters[outputOffset + unit]!;
          gradient[outputOffset + unit]! += error * activation;
          gradient[(unit + 1) * width - 1]! += delta;
          for (let index = 0; index < width - 1; index++) gradient[unit * width + index]! += delta * input[index]!;
        }
      }
    }
    const rate = 0.006 * Math.min(step / 100, 1 - step / stepCount);
    for (const [index, value] of gradient.entries()) {
      momentum[index] = 0.9 * momentum[index]! + 0.1 * value;
      variance[index] = 0.99 * variance[index]! + 0.01 * value ** 2;
      parameters[index]! -=
        rate * (momentum[index]! / (Math.sqrt(variance[index]!) + 1e-6) + WEIGHT_DECAY * parameters[index]!);
    }
  }
  const rounded = Array.from(parameters, (value) => Number(value.toFixed(3)));
  const hidden = Array.from({ length: HIDDEN_UNITS }, (_, unit) => rounded.slice(unit * width, (unit + 1) * width));
  return { hidden, output: rounded.slice(outputOffset) };
}

const samples: Sample[] =
  options.cache && existsSync(options.cache)
    ? readFileSync(options.cache, 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line))
    : [];
for (const sample of generateSamples(samples.length)) {
  samples.push(sample);
  if (options.cache) appendFileSync(options.cache, `${JSON.stringify(sample)}\n`);
}
const weights = trainRanker(samples);
writeFileSync(new URL('../../src/extract/adaptive/weights.json', import.meta.url), `${JSON.stringify(weights)}\n`);
const present = samples.filter(({ isRemoval }) => !isRemoval);
const found = present.filter(({ inputs, correct }) =>
  predictProbabilities(inputs, weights).some((probability, index) => probability > 0.6 && correct.includes(index)),
);
console.log(
  `Of ${present.length} training cases, ${present.filter(({ correct }) => correct.length > 0).length} have a correct candidate and ${found.length} are found.`,
);
