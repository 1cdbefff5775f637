// What a Peering reports about each of its parts. A report is Progressing while an answer is still to come.
import type { Identity, Tenant } from '../../api/liqo.ts';
import type { PeeredSlice, PeeringStatus } from '../../api/peering.ts';
import { reportFromConditions, type Report } from '../../api/status.ts';
import { keyText } from '../../kube/objects.ts';
import { isAnswerCurrent } from '../replication/replicated.ts';
import { toPlacementReport, withPlacement, WORKLOAD_REASONS } from '../slices/placement.ts';
import { lastSliceReportOf, toAnswerReport } from '../slices/status.ts';
import { requiresHandshake, tenantConditionOf } from '../tenants/spec.ts';
import type {
  ObservedIdentity,
  ObservedSlice,
  ObservedSlices,
  ObservedTenant,
} from './observed-state.ts';

export type PeeringDetails = Pick<
  PeeringStatus,
  'kubeconfigSecret' | 'expiresAt' | 'slices' | 'observedMembers'
>;

const ANSWERED: Report = { state: 'Ready', reason: 'Answered', message: 'Answered' };

const waitingFor = (answer: string): Report => ({
  state: 'Progressing',
  reason: 'AwaitingAnswer',
  message: `Waiting for ${answer}`,
});

export function toTenantReport({ tenant }: ObservedTenant): Report {
  if (tenant && tenantConditionOf(tenant) === 'Drained') {
    return {
      state: 'NotReady',
      reason: 'Drained',
      message: `The provider's Tenant ${keyText(tenant.metadata)} is drained; the provider's administrator can set spec.tenantCondition to Active`,
    };
  }
  if (tenant && !requiresHandshake(tenant)) {
    return {
      state: 'NotReady',
      reason: 'NoHandshake',
      message: `The provider's Tenant ${keyText(tenant.metadata)} gets no credential; the provider's administrator can set spec.authzPolicy to KeysExchange`,
    };
  }
  const isAnswered = Boolean(tenant?.status?.authParams && tenant.status.tenantNamespace);
  return (
    toPartReport('Tenant', tenant, isAnswered) ?? waitingFor('the provider to answer the Tenant')
  );
}

export const toIdentityReport = ({ identity, isKubeconfigCurrent }: ObservedIdentity): Report =>
  toPartReport('Identity', identity, isKubeconfigCurrent) ??
  waitingFor('the consumer to write the kubeconfig');

/** Undefined while the answer is still to come. Slipway explains a missing answer in conditions. Liqo writes none. */
function toPartReport(
  kind: string,
  object: Tenant | Identity | undefined,
  isAnswered: boolean,
): Report | undefined {
  if (!object || object.metadata.deletionTimestamp) return undefined;
  const own = reportFromConditions(object.status?.conditions);
  if (own && object.status?.observedGeneration !== object.metadata.generation) return undefined;
  if (own && own.state !== 'Ready') {
    return {
      state: own.state === 'Stalled' ? 'Stalled' : 'NotReady',
      reason: own.reason,
      message: `${kind} ${keyText(object.metadata)}: ${own.message}`,
    };
  }
  return isAnswered ? ANSWERED : undefined;
}

/** Reports on the first slice that is still waiting, or else on the first that is not Ready. */
export function toSlicesReport({ slices }: ObservedSlices, toReport = toSliceReport): Report {
  const reports = slices.map((observed) => {
    const report = toReport(observed);
    return { ...report, message: `Slice ${observed.name}: ${report.message}` };
  });
  const first =
    reports.find(({ state }) => state === 'Progressing') ??
    reports.find(({ state }) => state !== 'Ready') ??
    ANSWERED;
  // A slice that has failed its trial is tried again, whichever slice the report is about.
  const wakeAt = reports.find((report) => report.wakeAt !== undefined)?.wakeAt;
  return { ...first, wakeAt };
}

/** One entry of the Peering's `status.slices`. */
export function toPeeredSlice(observed: ObservedSlice): PeeredSlice {
  const { name, slice, kubeconfigSecret, placement } = observed;
  const { state, message } = toSliceReport(observed);
  const { resources, namespace = placement?.namespace } = slice?.status ?? {};
  return { name, ready: state === 'Ready', resources, namespace, kubeconfigSecret, message };
}

const AWAITING_SLICE = waitingFor('an answer');

/** Ready once the slice has a grant and a kubeconfig. That does not show that it can run anything. */
export function toGrantReport({
  slice,
  isKubeconfigCurrent,
  placement = {},
}: ObservedSlice): Report {
  if (!slice || slice.metadata.deletionTimestamp) return AWAITING_SLICE;
  if (!isAnswerCurrent(slice) || slice.status?.phase === 'Progressing') return AWAITING_SLICE;
  const report = toAnswerReport(withPlacement(slice, placement)) ?? AWAITING_SLICE;
  return report.state === 'Ready' && !isKubeconfigCurrent ? AWAITING_SLICE : report;
}

/** Where the consumer runs Liqo, the caller must try each slice that this calls Ready, and set its `trial`. */
export function toSliceReport(observed: ObservedSlice): Report {
  const { slice, placement, trial } = observed;
  const grant = toGrantReport(observed);
  if (placement) return trial ?? toPlacementReport(grant, placement);

  const own = slice && isAnswerCurrent(slice) ? lastSliceReportOf(slice) : undefined;
  if (own && Object.values<string>(WORKLOAD_REASONS).includes(own.reason)) return own;
  if (grant.state !== 'Ready') return grant;
  // The reason `Paused` would say that the Peering itself is paused.
  if (own?.state === 'Paused') return { ...own, state: 'NotReady', reason: 'SlicePaused' };
  // The slice's conditions say that it is granted before its workflow has tried it.
  return own?.state === 'Ready' ? own : AWAITING_SLICE;
}
