// Objects come back from a backup, with new UIDs and without their status.
import { afterEach, expect, test } from 'vitest';
import { clusterClaims } from '../../src/api/cluster-claim.ts';
import { clusters } from '../../src/api/cluster.ts';
import { distributions } from '../../src/api/distribution.ts';
import { provisionedClusters } from '../../src/api/provisioned-cluster.ts';
import { buildCluster } from '../support/clusters/built-clusters.ts';
import { newTeamForTest } from '../support/clusters/teams.ts';
import { createDistribution, removeDeliveries, web } from '../support/delivery/deliveries.ts';
import { to } from '../support/delivery/distributions.ts';
import { backUp, backUpCopyOf } from '../support/sandbox/backups.ts';
import { untilStatus, withCondition } from '../support/sandbox/sandbox.ts';

afterEach(removeDeliveries);

test('a restored claim finds its cluster again, with the same machines and no second approval', async () => {
  const team = await newTeamForTest({}, 'Harvester');
  const dev = await buildCluster(team, { version: 'v1.34.3' });
  const machineIds = async () => (await dev.machines()).map(({ providerID }) => providerID);
  const before = await machineIds();

  const claim = await backUp(clusterClaims, { namespace: team.namespace, name: 'request' });
  const backup = [
    claim,
    await backUpCopyOf(clusterClaims, claim.saved),
    await backUp(provisionedClusters, dev.key),
    await backUp(clusters, { name: `dev.${team.namespace}` }),
  ];
  for (const object of backup) await object.lose();
  for (const object of backup) await object.restore();

  await untilStatus(clusterClaims, claim.saved, { phase: 'Approved', ...withCondition('Ready') });
  await dev.expectSettled({ version: 'v1.34.3', masterNum: 1, workerNum: 1 });
  expect(await machineIds()).toEqual(before);
});

test('a restored Distribution takes its copies back without changing them', async () => {
  const shop = await createDistribution({ resource: web(), targets: to('member-1', 'member-2') });
  await shop.until({ phase: 'Ready' });
  const copies = () => shop.onMembers(({ metadata }) => [metadata.uid, metadata.generation]);
  const before = await copies();

  const backup = await backUp(distributions, shop.key);
  await backup.lose();
  await backup.restore();

  await shop.until({ phase: 'Ready' });
  expect(await copies()).toEqual(before);
});
