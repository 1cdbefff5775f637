import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { provisionedClusterLifecycle as lifecycle } from '../../../activities/clusters/lifecycles.ts';
import { conditionsFor, timestamp } from '../../../src/api/status.ts';
import { dueWorkOf } from '../../../src/clusters/provisioned/due-work.ts';
import { fetchRetries } from '../../../src/clusters/provisioned/retries.ts';
import { readerOf } from '../providers/claims.ts';

const NOW = Date.parse('2030-01-01T12:50:00Z');
const at = (minutes) => timestamp(new Date(NOW + minutes * 60_000));
const ID = '0123456789abcdef';

beforeEach(() => vi.useFakeTimers({ toFake: ['Date'], now: NOW }));
afterEach(() => vi.useRealTimers());

const showing = (state, reason, minutes = -10) => ({
  phase: state,
  conditions: conditionsFor({ state, reason, message: 'why' }, [], { now: at(minutes) }),
});

/** A built and healthy cluster, and the objects around it. */
function healthy() {
  const inTeam = (name) => ({ namespace: 'team', name, annotations: {} });
  return {
    cluster: {
      metadata: {
        ...inTeam('dev'),
        uid: 'uid',
        annotations: { 'slipway.dev/built-at': at(-600), 'slipway.dev/updated-by': 'grow/uid' },
      },
      spec: { id: ID, provider: 'AWS', accountName: 'aws', claim: { name: 'request' } },
      status: {
        ...showing('Ready', 'Provisioned'),
        observedUID: 'uid',
        observedInputs: 'same',
        checkedAt: at(-10),
        readyNodes: 2,
        zones: { master: [], worker: [] },
      },
    },
    account: {
      kind: 'CloudAccount',
      metadata: { name: 'aws', generation: 1 },
      spec: { credentialsSecretRef: { name: 'keys' } },
    },
    credentials: {
      kind: 'Secret',
      metadata: { namespace: 'slipway-system', name: 'keys', resourceVersion: '1' },
    },
    claim: { kind: 'ClusterClaim', metadata: inTeam('request') },
    update: { kind: 'ClusterUpdateClaim', metadata: inTeam('grow') },
    member: {
      kind: 'Cluster',
      metadata: { name: 'dev.team' },
      status: { state: 'Approved', readyNodeCount: 2, lastKeepAliveTime: at(-1) },
    },
  };
}

const hubOf = ({ cluster: _cluster, ...objects }) => readerOf(Object.values(objects));
const retry = ({ metadata }) => (metadata.annotations['slipway.dev/retry'] = 'again');
const setStatus = ({ cluster }, fields) => Object.assign(cluster.status, fields);

describe("a ProvisionedCluster's inputs", () => {
  const inputsOf = (world) => lifecycle.readInputs(world.cluster, hubOf(world));

  test.each([
    ['change with an edit of the account', true, ({ account }) => account.metadata.generation++],
    [
      "change with the account's credentials",
      true,
      ({ credentials }) => (credentials.metadata.resourceVersion = '2'),
    ],
    ['change when the account is deleted', true, (world) => delete world.account],
    ['change with a retry of the claim', true, ({ claim }) => retry(claim)],
    ['change with a retry of the last update claim', true, ({ update }) => retry(update)],
    [
      "stay the same when the workflow writes the cluster's status",
      false,
      (world) => setStatus(world, { checkedAt: at(0), machines: [] }),
    ],
    [
      "stay the same when the claim's status changes",
      false,
      ({ claim }) => (claim.status = { message: 'Ready' }),
    ],
    ['stay the same when a node fails', false, ({ member }) => member.status.readyNodeCount--],
  ])('%s', async (_title, changes, edit) => {
    const world = healthy();
    const before = JSON.stringify(await inputsOf(world));
    edit(world);
    expect(JSON.stringify(await inputsOf(world)) !== before).toBe(changes);
  });

  test.each([
    ['has no annotation', {}, false, true],
    ['is confirmed', { 'slipway.dev/confirm-delete': 'dev' }, false, false],
    ['is confirmed for another cluster', { 'slipway.dev/confirm-delete': 'prod' }, false, true],
    ['is a detachment', { 'slipway.dev/detach': 'dev' }, true, false],
  ])(
    'describe a deletion that %s',
    async (_case, annotations, isDetached, isDeletionUnconfirmed) => {
      const world = healthy();
      Object.assign(world.cluster.metadata, { deletionTimestamp: at(0), annotations });
      expect(await inputsOf(world)).toMatchObject({ isDetached, isDeletionUnconfirmed });
    },
  );
});

test('the retries that reset the repair limit have the keys that the stored digest was made from', async () => {
  const world = healthy();
  for (const object of [world.cluster, world.claim, world.update]) retry(object);
  expect(await fetchRetries(world.cluster, hubOf(world))).toEqual({
    own: 'again',
    claim: 'again',
    update: 'again',
  });
});

describe("a ProvisionedCluster's drift", () => {
  const pendingWorkOf = (world) => lifecycle.findPendingWork(world.cluster, { hub: hubOf(world) });

  test.each([
    ['a node is no longer Ready', ({ member }) => member.status.readyNodeCount--],
    ['the cluster goes offline', ({ member }) => (member.status.state = 'Offline')],
    ['the cluster is back after an outage', (world) => setStatus(world, { readyNodes: undefined })],
    ['status.reviewAt has come', (world) => setStatus(world, { reviewAt: at(0) })],
    ['its lifetime is over', ({ cluster }) => (cluster.spec.lifetimeSeconds = 600 * 60)],
    ['it has had no health check', (world) => setStatus(world, { checkedAt: undefined })],
    ['its zones are not recorded', (world) => setStatus(world, { zones: undefined })],
    [
      'the Cluster that it waits for is restored',
      (world) => setStatus(world, showing('Stalled', 'ClusterNotRestored')),
    ],
  ])('wakes the workflow when %s', async (_when, edit) => {
    const world = healthy();
    edit(world);
    expect(await pendingWorkOf(world)).toBeDefined();
  });

  test.each([
    ['nothing has changed', () => {}],
    ['status.reviewAt is still to come', (world) => setStatus(world, { reviewAt: at(1) })],
    ['its lifetime is not over', ({ cluster }) => (cluster.spec.lifetimeSeconds = 601 * 60)],
    [
      'the count of nodes is older than the health check',
      ({ member }) =>
        Object.assign(member.status, { readyNodeCount: 1, lastKeepAliveTime: at(-11) }),
    ],
    [
      'the workflow is running anyway',
      (world) => setStatus(world, { phase: 'Progressing', reviewAt: at(-1) }),
    ],
    [
      'it is stalled, and no health check is due',
      (world) => setStatus(world, showing('Stalled', 'DrainBlocked', -600)),
    ],
    [
      'the outage is already recorded',
      (world) => {
        world.member.status.state = 'Offline';
        setStatus(world, { readyNodes: undefined });
      },
    ],
  ])('does not wake the workflow when %s', async (_when, edit) => {
    const world = healthy();
    edit(world);
    expect(await pendingWorkOf(world)).toBeUndefined();
  });

  test('wakes a cluster that has lost its keys only once all four are restored', async () => {
    const world = healthy();
    setStatus(world, showing('Stalled', 'KeysLost'));
    for (const part of ['ca', 'etcd', 'proxy', 'sa']) {
      expect(await pendingWorkOf(world)).toBeUndefined();
      world[part] = {
        kind: 'Secret',
        metadata: { namespace: 'slipway-system', name: `${ID}-${part}` },
      };
    }
    expect(await pendingWorkOf(world)).toBeDefined();
  });

  test('changes each hour after a stall while a health check is overdue, and not with the hour of the day', async () => {
    const world = healthy();
    setStatus(world, { ...showing('Stalled', 'NotAuthorized', 0), reviewAt: at(-1) });
    const drifts = [];
    for (const minutes of [0, 59, 60, 119, 120]) {
      vi.setSystemTime(at(minutes));
      drifts.push(await pendingWorkOf(world));
    }
    expect(drifts.map((drift) => drifts.indexOf(drift))).toEqual([0, 0, 2, 2, 4]);
  });
});

test("a report sets a ProvisionedCluster's phase and expiry, clears its last error, and keeps the rest", () => {
  const { cluster } = healthy();
  cluster.spec.lifetimeSeconds = 660 * 60;
  const status = lifecycle.toStatus(
    { ...cluster, status: { ...cluster.status, lastError: 'throttled' } },
    { state: 'NotReady' },
  );
  expect(status).toEqual({ ...cluster.status, phase: 'NotReady', expiresAt: at(60) });
});

describe('the work that is due for a built cluster', () => {
  const STALLED = showing('Stalled', 'DrainBlocked');
  const NOTHING = { isExpired: false, isRestored: false, needsRefresh: false };
  const dueWith = (status, wakeUp, spec) => {
    const { cluster } = healthy();
    return dueWorkOf(
      { ...cluster, spec: { ...cluster.spec, ...spec }, status: { ...cluster.status, ...status } },
      { inputsDigest: 'same', ...wakeUp },
    );
  };

  test('is only a health check if its inputs are unchanged', () => {
    expect(dueWith()).toEqual(NOTHING);
  });

  test('keeps a stall whose inputs are unchanged', () => {
    expect(dueWith(STALLED)).toEqual({
      ...NOTHING,
      earlierStall: { state: 'Stalled', reason: 'DrainBlocked', message: 'why' },
    });
  });

  test.each([
    ['its inputs have changed', STALLED, { inputsDigest: 'other' }],
    ['its workflow was reset', STALLED, { wasReset: true }],
    ['the objects that it waited for have arrived', STALLED, { haveMissingObjectsArrived: true }],
    ['an earlier run ended half way', showing('Progressing', 'Scaling'), {}],
  ])('is a refresh and another try if %s', (_when, status, wakeUp) => {
    expect(dueWith(status, wakeUp)).toEqual({ ...NOTHING, needsRefresh: true });
  });

  test('is a health check, a refresh and another try if it stalled only because its retries ran out', () => {
    expect(dueWith(showing('Stalled', 'RetriesExhausted'))).toEqual({
      ...NOTHING,
      needsRefresh: true,
      mayBeDown: true,
    });
  });

  test('is its deletion once its lifetime is over, unless it comes from a backup', () => {
    const spec = { lifetimeSeconds: 60 };
    expect(dueWith({}, {}, spec)).toEqual({ ...NOTHING, isExpired: true });
    expect(dueWith({ restore: {} }, {}, spec)).toEqual({
      ...NOTHING,
      isRestored: true,
      needsRefresh: true,
    });
  });
});
