import type {
  ProvisionedCluster,
  ProvisionedClusterStatus,
} from '../../api/provisioned-cluster.ts';
import { timestamp, type Report } from '../../api/status.ts';
import { expiryOf } from './state.ts';

/** The activities write all other fields of status as they work. */
export function toProvisionedClusterStatus(
  cluster: ProvisionedCluster,
  report: Report,
): ProvisionedClusterStatus {
  const expiry = expiryOf(cluster);
  return {
    ...cluster.status,
    phase: report.state,
    // `lastError` is about the step before this report, which is over.
    lastError: undefined,
    expiresAt: expiry ? timestamp(new Date(expiry)) : undefined,
  };
}

/** A cluster whose autoscaler fails still serves, so it stays Ready. */
export function withAutoscalerFailure(
  { status }: ProvisionedCluster,
  { state, message }: Report,
): string {
  const failure = state === 'Ready' ? status?.autoscaler?.message : undefined;
  return failure ? `${message}. The autoscaler is failing: ${failure}` : message;
}
