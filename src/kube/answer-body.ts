// Reads a server's answer within a bound. JSON is parsed in one piece, during which nothing else runs.
import { StringDecoder } from 'node:string_decoder';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';

/** The largest object that a server stores is a few MiB as JSON. A list that is larger is fetched in smaller pages. */
export const MAX_ANSWER_BYTES = 32 * 1024 * 1024;

export class AnswerTooLarge extends Error {
  override readonly name = 'AnswerTooLarge';

  constructor() {
    super(`its answer is larger than the limit of ${MAX_ANSWER_BYTES / 1024 / 1024} MiB`);
  }
}

interface Response {
  headers: Record<string, string | string[] | undefined>;
  body: AsyncIterable<Buffer>;
}

export async function readText({ headers, body }: Response): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > MAX_ANSWER_BYTES) throw new AnswerTooLarge();
    chunks.push(chunk);
  }
  const sent = Buffer.concat(chunks, bytes);
  return (headers['content-encoding'] === 'gzip' ? await decompress(sent) : sent).toString();
}

/** The limit applies again, because a small answer can unpack to a thousand times its size. */
const decompress = (packed: Buffer): Promise<Buffer> =>
  promisify(gunzip)(packed, { maxOutputLength: MAX_ANSWER_BYTES, chunkSize: 256 * 1024 }).catch(
    (error: NodeJS.ErrnoException) => {
      throw error.code === 'ERR_BUFFER_TOO_LARGE' ? new AnswerTooLarge() : error;
    },
  );

/** The limit applies to each line. A last line that has no end is dropped. */
export async function* readLines(body: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  let partial = '';
  for await (const chunk of body) {
    // Only the new text is searched, so that a long line is not read again with each chunk.
    const [first = '', ...rest] = decoder.write(chunk).split('\n');
    partial += first;
    if (partial.length > MAX_ANSWER_BYTES) throw new AnswerTooLarge();
    for (const next of rest) {
      yield partial;
      partial = next;
    }
  }
}
