import type { Distribution } from '../../../api/distribution.ts';
import type { Report } from '../../../api/status.ts';
import { clusterConditions, rolloutConditions } from '../../status/cluster-conditions.ts';
import type { DeliveryDetails } from '../../status/summary.ts';
import { deliveryStatusOf } from '../shared/status.ts';

export function toDistributionStatus(
  distribution: Distribution,
  { state, reason, details }: Report<DeliveryDetails>,
  now: string,
): Distribution['status'] {
  const status = {
    ...distribution.status,
    phase: state,
    reason,
    ...deliveryStatusOf(distribution, { reason, details }, now),
  };
  if (!details) return status;
  const { conditions, rollout } = status;
  return {
    ...status,
    conditions: rollout
      ? rolloutConditions(details.results, rollout.revision, conditions, now)
      : clusterConditions(details.results, conditions, now),
  };
}

/** A Distribution's conditions are about clusters, so its report is read from the other fields. */
export function lastDistributionReport({ status }: Distribution): Report | undefined {
  if (!status?.phase) return undefined;
  return { state: status.phase, reason: status.reason ?? '', message: status.message ?? '' };
}

/** Such a chart may render something other than it would under Helm, and its author should know. */
export const withLookupNote = <Details>(
  { status }: Distribution,
  report: Report<Details>,
): Report<Details> =>
  status?.source?.usesLookup
    ? {
        ...report,
        message: `${report.message}. The chart uses lookup, which finds nothing in Slipway`,
      }
    : report;
