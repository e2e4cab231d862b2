import { writeFileSync } from 'node:fs';
import { ERROR_CODES } from '../src/core/errors.ts';
import { formatSchemaType, type Schema } from '../src/interfaces/agent/schema.ts';
import { toFlagName } from '../src/interfaces/cli/flags.ts';
import { TOOLS } from '../src/tools/index.ts';
import { fetchParameters } from '../src/tools/parameters.ts';
import type { Tool } from '../src/tools/tool.ts';

export const REFERENCE_URL = new URL('../docs/reference.md', import.meta.url);

const INTRODUCTION = `# Parameter and error reference

Generated from the tools' schemas by \`npm run reference\`. On the command line, a parameter is a flag in kebab-case, and
\`--params JSON\` passes several at once. \`null\` counts as not given. A dagger (†) marks what MCP and Pi do not accept.
\`gleaner COMMAND --help\` has examples.`;

const FETCH_SECTION = 'Fetch parameters';

type Parameter = [name: string, schema: Schema];

export async function renderReference(): Promise<string> {
  const sections = [INTRODUCTION];
  /** The section that first described each parameter, by its name and schema. */
  const sectionByParameter = new Map(
    Object.entries(fetchParameters).map((entry) => [JSON.stringify(entry), FETCH_SECTION]),
  );
  for (const [method, load] of Object.entries(TOOLS)) {
    sections.push(...renderToolSection(method, (await load()) as Tool, sectionByParameter));
  }
  sections.push(
    `## ${FETCH_SECTION}`,
    renderParameters(Object.entries(fetchParameters) as Parameter[], (await TOOLS.scrape()) as Tool),
    '## Error codes',
    'A manifest may define codes of its own.',
    Object.entries(ERROR_CODES)
      .map(([name, cause]) => `- ${renderCode(name)}: ${cause}`)
      .join('\n'),
  );
  return `${sections.join('\n\n')}\n`;
}

function renderToolSection(method: string, tool: Tool, sectionByParameter: Map<string, string>): string[] {
  const parameters = Object.entries(tool.parameters.properties) as Parameter[];
  const bySection = Map.groupBy(parameters, (entry) =>
    sectionByParameter.getOrInsert(JSON.stringify(entry), tool.command),
  );
  const references = [...bySection]
    .filter(([section]) => section !== tool.command)
    .map(([section, shared]) => {
      const link = `[${section.toLowerCase()}](#${section.toLowerCase().replace(' ', '-')})`;
      const names = shared.map(([name]) => name);
      const omitted = Object.keys(fetchParameters).filter((name) => !(name in tool.parameters.properties));
      if (section !== FETCH_SECTION || omitted.length >= names.length) {
        return `As in ${link}: ${names.map(renderCode).join(', ')}.`;
      }
      return `It takes all ${link}${omitted.length > 0 ? ` except ${omitted.map(renderCode).join(', ')}` : ''}.`;
    });
  return [
    `## ${tool.command}`,
    `${tool.description} Method ${renderCode(method)}, agent tool ${renderCode(tool.name)}.`,
    renderParameters(bySection.get(tool.command) ?? [], tool),
    references.join(' '),
  ].filter(Boolean);
}

function renderParameters(parameters: Parameter[], tool: Tool): string {
  const lines = parameters.map(([name, schema]) => {
    const type = renderCode(formatSchemaType(schema).replaceAll(' | ', '|'));
    const details = [
      schema.flag && renderCode(toFlagName(schema.flag)),
      (tool.parameters as Schema).required?.includes(name) && 'required',
      type,
    ];
    const mark = tool.localOnly?.includes(name) ? '†' : '';
    return `- ${renderCode(name)}${mark} (${details.filter(Boolean).join(', ')}): ${schema.description}`;
  });
  return lines.join('\n');
}

function renderCode(text: string): string {
  return `\`${text}\``;
}

if (import.meta.main) writeFileSync(REFERENCE_URL, await renderReference());
