import { describe, expect, test, vi } from 'vitest';
import { distributionLifecycle } from '../../../src/delivery/lifecycles/distribution/lifecycle.ts';
import { deliveryStatusOf } from '../../../src/delivery/lifecycles/shared/status.ts';
import { clusterProgressOf } from '../../../src/delivery/rollouts/cluster-progress.ts';
import { seenAsOf } from '../../../src/runtime/restore.ts';
import { listOf, memoryFleet, to } from '../../support/delivery/memory-fleet.ts';

const ID = 'team/web';
const config = (name, value) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data: { value },
});
const spec = (x, y, targets = to('a', 'b')) => ({
  resource: listOf(config('x', x), config('y', y), config('same', '0')),
  targets,
});
const valuesOn = (member) =>
  member
    .all('configmaps')
    .map(({ data }) => data.value)
    .join();
const versionsOn = (member) =>
  member.all('configmaps').map(({ metadata }) => metadata.resourceVersion);
const NEWER = { phase: 'Stalled', reason: 'NewerContent' };

const RESTORES = {
  'without status': ({ metadata, spec: old }) => ({
    metadata: { ...metadata, uid: 'new' },
    spec: old,
  }),
  'with status': (backup) => ({ ...backup, metadata: { ...backup.metadata, uid: 'new' } }),
  'from a snapshot of etcd': (backup) => backup,
};

/** A restore comes later than every stamp, and these tests are quicker than the clock. */
async function restore(hub, object) {
  const { until } = hub.objects.get(`distributions/${ID}`).status.knownContent;
  await vi.waitUntil(() => Date.now() > Date.parse(until), { interval: 1 });
  hub.objects.set(`distributions/${ID}`, object);
}

describe.each(Object.keys(RESTORES))('a Distribution that is restored %s', (how) => {
  /** It is backed up with both values at 1, and `since` happens before it is restored. */
  async function restoredAfter(since) {
    const fleet = await memoryFleet();
    await fleet.deliver(ID, spec('1', '1'));
    const backup = structuredClone(fleet.read(ID));
    await since(fleet);
    await restore(fleet.hub, RESTORES[how](backup));
    return fleet;
  }
  const anEdit = ({ deliver }) => deliver(ID, spec('2', '2'));

  test('writes nothing if nothing has changed, and takes edits as before', async () => {
    const { pass, deliver, members } = await restoredAfter(() => {});
    const before = versionsOn(members.a);
    expect((await pass(ID)).phase).toBe('Ready');
    expect(versionsOn(members.a)).toEqual(before);
    expect((await deliver(ID, spec('3', '1'))).phase).toBe('Ready');
    expect(valuesOn(members.a)).toBe('3,1,0');
    expect(versionsOn(members.a).slice(1)).toEqual(before.slice(1));
  });

  test('stalls on newer content, until all of its spec is corrected', async () => {
    const { pass, deliver, members } = await restoredAfter(anEdit);
    expect(await pass(ID)).toMatchObject({
      ...NEWER,
      message: expect.stringContaining('a, b: ConfigMap team/x, ConfigMap team/y differs'),
    });
    expect(await deliver(ID, spec('2', '1'))).toMatchObject(NEWER);
    expect(valuesOn(members.a)).toBe('2,2,0');
    expect((await deliver(ID, spec('2', '2'))).phase).toBe('Ready');
    expect((await deliver(ID, spec('1', '3'))).phase).toBe('Ready');
    expect(valuesOn(members.a)).toBe('1,3,0');
  });

  test('overwrites newer content on a retry', async () => {
    const { pass, annotate, members } = await restoredAfter(anEdit);
    await pass(ID);
    await annotate(ID, { 'slipway.dev/retry': 'now' });
    expect((await pass(ID)).phase).toBe('Ready');
    expect(valuesOn(members.b)).toBe('1,1,0');
  });

  test('finds newer content on a cluster that answers only later', async () => {
    const { pass, setCluster, members } = await restoredAfter(async (fleet) => {
      const overrides = [{ clusters: { names: ['b'] }, patch: { data: { value: '2' } } }];
      await fleet.deliver(ID, { ...spec('1', '1'), overrides });
      await fleet.setCluster('b', { state: 'Offline' });
    });
    expect((await pass(ID)).conditions.a.status).toBe('True');
    await setCluster('b');
    expect(await pass(ID)).toMatchObject(NEWER);
    expect(valuesOn(members.b)).toBe('2,2,2');
  });
});

test('an edit after a restore does not overwrite newer content on a cluster that was away', async () => {
  const { deliver, pass, read, hub, setCluster, members } = await memoryFleet(['a']);
  await deliver(ID, spec('1', '1', to('a')));
  const backup = structuredClone(read(ID));
  await deliver(ID, spec('2', '2', to('a')));
  await setCluster('a', { state: 'Offline' });
  await restore(hub, RESTORES['with status'](backup));
  await pass(ID);
  await deliver(ID, spec('2', '1', to('a')));
  await setCluster('a');
  expect(await pass(ID)).toMatchObject(NEWER);
  expect(valuesOn(members.a)).toBe('2,2,0');
});

test('a cluster with newer content is offered the revision that corrects the spec, and fails none', () => {
  const result = { outcome: 'Refused', reason: 'NewerContent', copy: { revision: 1 } };
  expect([1, 2].map((revision) => clusterProgressOf(result, { revision }, 0))).toEqual([
    'away',
    'behind',
  ]);
});

test('a restored Distribution with Jobs waits for the Clusters that hold its copies, and any other does not', async () => {
  const { deliver, read, unregister, observed, annotate } = await memoryFleet();
  await deliver(ID, { resource: { apiVersion: 'batch/v1', kind: 'Job' }, targets: { all: true } });
  await annotate(ID, { 'slipway.dev/seen-as': seenAsOf(distributionLifecycle, read(ID)) });
  await unregister('b');
  expect((await observed(ID)).awaitingRestore).toBeUndefined();
  read(ID).metadata.uid = 'new';
  expect((await observed(ID)).awaitingRestore.message).toContain('Cluster b');
});

test('a retry that only ends the wait for a restore overwrites no newer content', async () => {
  const { deliver, pass, read, hub, annotate } = await memoryFleet();
  await deliver(ID, spec('1', '1'));
  const backup = structuredClone(read(ID));
  await deliver(ID, spec('2', '2'));
  await restore(hub, RESTORES['with status'](backup));
  await annotate(ID, { 'slipway.dev/retry': 'now' });
  expect(await pass(ID)).toMatchObject(NEWER);
});

test('a backup from the middle of a rollout does not know what later stages were given', () => {
  const knownContent = { until: '2026-01-01T00:00:00.000Z' };
  const rollout = { serial: 1, phase: 'Progressing', history: [] };
  const object = { metadata: {}, spec: {}, status: { knownContent, rollout } };
  const untilAfter = (serial) =>
    deliveryStatusOf(
      object,
      { details: { results: {}, rollout: { after: 1, serial, progress: rollout, stages: [] } } },
      '2026-01-01T00:05:00Z',
    ).knownContent.until;
  expect([1, 2].map(untilAfter)).toEqual([knownContent.until, '2026-01-01T00:05:00.000Z']);
});

test('a copy without a stamp gets none until the spec changes, and that is not drift', async () => {
  const { deliver, pass, members, read, events, dependencies } = await memoryFleet(['a']);
  await deliver(ID, spec('1', '1', to('a')));
  for (const { metadata } of members.a.all('configmaps')) {
    delete metadata.annotations['slipway.dev/digest'];
    delete metadata.annotations['slipway.dev/changed-at'];
  }
  delete read(ID).status.knownContent;
  dependencies.lastWritten.clear();
  const before = versionsOn(members.a);
  expect((await pass(ID)).phase).toBe('Ready');
  expect([versionsOn(members.a), events('DriftRepaired')]).toEqual([before, []]);
  expect((await deliver(ID, spec('2', '1', to('a')))).phase).toBe('Ready');
});

test('a first try that runs late does not overwrite what its successor delivered', async () => {
  const { deliver, members } = await memoryFleet(['a']);
  await deliver(ID, spec('1', '1', to('a')));
  members.a.onRequest = async ({ method }) => {
    if (method === 'GET') return;
    members.a.onRequest = async () => {};
    await deliver(ID, spec('3', '3', to('a')));
  };
  await expect(deliver(ID, spec('2', '2', to('a')))).rejects.toThrow('starting over');
  expect(valuesOn(members.a)).toBe('3,3,0');
});
