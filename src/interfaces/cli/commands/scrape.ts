import type { LineMatch } from '../../../extract/write/lines.ts';
import type { ScrapeData } from '../../../tools/scrape/data.ts';
import { scrapeTool } from '../../../tools/scrape/tool.ts';
import { type DefineCommand, defineToolCommand, SOURCE_ARGUMENT } from '../tool-command.ts';
import { sanitizeForTerminal, printJson, printWarning } from '../output.ts';

export const define: DefineCommand = (command, call) => {
  defineToolCommand(command, call, scrapeTool, {
    argument: SOURCE_ARGUMENT,
    async present(run, params, { flags }) {
      // These ask for something that only the whole result can show.
      if (flags.json || params.chunks || params.links || params.metadata) return printJson(await run(params));
      const { data, notes } = await run({ ...params, links: false, metadata: false }, { isContentOnly: true });
      printContent(data);
      for (const note of [...notes, ...listNotes(data)]) printWarning(note);
    },
  });
};

function printContent(data: ScrapeData): void {
  const { markdown, text, html, rawText, json } = data;
  const derivedOutput = formatDerivedOutput(data);
  if (derivedOutput === undefined && json !== undefined) return printJson(json);
  // In a pipe or a file, the raw body has to stay untouched.
  if (derivedOutput === undefined && rawText !== undefined && !process.stdout.isTTY)
    return void process.stdout.write(rawText);
  const answer = derivedOutput ?? markdown ?? text ?? html ?? rawText;
  if (answer) process.stdout.write(`${sanitizeForTerminal(answer)}\n`);
}

/** What the call asked for in place of the content, if anything. */
function formatDerivedOutput({ file, summary, diff, matches }: ScrapeData): string | undefined {
  const changes = diff && [...diff.removed.map((line) => `- ${line}`), ...diff.added.map((line) => `+ ${line}`)];
  const parts = [file?.path, summary, changes?.join('\n'), matches && listMatches(matches)];
  return parts.some((part) => part !== undefined) ? parts.filter(Boolean).join('\n\n') : undefined;
}

/** As `grep -n` lists them: `12:` before a match, `11-` before a line of context. */
function listMatches(matches: LineMatch[]): string {
  const lines = new Map<number, string>();
  for (const { line, text, contextBefore, contextAfter } of matches) {
    [...contextBefore, text, ...contextAfter].forEach((context, index) => {
      const number = line - contextBefore.length + index;
      lines.getOrInsert(number, `${number}-${context}`);
    });
    lines.set(line, `${line}:${text}`);
  }
  return [...lines.values()].join('\n');
}

function listNotes({ matches, diff, snapshot, responseId, truncated }: ScrapeData): string[] {
  return [
    matches?.length === 0 && 'No line matches.',
    diff?.changed === false && `No change since ${diff.baseline.savedAt}.`,
    snapshot && `Saved the snapshot ${snapshot.snapshotPath}.`,
    responseId && !truncated && `Stored as ${responseId}.`,
  ].filter((note) => typeof note === 'string');
}
