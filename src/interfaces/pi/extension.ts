import type { ExtensionAPI, ExtensionContext } from '@earendil-works/pi-coding-agent';
import { Runtime } from '../../tools/runtime.ts';
import type { Progress } from '../../tools/tool.ts';
import { parseTokenBudget } from '../agent/budget.ts';
import { declareTools } from '../agent/declarations.ts';
import { describeProgress, callToolForAgent } from '../agent/reply.ts';
import { createHostModelAdapter, watchAdapters } from './models.ts';

const PROVIDER_FLAG = 'web-model-provider';

/** The Pi extension. Nothing starts before the first call of a tool, and everything ends with Pi's session. */
export default async function gleaner(pi: ExtensionAPI): Promise<void> {
  const budget = parseTokenBudget();
  const adapters = watchAdapters(pi);
  let runtime: Runtime | undefined;

  const getRuntime = (context: ExtensionContext): Runtime => {
    runtime ??= new Runtime({ cwd: context.cwd, trustProject: context.isProjectTrusted(), adapters });
    // The user may change models between two calls.
    runtime.options.model = createHostModelAdapter(context);
    // The flag overrides this variable; a call's `provider` overrides both.
    const provider = pi.getFlag(PROVIDER_FLAG);
    if (typeof provider === 'string') process.env.PI_WEB_MODEL_PROVIDER = provider;
    return runtime;
  };

  pi.registerFlag(PROVIDER_FLAG, {
    type: 'string',
    description: "Model for web_extract's adhoc and summarize: auto, off or an adapter's id",
  });
  pi.on('session_shutdown', async () => {
    await using _closing = runtime;
    runtime = undefined;
  });

  for (const { tool, declaration } of await declareTools()) {
    const { name, description, inputSchema, annotations } = declaration;
    pi.registerTool({
      name,
      label: `Gleaner ${tool.command}`,
      description,
      parameters: inputSchema,
      annotations,
      async execute(_id, params, signal, onUpdate, context) {
        const onProgress = (progress: Progress): void =>
          onUpdate?.({ content: [{ type: 'text', text: describeProgress(progress) }], details: { progress } });
        const call = { runtime: getRuntime(context), budget, signal, onProgress };
        const { content, isError, envelope } = await callToolForAgent(tool, params as Record<string, unknown>, call);
        return { content, isError, details: envelope };
      },
    });
  }
}
