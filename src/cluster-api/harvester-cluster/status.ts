import { inlinePoolOf, type HarvesterCluster } from '../../api/harvester-cluster.ts';
import type { Report } from '../../api/status.ts';
import { providerConditions, type StepCondition } from '../conditions.ts';

/** The steps of provisioning in order, each named by the condition that it makes True. */
const STEPS = [
  'HarvesterConnectionReady',
  'TargetNamespaceReady',
  'CustomIPPoolCreated',
  'VMIPPoolReady',
  'CloudProviderConfigReady',
  'LoadBalancerReady',
] as const;
export type ProvisioningStep = (typeof STEPS)[number];

export interface HarvesterClusterDetails {
  /** The step that is underway or has failed. */
  step?: ProvisioningStep;
  hasControlPlaneVm?: boolean;
}

const IDENTITY_REASONS = ['IdentitySecretUnavailable', 'MalformedIdentitySecret'];

/** The original provider wrote only `ready`. */
export const isProvisioned = ({ status }: Pick<HarvesterCluster, 'status'>): boolean =>
  Boolean(status?.initialization?.provisioned || status?.ready);

export function toHarvesterClusterStatus(
  cluster: HarvesterCluster,
  report: Report<HarvesterClusterDetails>,
  now: string,
): HarvesterCluster['status'] {
  const { status = {} } = cluster;
  const conditions = providerConditions(cluster, report, stepConditions(cluster, report), now);
  if (report.state === 'Paused') return { ...status, conditions };
  const provisioned = isProvisioned(cluster) || report.state === 'Ready';
  const lacksIdentity = IDENTITY_REASONS.includes(report.reason);
  // Under v1beta1, Cluster API copies a failure to the Cluster for good. So a running cluster reports none.
  const failure = lacksIdentity && !provisioned ? report : undefined;
  return {
    ...status,
    ready: provisioned && !lacksIdentity,
    initialization: { provisioned },
    failureReason: failure?.reason,
    failureMessage: failure?.message,
    conditions,
  };
}

function stepConditions(
  { spec }: HarvesterCluster,
  {
    state,
    reason,
    message,
    details: { step, hasControlPlaneVm } = {},
  }: Report<HarvesterClusterDetails>,
): StepCondition[] {
  const completed = state === 'Ready' ? STEPS : STEPS.slice(0, step ? STEPS.indexOf(step) : 0);
  const conditions: StepCondition[] = completed
    .filter((type) => type !== 'CustomIPPoolCreated' || inlinePoolOf(spec))
    .filter((type) => type !== 'VMIPPoolReady' || spec.vmNetworkConfig)
    .map((type) => ({ type }));
  if (step) conditions.push({ type: step, problem: { reason: reasonAt(step, reason), message } });
  const overall =
    state === 'Stalled'
      ? 'InfrastructureProvisioningFailed'
      : 'InfrastructureProvisioningInProgress';
  conditions.push({
    type: 'InfrastructureReady',
    problem: state === 'Ready' ? undefined : { reason: overall, message },
  });
  if (hasControlPlaneVm) conditions.push({ type: 'InitMachineCreated' });
  return conditions;
}

/** The reason that the original provider gives, where it has one. */
function reasonAt(step: ProvisioningStep, reason: string): string {
  if (step === 'TargetNamespaceReady') return 'TargetNamespaceNotReady';
  return [...IDENTITY_REASONS, 'CredentialsRefused'].includes(reason)
    ? 'HarvesterAuthenticationFailed'
    : reason;
}
