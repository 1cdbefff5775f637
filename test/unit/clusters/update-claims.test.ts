import { beforeEach, describe, expect, test } from 'vitest';
import { updateClaimLifecycle } from '../../../activities/clusters/lifecycles.ts';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { clusterUpdateClaims } from '../../../src/api/cluster-update-claim.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { reportFromConditions } from '../../../src/api/status.ts';
import { Superseded } from '../../../src/common/failures.ts';
import { inTeam, memoryHub, NEW, OLD, says } from './memory-hub.ts';

const READY = says('Ready', 'Provisioned');
const DELETING = { metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } };
let hub;

beforeEach(async () => {
  hub = await memoryHub();
  await hub.addCluster('dev');
});

/** An update claim that has recorded the cluster's dimensions, and waits for approval. */
async function request(spec, name = 'change') {
  await hub.client.create(clusterUpdateClaims, {
    metadata: inTeam(name),
    spec: { clusterName: 'dev', ...spec },
  });
  const claim = hub.objectOf(updateClaimLifecycle, inTeam(name));
  claim.check = () => claim.step('checkUpdateClaim');
  claim.approve = (approvedAt) => claim.patch({ status: { phase: 'Approved', approvedAt } });
  const { current } = await claim.check();
  await claim.report({
    ...says('Progressing', 'AwaitingApproval'),
    details: { phase: 'Awaiting', current },
  });
  return claim;
}

async function approved(spec, name, approvedAt) {
  const claim = await request(spec, name);
  await claim.approve(approvedAt);
  return claim;
}

const limitTo = (limit) => hub.editAccount({ limits: [{ namespaces: ['*'], ...limit }] });
const editCluster = (spec) => hub.patchCluster('dev', { spec });

describe('an update claim that waits for approval', () => {
  test.each([
    [
      'its account is deleted',
      { updatedWorkerNum: 2 },
      () => hub.client.delete(cloudAccounts, { name: 'aws' }),
      'AccountNotFound',
    ],
    [
      'its image is removed',
      { updatedVersion: NEW },
      () => hub.editAccount({ images: [] }),
      'ImageNotFound',
    ],
    [
      'a master is newer',
      { updatedVersion: OLD },
      () => hub.patchCluster('dev', { status: { controlPlaneVersion: NEW } }),
      'Downgrade',
    ],
    ['a limit is set', { updatedWorkerNum: 6 }, () => limitTo({ machines: 6 }), 'LimitExceeded'],
    [
      'the count that it sets is changed',
      { updatedWorkerNum: 2 },
      () => editCluster({ workerNum: 3 }),
      'Stale',
    ],
    [
      'the version that it sets is changed',
      { updatedVersion: NEW },
      () => editCluster({ version: NEW }),
      'StaleVersion',
    ],
    [
      'its cluster is being deleted',
      { updatedWorkerNum: 2 },
      () => hub.patchCluster('dev', DELETING),
      'ClusterDeleting',
    ],
    [
      'its cluster is gone',
      { updatedWorkerNum: 2 },
      () => hub.client.delete(provisionedClusters, inTeam('dev')),
      'ClusterNotFound',
    ],
  ])('is woken and finds a problem when %s', async (_when, spec, change, reason) => {
    const claim = await request(spec);
    expect((await claim.check()).problem).toBeUndefined();
    expect(await claim.isWokenBy(change)).toBe(true);
    expect((await claim.check()).problem.reason).toBe(reason);
  });

  test('is woken by a neighbour only when that uses up its limit', async () => {
    await limitTo({ machines: 6 });
    const claim = await request({ updatedWorkerNum: 2 });
    expect(await claim.isWokenBy(() => hub.addCluster('first'))).toBe(false);
    expect(await claim.isWokenBy(() => hub.addCluster('second'))).toBe(true);
    expect((await claim.check()).problem.message).toContain('would make it 7');
  });

  test('is not made stale by a change to a field that it does not set', async () => {
    const claim = await request({ updatedWorkerNum: 2 });
    await editCluster({ masterNum: 3 });
    expect((await claim.check()).problem).toBeUndefined();
  });

  test("is not woken by its cluster's progress, by other clusters or by other claims", async () => {
    const claim = await request({ updatedWorkerNum: 2 });
    const unrelated = async () => {
      await hub.clusterSays('dev', says('Progressing', 'Repairing'), { lastError: 'throttled' });
      await hub.addCluster('other');
      await approved({ updatedMasterNum: 3 }, 'another');
    };
    expect(await claim.isWokenBy(unrelated)).toBe(false);
  });

  test("records the cluster's dimensions again after an edit, without waking itself", async () => {
    const claim = await request({ updatedWorkerNum: 2 });
    await editCluster({ workerNum: 3 });
    await claim.patch({ spec: { updatedWorkerNum: 4 } });
    const { current, problem } = await claim.check();
    expect(problem).toBeUndefined();
    const report = {
      ...says('Progressing', 'AwaitingApproval'),
      details: { phase: 'Awaiting', current },
    };
    expect(await claim.isWokenBy(() => claim.report(report))).toBe(false);
    expect((await claim.read()).status).toMatchObject({
      currentVersion: OLD,
      currentMasterNum: 1,
      currentWorkerNum: 3,
    });
  });

  test('is approved automatically within the limits, unless it comes from a backup', async () => {
    await limitTo({ machines: 9, autoApprove: true });
    const claim = await request({ updatedWorkerNum: 2 });
    expect((await claim.check()).canAutoApprove).toBe(true);
    const restored = { metadata: { labels: { 'velero.io/restore-name': 'monday' } } };
    expect(await claim.isWokenBy(() => claim.patch(restored))).toBe(true);
    expect((await claim.check()).canAutoApprove).toBe(false);
  });

  test('is told if its cluster was registered, and not built from a claim', async () => {
    const claim = await request({ clusterName: 'edge', updatedWorkerNum: 2 });
    const register = () =>
      hub.client.create(clusters, {
        metadata: { name: 'edge' },
        spec: { allowedNamespaces: ['*'] },
      });
    expect(await claim.isWokenBy(register)).toBe(true);
    const { problem } = await claim.check();
    const status = await claim.report({
      state: 'Stalled',
      ...problem,
      details: { phase: 'Error' },
    });
    expect(status.reason).toBe('Cluster type is not created type');
  });
});

test('an update claim in Error keeps its problem through a pause, until it is edited', async () => {
  const claim = await request({ updatedWorkerNum: 2 });
  await claim.report({
    ...says('Stalled', 'LimitExceeded', 'too many'),
    details: { phase: 'Error' },
  });
  expect(await claim.check()).toEqual({
    stage: 'Error',
    problem: { reason: 'LimitExceeded', message: 'too many' },
  });
  const paused = await claim.report(says('Paused', 'Paused'));
  expect(reportFromConditions(paused.conditions)).toEqual(says('Paused', 'Paused'));
  expect((await claim.check()).problem).toEqual({ reason: 'LimitExceeded', message: 'too many' });

  await claim.patch({ spec: { updatedWorkerNum: 3 } });
  expect(JSON.stringify(await claim.report(says('Paused', 'Paused')))).not.toContain('too many');
});

test('an update claim that Slipway did not put in Error stays there', async () => {
  const claim = await request({ updatedWorkerNum: 2 });
  await claim.patch({ status: { phase: 'Error' } });
  expect((await claim.check()).problem.message).toContain('failed an earlier check');
});

describe('an approved update claim', () => {
  const startUpgrade = async (report) => {
    await editCluster({ version: NEW });
    await hub.clusterSays('dev', report);
  };

  test.each([
    ['the build of the cluster', () => hub.patchCluster('dev', { status: { version: null } })],
    ['a pause of the cluster', () => hub.annotateCluster('dev', { 'slipway.dev/paused': 'true' })],
    ['other work on the cluster', () => hub.clusterSays('dev', says('Progressing', 'Repairing'))],
    [`the change to ${NEW}`, () => startUpgrade(says('Progressing', 'Upgrading'))],
    [
      `the change to ${NEW}, which has stopped`,
      () => startUpgrade(says('Stalled', 'MachineFailed')),
    ],
    [
      'update claim earlier',
      () => approved({ updatedMasterNum: 3 }, 'earlier', '2026-01-01T00:00:00Z'),
    ],
  ])('is queued behind %s, and changes nothing', async (ahead, change) => {
    const claim = await approved({ updatedWorkerNum: 2 });
    expect(await claim.isWokenBy(change)).toBe(true);
    expect((await claim.check()).queuedBehind.split(';')[0]).toBe(ahead);
    await claim.step('applyUpdateClaim');
    expect((await hub.cluster('dev')).spec.workerNum).toBe(1);
  });

  test('goes ahead of a stalled change that it corrects', async () => {
    await startUpgrade(says('Stalled', 'MachineFailed'));
    await approved({ updatedWorkerNum: 2 }, 'earlier', '2026-01-01T00:00:00Z');
    const claim = await approved({ updatedVersion: OLD });
    await claim.step('applyUpdateClaim');
    expect((await hub.cluster('dev')).spec.version).toBe(OLD);
  });

  test('takes its turn by the time of approval, and then by name, whatever the order of lists', async () => {
    const [first, second] = ['2026-01-01T00:00:00Z', '2026-01-01T00:00:01Z'];
    const claims = [];
    for (const [name, time] of [
      ['a', undefined],
      ['c', first],
      ['b', second],
      ['d', first],
    ]) {
      claims.push(await approved({ updatedWorkerNum: 2 }, name, time));
    }
    const checks = await Promise.all(claims.map((claim) => claim.check()));
    expect(checks.map(({ queuedBehind }) => queuedBehind)).toEqual([
      'update claim b',
      undefined,
      'update claim c',
      'update claim c',
    ]);
    expect(await claims[0].observe(hub.reversed)).toEqual(await claims[0].observe());
  });

  test('is not interrupted by its own report before it is applied', async () => {
    const claim = await approved({ updatedWorkerNum: 2 });
    const applying = { ...says('Progressing', 'Applying'), details: { phase: 'Approved' } };
    expect(await claim.isWokenBy(() => claim.report(applying))).toBe(false);
  });

  test('has its check superseded if the cluster has changed since the pass began', async () => {
    const claim = await approved({ updatedWorkerNum: 2 });
    const precondition = await claim.precondition();
    await editCluster({ masterNum: 3 });
    await expect(claim.stepWith(precondition, 'checkUpdateClaim')).rejects.toThrow(Superseded);
  });
});

describe('an applied update claim', () => {
  let claim;
  const progress = async () => (await claim.check()).progress;
  const record = async () =>
    claim.report({ ...(await progress()), details: { phase: 'Approved', isApplied: true } });

  beforeEach(async () => {
    claim = await approved({ updatedWorkerNum: 2 });
    await claim.step('applyUpdateClaim');
  });

  test("repeats its cluster's progress until the cluster has all that it asks for", async () => {
    const scaling = says('Progressing', 'Scaling', 'Adding a worker');
    expect(await claim.isWokenBy(() => hub.clusterSays('dev', scaling))).toBe(true);
    expect(
      await claim.isWokenBy(() => hub.clusterSays('dev', scaling, { lastError: 'throttled' })),
    ).toBe(true);
    expect(await progress()).toEqual({ ...scaling, message: 'Adding a worker; throttled' });

    await hub.clusterSays('dev', scaling, { workerNum: 2 });
    expect((await progress()).reason).toBe('Scaling');
    expect(await claim.isWokenBy(() => hub.clusterSays('dev', READY))).toBe(true);
    expect(await record()).toMatchObject({
      message: 'Cluster dev was updated to 2 workers',
      completedAt: expect.any(String),
    });
  });

  test('holds up the next claim until its own status shows that it was applied', async () => {
    await hub.clusterSays('dev', READY, { workerNum: 2 });
    const next = await approved({ updatedMasterNum: 3 }, 'a-next', '2020-01-01T00:00:00Z');
    expect((await next.check()).queuedBehind).toBe('update claim change');
    expect(await next.isWokenBy(record)).toBe(true);
    expect((await next.check()).queuedBehind).toBeUndefined();
  });

  test('is overtaken by a later change, is never applied again, and then ignores the progress', async () => {
    await record();
    await hub.patchCluster('dev', {
      metadata: { annotations: { 'slipway.dev/updated-by': null } },
      spec: { workerNum: 3 },
    });
    expect(await progress()).toMatchObject({
      reason: 'Overtaken',
      message: expect.stringContaining('was changed again'),
    });
    await claim.step('applyUpdateClaim');
    expect((await hub.cluster('dev')).spec.workerNum).toBe(3);
    expect(
      await claim.isWokenBy(() => hub.clusterSays('dev', says('Progressing', 'Scaling'))),
    ).toBe(false);
  });

  test('is overtaken by the deletion of its cluster', async () => {
    expect(await claim.isWokenBy(() => hub.patchCluster('dev', DELETING))).toBe(true);
    expect((await progress()).message).toContain('was deleted');
  });

  test('is woken by nothing once it is complete', async () => {
    await hub.clusterSays('dev', READY, { workerNum: 2 });
    await record();
    expect(await claim.isWokenBy(() => editCluster({ workerNum: 1 }))).toBe(false);
  });
});
