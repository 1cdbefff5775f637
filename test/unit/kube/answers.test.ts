import { once } from 'node:events';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { AnswerTooLarge, MAX_ANSWER_BYTES, readLines } from '../../../src/kube/answer-body.ts';
import { configMaps } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { times } from '../../support/heavy-input.ts';

const TOO_LARGE = Buffer.alloc(MAX_ANSWER_BYTES + 1, ' ');

async function serverThatAnswers(answer) {
  const server = createServer((request, response) =>
    response.end(answer(new URL(request.url, 'http://127.0.0.1').searchParams)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const client = KubeClient.to({
    server: `http://127.0.0.1:${server.address().port}`,
    credentials: {},
  });
  onTestFinished(() => {
    client.close();
    server.close().closeAllConnections();
  });
  return client;
}

test('an answer that is over the limit is not parsed', async () => {
  const client = await serverThatAnswers(() => TOO_LARGE);
  await expect(client.version()).rejects.toThrow('its answer is larger than the limit of 32 MiB');
});

test('a list of large objects is fetched in smaller pages', async () => {
  const limits = [];
  const client = await serverThatAnswers((query) => {
    const [limit, from] = [Number(query.get('limit')), Number(query.get('continue'))];
    limits.push(limit);
    if (limit > 100) return TOO_LARGE;
    const items = times(limit, (index) => from + index);
    return JSON.stringify({ metadata: { continue: from === 0 ? String(limit) : '' }, items });
  });
  expect(await client.list(configMaps)).toEqual(times(200, (index) => index));
  expect(limits).toEqual([500, 100, 100]);
});

test("a watch's lines may be split anywhere, and each has the limit", async () => {
  const linesOf = (chunks) => Array.fromAsync(readLines(Readable.from(chunks)));
  const text = Buffer.from('é1\n\nb\ncut');
  expect(await linesOf([text])).toEqual(['é1', '', 'b']);
  expect(await linesOf([...text].map((byte) => Buffer.of(byte)))).toEqual(['é1', '', 'b']);
  await expect(linesOf([TOO_LARGE])).rejects.toThrow(AnswerTooLarge);
});
