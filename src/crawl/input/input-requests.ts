import { hash } from 'node:crypto';
import { mapStepStrings, parseSteps, type StepEntry } from '../../browser/steps/step.ts';
import { createInputError, toGleanerError } from '../../core/errors.ts';
import { parseWebUrl, removeCredentials } from '../../network/request.ts';
import type { InputPlan } from '../plan.ts';
import type { JobPosition } from '../records/page-data.ts';
import type { CrawlRequest } from '../request.ts';
import { stringifyCell } from '../sinks/schema.ts';
import { removeFragment } from '../urls.ts';
import { type HeaderTest, normalizeColumnName, readInputTable } from './input-table.ts';
import { fillStepTemplate, fillUrlTemplate, listTemplateColumns } from './templates.ts';
import { URL_HEADER } from './url-list.ts';

export interface InputOptions {
  /** A URL with `{{column}}` templates. Without it, the URL is in `urlColumn` or in a column named like "URL". */
  start: string | undefined;
  urlColumn: string | undefined;
  steps: readonly StepEntry[] | undefined;
  /** The table's other columns. An input column with one of these names gets the prefix `input_`. */
  takenColumns: readonly string[];
}

/** Reads an input file, and returns one request for each of its rows that can fill the templates. */
export async function createInputRequests(
  path: string,
  options: InputOptions,
): Promise<{ requests: CrawlRequest[]; plan: InputPlan }> {
  const { start, urlColumn, steps = [], takenColumns } = options;
  const stepColumns: string[] = [];
  mapStepStrings(steps, (text) => (stepColumns.push(...listTemplateColumns(text)), text));
  const templateColumns = [
    ...(urlColumn === undefined ? [] : [urlColumn]),
    ...listTemplateColumns(start ?? ''),
    ...stepColumns,
  ];
  if (start !== undefined && templateColumns.length === 0) {
    throw createInputError(
      '`input` fills {{column}} templates, and neither `start` nor `steps` has one. For a URL list, omit `start`.',
    );
  }
  const detectsUrlColumn = start === undefined && urlColumn === undefined;
  const table = await readInputTable(path, createHeaderTest(templateColumns, detectsUrlColumn));
  if (table.rows.length === 0) throw createInputError(`${path} has a header but no rows.`);
  const columnByName = new Map(table.columns.map((column) => [normalizeColumnName(column), column]));
  const urlName = urlColumn ?? table.columns.find((column) => URL_HEADER.test(column));
  const columns = table.columns.map((column) => {
    let name = column;
    while (takenColumns.includes(name) || (name !== column && table.columns.includes(name))) name = `input_${name}`;
    return name;
  });

  const requests: CrawlRequest[] = [];
  const plan: InputPlan = { columns, rejectedRows: [] };
  const occurrences = new Map<string, number>();
  for (const { lineNumber, values } of table.rows) {
    const input = Object.fromEntries(table.columns.map((column, index) => [columns[index]!, values[column] ?? null]));
    const lookUp = (name: string): string => stringifyCell(values[columnByName.get(normalizeColumnName(name))!]);
    try {
      const url = parseRowUrl(start === undefined ? lookUp(urlName!) : fillUrlTemplate(start, lookUp));
      const rowSteps = stepColumns.length > 0 ? fillSteps(steps, lookUp) : undefined;
      // The key depends on the row's contents, so that a resumed crawl recognizes its rows in a reordered file.
      const digest = hash('sha1', JSON.stringify(input), 'base64url');
      occurrences.set(digest, (occurrences.get(digest) ?? 0) + 1);
      const userData: JobPosition = { input };
      requests.push({ url, steps: rowSteps, userData, uniqueKey: `input-${occurrences.get(digest)} ${digest}` });
    } catch (error) {
      const { code, message } = toGleanerError(error);
      plan.rejectedRows.push({
        values: input,
        error: { code, message: `Line ${lineNumber} of the input: ${message}` },
      });
    }
  }
  if (requests.length === 0)
    throw createInputError(`No row of ${path} gives a request. ${plan.rejectedRows[0]!.error.message}`);
  return { requests, plan };
}

function createHeaderTest(templateColumns: string[], needsUrlColumn: boolean): HeaderTest {
  const expectedNames = [...new Set(templateColumns)];
  const parts = [
    ...expectedNames.map((name) => `the column "${name}"`),
    ...(needsUrlColumn ? ['a URL column (`urlColumn` names one)'] : []),
  ];
  return {
    description: parts.join(' and '),
    matches: (names) =>
      expectedNames.every((name) => names.includes(normalizeColumnName(name))) &&
      (!needsUrlColumn || names.some((name) => URL_HEADER.test(name))),
  };
}

function parseRowUrl(text: string): string {
  const url = parseWebUrl(text.trim())?.href;
  if (url === undefined)
    throw createInputError(`${JSON.stringify(removeCredentials(text).slice(0, 200))} is not an http or https URL.`);
  if (removeCredentials(url) !== url)
    throw createInputError('The URL has a password. Send an Authorization header with `headers`.');
  return removeFragment(url);
}

function fillSteps(steps: readonly StepEntry[], lookUp: (name: string) => string): StepEntry[] {
  const filledSteps = mapStepStrings(steps, (text, field) => fillStepTemplate(text, field, lookUp));
  parseSteps(filledSteps);
  return filledSteps;
}
