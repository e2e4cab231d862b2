import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { test as base, ROOT } from './agent.ts';

export const SERVER = [join(ROOT, 'src/interfaces/cli/main.ts'), 'mcp'];

export const test = base.extend({
  connect: async ({ directory, env }, use) => {
    await using clients = new AsyncDisposableStack();
    await use(async (flags = [], options = {}) => {
      const client = clients.adopt(new Client({ name: 'test', version: '1' }, options), (client) => client.close());
      const args = [...SERVER, ...flags];
      await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: directory, env }));
      return { client, call: (name, params, more) => client.callTool({ name, arguments: params }, more) };
    });
  },
});
