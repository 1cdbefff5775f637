import { once } from 'node:events';
import { extname } from 'node:path';
import { Worker } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { Stalled } from '../../../../common/failures.ts';
import { asRecord } from '../../../../common/json.ts';
import { untilAborted } from '../../../../common/until-aborted.ts';
import type { SourceClient } from '../access/client.ts';
import { decompress, isGzip } from '../files/archive.ts';
import { DOWNLOAD_LIMIT, MAX_VERSIONS, MIB, tooLarge, tooManyVersions } from '../limits.ts';
import { quoted, shownURL } from '../quoting.ts';
import { entriesIn, MAX_INDEX_VALUES, type IndexEntry, type IndexResult } from './index-entries.ts';

const THREAD = new URL(`index-thread${extname(import.meta.filename)}`, import.meta.url);
const MAX_HEAP_MB = 512;
/** A smaller index is parsed in less time than a thread takes to start. */
const THREAD_FROM_BYTES = 128 * 1024;

const oneThread = pLimit(1);

/** The server still decides each time whether the sender may read the index, and whether it has changed. */
const lastRead = new LRUCache<string, { etag: string; entries: IndexEntry[] }>({
  maxSize: 8 * MIB,
  sizeCalculation: (value, key) => key.length + JSON.stringify(value).length,
});

/** The versions of a chart in the index at `url`. There is at least one. */
export async function fetchIndexEntries(
  client: SourceClient,
  url: URL,
  chart: string,
): Promise<IndexEntry[]> {
  const { repository } = await client.access.grantFor(url);
  const key = JSON.stringify([url.href, repository, chart]);
  const known = lastRead.get(key);
  const reply = await client.send(url, {
    headers: { 'accept-encoding': 'gzip', 'if-none-match': known?.etag },
  });
  if (known && reply.status === 304) return known.entries;

  const what = shownURL(url);
  const body = await reply.read(DOWNLOAD_LIMIT.bytes);
  const index = isGzip(body) ? await decompress(body, what, DOWNLOAD_LIMIT.bytes) : body;
  const entries =
    index.length < THREAD_FROM_BYTES
      ? entriesIn(index, chart)
      : await untilAborted(
          oneThread(() => readInThread({ index, chart }, what, client.signal)),
          client.signal,
        );
  if (entries === 'TooManyValues') {
    throw tooLarge(what, `${MAX_INDEX_VALUES.toLocaleString('en')} values`);
  }
  if (entries === 'NotAnIndex') {
    throw new Stalled(
      'InvalidSource',
      `${what} is not the index of a Helm repository; correct the URL`,
    );
  }
  if (entries.length === 0) {
    throw new Stalled(
      'SourceNotFound',
      `${what} lists no chart ${quoted(chart)}; correct the chart's name or the URL`,
    );
  }
  if (entries.length > MAX_VERSIONS) throw tooManyVersions(what);
  const etag = reply.header('etag');
  if (etag) lastRead.set(key, { etag, entries });
  return entries;
}

async function readInThread(
  workerData: { index: Buffer; chart: string },
  what: string,
  signal: AbortSignal,
): Promise<IndexResult> {
  signal.throwIfAborted();
  const resourceLimits = { maxOldGenerationSizeMb: MAX_HEAP_MB };
  const thread = new Worker(THREAD, { workerData, resourceLimits });
  try {
    const [entries] = (await once(thread, 'message', { signal })) as [IndexResult];
    return entries;
  } catch (error) {
    if (asRecord(error).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    throw tooLarge(`${what}, once parsed,`, `${MAX_HEAP_MB} MiB`);
  } finally {
    await thread.terminate();
  }
}
