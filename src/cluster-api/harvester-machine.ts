import {
  harvesterClusters,
  type HarvesterCluster,
  type HarvesterLocation,
} from '../api/harvester-cluster.ts';
import { harvesterMachines, type HarvesterMachine } from '../api/harvester-machine.ts';
import { ownerKubeconfigName } from '../api/names.ts';
import type { Report } from '../api/status.ts';
import { namespaced } from '../kube/builtin.ts';
import type { Lifecycle } from '../runtime/lifecycle.ts';
import { secretVersions, fetchResourceVersion, type ObjectReader } from '../runtime/readers.ts';
import {
  capi,
  hasInfrastructure,
  lastProviderReport,
  ownerOf,
  pauseOf,
  providerConditions,
  spellingsOf,
  type CapiCluster,
  type CapiMachine,
  type Verdict,
} from './contract.ts';

export interface HarvesterMachineInputs {
  isOwned: boolean;
  pause?: string;
  hasVm: boolean;
  /** What must happen before its VM can be made. */
  gate?: Pick<Report, 'reason' | 'message'>;
  /** Its cluster has a kubeconfig, and Cluster API has not found its Node there. */
  lacksNode?: boolean;
  versions: (string | undefined)[];
}

export interface HarvesterMachineDetails {
  addresses: string[];
}

/** The objects around a machine, as far as they exist. */
export interface Family {
  owner?: CapiMachine;
  cluster?: CapiCluster;
  harvesterCluster?: HarvesterCluster;
  /** Where its VM is or will be. It outlasts the others, which a deletion may not have. */
  home?: HarvesterLocation;
}

const BEFORE_INFRASTRUCTURE = ['WaitingForOwner', 'WaitingForCluster'];

export const harvesterMachineLifecycle: Lifecycle<
  HarvesterMachine,
  HarvesterMachineInputs,
  HarvesterMachineDetails
> = {
  kind: harvesterMachines,
  finalizers: spellingsOf('harvestermachine.infrastructure.cluster.x-k8s.io'),
  needsNoFinalizer: ({ isOwned }) => !isOwned,
  pauseReason: ({ pause }) => pause,

  async readInputs(machine, hub) {
    const { namespace } = machine.metadata;
    const family = await familyOf(machine, hub);
    const { owner, cluster, home } = family;
    const secretVersion = (name = ''): Promise<string | undefined> =>
      fetchResourceVersion(hub, secretVersions, { namespace, name });
    const common = { isOwned: owner !== undefined, pause: pauseOf(machine, cluster) };
    const identity = home && (await fetchResourceVersion(hub, secretVersions, home.identitySecret));
    if (machine.spec.providerID && home) {
      const kubeconfig =
        cluster && !owner?.status?.nodeRef
          ? await secretVersion(ownerKubeconfigName(cluster.metadata.name))
          : undefined;
      return { ...common, hasVm: true, lacksNode: kubeconfig !== undefined, versions: [identity] };
    }
    const bootstrap = await secretVersion(owner?.spec?.bootstrap?.dataSecretName);
    return {
      ...common,
      hasVm: false,
      gate: gateOf(family, bootstrap !== undefined),
      versions: [identity, bootstrap, owner?.spec?.failureDomain],
    };
  },

  hasOwnConditions: true,
  toStatus(machine, report, now) {
    const { status = {} } = machine;
    const conditions = providerConditions(machine, report, verdictsOn(machine, report), now);
    if (report.state === 'Paused') return { ...status, conditions };
    // Only a look at the VM says whether it is ready. An outage of Harvester says nothing about it.
    const addresses = report.details?.addresses.map((address) => ({
      type: 'ExternalIP' as const,
      address,
    }));
    const ready = addresses ? addresses.length > 0 : (status.ready ?? false);
    const failure = report.reason === 'MachineNotFound' ? report : undefined;
    return {
      ...status,
      ready,
      initialization: { provisioned: ready || (status.initialization?.provisioned ?? false) },
      addresses: addresses ?? status.addresses,
      failureReason: failure?.reason,
      failureMessage: failure?.message,
      conditions,
    };
  },

  lastReport: lastProviderReport,
};

export async function familyOf(machine: HarvesterMachine, hub: ObjectReader): Promise<Family> {
  const { namespace, labels } = machine.metadata;
  const { owner, apiVersion } = await ownerOf(machine, 'Machine', hub);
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
  const home =
    identitySecret && targetNamespace ? { identitySecret, targetNamespace } : machine.status?.home;
  return { owner, cluster, harvesterCluster, home };
}

function gateOf(
  { owner, cluster, harvesterCluster }: Family,
  hasBootstrapData: boolean,
): HarvesterMachineInputs['gate'] {
  if (!owner) {
    return { reason: 'WaitingForOwner', message: 'Waiting for a Machine of Cluster API to own it' };
  }
  const machine = `Machine ${owner.metadata.name}`;
  if (!cluster || !harvesterCluster) {
    return {
      reason: 'WaitingForCluster',
      message: `Waiting for the Cluster of ${machine}, and for the HarvesterCluster that it refers to`,
    };
  }
  if (!hasInfrastructure(cluster)) {
    return {
      reason: 'WaitingForCluster',
      message: `Waiting for the infrastructure of Cluster ${cluster.metadata.name}`,
    };
  }
  const secret = owner.spec?.bootstrap?.dataSecretName;
  return hasBootstrapData
    ? undefined
    : {
        reason: 'WaitingForBootstrapData',
        message: `Waiting for the bootstrap data of ${machine}${secret ? `, in Secret ${secret}` : ''}`,
      };
}

function verdictsOn(
  { spec }: HarvesterMachine,
  { state, reason, message }: Report<unknown>,
): Verdict[] {
  if (BEFORE_INFRASTRUCTURE.includes(reason)) {
    return [
      {
        type: 'InfrastructureReady',
        fault: { reason: 'InfrastructureProvisioningInProgress', message },
      },
    ];
  }
  const isError = state === 'Stalled';
  const progress = {
    reason: isError ? 'VMProvisioningFailed' : 'VMProvisioningInProgress',
    message,
    isError,
  };
  return [
    { type: 'InfrastructureReady' },
    { type: 'VMProvisioningReady', fault: state === 'Ready' ? undefined : progress },
    ...(spec.providerID
      ? [
          {
            type: 'MachineCreated',
            fault: reason === 'MachineNotFound' ? { reason, message, isError } : undefined,
          },
        ]
      : []),
  ];
}
