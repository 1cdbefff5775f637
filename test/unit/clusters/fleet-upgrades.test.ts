import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { fleetUpgradeLifecycle } from '../../../activities/clusters/lifecycles.ts';
import { applications } from '../../../src/api/application.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { fleetUpgrades } from '../../../src/api/fleet-upgrade.ts';
import { ClusterStates } from '../../../src/clusters/fleet-upgrades/cluster-states.ts';
import { Superseded } from '../../../src/common/failures.ts';
import { inTeam, memoryHub, NEW, OLD, says } from './memory-hub.ts';

const EAST = 'east.team';
const READY = says('Ready', 'Provisioned');
let hub, upgrade;

beforeEach(async () => {
  hub = await memoryHub();
  for (const name of ['east', 'west']) await hub.addCluster(name);
  await hub.client.create(fleetUpgrades, {
    metadata: { name: 'winter' },
    ...fleetUpgrades.schema.parse({ spec: { version: NEW } }),
  });
  upgrade = hub.objectOf(fleetUpgradeLifecycle, { name: 'winter' });
});

const checkFleet = async () => (await upgrade.step('checkFleet')).fleet;
const stateOfEast = async () => (await checkFleet()).states[EAST];
const startEast = () => upgrade.step('startUpgrades', [EAST]);
const annotate = (annotations) => upgrade.patch({ metadata: { annotations } });
const patchMember = (patch) => hub.client.patch(clusters, { name: EAST }, patch);
const pauseEast = () => hub.annotateCluster('east', { 'slipway.dev/paused': 'true' });
const goOffline = () => patchMember({ status: { state: 'Offline' } });
const deploy = (name, health) =>
  hub.client.apply(applications, {
    metadata: inTeam(name),
    status: { copies: [{ clusters: [EAST], health }] },
  });

describe('before its turn, a cluster', () => {
  test.each([
    ['is busy', () => hub.clusterSays('east', says('Progressing', 'Scaling')), { state: 'Queued' }],
    [
      'was restored',
      () => hub.patchCluster('east', { status: { observedUID: 'old' } }),
      { state: 'Queued', message: expect.stringContaining('restored') },
    ],
    ['is paused', pauseEast, { state: 'Unavailable', message: 'the cluster is paused' }],
    ['is Offline', goOffline, { state: 'Unavailable', message: 'the cluster is Offline' }],
    [
      'is degraded',
      () => hub.clusterSays('east', says('NotReady', 'Degraded', 'a node is down')),
      { state: 'Unavailable', message: 'a node is down' },
    ],
    [
      'has the version',
      () => hub.patchCluster('east', { status: { version: NEW } }),
      { state: 'Upgraded', message: `the cluster was on ${NEW} already` },
    ],
    [
      'is being deleted',
      () => hub.patchCluster('east', { metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } }),
      undefined,
    ],
    ['no longer has its Cluster', () => patchMember({ metadata: { labels: null } }), undefined],
  ])('that %s wakes the upgrade and changes its state', async (_when, change, expected) => {
    expect(await stateOfEast()).toEqual({ state: 'Waiting' });
    expect(await upgrade.isWokenBy(change)).toBe(true);
    expect(await stateOfEast()).toEqual(expected);
  });
});

describe('once started, a cluster', () => {
  const stall = (message) => hub.clusterSays('east', says('Stalled', 'MachineFailed', message));
  const finish = () => hub.clusterSays('east', READY, { version: NEW });
  const finishAnd = (change) => () => finish().then(change);

  beforeEach(async () => {
    await deploy('doomed', 'Degraded');
    await startEast();
  });

  test.each([
    ['finishes, with an Application that was unhealthy before,', finish, { state: 'Upgraded' }],
    ['stalls', () => stall('no join'), { state: 'Failed', message: 'no join' }],
    [
      'is set back',
      () => hub.patchCluster('east', { spec: { version: OLD } }),
      { state: 'Failed', message: `spec.version was set back to ${OLD}` },
    ],
    ['is paused', pauseEast, { state: 'Unhealthy', message: 'the cluster is paused' }],
    [
      'finishes and goes Offline',
      finishAnd(goOffline),
      { state: 'Unhealthy', message: 'the cluster is Offline' },
    ],
  ])('that %s wakes the upgrade and changes its state', async (_when, change, expected) => {
    expect(await stateOfEast()).toEqual({ state: 'Upgrading' });
    expect(await upgrade.isWokenBy(change)).toBe(true);
    expect(await stateOfEast()).toEqual(expected);
  });

  test('is Unhealthy when another Application on it becomes so', async () => {
    await finish();
    expect(await upgrade.isWokenBy(() => deploy('shop', 'Degraded'))).toBe(true);
    expect(await stateOfEast()).toEqual({
      state: 'Unhealthy',
      message: 'Application team/shop is not healthy',
    });
  });

  test('wakes the upgrade with a new cause of a stall, but not with each step of its work', async () => {
    const step = (message) => () =>
      hub.clusterSays('east', says('Progressing', 'Upgrading', message));
    expect(await upgrade.isWokenBy(step('2 machines to go'))).toBe(false);
    expect(await upgrade.isWokenBy(step('1 machine to go'))).toBe(false);
    await stall('no join');
    expect(await upgrade.isWokenBy(() => stall('no capacity'))).toBe(true);
  });

  test('that has stalled is retried with the upgrade, which excuses no further Application', async () => {
    await stall('no join');
    await deploy('shop', 'Degraded');
    await annotate({ 'slipway.dev/retry': 'now' });
    expect(await stateOfEast()).toEqual({ state: 'Waiting' });
    await startEast();
    expect(await stateOfEast()).toEqual({ state: 'Upgrading' });
    await finish();
    expect((await stateOfEast()).message).toBe('Application team/shop is not healthy');
  });
});

describe('an upgrade', () => {
  const versions = () =>
    Promise.all(['east', 'west'].map(async (name) => (await hub.cluster(name)).spec.version));
  const end = (phase) =>
    upgrade.report({
      ...says('Stalled', 'UpgradeFailed'),
      details: { phase, stage: 'rest', cause: 'no join' },
    });

  test.each([
    ['ImageNotFound', { version: 'v1.35.0' }, /^For east.team, west.team: .* no image for v1.35.0/],
    ['Downgrade', { version: 'v1.32.3' }, /newer than v1.32.3/],
    ['InvalidTimeZone', { timeZone: 'Asia/Tokio' }, /"Asia\/Tokio" is not a time zone/],
  ])('has the problem %s with the spec %j', async (reason, spec, text) => {
    await upgrade.patch({ spec });
    expect((await checkFleet()).problem).toEqual({ reason, message: expect.stringMatching(text) });
  });

  test('is woken when an account gets the missing image', async () => {
    await upgrade.patch({ spec: { version: 'v1.34.9' } });
    const addImage = () => hub.editAccount({ images: [{ version: 'v1.34.9', name: 'patch' }] });
    expect(await upgrade.isWokenBy(addImage)).toBe(true);
    expect((await checkFleet()).problem).toBeUndefined();
  });

  test('takes only the approvals and skips that are for its version', async () => {
    const approvals = [
      { version: OLD, stage: 'old' },
      { version: NEW, stage: 'fleet' },
    ];
    expect(await upgrade.isWokenBy(() => upgrade.patch({ status: { approvals } }))).toBe(true);
    const skips = `${OLD}/west.team,${NEW}/${EAST}`;
    expect(await upgrade.isWokenBy(() => annotate({ 'slipway.dev/rollout-skip': skips }))).toBe(
      true,
    );
    expect((await checkFleet()).plan).toMatchObject({ approved: ['fleet'], skipped: [EAST] });
  });

  test('is not woken by heartbeats, by clusters that it does not select, or by Applications on clusters that wait', async () => {
    await upgrade.patch({ spec: { clusters: { names: [EAST] } } });
    const unrelated = async () => {
      await patchMember({ status: { lastKeepAliveTime: '2026-01-01T00:00:00Z' } });
      await hub.clusterSays('west', says('Stalled', 'MachineFailed'));
      await deploy('shop', 'Progressing');
      await upgrade.report({
        ...says('Progressing', 'Soaking'),
        details: { phase: 'Progressing' },
      });
    };
    expect(await upgrade.isWokenBy(unrelated)).toBe(false);
  });

  test('has the same inputs whatever the order of lists', async () => {
    await startEast();
    for (const name of ['shop', 'blog']) await deploy(name, 'Degraded');
    expect(await upgrade.observe(hub.reversed)).toEqual(await upgrade.observe());
  });

  test('starts only the named clusters, and none if any cluster has changed since they were chosen', async () => {
    const precondition = await upgrade.precondition();
    await hub.clusterSays('west', says('NotReady', 'Degraded'));
    await expect(upgrade.stepWith(precondition, 'startUpgrades', [EAST])).rejects.toThrow(
      Superseded,
    );
    expect(await versions()).toEqual([OLD, OLD]);
    await startEast();
    expect(await versions()).toEqual([NEW, OLD]);
  });

  test('starts nothing outside its windows, and says when the next one opens', async () => {
    vi.setSystemTime('2026-01-01T00:00:00Z');
    onTestFinished(() => vi.useRealTimers());
    await upgrade.patch({
      spec: { timeZone: 'Asia/Tokyo', windows: [{ start: '21:00', end: '21:30' }] },
    });
    expect(await startEast()).toEqual({ windowOpensAt: Date.parse('2026-01-01T12:00:00Z') });
    expect(await versions()).toEqual([OLD, OLD]);
  });

  test('stalls on a damaged annotation, and is woken when that is removed', async () => {
    await hub.annotateCluster('east', { 'slipway.dev/upgraded-by': '{' });
    await expect(checkFleet()).rejects.toMatchObject({ reason: 'DamagedRecord' });
    expect(
      await upgrade.isWokenBy(() =>
        hub.annotateCluster('east', { 'slipway.dev/upgraded-by': null }),
      ),
    ).toBe(true);
  });

  test('that has failed stays so when its clusters change, until it is retried', async () => {
    await end('Failed');
    expect(await upgrade.isWokenBy(goOffline)).toBe(false);
    expect((await upgrade.step('checkFleet')).ending).toEqual({
      phase: 'Failed',
      stage: 'rest',
      cause: 'no join',
    });
    await annotate({ 'slipway.dev/retry': 'now' });
    expect((await upgrade.step('checkFleet')).ending).toBeUndefined();
  });

  test('is not taken for complete when an edit that stalled it is undone', async () => {
    await upgrade.report({
      ...says('Progressing', 'Soaking'),
      details: { phase: 'Progressing', passed: ['canary'] },
    });
    await upgrade.patch({ spec: { timeZone: 'Asia/Tokio' } });
    await upgrade.report(says('Stalled', 'InvalidTimeZone'));
    await upgrade.patch({ spec: { timeZone: 'UTC' } });
    const { ending, recorded } = await upgrade.step('checkFleet');
    expect([ending, recorded.passed]).toEqual([undefined, ['canary']]);
  });

  test('restarts its deadlines on a retry, and its stages on a new version', async () => {
    const unhealthy = {
      names: [EAST],
      stage: 'rest',
      state: 'Unhealthy',
      since: '2026-01-01T00:00:00Z',
    };
    const details = { phase: 'Progressing', passed: ['canary'], clusters: [unhealthy] };
    await upgrade.report({ ...says('Progressing', 'Upgrading'), details });
    const recorded = async () => (await upgrade.step('checkFleet')).recorded;
    expect(await recorded()).toEqual({ passed: ['canary'], clusters: [unhealthy] });
    await annotate({ 'slipway.dev/retry': 'now' });
    expect(await recorded()).toEqual({ passed: ['canary'], clusters: [] });
    await upgrade.patch({ spec: { version: OLD } });
    expect(await recorded()).toEqual({});
  });
});

test('status groups the clusters that differ only in name, and shows at most 50 messages', () => {
  const names = Array.from({ length: 60 }, (_, index) => `c${index}`);
  const states = Object.fromEntries(
    names.map((name) => [name, { state: 'Failed', message: name }]),
  );
  const plan = { stages: [{ name: 'rest', clusters: names }], skipped: [] };
  const groups = new ClusterStates({ plan, states, progressDeadlineSeconds: 600 }, [], 0).toGroups(
    0,
  );
  expect(groups).toHaveLength(51);
  expect(groups.at(-1)).toEqual({ names: names.slice(50), stage: 'rest', state: 'Failed' });
});
