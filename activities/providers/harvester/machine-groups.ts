// What the masters, or the workers of one pool, are made from on Harvester.
import type { MachineGroup, ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import { poolOf } from '../../../src/clusters/pools/groups.ts';
import { Stalled } from '../../../src/common/failures.ts';
import type { GuestCluster } from './marks.ts';
import { checkTemplateAllowsZones, checkZonesExist } from './placement.ts';
import { resolveMachine, type ResolvedMachine } from './resolve.ts';
import type { HarvesterSession } from './session.ts';
import { machineTemplateOf, poolTemplateOf, type Templates } from './templates.ts';
import type { VmRequest } from './vm-manifest.ts';

/** A claimed cluster, its templates, and the Harvester that they are for. */
export interface TemplateScope {
  harvester: HarvesterSession;
  cluster: ProvisionedCluster;
  templates: Templates;
}

export const guestOf = ({ metadata, spec }: ProvisionedCluster): GuestCluster => ({
  id: spec.id,
  namespace: metadata.namespace,
  name: metadata.name,
  clusterName: spec.clusterName,
});

/** What the requests for all VMs of the group have in common. */
export const groupRequestOf = (
  { cluster, templates }: TemplateScope,
  group: MachineGroup,
): Omit<VmRequest, 'name' | 'owner'> => ({
  guest: guestOf(cluster),
  cloudProviderName: cluster.spec.id,
  cluster: templates.cluster,
  role: group.role,
  spec: machineTemplateOf(templates, group),
});

/** Looks up what the group's template names on Harvester. */
export async function resolveTemplate(
  { harvester, cluster: { metadata, spec }, templates }: TemplateScope,
  group: MachineGroup,
): Promise<ResolvedMachine> {
  const { role, pool } = group;
  if (poolOf(spec, group)?.harvester?.template && !poolTemplateOf(templates, pool)) {
    throw new Stalled(
      'TemplateNotFound',
      `ProvisionedCluster ${metadata.name} has no copy of the template of pool ${pool}; name the template in an update claim, or write its spec into spec.harvester.pools.${pool}`,
    );
  }
  const source = pool ? `template of pool ${pool}` : `${role}Template`;
  return resolveMachine(harvester, machineTemplateOf(templates, group)).catch((error: unknown) => {
    throw error instanceof Stalled
      ? new Stalled(error.reason, `for the ${source}: ${error.message}`)
      : error;
  });
}

export async function findImage(scope: TemplateScope, group: MachineGroup): Promise<string> {
  const {
    cluster: { metadata },
    templates,
  } = scope;
  const image = (await resolveTemplate(scope, group)).disks.find((disk) => disk.image)?.image;
  if (image) return image;
  const field = poolTemplateOf(templates, group.pool) ? `pools.${group.pool}` : group.role;
  throw new Stalled(
    'InvalidTemplate',
    `spec.harvester.${field} of ProvisionedCluster ${metadata.name} has nothing to boot from; add a volume of volumeType image`,
  );
}

export async function checkPoolZones(
  { harvester, cluster: { spec }, templates }: TemplateScope,
  group: MachineGroup,
): Promise<void> {
  const pool = poolOf(spec, group);
  if (!pool) return;
  checkTemplateAllowsZones(pool, machineTemplateOf(templates, group));
  await checkZonesExist(harvester, pool);
}
