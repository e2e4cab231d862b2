import { createRequire } from 'node:module';
import { decodeHTML, decodeXML } from 'entities';
import type * as FastXmlParser from 'fast-xml-parser';
import { listContainers } from '../../extract/json-path.ts';
import { isRecord } from '../../core/record.ts';
import { stringifyValue } from '../evaluation-context.ts';
import { toNumber } from './numbers.ts';

const require = createRequire(import.meta.url);

export function getRunsText(value: unknown): string | undefined {
  if (!isRecord(value)) return typeof value === 'string' ? value : undefined;
  if (typeof value.simpleText === 'string') return value.simpleText;
  if (!Array.isArray(value.runs)) return undefined;
  return value.runs.map((run) => (isRecord(run) ? stringifyValue(run.text) : '')).join('');
}

/** Prefers `language`, then manual captions; `asr` marks automatic speech recognition. */
export function chooseCaptionTrack(list: unknown[], language: unknown): unknown {
  const tracks = list.filter(isRecord);
  const inLanguage = tracks.filter((track) => track.languageCode === language);
  const candidates = inLanguage.length > 0 ? inLanguage : tracks;
  return candidates.find((track) => track.kind !== 'asr') ?? candidates[0];
}

export function parseTranscript(xml: string, track: unknown): unknown {
  const segments = parseCaptionElements(xml)
    .map((caption) => ({
      // The text is HTML inside XML, so an apostrophe arrives as `&amp;#39;` and italics as `&lt;i&gt;`.
      text: decodeHTML(decodeXML(stringifyValue(caption['#text'])).replace(/<\/?[a-z][^<>]*>/gi, '')).trim(),
      start: toNumber(caption['@_start']),
      duration: toNumber(caption['@_dur']),
    }))
    .filter(({ text }) => text !== '');
  if (segments.length === 0) return undefined;
  const { languageCode, name, kind } = isRecord(track) ? track : {};
  const text = segments.map((segment) => segment.text).join('\n');
  return { languageCode, languageName: getRunsText(name), isGenerated: kind === 'asr', segments, text };
}

function parseCaptionElements(xml: string): Record<string, unknown>[] {
  const { XMLParser } = require('fast-xml-parser') as typeof FastXmlParser;
  const options = { ignoreAttributes: false, alwaysCreateTextNode: true, parseTagValue: false, processEntities: false };
  try {
    const elements = listContainers(new XMLParser(options).parse(xml)).filter(isRecord);
    return elements.filter((element) => '@_start' in element);
  } catch {
    return [];
  }
}
