// What a health check and the watcher both read about a cluster's autoscaler. If their digests differ, the cluster is woken.
import {
  AUTOSCALER_NAME,
  autoscalerNamespaceOf,
  machineObjects,
  machineSets,
  type MachineObject,
  type MachineSet,
} from '../../api/autoscaler.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { digest } from '../../common/digest.ts';
import { deployments } from '../../kube/builtin.ts';
import { ignoring } from '../../kube/errors.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { deploymentHealthOf, type DeploymentHealth } from './deployment.ts';
import { isUnwanted } from './requests.ts';
import { autoscaledPoolsOf, fetchAutoscalerSettings, type AutoscalerSettings } from './settings.ts';

export interface AutoscalerObservation {
  settings: AutoscalerSettings | undefined;
  sets: readonly MachineSet[];
  objects: readonly MachineObject[];
  /** Undefined if there is no Deployment, or if Slipway may not read it. */
  health: DeploymentHealth | undefined;
}

export const digestOfObservation = (
  { status }: ProvisionedCluster,
  { settings, sets, objects, health }: AutoscalerObservation,
): string =>
  digest({
    settings,
    counts: Object.fromEntries(sets.map(({ metadata, spec }) => [metadata.name, spec.replicas])),
    unwanted: objects
      .filter(isUnwanted)
      .map(({ metadata }) => metadata.name)
      .sort(),
    state: health?.state,
    // The autoscaler's credential is rotated with the hub's.
    hubUser: status?.credentials?.hub?.user,
  });

export async function fetchDeploymentHealth(
  namespace: string,
  hub: ObjectReader,
): Promise<DeploymentHealth | undefined> {
  const deployment = await hub
    .get(deployments, { namespace, name: AUTOSCALER_NAME })
    .catch(ignoring(403));
  return deployment && deploymentHealthOf(deployment);
}

/** A fingerprint of what has changed since the last health check, if anything has. */
export async function findAutoscalerChange(
  cluster: ProvisionedCluster,
  hub: ObjectReader,
): Promise<string | undefined> {
  const { spec, status = {} } = cluster;
  // Nothing is scaled during an outage, and its end wakes the cluster anyway.
  if (autoscaledPoolsOf(spec).length === 0 || status.readyNodes === undefined) return undefined;
  const namespace = autoscalerNamespaceOf(spec);
  const settings = await fetchAutoscalerSettings(spec, hub);
  const sets = await hub.list(machineSets, { namespace });
  const observed = digestOfObservation(cluster, {
    settings,
    sets,
    objects: await hub.list(machineObjects, { namespace }),
    // Without MachineSets, Slipway may have no rights in the namespace.
    health: sets.length > 0 ? await fetchDeploymentHealth(namespace, hub) : undefined,
  });
  const recorded = status.autoscaler?.observed;
  return observed === recorded ? undefined : `${recorded}/${observed}`;
}
