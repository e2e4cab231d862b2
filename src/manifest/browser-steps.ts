import { mapStepStrings, parseSteps, type StepEntry } from '../browser/steps/step.ts';
import { createEvaluationContext, type Evaluator, stringifyValue } from './evaluation-context.ts';
import { compileTemplate } from './language/template.ts';
import type { NormalizedStage } from './load/normalize.ts';
import type { ManifestNode } from './manifest-node.ts';
import { compileUrlTemplate } from './requests/url-template.ts';
import { readSelector } from './rules/selector-rules.ts';

/** Returns the steps of a page load. `defaultMaxPages` bounds `paginate.click`. */
export type BrowserSteps = (context: Parameters<Evaluator>[0], defaultMaxPages: number) => StepEntry[];

/** Compiles `browserSteps` and `paginate.click`. `list` is the rule of the paginated list, if there is one. */
export function compileBrowserSteps(
  { format, getKey }: NormalizedStage,
  list: ManifestNode | undefined,
): BrowserSteps | undefined {
  const stepsNode = getKey('browserSteps');
  const click = getKey('paginate').getChild('click');
  const first = [stepsNode, click].find((node) => node.exists);
  if (!first) return undefined;
  if (format !== 'html' || getKey('render').value === false)
    first.reject('This needs an HTML page that may be rendered.');
  const steps = stepsNode.getItems().flatMap(compileBrowserStep);
  const selector = click.exists ? toLocator(click) : undefined;
  const each = list?.getChild('each');
  const items = selector && each && isSelectorNode(each) ? toLocator(each) : undefined;
  const maxPages = getKey('paginate').getNumber('maxPages');
  return (context, defaultMaxPages) => [
    ...steps.map((step) => step(context)),
    ...(selector ? [{ paginate: { selector, items, maxPages: maxPages ?? defaultMaxPages } }] : []),
  ];
}

function compileBrowserStep(node: ManifestNode): Evaluator<StepEntry>[] {
  const [step] = node.tryCompile(() => parseSteps([node.value])) ?? [];
  if (!step) return [];
  if (step.action === 'upload') node.reject('A manifest may not upload local files. Pass the step in `steps`.');
  const templates = new Map<string, Evaluator<string>>();
  mapStepStrings([node.value], (text, field) => {
    templates.set(field, compileStepString(node.withValue(text), field));
    return text;
  });
  return [(context) => mapStepStrings([node.value], (_, field) => templates.get(field)!(context))[0]!];
}

/** A value stays text: it can change neither the host of a URL nor the syntax of a selector's quoted string. */
function compileStepString(node: ManifestNode, field: string): Evaluator<string> {
  if (field === 'url') {
    const buildUrl = compileUrlTemplate(node);
    return (context) => buildUrl(context)?.href ?? '';
  }
  const expand = compileTemplate(stringifyValue(node.value), node);
  if (field !== 'selector') return expand;
  return (context) => {
    const escaped = Object.entries(context.captures).map(
      ([name, value]) => [name, value.replace(/["'\\]/g, '\\$&')] as const,
    );
    return expand(createEvaluationContext(context.input.href, Object.fromEntries(escaped)));
  };
}

function isSelectorNode(node: ManifestNode): boolean {
  return typeof node.value === 'string' ? !/^[$@]/.test(node.value) : node.has('css') || node.has('xpath');
}

function toLocator(node: ManifestNode): string {
  const selector = readSelector(node);
  return 'css' in selector ? selector.css : `xpath=${selector.xpath}`;
}
