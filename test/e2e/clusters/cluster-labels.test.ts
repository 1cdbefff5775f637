import { expect, test } from 'vitest';
import { approvals } from '../../../src/api/approval.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { connectToCluster } from '../../support/clusters/built-clusters.ts';
import { decide, untilBuilt } from '../../support/clusters/claims.ts';
import { newTeamForTest } from '../../support/clusters/teams.ts';
import { eventually, hub, untilStatus } from '../../support/sandbox/sandbox.ts';

test("a claim's labels reach its Cluster, change by an update claim, and leave an administrator's alone", async () => {
  const team = await newTeamForTest({ registration: { labels: { wave: 'late' } } });
  const claim = await team.claim({
    clusterLabels: { cost: 'a', owner: 'search', wave: 'early', zone: 'one' },
  });
  await untilStatus(clusterClaims, claim, {
    phase: 'Awaiting',
    message: expect.stringContaining('does not let claims set the label cost (allowed: none)'),
  });
  await eventually(async () => {
    const [approval] = await hub.list(approvals, { namespace: team.namespace });
    expect(approval.spec.summary).toContain(
      'the labels cost=a, owner=search, wave=early, zone=one',
    );
  });

  await team.editAccount({
    allowedClusterLabels: Object.keys(claim.spec.clusterLabels).map((key) => ({ key })),
  });
  await untilStatus(clusterClaims, claim, { message: 'Waiting for approval' });
  const dev = await connectToCluster(await untilBuilt(await decide(claim, 'Approved')));
  const member = { name: `dev.${team.namespace}` };
  const ownLabels = async () =>
    Object.fromEntries(
      Object.entries((await hub.get(clusters, member)).metadata.labels).filter(
        ([key]) => !key.startsWith('slipway.dev/'),
      ),
    );
  expect(await ownLabels()).toEqual(claim.spec.clusterLabels);

  await hub.patch(clusters, member, { metadata: { labels: { audit: 'yes', zone: 'two' } } });
  // A restore loses the record of which fields Slipway has applied.
  await hub.patch(clusters, member, { metadata: { managedFields: [{}] } });
  await dev.update({ updatedClusterLabels: { cost: 'b', zone: 'one' } });
  expect(await ownLabels()).toEqual({ audit: 'yes', cost: 'b', wave: 'late', zone: 'two' });

  await dev.update({ updatedClusterLabels: {} });
  expect(await ownLabels()).toEqual({ audit: 'yes', wave: 'late', zone: 'two' });
});
