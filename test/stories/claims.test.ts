// A team claims a cluster, an approver decides, and Slipway builds it.
import { expect, test } from 'vitest';
import { clusterClaims } from '../../src/api/cluster-claim.ts';
import { clusters } from '../../src/api/cluster.ts';
import { provisionedClusters } from '../../src/api/provisioned-cluster.ts';
import { connectToCluster } from '../support/clusters/built-clusters.ts';
import {
  fetchClaimedCluster,
  decide,
  deleteCluster,
  editClaim,
  untilBuilt,
} from '../support/clusters/claims.ts';
import { newTeamForTest } from '../support/clusters/teams.ts';
import { platformFixtures } from '../support/providers/fixtures.ts';
import { needsVcenter } from '../support/providers/vsphere.ts';
import {
  eventually,
  hub,
  keyOf,
  slipwayOk,
  untilStatus,
  userWithRole,
  withCondition,
} from '../support/sandbox/sandbox.ts';

test.for(['AWS', 'vSphere', 'Harvester'])(
  'an approved claim becomes a member on %s, and its deletion leaves nothing behind',
  async (provider, context) => {
    if (provider === 'vSphere') needsVcenter(context);
    const team = await newTeamForTest({}, provider);
    const before = await platformFixtures[provider].listResources(team);

    const claim = await team.claim({ version: 'v1.34.3', masterNum: 1, workerNum: 1 });
    await untilStatus(clusterClaims, claim, { phase: 'Awaiting' });
    await decide(claim, 'Approved');
    const dev = await connectToCluster(await untilBuilt(claim));
    await dev.expectSettled({ version: 'v1.34.3', masterNum: 1, workerNum: 1 });
    const member = { metadata: { name: `dev.${team.namespace}` } };
    await untilStatus(clusters, member, { state: 'Approved', readyNodeCount: 2 });
    expect(await platformFixtures[provider].listResources(team)).not.toEqual(before);

    await expect(hub.delete(provisionedClusters, dev.key), 'unconfirmed').rejects.toMatchObject({
      code: 403,
    });
    await deleteCluster(dev);
    await untilStatus(clusterClaims, claim, { phase: 'Cluster Deleted' });
    await eventually(async () =>
      expect(await platformFixtures[provider].listResources(team)).toEqual(before),
    );
    expect(await hub.get(clusters, member.metadata)).toBeUndefined();
  },
);

test('a requester cannot approve a claim, a rejection says why, and an edit asks again', async () => {
  const team = await newTeamForTest();
  const requester = await userWithRole('slipway-requester', team.namespace);
  const claim = await team.claim({ workerNum: 9 }, requester);
  await untilStatus(clusterClaims, claim, { phase: 'Awaiting' });
  await expect(decide(claim, 'Approved', requester.client)).rejects.toMatchObject({ code: 403 });

  await slipwayOk('reject', 'clusterclaim/request', '-n', team.namespace, '--reason', 'too big');
  await untilStatus(clusterClaims, claim, { phase: 'Rejected', reason: 'too big' });

  await editClaim(claim, { workerNum: 2 });
  await untilStatus(clusterClaims, claim, { phase: 'Awaiting' });
  expect(team.gate.calls, 'the calls to AWS').toEqual([]);
  await hub.delete(clusterClaims, keyOf(claim));
});

test('an approved claim for a version that has no image stalls, and nothing is made', async () => {
  const team = await newTeamForTest();
  const before = await platformFixtures.AWS.listResources(team);
  const claim = await decide(await team.claim({ version: 'v1.30.0' }), 'Approved');
  await untilStatus(clusterClaims, claim, {
    phase: 'Error',
    reason: 'ImageNotFound',
    ...withCondition('Stalled'),
  });
  expect(await fetchClaimedCluster(claim)).toBeUndefined();
  expect(await platformFixtures.AWS.listResources(team)).toEqual(before);
  await hub.delete(clusterClaims, keyOf(claim));
});
