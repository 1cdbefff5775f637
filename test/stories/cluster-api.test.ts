// Slipway is Cluster API's infrastructure provider for Harvester. The test plays Cluster API's part.
import { beforeAll, expect, test } from 'vitest';
import { loadBalancers, virtualMachines } from '../../activities/providers/harvester/resources.ts';
import { harvesterClusters } from '../../src/api/harvester-cluster.ts';
import { harvesterMachines } from '../../src/api/harvester-machine.ts';
import {
  installClusterApi,
  newCapiFixture,
  deleteAndWait,
  untilCondition,
} from '../support/cluster-api/cluster-api.ts';
import { harvester, listHarvesterObjects } from '../support/providers/harvester.ts';
import { eventually, keyOf } from '../support/sandbox/sandbox.ts';

beforeAll(() => installClusterApi('v1beta2'));

test('a HarvesterCluster gets an endpoint, a HarvesterMachine gets a VM, and both are removed again', async (context) => {
  const fixture = await newCapiFixture('v1beta2', context);
  const { namespace } = fixture;

  const cluster = await fixture.provision();
  const [balancer] = await harvester.list(loadBalancers, { namespace });
  expect(cluster.spec.controlPlaneEndpoint).toEqual({ host: balancer.status.address, port: 6443 });

  const added = await fixture.addMachine('cp-0', {}, { isControlPlane: true });
  const machine = await untilCondition(harvesterMachines, added, 'Ready');
  const vm = await harvester.get(virtualMachines, keyOf(machine));
  expect(machine.spec.providerID).toBe(`harvester://${vm.metadata.uid}`);

  await deleteAndWait(harvesterMachines, machine);
  await deleteAndWait(harvesterClusters, cluster);
  await eventually(async () => expect(await listHarvesterObjects(namespace)).toEqual([]));
});
