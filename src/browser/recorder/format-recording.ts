import { Document, isMap } from 'yaml';
import { FLOW_VERSION } from '../login/flow.ts';
import type { RecordedStep } from './step-recorder.ts';

/** Formats `steps` as a YAML list or, with `secretOrigins`, as a login flow. */
export function formatRecording(steps: readonly RecordedStep[], secretOrigins?: Iterable<string>): string {
  const document = new Document();
  const nodes = steps.map(({ action, ...fields }) => {
    const values = Object.values(fields);
    if (values.length === 0) return action;
    const argument = document.createNode(values.length === 1 ? values[0] : fields);
    if (isMap(argument)) argument.flow = true;
    return { [action]: argument };
  });
  const navigatedOrigins = new Set(steps.flatMap(({ url }) => (url ? new URL(url).origin : [])));
  const origins = [...new Set(secretOrigins).difference(navigatedOrigins)];
  const flow = { version: FLOW_VERSION, login: nodes, ...(origins.length > 0 && { origins }) };
  document.contents = document.createNode(secretOrigins ? flow : nodes);
  return document.toString({ lineWidth: 0 });
}
