import {
  BALANCER_HEALTH_CHECK,
  cloudProviderRequestOf,
  endpointHostOf,
  inlinePoolOf,
  manifestsKeyOf,
  type HarvesterCluster,
} from '../../api/harvester-cluster.ts';
import { harvesterMachines, type HarvesterMachine } from '../../api/harvester-machine.ts';
import { CLOUD_PROVIDER_RIGHTS } from '../../api/harvester-rights.ts';
import { digest } from '../../common/digest.ts';
import {
  configMapVersions,
  fetchResourceVersion,
  secretVersions,
  type ObjectReader,
} from '../../runtime/readers.ts';
import { capi, fetchCapiOwner } from '../contract.ts';
import { pauseInputsOf, type PauseInputs } from '../pause.ts';

export interface HarvesterClusterInputs extends PauseInputs {
  /** A Cluster of Cluster API owns the object. */
  isOwned: boolean;
  hasEndpoint: boolean;
  hasInlinePool: boolean;
  hasVmPools: boolean;
  wantsCloudProviderConfig: boolean;
  /** The failure domains are listed again whenever this number changes. */
  controlPlaneVms: number;
  /** The resource version of the identity Secret, so that a correction wakes the workflow. */
  identityVersion?: string;
  /** The same for the ConfigMap that `updateCloudProviderConfig` names. */
  manifestsVersion?: string;
  /** A digest of the rights that this release gives to a cloud provider. Its credentials outlive `updateCloudProviderConfig`. */
  rightsDigest: string;
  healthCheck: typeof BALANCER_HEALTH_CHECK;
}

export async function readHarvesterClusterInputs(
  cluster: HarvesterCluster,
  hub: ObjectReader,
): Promise<HarvesterClusterInputs> {
  const { metadata, spec } = cluster;
  const { owner } = await fetchCapiOwner(cluster, 'Cluster', hub);
  const machines = owner
    ? await hub.list(harvesterMachines, { namespace: metadata.namespace })
    : [];
  const request = cloudProviderRequestOf(spec);
  return {
    ...pauseInputsOf(cluster, owner),
    isOwned: owner !== undefined,
    hasEndpoint: endpointHostOf(spec) !== undefined,
    hasInlinePool: inlinePoolOf(spec) !== undefined,
    hasVmPools: spec.vmNetworkConfig !== undefined,
    wantsCloudProviderConfig: request !== undefined,
    controlPlaneVms: machines.filter((machine) => isControlPlaneVm(machine, owner?.metadata.name))
      .length,
    identityVersion: await fetchResourceVersion(hub, secretVersions, spec.identitySecret),
    manifestsVersion:
      request && (await fetchResourceVersion(hub, configMapVersions, manifestsKeyOf(request))),
    rightsDigest: digest(CLOUD_PROVIDER_RIGHTS),
    healthCheck: BALANCER_HEALTH_CHECK,
  };
}

const isControlPlaneVm = (
  { metadata: { labels = {} }, spec }: HarvesterMachine,
  clusterName: string | undefined,
): boolean =>
  Boolean(spec.providerID) &&
  capi.controlPlane in labels &&
  labels[capi.clusterName] === clusterName;
