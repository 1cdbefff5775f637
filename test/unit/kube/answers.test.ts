import { once, setMaxListeners } from 'node:events';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { AnswerTooLarge, MAX_ANSWER_BYTES, readLines } from '../../../src/kube/answer-body.ts';
import { configMaps } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { fetchPages } from '../../../src/kube/pages.ts';
import { times } from '../../support/heavy-input.ts';

const TOO_LARGE = Buffer.alloc(MAX_ANSWER_BYTES + 1, ' ');

async function serverThatAnswers(answer) {
  const server = createServer((request, response) =>
    response.end(answer(new URL(request.url, 'http://127.0.0.1').searchParams, response, request)),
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

test('a list comes compressed, and the limit applies to what it unpacks to', async () => {
  const limits = [];
  const client = await serverThatAnswers((query, response, { headers }) => {
    limits.push(query.get('limit'));
    response.setHeader('content-encoding', headers['accept-encoding']);
    const list = JSON.stringify({ metadata: {}, items: ['é'] });
    return gzipSync(limits.length === 1 ? TOO_LARGE : list, { level: 1 });
  });
  expect(await client.list(configMaps)).toEqual(['é']);
  expect(limits).toEqual(['500', '100']);
});

test('a page is fetched only when the one before has been taken', async () => {
  let requests = 0;
  const client = await serverThatAnswers(() =>
    JSON.stringify({ metadata: { continue: 'more' }, items: [++requests] }),
  );
  for await (const { items } of client.pages(configMaps)) {
    expect(items).toEqual([requests]);
    if (requests === 3) break;
  }
  expect(requests).toBe(3);
});

test('a list that never ends is given up', async () => {
  const pages = fetchPages('there', async () => ({ metadata: { continue: 'more' }, items: [] }));
  await expect(Array.fromAsync(pages)).rejects.toThrow('the limit of 1,000,000 objects');
});

test('requests in a row share one connection, and a burst at most a hundred', async () => {
  const sockets = new Set();
  const client = await serverThatAnswers((_query, _response, { socket }) => {
    sockets.add(socket);
    return '{}';
  });
  for (let count = 0; count < 5; count++) await client.version();
  expect(sockets.size).toBe(1);
  await Promise.all(times(400, () => client.version()));
  expect(sockets.size).toBeLessThanOrEqual(100);
});

test('an urgent request overtakes those that wait for a connection', async () => {
  const client = await serverThatAnswers((_query, response, { url }) => {
    // An answer that promises more than it sends never ends.
    if (url === '/stuck') response.setHeader('content-length', 100);
    return 'answer';
  });
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const stuck = Promise.allSettled(times(101, () => client.until(stop.signal).text('/stuck')));
  expect(await client.urgently().text('/urgent')).toBe('answer');
  stop.abort();
  await stuck;
});

describe('a server that asks for a pause', () => {
  /** Refuses the first `refusals` requests. */
  async function throttling({ retryAfter, code = 429, status, refusals = 1 }) {
    const seen = { requests: 0 };
    const client = await serverThatAnswers((_query, response) => {
      if (++seen.requests > refusals) return '{"gitVersion":"v1"}';
      response.writeHead(code, { 'retry-after': retryAfter });
      return status ? JSON.stringify(status) : 'Too many requests, please try again later.';
    });
    return { client, seen };
  }

  test.for([429, 503])('with a %i is asked again', async (code) => {
    const { client } = await throttling({ code, retryAfter: '0', refusals: 6 });
    expect(await client.version()).toBe('v1');
  });

  test('is not asked for ever', async () => {
    const { client, seen } = await throttling({ retryAfter: '0', refusals: Infinity });
    await expect(client.version()).rejects.toMatchObject({ code: 429 });
    expect(seen.requests).toBe(10);
  });

  test.for(['25', '9999999', new Date(Date.now() + 3_600_000).toUTCString()])(
    'gets no request from that user meanwhile, and still serves others (%#)',
    async (retryAfter) => {
      const { client, seen } = await throttling({ retryAfter });
      await expect(client.version()).rejects.toMatchObject({ code: 429 });
      await expect(client.list(configMaps)).rejects.toMatchObject({ code: 429 });
      expect(seen.requests).toBe(1);
      expect(await client.as({ user: 'team' }).version()).toBe('v1');
    },
  );

  test('is still sent the renewal of a Lease', async () => {
    const { client } = await throttling({ retryAfter: '25' });
    await expect(client.version()).rejects.toMatchObject({ code: 429 });
    expect(await client.urgently().until(new AbortController().signal).version()).toBe('v1');
  });

  test('for one resource is still asked for others', async () => {
    const status = { details: { retryAfterSeconds: 25 } };
    const { client } = await throttling({ retryAfter: '25', status });
    await expect(client.list(configMaps)).rejects.toMatchObject({ code: 429 });
    expect(await client.version()).toBe('v1');
  });

  test('is busy, and not unreachable, to a caller that gives up waiting', async () => {
    const { client } = await throttling({ retryAfter: '10' });
    const impatient = client.send({ method: 'GET', path: '/version', failsIfThrottled: true });
    await expect(impatient).rejects.toMatchObject({ code: 429 });
    const stop = new AbortController();
    const waiting = client.until(stop.signal).version();
    stop.abort();
    await expect(waiting).rejects.toMatchObject({ name: 'ApiError', code: 429 });
  });

  test('because of a disruption budget is not asked again', async () => {
    const status = { details: { causes: [{ reason: 'DisruptionBudget' }] } };
    const { client } = await throttling({ retryAfter: '0', status });
    await expect(client.evict({ namespace: 'a', name: 'b' })).rejects.toMatchObject({ code: 429 });
  });
});
