import {
  harvesterClusters,
  type HarvesterCluster,
  type HarvesterLocation,
} from '../../api/harvester-cluster.ts';
import type { HarvesterMachine } from '../../api/harvester-machine.ts';
import { namespaced } from '../../kube/builtin.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { capi, fetchCapiOwner, type CapiCluster, type CapiMachine } from '../contract.ts';

/** The objects that a HarvesterMachine belongs to, as far as they exist. */
export interface RelatedObjects {
  owner?: CapiMachine;
  cluster?: CapiCluster;
  harvesterCluster?: HarvesterCluster;
  /** Where the VM is or will be. If the HarvesterCluster was deleted first, this comes from `status.home`. */
  location?: HarvesterLocation;
}

export async function fetchRelatedObjects(
  machine: HarvesterMachine,
  hub: ObjectReader,
): Promise<RelatedObjects> {
  const { namespace, labels } = machine.metadata;
  const { owner, apiVersion } = await fetchCapiOwner(machine, 'Machine', hub);
  const name =
    owner?.metadata.labels?.[capi.clusterName] ??
    owner?.spec?.clusterName ??
    labels?.[capi.clusterName];
  const cluster =
    apiVersion && name
      ? await hub.get(namespaced<CapiCluster>(apiVersion, 'Cluster'), { namespace, name })
      : undefined;
  const reference = cluster?.spec?.infrastructureRef?.name;
  const harvesterCluster = reference
    ? await hub.get(harvesterClusters, { namespace, name: reference })
    : undefined;
  const { identitySecret, targetNamespace } = harvesterCluster?.spec ?? {};
  const location =
    identitySecret && targetNamespace ? { identitySecret, targetNamespace } : machine.status?.home;
  return { owner, cluster, harvesterCluster, location };
}
