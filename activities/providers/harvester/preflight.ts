// Checks that Harvester can hold a claimed cluster, before anything is made or changed.
import { cloudProviderRequestOf } from '../../../src/api/harvester-cluster.ts';
import {
  boundsOf,
  DEFAULT_WORKERS,
  groupOfPool,
  groupsOf,
  MASTERS,
} from '../../../src/clusters/pools/groups.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { machinesNeeded } from '../capacity.ts';
import type { ProviderInput } from '../contract.ts';
import { checkEnoughAddresses } from './address-capacity.ts';
import { readManifests } from './cloud-provider.ts';
import { findServerForGuests } from './guest-server.ts';
import {
  checkPoolZones,
  findImage,
  groupRequestOf,
  resolveTemplate,
  type TemplateScope,
} from './machine-groups.ts';
import { checkNoNeighbours } from './neighbours.ts';
import { checkBalancerPool } from './pools.ts';
import { checkAvailable, fetchHarvesterId } from './session.ts';

/** Returns the masters' image. */
export async function preflight(scope: TemplateScope & ProviderInput): Promise<string> {
  const { harvester, hub, cluster, account, templates } = scope;
  const { metadata, spec, status } = cluster;
  const cloudProvider = cloudProviderRequestOf(templates.cluster);
  const pools = (spec.workerPools ?? []).map(groupOfPool);

  await checkAvailable(harvester);
  if (!isBuilt(cluster)) {
    const occupant = {
      namespace: metadata.namespace,
      template: templates.cluster,
      platformID: await fetchHarvesterId(harvester),
      createdAt: metadata.creationTimestamp,
    };
    await checkNoNeighbours(occupant, account, hub);
  }
  await checkBalancerPool(harvester, templates.cluster);
  if (cloudProvider) await readManifests(harvester, cloudProvider);
  const image = await findImage(scope, MASTERS);
  await resolveTemplate(scope, DEFAULT_WORKERS);
  for (const group of pools) {
    await findImage(scope, group);
    await checkPoolZones(scope, group);
  }
  if (cloudProvider) await findServerForGuests(harvester);
  const hasGrowingPool = pools.some(
    (group) => boundsOf(spec, group).max > boundsOf(status ?? {}, group).max,
  );
  if (!isBuilt(cluster) || hasGrowingPool) {
    await checkEnoughAddresses(
      harvester,
      groupsOf(spec).map((group) => ({
        request: groupRequestOf(scope, group),
        count: machinesNeeded(cluster, group),
      })),
    );
  }
  return image;
}
