import { describe, expect, test } from 'vitest';
import { failAlways, stallWith, startLifecycle } from '../../support/workflows/harness.ts';

const NO_IMAGE = { reason: 'ImageNotFound', message: 'there is no image' };
const CLUSTER = { id: 'id', name: 'dev', matchesSpec: true };
const FAILED = { state: 'Stalled', reason: 'QuotaExceeded', message: 'no quota' };
const nothing = () => {};

const start = (inputs, activities, object) =>
  startLifecycle(
    { kind: 'ClusterClaim', namespace: 'team', name: 'request' },
    { inputs, activities, ...object },
  );

describe('a claim without a cluster', () => {
  test('gets one only after its approval and a check against the cloud', async () => {
    const run = await start(
      { decision: 'Undecided' },
      {
        checkClaim: () => ({}),
        checkClaimAddons: nothing,
        preflightClaim: nothing,
        createCluster: () => 'id',
      },
    );
    await run.untilReport({ message: 'Waiting for approval', details: { phase: 'Awaiting' } });
    await run.patchInputs({ decision: 'Approved' });
    await run.untilReport({ reason: 'Starting', details: { phase: 'Approved', clusterId: 'id' } });
    expect(run.steps).toEqual([
      'checkClaim',
      'checkClaim',
      'checkClaimAddons',
      'preflightClaim',
      'createCluster',
    ]);
  });

  test.each([
    [
      'has a problem',
      {},
      { problem: NO_IMAGE },
      'Awaiting',
      /^Waiting for approval, but the cluster cannot be built: there is no image$/,
    ],
    [
      'is within limits that approve it',
      {},
      { isAutoApproveOn: true },
      'Approved',
      /^Approved automatically/,
    ],
    [
      'is within those limits, but comes from a backup',
      { needsApprover: true },
      { isAutoApproveOn: true },
      'Awaiting',
      /^Waiting for approval\. This claim comes from another hub/,
    ],
  ])('that is undecided and %s', async (_when, inputs, check, phase, text) => {
    const run = await start({ decision: 'Undecided', ...inputs }, { checkClaim: () => check });
    await run.untilReport({ message: expect.stringMatching(text), details: { phase } });
  });

  test('that is approved fails on a problem before the cloud is asked, and goes on once that is corrected', async () => {
    const run = await start(
      { decision: 'Approved' },
      { checkClaim: () => ({ problem: NO_IMAGE }) },
    );
    expect(await run.untilEnded()).toEqual({ status: 'Failed', ...NO_IMAGE });
    Object.assign(run.activities, {
      checkClaim: () => ({}),
      checkClaimAddons: nothing,
      preflightClaim: nothing,
      createCluster: () => 'id',
    });
    await run.patchInputs({ planInputs: 'corrected' });
    await run.untilReport({ reason: 'Starting' });
  });

  test.each([
    ['KeyPairNotFound', stallWith('KeyPairNotFound')],
    ['RetriesExhausted', failAlways()],
  ])(
    'creates nothing if the check against the cloud ends in %s',
    async (reason, preflightClaim) => {
      const run = await start(
        { decision: 'Approved' },
        { checkClaim: () => ({}), checkClaimAddons: nothing, preflightClaim },
      );
      expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason });
    },
  );

  test.each([
    [
      { decision: 'Rejected', rejectionReason: 'too old' },
      'Rejected',
      'Rejected: too old; edit the claim',
    ],
    [{ decision: 'Approved', isClusterDeleted: true }, 'Cluster Deleted', 'deleted or detached'],
  ])('with the inputs %j settles without a step', async (inputs, phase, text) => {
    const run = await start(inputs);
    expect(await run.untilEnded()).toEqual({ status: 'Completed' });
    expect(run.lastReport).toMatchObject({
      message: expect.stringContaining(text),
      details: { phase },
    });
  });
});

describe('a claim with a cluster', () => {
  const startWith = (cluster, progress = {}, decision = 'Approved', object = {}) =>
    start(
      { decision, cluster: { ...CLUSTER, ...cluster } },
      { readClusterProgress: () => progress, discardUnfinishedCluster: nothing },
      object,
    );

  test("repeats the cluster's report", async () => {
    const run = await startWith({}, { report: FAILED });
    expect(await run.untilEnded()).toEqual({
      status: 'Failed',
      reason: 'QuotaExceeded',
      message: 'no quota',
    });
    expect(run.steps).toEqual(['readClusterProgress']);
  });

  test('counts as approved even if its status was lost', async () => {
    const run = await startWith({ isBuilt: true }, {}, 'Undecided');
    await run.untilReport({ details: { phase: 'Approved', clusterId: 'id' } });
  });

  test.each([
    ['edited', { matchesSpec: false }, 'Undecided', 'Awaiting'],
    ['rejected', {}, 'Rejected', 'Rejected'],
    [
      'edited back during the removal',
      { isDeleting: true, isDisowned: true },
      'Approved',
      'Approved',
    ],
  ])(
    'that is %s clears the id of an unfinished cluster, and then discards it',
    async (_when, cluster, decision, phase) => {
      const run = await startWith(cluster, {}, decision);
      await run.untilCalled('discardUnfinishedCluster');
      expect(run.reports[0]).toMatchObject({
        reason: 'Discarding',
        details: { phase, clusterId: null },
      });
      const order = run.calls.map(({ name }) => name);
      expect(order.indexOf('report')).toBeLessThan(order.indexOf('discardUnfinishedCluster'));
    },
  );

  test('never discards a built cluster because of an edit', async () => {
    const run = await startWith({ matchesSpec: false, isBuilt: true });
    expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason: 'SpecChanged' });
    expect(run.steps).toEqual(['readClusterProgress']);
  });

  test.each([{ isBuilt: true }, { hasNodes: true }])(
    'that is deleted leaves a cluster with %j running',
    async (cluster) => {
      const run = await startWith(cluster, {}, 'Approved', { deleting: true });
      await run.untilEnded();
      expect([run.steps, run.released.leftBehind]).toEqual([
        [],
        expect.stringContaining('slipway delete provisionedcluster/dev'),
      ]);
    },
  );

  test('that is deleted waits until its unfinished cluster is gone', async () => {
    const run = await startWith({}, {}, 'Approved', { deleting: true });
    await run.untilReport({ state: 'Deleting', reason: 'Discarding' });
    expect([run.steps.at(-1), run.released]).toEqual(['discardUnfinishedCluster', undefined]);
    await run.patchInputs({ cluster: undefined });
    await run.untilEnded();
    expect(run.released).toBeDefined();
  });
});
