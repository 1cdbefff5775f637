import { expect, test, vi } from 'vitest';
import { configMaps, secrets } from '../../../src/kube/builtin.ts';
import { CacheNotSynced } from '../../../src/runtime/readers.ts';
import { Cache } from '../../../workers/watcher/cache.ts';
import { WatchedServer } from '../../support/kube/watched-server.ts';
import { eventually, processContext } from './context.ts';

const key = (namespace, name) => ({ namespace, name });

function newCache(options) {
  const server = new WatchedServer();
  server.put(configMaps, { metadata: key('team', 'a') });
  return { server, cache: new Cache(server, { ...processContext(), onChange() {}, ...options }) };
}

test('a change concerns those who got the object, or listed its namespace or its kind', async () => {
  const { cache } = newCache();
  await cache.watchAll([configMaps]);
  await cache.readerFor('got').get(configMaps, key('team', 'a'));
  await cache.readerFor('got another').get(configMaps, key('team', 'b'));
  await cache.readerFor('listed').list(configMaps, { namespace: 'team' });
  await cache.readerFor('listed elsewhere').list(configMaps, { namespace: 'other' });
  await cache.readerFor('listed all').list(configMaps);
  const readersOfA = () => cache.readersOf(configMaps, key('team', 'a')).toSorted();
  expect(readersOfA()).toEqual(['got', 'listed', 'listed all']);

  await cache.readerFor('got').get(configMaps, key('team', 'b'));
  cache.forget('listed');
  expect(readersOfA()).toEqual(['listed all']);
});

test('any other kind is watched in one namespace, and only while it is read there', async () => {
  const { server, cache } = newCache();
  server.put(secrets, { metadata: key('team', 'token') });
  expect(await cache.readerFor('reader').get(secrets, key('team', 'token'))).toBeDefined();
  await eventually(() => expect([...server.watches]).toEqual(['Secret team']));
  cache.prune();
  server.remove(secrets, key('team', 'token'));
  await eventually(async () =>
    expect(await cache.readerFor('reader').get(secrets, key('team', 'token'))).toBeUndefined(),
  );

  cache.forget('reader');
  cache.prune();
  await eventually(() => expect([...server.watches]).toEqual([]));
});

test('a list that has failed is an error, and never an empty answer', async () => {
  const { server, cache } = newCache();
  server.break(secrets);
  await expect(cache.readerFor('reader').list(secrets)).rejects.toThrow('connection refused');
});

test("through an outage the hub's cache keeps its objects, and reports its lag", async () => {
  const { server, cache } = newCache();
  await cache.watchAll([configMaps]);
  server.break(configMaps);
  await eventually(() => expect(cache.lagMs(configMaps)).toBeGreaterThan(0));
  expect(await cache.readerFor('reader').list(configMaps)).toHaveLength(1);
  server.broken.clear();
  await eventually(() => expect(cache.lagMs(configMaps)).toBe(0));
});

test("through an outage a member's cache refuses to answer, and says when that changes", async () => {
  const onSyncChange = vi.fn();
  const { server, cache } = newCache({ onSyncChange });
  await cache.watchAll([configMaps]);
  server.break(configMaps);
  await eventually(() => expect(onSyncChange).toHaveBeenCalledTimes(2));
  await expect(cache.readerFor('reader').list(configMaps)).rejects.toThrow(CacheNotSynced);
  server.broken.clear();
  await eventually(() => expect(onSyncChange).toHaveBeenCalledTimes(3));
  expect(await cache.readerFor('reader').list(configMaps)).toHaveLength(1);
});
