import { beforeEach, describe, expect, test } from 'vitest';
import {
  clusterClaimLifecycle,
  provisionedClusterLifecycle,
  updateClaimLifecycle,
} from '../../../activities/clusters/lifecycles.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { clusterUpdateClaims } from '../../../src/api/cluster-update-claim.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { inTeam, memoryHub, OLD, says } from './memory-hub.ts';

const ALLOWED = [{ key: 'env', values: ['test', 'staging'] }, { key: 'team' }];
const MEMBER = { name: 'dev.team' };
let hub;

beforeEach(async () => {
  hub = await memoryHub();
  await hub.editAccount({ allowedClusterLabels: ALLOWED });
});

describe('a claim with labels', () => {
  async function claimWith(clusterLabels) {
    await hub.client.create(clusterClaims, {
      metadata: inTeam('request'),
      spec: {
        clusterName: 'dev',
        version: OLD,
        provider: 'AWS',
        masterNum: 1,
        workerNum: 1,
        clusterLabels,
      },
    });
    return hub.objectOf(clusterClaimLifecycle, inTeam('request'));
  }

  test.each([
    [{ env: 'test', team: 'any' }, ALLOWED, undefined],
    [{ env: 'test' }, null, /set the label env \(allowed: none\)/],
    [{ tier: 'gold' }, ALLOWED, /set the label tier \(allowed: env, team\)/],
    [{ constructor: 'x' }, ALLOWED, /set the label constructor/],
    [{ env: 'prod' }, ALLOWED, /set the label env to "prod" \(allowed: test, staging\)/],
    [{ env: '' }, ALLOWED, /set the label env to ""/],
  ])('%j is checked against %j before approval', async (labels, allowedClusterLabels, cause) => {
    await hub.editAccount({
      allowedClusterLabels,
      limits: [{ namespaces: ['*'], autoApprove: true }],
    });
    const { problem, isAutoApproveOn } = await (await claimWith(labels)).step('checkClaim');
    expect(problem).toEqual(
      cause && { reason: 'LabelNotAllowed', message: expect.stringMatching(cause) },
    );
    expect(isAutoApproveOn).toBe(cause ? undefined : true);
  });

  test('gets no cluster if the account withdraws the label after the approval', async () => {
    const claim = await claimWith({ env: 'test' });
    await claim.patch({ status: { phase: 'Approved' } });
    await hub.editAccount({ allowedClusterLabels: null });
    await expect(claim.step('createCluster')).rejects.toThrow('set the label env');
    expect(await hub.client.list(provisionedClusters)).toEqual([]);
  });
});

describe('an update claim for labels', () => {
  const register = () => hub.objectOf(provisionedClusterLifecycle, inTeam('dev')).step('register');
  const labelMember = (labels) => hub.client.patch(clusters, MEMBER, { metadata: { labels } });

  async function request(updatedClusterLabels) {
    await hub.client.create(clusterUpdateClaims, {
      metadata: inTeam('change'),
      spec: { clusterName: 'dev', updatedClusterLabels },
    });
    const claim = hub.objectOf(updateClaimLifecycle, inTeam('change'));
    claim.check = () => claim.step('checkUpdateClaim');
    const details = { phase: 'Awaiting', current: (await claim.check()).current };
    await claim.report({ ...says('Progressing', 'AwaitingApproval'), details });
    return claim;
  }

  beforeEach(async () => {
    await hub.addCluster('dev', { clusterLabels: { env: 'test', team: 'search', tier: 'gold' } });
    await register();
  });

  test.each([
    [{ env: 'staging', tier: 'gold' }, undefined],
    [{ env: 'prod', tier: 'gold' }, expect.stringContaining('set the label env to "prod"')],
    [{ env: 'test', tier: 'silver' }, expect.stringContaining('set the label tier')],
    [{}, expect.stringContaining('remove the label tier')],
  ])('%j needs permission only for what it changes', async (labels, message) => {
    expect((await (await request(labels)).check()).problem?.message).toEqual(message);
  });

  test('replaces all labels, and is complete only when the Cluster has them', async () => {
    const claim = await request({ env: 'staging', tier: 'gold' });
    await claim.patch({ status: { phase: 'Approved' } });
    await claim.step('applyUpdateClaim');
    expect((await hub.cluster('dev')).spec.clusterLabels).toEqual({ env: 'staging', tier: 'gold' });
    expect((await claim.check()).progress.state).toBe('Progressing');

    await register();
    await hub.clusterSays('dev', says('Ready', 'Provisioned'));
    expect((await claim.check()).progress.reason).toBe('Completed');
    const { labels } = (await hub.client.get(clusters, MEMBER)).metadata;
    expect([labels.env, labels.team]).toEqual(['staging', undefined]);
  });

  test.each([
    [
      'in the spec',
      () => hub.patchCluster('dev', { spec: { clusterLabels: { team: 'ads' } } }),
      'Stale',
    ],
    ['on the Cluster', () => labelMember({ env: 'quarantine' }), 'LabelNotAllowed'],
  ])("does not undo an administrator's change %s", async (_where, change, reason) => {
    const claim = await request({ env: 'staging', team: 'search', tier: 'gold' });
    expect(await claim.isWokenBy(change)).toBe(true);
    expect((await claim.check()).problem.reason).toBe(reason);
  });
});
