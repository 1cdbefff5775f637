import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { annotations, labels } from '../../../src/api/names.ts';
import { digest } from '../../../src/common/digest.ts';
import { fingerprintOf, observedDigest } from '../../../src/delivery/health/fingerprint.ts';
import { configMaps } from '../../../src/kube/builtin.ts';
import { workflowIdOf } from '../../../temporal/contract.ts';
import { CopyInformers } from '../../../workers/monitors/copy-informers.ts';
import { CopyMonitor } from '../../../workers/monitors/copy-monitor.ts';
import { WorkQueue } from '../../../workers/signals/work-queue.ts';
import { WatchedServer } from '../../support/kube/watched-server.ts';
import { eventually, processContext } from '../watcher/context.ts';

beforeEach(() => vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] }));
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

const MEMBERS = ['a', 'b', 'c'];
const OWNERS = ['web', 'db'];
const keyOf = (name) => ({ namespace: 'team', name });
const labelOf = (name) => digest(workflowIdOf({ kind: 'Distribution', ...keyOf(name) }));

/** The work queue waits for real turns of the event loop, so the clock moves in steps. */
async function pass(ms = 200) {
  for (let step = 0; step < 10; step++) {
    await vi.advanceTimersByTimeAsync(ms / 10);
    await new Promise(setImmediate);
  }
}

/** Each owner has one ConfigMap of its own name in each member. */
async function startFleet() {
  const context = processContext({});
  const servers = Object.fromEntries(MEMBERS.map((name) => [name, new WatchedServer()]));
  const connect = async ({ metadata }) => ({
    until: (signal) => ({
      ...servers[metadata.name].until(signal),
      discover: async () => configMaps,
    }),
  });
  const queue = new WorkQueue(context);
  queue.start();
  const signals = [];
  const signaller = { wakeForMember: ({ name }, member) => signals.push(`${name} ${member}`) };
  const monitor = new CopyMonitor(context, queue, signaller, { connect, forget() {} });
  const comparisons = vi.spyOn(CopyInformers.prototype, 'fingerprints');

  function write(owner, member, stamp) {
    const metadata = {
      ...keyOf(owner),
      labels: { [labels.owner]: labelOf(owner) },
      annotations: { [annotations.digest]: stamp },
    };
    const stored = servers[member].put(configMaps, { metadata });
    return observedDigest('fields', [fingerprintOf(configMaps, stored)]);
  }
  const records = Object.fromEntries(
    OWNERS.map((owner) => [owner, MEMBERS.map((member) => write(owner, member, 'v1'))]),
  );
  function report(owner, { changed = {}, isUnderway = false } = {}) {
    const copies = MEMBERS.map((member, index) => ({
      clusters: [member],
      observed: changed[member] ?? records[owner][index],
    }));
    const inventory = { objects: [{ apiVersion: 'v1', kind: 'ConfigMap', ...keyOf(owner) }] };
    const phase = isUnderway ? 'Progressing' : 'Ready';
    monitor.onChange(distributions, undefined, {
      metadata: { ...keyOf(owner), generation: 1 },
      status: { observedGeneration: 1, copies, inventory, phase },
    });
  }
  const assign = (name) =>
    monitor.onAssignment(name, {
      metadata: { name },
      status: { state: 'Approved', lastKeepAliveTime: '2026-01-01T00:00:00Z' },
    });

  for (const owner of OWNERS) report(owner);
  for (const member of MEMBERS) assign(member);
  await pass();
  expect(signals).toEqual([]);
  comparisons.mockClear();
  /** How many pairs of an owner and a member were compared. */
  const compared = () =>
    new Set(
      comparisons.mock.calls.map(
        ([label], index) =>
          `${label} ${comparisons.mock.contexts.indexOf(comparisons.mock.contexts[index])}`,
      ),
    ).size;
  const remove = (owner, member) => servers[member].remove(configMaps, keyOf(owner));
  return { monitor, servers, signals, compared, write, remove, report, assign };
}

test('a change in one member compares and signals only that copy', async () => {
  const fleet = await startFleet();
  fleet.remove('web', 'b');
  await pass();
  expect([fleet.signals, fleet.compared()]).toEqual([['web b'], 1]);
});

test('a status compares only the clusters whose record has changed', async () => {
  const fleet = await startFleet();
  fleet.report('db', { changed: { c: 'fields:other' } });
  await pass();
  expect([fleet.signals, fleet.compared()]).toEqual([['db c'], 1]);
});

test('a resync compares only what still differs, and signals it again', async () => {
  const fleet = await startFleet();
  fleet.monitor.resync();
  fleet.write('web', 'a', 'v1');
  await pass();
  expect(fleet.compared()).toBe(0);
  fleet.remove('web', 'b');
  await pass();
  fleet.monitor.resync();
  await pass();
  expect([fleet.signals, fleet.compared()]).toEqual([['web b', 'web b'], 1]);
});

test('a member that is taken over is compared for what changed while nobody watched it', async () => {
  const fleet = await startFleet();
  fleet.monitor.onAssignment('a', undefined);
  fleet.remove('db', 'a');
  await pass();
  expect(fleet.signals).toEqual([]);
  fleet.assign('a');
  await pass();
  expect([fleet.signals, fleet.compared()]).toEqual([['db a'], OWNERS.length]);
});

test('a record that changes while the watch is broken is compared once it is back', async () => {
  const fleet = await startFleet();
  fleet.servers.a.break(configMaps);
  await pass();
  fleet.report('db', { changed: { a: 'fields:other' } });
  await pass();
  fleet.servers.a.broken.clear();
  await eventually(() => expect(fleet.signals).toEqual(['db a']));
});

test('the writes of a sync under way are signalled only if they are not recorded', async () => {
  const fleet = await startFleet();
  fleet.report('web', { isUnderway: true });
  await pass(2000);
  const [recorded] = ['a', 'b'].map((member) => fleet.write('web', member, 'v2'));
  await pass(3000);
  fleet.report('web', { isUnderway: true, changed: { a: recorded } });
  await pass();
  expect(fleet.signals).toEqual([]);
  await pass(3000);
  expect(fleet.signals).toEqual(['web b']);
});

test('a write that lands after its sync has ended is signalled at once', async () => {
  const fleet = await startFleet();
  await pass(2000);
  fleet.write('web', 'a', 'late');
  await pass();
  expect(fleet.signals).toEqual(['web a']);
});
