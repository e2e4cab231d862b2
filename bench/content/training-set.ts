import { readLabels } from '../corpus.ts';
import { collectSentences, createNewsBrief, hideLanguage } from './augment.ts';
import {
  createExample,
  createSnippetExample,
  type Example,
  type Label,
  parsePage,
  type SnippetLabel,
} from './examples.ts';

export function readSnippetLabels(): SnippetLabel[] {
  return readLabels('ARTICLES_DIR').filter((label) => label.with?.length > 0);
}

/** Returns the labelled pages of both data sets, and the augmented copies of some of them. */
export function buildTrainingSet(): Example[] {
  const labels: Label[] = readLabels('WCXB_DIR');
  const sentences = collectSentences(labels);
  const examples: Example[] = [];
  for (const [index, label] of labels.entries()) {
    const page = parsePage(label.id, 'WCXB_DIR');
    const example = createExample(label, page);
    examples.push(example);
    // The augmented articles would otherwise teach that a list of links is never content.
    if (/listing|collection|product/.test(label.type)) example.weights = example.weights.map((weight) => 2 * weight);
    const brief =
      label.type === 'article' && index % 2 === 0 ? createNewsBrief(label, page, example, sentences) : undefined;
    if (brief) examples.push(hideLanguage(brief.example));
    else if (index % 3 === 0) examples.push(hideLanguage(example));
  }
  for (const [index, label] of readSnippetLabels().entries()) {
    const example = createSnippetExample(label, parsePage(label.id, 'ARTICLES_DIR'));
    if (example) examples.push(example, ...(index % 2 === 0 ? [hideLanguage(example)] : []));
  }
  return examples;
}
