import { beforeEach, describe, expect, test } from 'vitest';
import { clusterClaimLifecycle } from '../../../activities/clusters/lifecycles.ts';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { foreignApprovalReport } from '../../../src/clusters/approval/reports.ts';
import { clusterProgressReport } from '../../../src/clusters/claims/reports.ts';
import { Superseded } from '../../../src/common/failures.ts';
import { inTeam, memoryHub, OLD, says } from './memory-hub.ts';

let hub, claim;

beforeEach(async () => {
  hub = await memoryHub();
  await hub.client.create(clusterClaims, {
    metadata: inTeam('request'),
    spec: { clusterName: 'dev', version: OLD, provider: 'AWS', masterNum: 1, workerNum: 1 },
  });
  claim = hub.objectOf(clusterClaimLifecycle, inTeam('request'));
});

const approve = () => claim.patch({ status: { phase: 'Approved' } });
const limitTo = (limit) => hub.editAccount({ limits: [{ namespaces: ['*'], ...limit }] });

describe('a claim that cannot be built', () => {
  test.each([
    {
      when: 'several accounts fit',
      breakIt: () => hub.addAccount('second'),
      problem: ['AccountAmbiguous', /name one in spec.accountName/],
      correct: () => hub.client.delete(cloudAccounts, { name: 'second' }),
    },
    {
      when: 'its account does not exist',
      breakIt: () => claim.patch({ spec: { accountName: 'nobody' } }),
      problem: ['AccountNotFound', /no CloudAccount nobody .* set spec.accountName to one of/],
      correct: () => hub.addAccount('nobody'),
    },
    {
      when: 'its account is closed to its namespace',
      breakIt: () => hub.editAccount({ allowedNamespaces: [] }),
      problem: ['AccountNotFound', /spec.allowedNamespaces/],
      correct: () => hub.editAccount({ allowedNamespaces: ['*'] }),
    },
    {
      when: 'its version has no image',
      breakIt: () => claim.patch({ spec: { version: 'v1.30.0' } }),
      problem: ['ImageNotFound', /no image for v1.30.0 .* one of v1.33.4, v1.34.3/],
      correct: () => hub.editAccount({ images: [{ version: 'v1.30.0', name: 'old' }] }),
    },
    {
      when: 'a registered Cluster has its name',
      breakIt: () => hub.client.create(clusters, { metadata: { name: 'dev.team' } }),
      problem: ['NameTaken', /by Cluster dev.team/],
      correct: () => hub.client.delete(clusters, { name: 'dev.team' }),
    },
    {
      when: 'the namespace has as many clusters as it may',
      breakIt: () => Promise.all([limitTo({ clusters: 1 }), hub.addCluster('first')]),
      problem: ['LimitExceeded', /may have 1 cluster .* would make it 2/],
      correct: () => hub.client.delete(provisionedClusters, inTeam('first')),
    },
    {
      when: 'the namespace has too many machines',
      breakIt: () => Promise.all([limitTo({ machines: 3 }), hub.addCluster('first')]),
      problem: ['LimitExceeded', /may have 3 machines .* would make it 4/],
      correct: () => limitTo({ machines: 4 }),
    },
  ])(
    'because $when names the cause, and is woken by the correction',
    async ({ breakIt, problem: [reason, text], correct }) => {
      await breakIt();
      expect(await claim.step('checkClaim')).toEqual({
        problem: { reason, message: expect.stringMatching(text) },
      });
      expect(await claim.isWokenBy(correct)).toBe(true);
      expect((await claim.step('checkClaim')).problem).toBeUndefined();
    },
  );

  test('because its account is for another provider names the provider', async () => {
    await claim.patch({ spec: { provider: 'Harvester', accountName: 'aws' } });
    expect((await claim.step('checkClaim')).problem).toEqual({
      reason: 'AccountNotFound',
      message: expect.stringContaining('no CloudAccount aws for Harvester'),
    });
  });

  test('is not woken by the rest of the fleet, nor by its own report', async () => {
    await claim.patch({ spec: { version: 'v1.30.0' } });
    await approve();
    const unrelated = async () => {
      await hub.addCluster('other');
      await hub.addAccount('closed', { allowedNamespaces: ['others'] });
      await claim.report({ state: 'Stalled', ...(await claim.step('checkClaim')).problem });
    };
    expect(await claim.isWokenBy(unrelated)).toBe(false);
    expect((await claim.read()).status).toMatchObject({ phase: 'Error', reason: 'ImageNotFound' });
  });

  test('has the same inputs whatever the order of lists', async () => {
    await Promise.all(['b', 'c'].map((name) => hub.addAccount(name)));
    expect(await claim.observe(hub.reversed)).toEqual(await claim.observe());
  });
});

test('a check is superseded if the inputs have changed since the pass began', async () => {
  const precondition = await claim.precondition();
  await hub.addAccount('second');
  await expect(claim.stepWith(precondition, 'checkClaim')).rejects.toThrow(Superseded);
});

test("a neighbour's new cluster interrupts a claim's checks only if it leaves no room", async () => {
  await limitTo({ clusters: 2 });
  await approve();
  expect(await claim.isWokenBy(() => hub.addCluster('first'))).toBe(false);
  expect(await claim.isWokenBy(() => hub.addCluster('second'))).toBe(true);
  expect(await claim.isWokenBy(() => hub.addCluster('third'))).toBe(true);
  expect((await claim.step('checkClaim')).problem.message).toContain('would make it 4');
});

test('autoApprove is on only within the limits that ask for it', async () => {
  expect(await claim.step('checkClaim')).toEqual({ isAutoApproveOn: false });
  await limitTo({ machines: 2, autoApprove: true });
  expect(await claim.step('checkClaim')).toEqual({ isAutoApproveOn: true });
  await limitTo({ machines: 1, autoApprove: true });
  expect((await claim.step('checkClaim')).isAutoApproveOn).toBeUndefined();
});

describe('a claim with a cluster', () => {
  let clusterId;
  beforeEach(async () => {
    await approve();
    clusterId = await claim.step('createCluster');
    await claim.report({
      ...says('Progressing', 'Starting'),
      details: { phase: 'Approved', clusterId },
    });
  });

  test('never gets a second one, even after the first is deleted', async () => {
    await expect(claim.step('createCluster')).rejects.toThrow(Superseded);
    await hub.client.delete(provisionedClusters, inTeam('dev'));
    expect(await claim.inputs()).toMatchObject({ isClusterDeleted: true });
    await expect(claim.step('createCluster')).rejects.toThrow(Superseded);
  });

  test("is woken by the cluster's progress, which it reads in a step and not from its inputs", async () => {
    const launching = says('Progressing', 'Launching', 'Launching 2 machines');
    expect(await claim.isWokenBy(() => hub.clusterSays('dev', launching))).toBe(true);
    const lastError = 'throttled';
    expect(await claim.isWokenBy(() => hub.patchCluster('dev', { status: { lastError } }))).toBe(
      true,
    );
    expect(await claim.step('readClusterProgress')).toEqual({ report: launching, lastError });
    expect(JSON.stringify(await claim.inputs())).not.toMatch(/Launching|throttled/);
  });

  test("is not woken by the cluster's health checks, nor by its account", async () => {
    const unrelated = async () => {
      await hub.patchCluster('dev', {
        status: { checkedAt: '2026-01-01T00:00:00Z', readyNodes: 2 },
      });
      await limitTo({ clusters: 1 });
    };
    expect(await claim.isWokenBy(unrelated)).toBe(false);
  });

  test('knows whether the cluster has nodes, and whether it matches the spec', async () => {
    expect((await claim.inputs()).cluster).toMatchObject({
      id: clusterId,
      hasNodes: false,
      matchesSpec: true,
    });
    await hub.patchCluster('dev', { status: { machines: [{ phase: 'Joined' }] } });
    await claim.patch({ spec: { workerNum: 2 } });
    expect((await claim.inputs()).cluster).toMatchObject({ hasNodes: true, matchesSpec: false });
  });

  test('discards it only while its build is unfinished', async () => {
    await hub.annotateCluster('dev', { 'slipway.dev/built-at': '2026-01-01T00:00:00Z' });
    await expect(claim.step('discardUnfinishedCluster')).rejects.toThrow(Superseded);
    await hub.annotateCluster('dev', { 'slipway.dev/built-at': null });
    await claim.step('discardUnfinishedCluster');
    expect(await hub.cluster('dev')).toBeUndefined();
  });
});

describe('the approval of a claim', () => {
  const decision = async () => (await claim.inputs()).decision;

  test('outlasts an error, but not an edit', async () => {
    await approve();
    await claim.report(says('Stalled', 'ImageNotFound'));
    expect(await decision()).toBe('Approved');
    await claim.patch({ spec: { workerNum: 2 } });
    expect(await decision()).toBe('Undecided');
  });

  test('is withdrawn if it was given on another hub', async () => {
    await approve();
    await claim.report(says('Progressing', 'Checking'));
    await claim.report(foreignApprovalReport('from elsewhere'));
    expect(await claim.inputs()).toMatchObject({ decision: 'Undecided', needsApprover: true });
  });

  test("is asked for again when a rejected claim is edited, and until then the approver's text is kept", async () => {
    await claim.patch({ status: { phase: 'Rejected', reason: 'too old' } });
    await claim.report({ ...says('NotReady', 'Rejected'), details: { phase: 'Rejected' } });
    expect(await claim.inputs()).toEqual({ decision: 'Rejected', rejectionReason: 'too old' });
    await claim.patch({ spec: { workerNum: 2 } });
    expect(await decision()).toBe('Undecided');
  });
});

const FAILED = says('Stalled', 'QuotaExceeded', 'no quota');

test.each([
  ['has not reported yet', {}, {}, 'Approved', 'Starting to build the cluster'],
  [
    'retries a step',
    {},
    { report: { ...FAILED, state: 'Progressing' }, lastError: 'throttled' },
    'Approved',
    'no quota; retrying after: throttled',
  ],
  [
    'is paused',
    {},
    { report: { ...FAILED, state: 'Paused' } },
    'Approved',
    'resume provisionedcluster/dev',
  ],
  ['has failed to build', {}, { report: FAILED }, 'Error', 'no quota'],
  ['has stalled after its build', { isBuilt: true }, { report: FAILED }, 'Approved', 'no quota'],
  ['has stalled in its deletion', { isDeleting: true }, { report: FAILED }, 'Approved', 'no quota'],
])('a claim reports on a cluster that %s', (_when, cluster, progress, phase, text) => {
  expect(clusterProgressReport({ id: 'id', name: 'dev', ...cluster, ...progress })).toMatchObject({
    message: expect.stringContaining(text),
    details: { phase, clusterId: 'id' },
  });
});
