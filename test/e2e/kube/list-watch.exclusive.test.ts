import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import pLimit from 'p-limit';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createLogger } from '../../../src/common/log.ts';
import { configMaps } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { listWatch } from '../../../src/kube/list-watch.ts';
import { Cache } from '../../../workers/watcher/cache.ts';
import { eventually, hub, newNamespace } from '../../support/sandbox/sandbox.ts';

/** A client of the hub whose connections can be counted and cut. */
async function clientThroughRelay() {
  const sockets = new Set();
  const relay = {
    connections: 0,
    isCut: false,
    cut() {
      relay.isCut = true;
      for (const socket of sockets) socket.destroy();
    },
  };
  const server = createServer((socket) => {
    if (relay.isCut) return void socket.destroy();
    relay.connections++;
    const upstream = connect(Number(new URL(hub.endpoint.server).port), '127.0.0.1');
    for (const end of [socket, upstream]) sockets.add(end.on('error', () => {}));
    socket.pipe(upstream).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    relay.cut();
    server.close();
  });
  return {
    relay,
    client: KubeClient.to({
      ...hub.endpoint,
      server: `https://127.0.0.1:${server.address().port}`,
    }),
  };
}

function watchConfigMaps(client, namespace, onChange) {
  const stop = new AbortController();
  const errors = [];
  onTestFinished(() => stop.abort());
  return {
    errors,
    ...listWatch(client, configMaps, {
      namespace,
      signal: stop.signal,
      onChange,
      onError: (error) => errors.push(error),
    }),
  };
}

test('requests share their connections', async () => {
  const { relay, client } = await clientThroughRelay();
  for (let request = 0; request < 30; request++) {
    await client.get(configMaps, { namespace: 'default', name: 'absent' });
  }
  expect(relay.connections).toBeLessThanOrEqual(2);
});

test('a name cannot change which object a request is about', async () => {
  for (const name of ['..', '', 'a/status', '%2e%2e']) {
    await expect(hub.delete(configMaps, { namespace: 'default', name })).rejects.toThrow(
      'is not a valid name',
    );
  }
  expect(await hub.get(configMaps, { namespace: 'default', name: '?watch=true' })).toBeUndefined();
});

test('after an outage, a watch reports what was added, deleted and replaced meanwhile', async () => {
  const namespace = await newNamespace();
  const create = (name) =>
    hub.create(configMaps, {
      metadata: { namespace, name },
      data: { text: 'żółć ✓'.repeat(20_000) },
    });
  for (const name of ['kept', 'deleted', 'replaced']) await create(name);
  const { relay, client } = await clientThroughRelay();
  const changes = [];
  const { objects, errors, synced } = watchConfigMaps(client, namespace, (before, after) =>
    changes.push(`${after ? '+' : '-'}${(after ?? before).metadata.name}`),
  );
  await synced;
  changes.length = 0;

  relay.cut();
  await eventually(() => expect(errors.length).toBeGreaterThan(1));
  expect(objects.size, 'a failed list is not an empty one').toBe(3);
  for (const name of ['deleted', 'replaced']) await hub.delete(configMaps, { namespace, name });
  for (const name of ['replaced', 'added']) await create(name);
  relay.isCut = false;
  await eventually(() => expect(changes).toEqual(['-deleted', '-replaced', '+replaced', '+added']));

  const { data } = await create('watched');
  await eventually(() => expect(objects.get(`${namespace}/watched`)?.data).toEqual(data));
});

test('a watch reads every page, and outlives a handler that throws', async () => {
  const namespace = await newNamespace();
  await pLimit(8).map(Array(501).keys(), (index) =>
    hub.create(configMaps, { metadata: { namespace, name: `page-${index}` } }),
  );
  const { objects, errors, synced } = watchConfigMaps(hub, namespace, () => expect.unreachable());
  await synced;
  expect([objects.size, errors.length]).toEqual([501, 501]);
});

test('a cache lags only while its watch is broken, whatever the clock or a handler does', async () => {
  const namespace = await newNamespace();
  const resource = { ...configMaps, labelSelector: `watched=${namespace}` };
  const { relay, client } = await clientThroughRelay();
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const cache = new Cache(client, {
    log: createLogger('silent'),
    signal: stop.signal,
    onChange: () => expect.unreachable(),
  });
  await cache.watchAll([resource]);

  let now = Date.now();
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now++);
  const lagWhileTicking = cache.lagMs(resource);
  clock.mockRestore();
  expect(lagWhileTicking).toBe(0);

  await hub.create(configMaps, {
    metadata: { namespace, name: 'odd', labels: { watched: namespace } },
  });
  await eventually(() => expect(cache.objects(resource).size).toBe(1));
  expect(cache.lagMs(resource)).toBe(0);

  relay.cut();
  await eventually(() => expect(cache.lagMs(resource)).toBeGreaterThan(0));
  relay.isCut = false;
  await eventually(() => expect(cache.lagMs(resource)).toBe(0));
});
