// Readers for the public data sets that the benchmarks use. None of them is part of this repository.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { brotliDecompressSync, gunzipSync } from 'node:zlib';

const DATA_SETS = {
  WCXB_DIR: 'the Web Content Extraction Benchmark (Murrough Foley, CC BY 4.0)',
  ARTICLES_DIR: 'the evaluation pages of trafilatura and htmldate (Adrien Barbaresi and contributors, Apache-2.0)',
  SWDE_DIR: 'the Structured Web Data Extraction data set (Hao, Cai, Pang and Zhang)',
};

export type DataSetVariable = keyof typeof DATA_SETS;

/** Returns the directory that the environment `variable` names. Throws if it is unset or does not exist. */
export function getDataDirectory(variable: DataSetVariable): string {
  const directory = process.env[variable];
  if (directory && existsSync(directory)) return resolve(directory);
  throw new Error(`Set ${variable} to the directory that contains ${DATA_SETS[variable]}.`);
}

/** Reads `labels.jsonl.gz`. */
export function readLabels(variable: DataSetVariable = 'WCXB_DIR') {
  return gunzipSync(readFileSync(join(getDataDirectory(variable), 'labels.jsonl.gz')))
    .toString()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** Reads `html/<id>.html.gz`. */
export function readHtml(id: string, variable: DataSetVariable = 'WCXB_DIR') {
  return gunzipSync(readFileSync(join(getDataDirectory(variable), 'html', `${id}.html.gz`)));
}

export interface SwdeSite {
  site: string;
  examples: Record<string, string>;
  pages: { id: string; labels: Record<string, string[]>; html: string }[];
}

/** Reads each `<vertical>-<site>.json.br` whose name starts with `prefix`. */
export function* readSwdeSites(prefix = ''): Generator<SwdeSite> {
  const directory = getDataDirectory('SWDE_DIR');
  for (const name of readdirSync(directory).filter((file) => file.startsWith(prefix) && file.endsWith('.json.br'))) {
    yield JSON.parse(brotliDecompressSync(readFileSync(join(directory, name))).toString());
  }
}
