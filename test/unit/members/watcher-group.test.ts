import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { createLogger } from '../../../src/common/log.ts';
import { watcherLeases, watcherOf } from '../../../src/members/health/watcher-leases.ts';
import { WatcherGroup } from '../../../workers/monitors/watcher-group.ts';
import { times } from '../../support/heavy-input.ts';
import { WatchedServer } from '../../support/kube/watched-server.ts';

// The fake clock does not reach node:timers/promises by itself.
beforeEach(() => {
  vi.useFakeTimers();
  vi.spyOn(timers, 'setTimeout').mockImplementation(
    (ms, _value, { signal } = {}) =>
      new Promise((resolve, reject) => {
        setTimeout(resolve, ms);
        signal?.addEventListener('abort', () => reject(signal.reason));
      }),
  );
  syncBuiltinESMExports();
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});

const MEMBERS = times(300, (index) => `member-${index}`);
const pass = (seconds) => vi.advanceTimersByTimeAsync(seconds * 1000);

/** While `isCutOff` is set, the watcher's writes fail, as they would if it had died. */
function startWatcher(server) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const watcher = { isCutOff: false, stop: () => stop.abort(), changes: 0 };
  const write = (action) => async (resource, object) => {
    if (watcher.isCutOff) throw new Error('connection refused');
    server[action](resource, object);
  };
  const hub = {
    until: (signal) => ({ ...server.until(signal), apply: write('put'), delete: write('remove') }),
  };
  const context = { hub, log: createLogger('silent'), signal: stop.signal };
  const group = new WatcherGroup(context, { probeIntervalMs: 15_000 }, () => watcher.changes++);
  void group.run();
  return Object.assign(watcher, { group, share: () => MEMBERS.filter((name) => group.owns(name)) });
}

async function startTwo() {
  const server = new WatchedServer();
  const first = startWatcher(server);
  await pass(2);
  const second = startWatcher(server);
  await pass(0.1);
  return { server, first, second };
}

test('a watcher that comes moves only the members that it takes, and about its part of them', () => {
  const moved = MEMBERS.filter(
    (name) => watcherOf(name, ['a', 'b']) !== watcherOf(name, ['c', 'b', 'a']),
  );
  expect(new Set(moved.map((name) => watcherOf(name, ['a', 'b', 'c'])))).toEqual(new Set(['c']));
  expect(Math.abs(moved.length - 100)).toBeLessThan(25);
});

test('two watchers divide the members at once, and the division holds', async () => {
  const { first, second } = await startTwo();
  expect(second.share()).toEqual(MEMBERS.filter((name) => !first.group.owns(name)));
  expect(first.share().length * second.share().length).toBeGreaterThan(0);
  await pass(120);
  expect([first.changes, second.changes]).toEqual([2, 1]);
});

test('a watcher that stops hands over at once', async () => {
  const { server, first, second } = await startTwo();
  first.stop();
  await pass(0);
  expect(second.share()).toEqual(MEMBERS);
  expect(await server.list(watcherLeases)).toHaveLength(1);
});

test('a watcher that dies is replaced and its Lease deleted, and it may come back', async () => {
  const { server, first, second } = await startTwo();
  const share = second.share();
  first.isCutOff = true;
  await pass(10);
  expect(second.share()).toEqual(share);
  await pass(11);
  expect(second.share()).toEqual(MEMBERS);
  expect(await server.list(watcherLeases)).toHaveLength(1);
  first.isCutOff = false;
  await pass(5);
  expect(second.share()).toEqual(share);
});

test("a restarted watcher does not wait for its predecessor's Lease, whatever time that shows", async () => {
  const server = new WatchedServer();
  const spec = { leaseDurationSeconds: 15, renewTime: '2999-01-01T00:00:00.000000Z' };
  server.put(watcherLeases, { metadata: { namespace: 'slipway-system', name: 'dead' }, spec });
  const watcher = startWatcher(server);
  await pass(1.5);
  expect(watcher.share()).toEqual(MEMBERS);
  await pass(20);
  expect(await server.list(watcherLeases)).toHaveLength(1);
});

test('an outage of the hub is noticed, and moves no member', async () => {
  const { first, second } = await startTwo();
  for (const watcher of [first, second]) watcher.isCutOff = true;
  await pass(300);
  expect(Date.now() - first.group.hubSeenAt).toBeGreaterThanOrEqual(300_000);
  for (const watcher of [first, second]) watcher.isCutOff = false;
  await pass(60);
  expect([first.changes, second.changes]).toEqual([2, 1]);
});
