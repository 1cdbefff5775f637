import {
  cloudProviderRequestOf,
  endpointHostOf,
  harvesterClusters,
  inlinePoolOf,
  manifestsKeyOf,
  type HarvesterCluster,
  type HarvesterClusterSpec,
} from '../api/harvester-cluster.ts';
import { harvesterMachines } from '../api/harvester-machine.ts';
import type { Report } from '../api/status.ts';
import type { Lifecycle } from '../runtime/lifecycle.ts';
import {
  configMapVersions,
  fetchResourceVersion,
  secretVersions,
  type ObjectReader,
} from '../runtime/readers.ts';
import {
  capi,
  lastProviderReport,
  ownerOf,
  pauseOf,
  providerConditions,
  spellingsOf,
  type Verdict,
} from './contract.ts';

export interface HarvesterClusterInputs {
  isOwned: boolean;
  pause?: string;
  hasEndpoint: boolean;
  hasInlinePool: boolean;
  wantsCloudProviderConfig: boolean;
  hasControlPlaneVm: boolean;
  versions: (string | undefined)[];
}

/** The steps in order, each named by the condition that it makes True. */
const STAGES = [
  'HarvesterConnectionReady',
  'TargetNamespaceReady',
  'CustomIPPoolCreated',
  'CloudProviderConfigReady',
  'LoadBalancerReady',
] as const;
export type Stage = (typeof STAGES)[number];

export interface HarvesterClusterDetails {
  /** The step that is underway or has failed. */
  stage?: Stage;
  hasControlPlaneVm?: boolean;
}

const IDENTITY_FAULTS = ['IdentitySecretUnavailable', 'MalformedIdentitySecret'];

export const harvesterClusterLifecycle: Lifecycle<
  HarvesterCluster,
  HarvesterClusterInputs,
  HarvesterClusterDetails
> = {
  kind: harvesterClusters,
  finalizers: spellingsOf('harvester.infrastructure.cluster.x-k8s.io'),
  isIgnored: ({ metadata }) => metadata.annotations?.[capi.managedBy] !== undefined,
  needsNoFinalizer: ({ isOwned }) => !isOwned,
  pauseReason: ({ pause }) => pause,

  async readInputs(cluster, hub) {
    const { metadata, spec } = cluster;
    const { owner } = await ownerOf(cluster, 'Cluster', hub);
    const machines = owner
      ? await hub.list(harvesterMachines, { namespace: metadata.namespace })
      : [];
    return {
      isOwned: owner !== undefined,
      pause: pauseOf(cluster, owner),
      hasEndpoint: endpointHostOf(spec) !== undefined,
      hasInlinePool: inlinePoolOf(spec) !== undefined,
      wantsCloudProviderConfig: cloudProviderRequestOf(spec) !== undefined,
      hasControlPlaneVm: machines.some(
        ({ metadata: { labels = {} }, spec: { providerID } }) =>
          providerID &&
          capi.controlPlane in labels &&
          labels[capi.clusterName] === owner?.metadata.name,
      ),
      versions: await referencedVersions(spec, hub),
    };
  },

  hasOwnConditions: true,
  toStatus(cluster, report, now) {
    const { status = {} } = cluster;
    const conditions = providerConditions(cluster, report, verdictsOn(cluster, report), now);
    if (report.state === 'Paused') return { ...status, conditions };
    const provisioned = isProvisioned(cluster) || report.state === 'Ready';
    const lacksIdentity = IDENTITY_FAULTS.includes(report.reason);
    // Under v1beta1 a failure sticks to the Cluster for good, so one that runs is spared it.
    const failure = lacksIdentity && !provisioned ? report : undefined;
    return {
      ...status,
      ready: provisioned && !lacksIdentity,
      initialization: { provisioned },
      failureReason: failure?.reason,
      failureMessage: failure?.message,
      conditions,
    };
  },

  lastReport: lastProviderReport,
};

/** The original provider wrote only `ready`. */
export const isProvisioned = ({ status }: Pick<HarvesterCluster, 'status'>): boolean =>
  Boolean(status?.initialization?.provisioned || status?.ready);

/** Of the identity Secret and the manifests, so that a correction of either is noticed. */
export async function referencedVersions(
  spec: HarvesterClusterSpec,
  hub: ObjectReader,
): Promise<(string | undefined)[]> {
  const request = cloudProviderRequestOf(spec);
  return [
    await fetchResourceVersion(hub, secretVersions, spec.identitySecret),
    request && (await fetchResourceVersion(hub, configMapVersions, manifestsKeyOf(request))),
  ];
}

function verdictsOn(
  { spec }: HarvesterCluster,
  report: Report<HarvesterClusterDetails>,
): Verdict[] {
  const { state, message, details: { stage, hasControlPlaneVm } = {} } = report;
  const isError = state === 'Stalled';
  const passed = state === 'Ready' ? STAGES : STAGES.slice(0, stage ? STAGES.indexOf(stage) : 0);
  const overall = isError
    ? 'InfrastructureProvisioningFailed'
    : 'InfrastructureProvisioningInProgress';
  return [
    ...passed
      .filter((type) => type !== 'CustomIPPoolCreated' || inlinePoolOf(spec))
      .map((type) => ({ type })),
    ...(stage
      ? [{ type: stage, fault: { reason: reasonAt(stage, report), message, isError } }]
      : []),
    {
      type: 'InfrastructureReady',
      fault: state === 'Ready' ? undefined : { reason: overall, message, isError },
    },
    ...(hasControlPlaneVm ? [{ type: 'InitMachineCreated' }] : []),
  ];
}

/** In the original provider's words, where it has any. */
function reasonAt(stage: Stage, { reason }: Report<unknown>): string {
  if (stage === 'TargetNamespaceReady') return 'TargetNamespaceNotReady';
  return [...IDENTITY_FAULTS, 'CredentialsRefused'].includes(reason)
    ? 'HarvesterAuthenticationFailed'
    : reason;
}
