import { McpServer, ProtocolError, ProtocolErrorCode, type ServerContext } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import manifest from '../../../package.json' with { type: 'json' };
import type { CallContext } from '../../tools/tool.ts';
import { declareTools } from '../agent/declarations.ts';
import { type AgentCall, describeProgress, callToolForAgent } from '../agent/reply.ts';

/** Serves the tools over standard input and output, until the client has gone or `signal` aborts. */
export async function serveMcp({ runtime, signal, budget }: AgentCall): Promise<void> {
  const tools = await declareTools();
  const running = new Set<Promise<unknown>>();

  const createServer = (): McpServer => {
    const mcp = new McpServer({ name: 'gleaner', version: manifest.version });
    // Not `registerTool`, which would check calls against the short declarations.
    mcp.server.registerCapabilities({ tools: {} });
    mcp.server.setRequestHandler('tools/list', () => ({ tools: tools.map(({ declaration }) => declaration) }));
    mcp.server.setRequestHandler('tools/call', async ({ params }, context) => {
      const { tool } = tools.find(({ tool }) => tool.name === params.name) ?? {};
      if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${params.name}.`);
      const call = { runtime, budget, signal: context.mcpReq.signal, onProgress: createProgressReporter(context) };
      const pendingReply = callToolForAgent(tool, params.arguments ?? {}, call);
      running.add(pendingReply);
      const {
        content,
        isError,
        envelope,
        canRepeatAsStructured: hasRoom,
      } = await pendingReply.finally(() => running.delete(pendingReply));
      return { content, isError, ...(hasRoom && { structuredContent: envelope }) };
    });
    return mcp;
  };

  const connection = serveStdio(createServer, { onerror: ({ message }) => console.error(message) });
  await waitForDisconnect(signal);
  await connection.close();
  // Closing has cancelled them. A crawl still has to record where it stopped.
  await Promise.allSettled(running);
}

function createProgressReporter({ mcpReq }: ServerContext): CallContext['onProgress'] {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  return (progress) => {
    const params = {
      progressToken,
      progress: progress.done,
      total: progress.total,
      message: describeProgress(progress),
    };
    // It fails only when the client has gone, which cancels the call.
    mcpReq.notify({ method: 'notifications/progress', params }).catch(() => {});
  };
}

/** Another process may hold our input open after the parent has died, so the parent is watched as well. */
async function waitForDisconnect(signal: AbortSignal | undefined): Promise<void> {
  const { promise: disconnected, resolve } = Promise.withResolvers<unknown>();
  const parent = process.ppid;
  using _watch = setInterval(() => process.ppid !== parent && resolve(undefined), 1000);
  // The SDK pauses the input when it gives up on the connection.
  for (const event of ['end', 'close', 'pause']) process.stdin.once(event, resolve);
  signal?.addEventListener('abort', resolve);
  if (!signal?.aborted) await disconnected;
}
