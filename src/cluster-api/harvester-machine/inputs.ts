import type { HarvesterMachine } from '../../api/harvester-machine.ts';
import type { VmNetworkConfig } from '../../api/harvester-network.ts';
import { ownerKubeconfigName } from '../../api/names.ts';
import { fetchResourceVersion, secretVersions, type ObjectReader } from '../../runtime/readers.ts';
import { hasInfrastructure } from '../contract.ts';
import { pauseInputsOf, type PauseInputs } from '../pause.ts';
import { fetchRelatedObjects } from './related-objects.ts';

interface CommonInputs extends PauseInputs {
  /** The name of the Machine of Cluster API that owns the object. */
  ownerName?: string;
  /** The resource version of the identity Secret, so that a correction wakes the workflow. */
  identityVersion?: string;
}

export interface InputsBeforeVm extends CommonInputs {
  hasVm: false;
  /** The name of the owner's Cluster, if that exists. */
  clusterName?: string;
  hasHarvesterCluster: boolean;
  isInfrastructureReady: boolean;
  bootstrapSecretName?: string;
  /** The resource version of that Secret, if it exists. */
  bootstrapSecretVersion?: string;
  failureDomain?: string;
  /** The cluster's `vmNetworkConfig`, so that a correction wakes the workflow. */
  vmNetworkConfig?: VmNetworkConfig;
}

/** Once the VM exists, a change to what it was created from wakes nothing. */
export interface InputsWithVm extends CommonInputs {
  hasVm: true;
  /** The cluster has a kubeconfig, and Cluster API has not found the machine's Node there. */
  lacksNode: boolean;
}

export type HarvesterMachineInputs = InputsBeforeVm | InputsWithVm;

export async function readHarvesterMachineInputs(
  machine: HarvesterMachine,
  hub: ObjectReader,
): Promise<HarvesterMachineInputs> {
  const { owner, cluster, harvesterCluster, location } = await fetchRelatedObjects(machine, hub);
  const fetchSecretVersion = (name: string): Promise<string | undefined> =>
    fetchResourceVersion(hub, secretVersions, { namespace: machine.metadata.namespace, name });
  const common: CommonInputs = {
    ...pauseInputsOf(machine, cluster),
    ownerName: owner?.metadata.name,
    identityVersion:
      location && (await fetchResourceVersion(hub, secretVersions, location.identitySecret)),
  };
  if (machine.spec.providerID && location) {
    const lacksNode =
      cluster !== undefined &&
      !owner?.status?.nodeRef &&
      (await fetchSecretVersion(ownerKubeconfigName(cluster.metadata.name))) !== undefined;
    return { ...common, hasVm: true, lacksNode };
  }
  const bootstrapSecretName = owner?.spec?.bootstrap?.dataSecretName;
  return {
    ...common,
    hasVm: false,
    clusterName: cluster?.metadata.name,
    hasHarvesterCluster: harvesterCluster !== undefined,
    isInfrastructureReady: cluster !== undefined && hasInfrastructure(cluster),
    bootstrapSecretName,
    bootstrapSecretVersion: bootstrapSecretName
      ? await fetchSecretVersion(bootstrapSecretName)
      : undefined,
    failureDomain: owner?.spec?.failureDomain,
    vmNetworkConfig: harvesterCluster?.spec.vmNetworkConfig,
  };
}
