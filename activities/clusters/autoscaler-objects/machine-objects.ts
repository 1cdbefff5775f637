// Keeps a Machine on the hub for each machine of an autoscaled pool.
import { log } from '@temporalio/activity';
import {
  autoscalerNamespaceOf,
  MACHINE_SET_LABEL,
  machineObjects,
  machineSets,
  RETIRING_FINALIZER,
  type MachineObject,
  type MachineSet,
} from '../../../src/api/autoscaler.ts';
import {
  provisionedClusters,
  type Machine,
  type ProvisionedCluster,
} from '../../../src/api/provisioned-cluster.ts';
import { isMachineOf } from '../../../src/clusters/autoscaling/machine-sets.ts';
import { isUnwanted } from '../../../src/clusters/autoscaling/requests.ts';
import { isDiscarded } from '../../../src/clusters/maintenance/machines.ts';
import { poolOf } from '../../../src/clusters/pools/groups.ts';
import { messageOf } from '../../../src/common/failures.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { releaseMachineObject } from './namespace.ts';

interface Mirror {
  hub: KubeClient;
  sets: readonly MachineSet[];
}

/** Makes the Machines match `machines`, which are all of the cluster's. */
export async function mirrorMachines(
  mirror: Mirror,
  machines: readonly Machine[],
  objects: readonly MachineObject[],
): Promise<void> {
  const left = new Map(objects.map((object) => [object.metadata.name, object]));
  for (const machine of machines) {
    await mirrorMachine(mirror, machine, left.get(machine.name));
    left.delete(machine.name);
  }
  for (const object of left.values()) await removeMachineObject(mirror.hub, object);
}

/**
 * For a step that has changed one machine. The autoscaler takes a Node that no Machine names to be
 * outside its groups, so it must not have to wait for the next health check. Never fails: that check
 * tries again, and reports the cause.
 */
export async function showMachineToAutoscaler(
  { hub, cluster }: { hub: KubeClient; cluster: ProvisionedCluster },
  stepMachine: Machine,
  { hasNode = false } = {},
): Promise<void> {
  if (!poolOf(cluster.spec, stepMachine)?.autoscale) return;
  const { name } = stepMachine;
  const namespace = autoscalerNamespaceOf(cluster.spec);
  try {
    const sets = await hub.list(machineSets, { namespace });
    const object = await hub.get(machineObjects, { namespace, name });
    const { status } = (await hub.get(provisionedClusters, cluster.metadata)) ?? {};
    const machine = status?.machines?.find((each) => each.name === name);
    if (machine) await mirrorMachine({ hub, sets }, machine, object, hasNode);
    else if (object) await removeMachineObject(hub, object);
  } catch (error) {
    log.warn('a Machine was not updated', { namespace, name, error: messageOf(error) });
  }
}

async function mirrorMachine(
  { hub, sets }: Mirror,
  machine: Machine,
  found: MachineObject | undefined,
  hasNode = false,
): Promise<void> {
  const set = sets.find((each) => isMachineOf(each, machine));
  if (!set) return found && removeMachineObject(hub, found);
  const isRetiring = machine.phase === 'Draining' || isDiscarded(machine);
  let before = found;
  if (found?.metadata.deletionTimestamp) {
    // If its drain was given up, a new Machine would forget that the autoscaler named this machine.
    if (isRetiring || isUnwanted(found)) return;
    await removeMachineObject(hub, found);
    before = undefined;
  }

  const { name, providerID, nodeName, phase } = machine;
  const isNode = hasNode || phase === 'Joined' || phase === 'Draining' || before?.status?.nodeRef;
  const nodeRef = isNode && nodeName ? { kind: 'Node', name: nodeName } : undefined;
  const { namespace, name: setName, uid } = set.metadata;
  const isCurrent =
    before?.metadata.ownerReferences?.[0]?.uid === uid &&
    before?.spec.providerID === providerID &&
    before?.status?.nodeRef?.name === nodeRef?.name;
  if (isCurrent && !isRetiring) return;
  const { apiVersion, kind } = machineSets;
  const { metadata } = await hub.apply(machineObjects, {
    metadata: {
      namespace,
      name,
      labels: { [MACHINE_SET_LABEL]: setName },
      ownerReferences: [{ apiVersion, kind, name: setName, uid, controller: true }],
      finalizers: isRetiring ? [RETIRING_FINALIZER] : undefined,
    },
    spec: { providerID },
    status: nodeRef && { nodeRef },
  });
  if (isRetiring) await hub.delete(machineObjects, metadata);
}

export async function removeMachineObject(hub: KubeClient, object: MachineObject): Promise<void> {
  await releaseMachineObject(hub, object);
  if (!object.metadata.deletionTimestamp) await hub.delete(machineObjects, object.metadata);
}
