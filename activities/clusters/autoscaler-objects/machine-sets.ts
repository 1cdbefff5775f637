// Writes the MachineSets of a cluster.
import {
  autoscalerNamespaceOf,
  machineObjects,
  machineSets,
  type MachineSet,
} from '../../../src/api/autoscaler.ts';
import type { ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import { planMachineSets, type PoolState } from '../../../src/clusters/autoscaling/machine-sets.ts';
import { autoscaledPoolsOf } from '../../../src/clusters/autoscaling/settings.ts';
import { digest } from '../../../src/common/digest.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import { removeMachineObject } from './machine-objects.ts';

/**
 * Returns the pool's MachineSets as they are stored. Each write is conditional, so the autoscaler
 * either lowered a count before the hold, and the result shows that, or it is refused.
 */
export const writeMachineSets = (
  hub: KubeClient,
  state: Omit<PoolState, 'existing'>,
): Promise<MachineSet[]> =>
  retryOnConflict(async () => {
    const namespace = autoscalerNamespaceOf(state.cluster.spec);
    const all = await hub.list(machineSets, { namespace });
    const existing = all.filter(({ spec }) => spec.pool === state.pool.name);
    const stored: MachineSet[] = [];
    for (const wanted of planMachineSets({ ...state, existing })) {
      const before = existing.find(({ metadata }) => metadata.name === wanted.metadata.name);
      if (!before) stored.push(await hub.create(machineSets, wanted));
      else if (digest(before) === digest({ ...before, ...wanted })) stored.push(before);
      else stored.push(await hub.replace(machineSets, wanted));
    }
    for (const { metadata } of existing) {
      if (!stored.some((set) => set.metadata.name === metadata.name)) {
        await hub.delete(machineSets, metadata);
      }
    }
    return stored;
  });

/** Deletes the MachineSets of pools that no longer autoscale, and all of them if they come from a backup. */
export async function deleteOutdatedMachineSets(
  hub: KubeClient,
  cluster: ProvisionedCluster,
): Promise<void> {
  const sets = await hub.list(machineSets, { namespace: autoscalerNamespaceOf(cluster.spec) });
  if (sets.some(({ spec }) => spec.clusterUID !== cluster.metadata.uid)) {
    return forgetScaleRequests(hub, cluster);
  }
  const pools = autoscaledPoolsOf(cluster.spec).map(({ name }) => name);
  for (const { metadata, spec } of sets) {
    if (!pools.includes(spec.pool)) await hub.delete(machineSets, metadata);
  }
}

/** After a restore of the hub. The next health check starts from the machines that the cluster has. */
export async function forgetScaleRequests(
  hub: KubeClient,
  { spec }: ProvisionedCluster,
): Promise<void> {
  if (autoscaledPoolsOf(spec).length === 0) return;
  const namespace = autoscalerNamespaceOf(spec);
  // The Machines go first, because only the MachineSets show that they are out of date.
  for (const object of await hub.list(machineObjects, { namespace })) {
    await removeMachineObject(hub, object);
  }
  for (const { metadata } of await hub.list(machineSets, { namespace })) {
    await hub.delete(machineSets, metadata);
  }
}
