// Finds one chart's versions in the index.yaml of a Helm repository.
import { FAILSAFE_SCHEMA, load } from 'js-yaml';
import { asRecord, isRecord, recordsIn } from '../../../../common/json.ts';
import { seemsToExceed } from '../../formats/documents.ts';

export interface IndexEntry {
  version: string;
  url: string;
  digest?: string;
}

export type IndexResult = IndexEntry[] | 'NotAnIndex' | 'TooManyValues';

/** For what is parsed. A parser needs far more memory than its text, and cannot always be stopped safely. */
export const MAX_INDEX_VALUES = 1_000_000;

const ENTRIES = /^entries:\r?$/m;

export function entriesIn(index: Uint8Array, chart: string): IndexResult {
  const text = new TextDecoder().decode(index);
  const isNamed = [':', '":', "':"].some((end) => text.includes(chart + end));
  if (!isNamed && ENTRIES.test(text)) return [];
  for (const part of [sectionOf(text, chart), text]) {
    if (seemsToExceed(part, MAX_INDEX_VALUES)) return 'TooManyValues';
    const charts = chartsIn(part);
    if (charts) return versionsIn(charts[chart]);
  }
  return 'NotAnIndex';
}

function versionsIn(listed: unknown): IndexEntry[] {
  return recordsIn(listed).flatMap(({ version, urls, digest }) => {
    const url: unknown = Array.isArray(urls) ? urls[0] : undefined;
    if (typeof version !== 'string' || typeof url !== 'string') return [];
    return [{ version, url, digest: typeof digest === 'string' && digest ? digest : undefined }];
  });
}

/** An index of only this chart, if the text is laid out as Helm writes it. Most of a large index need not be parsed. */
function sectionOf(text: string, chart: string): string {
  const start = text.indexOf(`\n  ${chart}:`, text.search(ENTRIES));
  if (start < 0) return '';
  const nextKey = /\n( {2})?[^\s#-]/g;
  nextKey.lastIndex = start + 1;
  return `apiVersion: v1\nentries:${text.slice(start, nextKey.exec(text)?.index)}`;
}

function chartsIn(text: string): Record<string, unknown> | undefined {
  try {
    // This schema leaves a version such as 1.10 as it is written.
    const index = text.startsWith('{')
      ? parseJson(text)
      : load(text, { schema: FAILSAFE_SCHEMA, json: true });
    return isRecord(index) && 'apiVersion' in index && 'entries' in index
      ? asRecord(index.entries)
      : undefined;
  } catch {
    return undefined;
  }
}

const parseJson = (text: string): unknown => JSON.parse(text);
