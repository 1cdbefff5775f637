import type { Application, PlacementStatus } from '../../../api/application.ts';
import {
  conditionsFor,
  stampCondition,
  type Condition,
  type ConditionStamp,
  type Report,
} from '../../../api/status.ts';
import type { JsonObject } from '../../../common/json.ts';
import { describeUnknownTraits, traitKindsOf } from '../../content/traits/kinds.ts';
import { countersIn, pluralOf } from '../../content/workload.ts';
import { sharesIn } from '../../placement/moves.ts';
import type { DeliveryDetails } from '../../status/summary.ts';
import { isApplied, type SyncResults } from '../../sync/sync-result.ts';
import { deliveryStatusOf } from '../shared/status.ts';

type Status = NonNullable<Application['status']>;

// The original API's conditions, with its spelling.
const WORKLOAD_WRITTEN = 'SuccessedScale';
const TRAITS_WRITTEN = 'SuccessedUpdate';

/** The reasons with which rendering a trait stalls. */
const TRAIT_REASONS = ['InvalidTrait', 'InvalidYAML'];
/** With these the members keep the last valid spec, so their results do not show that the template was not written. */
const TEMPLATE_REASONS = ['InvalidResource', 'InputTooLarge'];

export function toApplicationStatus(
  application: Application,
  report: Report<DeliveryDetails>,
  now: string,
): Status {
  const { metadata, spec, status } = application;
  const { details } = report;
  const at = { generation: metadata.generation, now };
  return {
    ...status,
    ...deliveryStatusOf(application, report, now),
    phase: phaseOf(status?.placement, report),
    clusters: [...sharesIn(status?.placement?.shares).keys()].sort(),
    type: pluralOf(String(spec.template.kind)),
    applicationDetails: details ? workloadDetails(details.results) : status?.applicationDetails,
    conditions: [
      ...conditionsFor(report, status?.conditions, at),
      ...writeConditions(application, report, at),
    ],
  };
}

function phaseOf(
  placement: PlacementStatus | undefined,
  { state }: Report<unknown>,
): Status['phase'] {
  if (placement) return placement.problem ? 'Scheduling' : 'Running';
  return state === 'Stalled' ? 'Scheduling' : 'Pending';
}

/** The workload's own status, or the sum of its counters over several clusters. */
function workloadDetails(results: SyncResults): JsonObject | undefined {
  const statuses = Object.values(results)
    .map(({ workloadStatus }) => workloadStatus)
    .filter((status) => status !== undefined);
  if (statuses.length <= 1) return statuses[0];
  const totals = new Map<string, number>();
  for (const [name, amount] of statuses.flatMap((status) => Object.entries(countersIn(status)))) {
    totals.set(name, (totals.get(name) ?? 0) + amount);
  }
  return Object.fromEntries(totals);
}

/** The two conditions that tell whether the workload and its traits were written. */
function writeConditions(
  application: Application,
  report: Report<DeliveryDetails>,
  at: ConditionStamp,
): Condition[] {
  const { metadata, spec, status } = application;
  const previous = status?.conditions ?? [];
  if (!report.details && report.state !== 'Stalled') {
    return previous.filter(({ type }) => type === WORKLOAD_WRITTEN || type === TRAITS_WRITTEN);
  }

  const isDeleting = metadata.deletionTimestamp !== undefined;
  const results = Object.values(report.details?.results ?? {});
  const isWritten = isDeleting || results.some((each) => isApplied(each) || each.hasTraitFailed);
  function stateOf(what: string, failure?: string): Pick<Condition, 'status' | 'message'> {
    if (failure) return { status: 'False', message: failure };
    if (!isWritten) return { status: 'Unknown', message: 'no cluster is known to have it' };
    return { status: 'True', message: `${what} ${isDeleting ? 'deleted' : 'synced'} successful` };
  }

  const failures = writeFailuresIn(report);
  const unknownTraits = isDeleting ? undefined : describeUnknownTraits(traitKindsOf(application));
  return [
    {
      type: WORKLOAD_WRITTEN,
      reason: `${String(spec.template.kind)}${isDeleting ? 'Deleted' : 'Created'}`,
      ...stateOf('application', failures.workload),
    },
    {
      type: TRAITS_WRITTEN,
      reason: isDeleting ? 'ReasonTraitDeleted' : 'ReasonTraitSynced',
      ...stateOf('trait', failures.traits ?? unknownTraits),
    },
  ].map((condition) => stampCondition(condition, previous, at));
}

/** The first failure to write the workload, and the first failure to write a trait. */
function writeFailuresIn({ reason, message, details }: Report<DeliveryDetails>): {
  workload?: string;
  traits?: string;
} {
  if (TRAIT_REASONS.includes(reason)) return { traits: message };
  // Without details, the pass stalled before it reached any member.
  if (!details || TEMPLATE_REASONS.includes(reason)) return { workload: message };
  const failures = Object.entries(details.results)
    .filter(([, { outcome }]) => outcome === 'Retrying' || outcome === 'Refused')
    .map(([cluster, result]) => ({ ...result, message: `${cluster}: ${result.message}` }));
  return {
    workload: failures.find(({ hasTraitFailed }) => !hasTraitFailed)?.message,
    traits: failures.find(({ hasTraitFailed }) => hasTraitFailed)?.message,
  };
}
