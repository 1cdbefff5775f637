import type { PlacementStatus } from '../../api/application.ts';
import {
  stampCondition,
  type Condition,
  type ConditionStamp,
  type Report,
} from '../../api/status.ts';
import type { JsonObject } from '../../common/json.ts';
import { formatList } from '../../common/text.ts';
import { countersIn } from '../content/workload.ts';
import { sharesIn } from '../placement/moves.ts';
import type { SyncResults } from '../sync/sync-result.ts';
import { isApplied, type DeliveryDetails } from './summary.ts';

/** The workload's own status, or the sum of its counters over several clusters. */
export function workloadDetails(results: SyncResults): JsonObject | undefined {
  const statuses = Object.values(results).flatMap(({ workloadStatus }) =>
    workloadStatus ? [workloadStatus] : [],
  );
  if (statuses.length <= 1) return statuses[0];
  const totals = new Map<string, number>();
  for (const [name, amount] of statuses.flatMap((status) => Object.entries(countersIn(status)))) {
    totals.set(name, (totals.get(name) ?? 0) + amount);
  }
  return Object.fromEntries(totals);
}

export const describePlacementProblem = ({ problem, refusals = [] }: PlacementStatus): string =>
  `${problem}: ${formatList(refusals.map(({ cluster, message }) => `${cluster} ${message}`)) || 'the fleet has no cluster for this namespace'}`;

export const describeStaysWithData = ({ staysWithData }: PlacementStatus): string =>
  `Its replicas stay on ${formatList(staysWithData?.clusters ?? [])}, because their volumes are there and cannot follow them. To move them onto empty volumes, set spec.placement.moveWithoutData`;

/** What an Application has to say beyond how its delivery stands. */
export function withPlacement(
  placed: PlacementStatus,
  delivery: Report<unknown>,
  unknownTraits?: string,
): Partial<Report> {
  const { problem, leaving, staysWithData } = placed;
  if (problem) {
    return {
      state: 'Stalled',
      reason: 'SchedulerFailed',
      message: `${describePlacementProblem(placed)}. Change the spec or the Clusters; status.placement has each refusal${staysWithData ? `. ${describeStaysWithData(placed)}` : ''}`,
    };
  }
  if (staysWithData?.isConflict) {
    return {
      state: 'Stalled',
      reason: 'StaysWithData',
      message: `${describeStaysWithData(placed)}. ${delivery.message}`,
    };
  }
  if (unknownTraits && delivery.state !== 'Stalled') {
    return { state: 'Stalled', reason: 'UnknownTrait', message: unknownTraits };
  }
  if (staysWithData) return { message: `${delivery.message}. ${describeStaysWithData(placed)}` };
  return leaving
    ? {
        message: `${delivery.message}. Replicas leave ${formatList([...sharesIn(leaving).keys()])} once the new ones are healthy`,
      }
    : {};
}

interface Writes {
  report: Report<DeliveryDetails>;
  kind: string;
  unknownTraits?: string;
  isDeleting: boolean;
}

/** SuccessedScale and SuccessedUpdate, in the original API's words. */
export function writeConditions(
  { report, kind, unknownTraits, isDeleting }: Writes,
  previous: readonly Condition[] = [],
  at: ConditionStamp,
): Condition[] {
  const results = Object.entries(report.details?.results ?? {});
  const stall = report.state === 'Stalled' && !report.details ? report : undefined;
  if (!stall && !report.details) return previous.filter(({ type }) => type.startsWith('Successed'));

  const faults = results.filter(
    ([, { outcome }]) => outcome === 'Retrying' || outcome === 'Refused',
  );
  const faultOf = (ofTrait: boolean): string | undefined => {
    const [cluster, result] =
      faults.find(([, { hasTraitFailed: isTraitFault = false }]) => isTraitFault === ofTrait) ?? [];
    if (stall) {
      return ['InvalidTrait', 'InvalidYAML'].includes(stall.reason) === ofTrait
        ? stall.message
        : undefined;
    }
    return result && `${cluster}: ${result.message}`;
  };
  const isWritten =
    isDeleting || results.some(([, result]) => isApplied(result) || result.hasTraitFailed);
  const verb = isDeleting ? 'deleted' : 'synced';
  const condition = (type: string, reason: string, what: string, fault?: string): Condition =>
    stampCondition(
      {
        type,
        reason,
        status: fault ? 'False' : isWritten ? 'True' : 'Unknown',
        message:
          fault ?? (isWritten ? `${what} ${verb} successful` : 'no cluster is known to have it'),
      },
      previous,
      at,
    );
  return [
    condition(
      'SuccessedScale',
      kind + (isDeleting ? 'Deleted' : 'Created'),
      'application',
      faultOf(false),
    ),
    condition(
      'SuccessedUpdate',
      isDeleting ? 'ReasonTraitDeleted' : 'ReasonTraitSynced',
      'trait',
      faultOf(true) ?? (isDeleting ? undefined : unknownTraits),
    ),
  ];
}
