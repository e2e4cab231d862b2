import { TOOLS } from '../../tools/index.ts';
import { fetchParameters } from '../../tools/parameters.ts';
import type { Tool } from '../../tools/tool.ts';
import { formatSchemaType, simplifySchema, type Schema } from './schema.ts';

/** A tool declaration. It is sent to the model on every turn, so it is kept short. */
interface ToolDeclaration {
  name: string;
  description: string;
  inputSchema: { type: 'object'; properties: Record<string, Schema> };
  annotations: { readOnlyHint: boolean; destructiveHint?: boolean; openWorldHint?: boolean };
}

interface DeclarationOptions {
  /** Added to the tool's description. */
  advice?: string;
  /** The parameters worth declaring. The others are accepted too, and `help` lists them. */
  declared?: string;
}

const DECLARATION_OPTIONS: Record<string, DeclarationOptions> = {
  web_scrape: {
    advice: 'For known values, web_extract is cheaper.',
    declared: `url responseId format onlyMainContent include exclude linesMatching links metadata
      saveToFile mode sessionId waitFor scroll steps`,
  },
  web_extract: {
    advice:
      'Cheapest first: vertical (known sites), selectors (a@href for an attribute), pattern, cosine; ' +
      'adhoc and summarize cost a model call.',
    declared: `action url content responseId selector selectors limit extractor query prompt schema
      mode sessionId waitFor scroll`,
  },
  web_crawl: {
    advice: 'The costliest: try maxPages 3 and check fill_rates first. Files go to the downloads directory.',
    declared: `action start urls include maxPages field each next follow detailFields types extractor out crawlId mode
      sessionId`,
  },
  web_map: { advice: 'Far cheaper than a crawl.', declared: 'url' },
  web_batch: { declared: 'urls format onlyMainContent linesMatching sessionId' },
  web_browser: {
    advice: 'The other tools render JavaScript by themselves.',
    declared: 'sessionId action url selector value key script detail scope linesMatching steps saveSession',
  },
  web_learn: { declared: 'url name examples also sessionId' },
  web_get_result: {
    declared: 'responseId jobId offset length linesMatching contextLines',
  },
};

const HELP = { type: 'boolean', description: 'List more parameters' };

export async function declareTools(): Promise<{ tool: Tool; declaration: ToolDeclaration }[]> {
  const tools = (await Promise.all(Object.values(TOOLS).map((load) => load()))) as Tool[];
  const described = new Set<string | undefined>();
  return tools.map((tool) => ({ tool, declaration: declareTool(tool, described) }));
}

/** Every parameter that an agent may send, one a line. */
export function formatToolHelp(tool: Tool): string {
  return listAgentParameters(tool)
    .map(([name, schema]) => `${name}: ${formatSchemaType(schema)}. ${schema.description}`)
    .join('\n');
}

/** A parameter that several tools share is described in the first of them only. */
function declareTool(tool: Tool, described: Set<string | undefined>): ToolDeclaration {
  const { advice, declared } = DECLARATION_OPTIONS[tool.name] ?? {};
  const isDeclared = (name: string): boolean => declared?.split(/\s+/).includes(name) ?? !(name in fetchParameters);
  const properties: Record<string, Schema> = {};
  const parameters = listAgentParameters(tool).filter(([name]) => isDeclared(name));
  for (const [name, schema] of [...parameters, ['help', HELP] as const]) {
    const { description } = schema;
    properties[name] = { ...simplifySchema(schema), ...(!described.has(description) && { description }) };
    described.add(description);
  }
  return {
    name: tool.name,
    description: advice ? `${tool.description} ${advice}` : tool.description,
    // Nothing is declared as required, so that `help` can be sent alone.
    inputSchema: { type: 'object', properties },
    annotations: deriveAnnotations(tool),
  };
}

function listAgentParameters({ parameters, localOnly = [] }: Tool): [string, Schema][] {
  return Object.entries(parameters.properties as Record<string, Schema>).filter(([name]) => !localOnly.includes(name));
}

/** Derives the hints from every parameter that an agent may send, so that a new parameter cannot falsify them. */
function deriveAnnotations(tool: Tool): ToolDeclaration['annotations'] {
  const names = listAgentParameters(tool).map(([name]) => name);
  const hasAny = (candidates: string[]): boolean => candidates.some((name) => names.includes(name));
  if (!hasAny(['url', 'urls', 'start'])) return { readOnlyHint: true, openWorldHint: false };
  // Steps can submit forms, and `clearSession` deletes a saved login.
  if (hasAny(['steps', 'clearSession'])) return { readOnlyHint: false, destructiveHint: true };
  return hasAny(['saveSession', 'out']) ? { readOnlyHint: false, destructiveHint: false } : { readOnlyHint: true };
}
