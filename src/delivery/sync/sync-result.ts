import type { Copy, ReleasedRef } from '../../api/delivery.ts';
import type { JsonObject } from '../../common/json.ts';
import { formatList } from '../../common/text.ts';

export type SyncOutcome =
  | 'Delivered'
  /** Delivered but not healthy. `watchLevelOf` says whether health counts. */
  | 'Unhealthy'
  /** Changed in the member, and left that way because `spec.driftPolicy` is Report. */
  | 'Drifted'
  /** The rollout has not reached the cluster, a protected cluster has nothing that is approved, or a dependency is not ready. */
  | 'Queued'
  | 'Removed'
  /** Failed in a way that may be temporary. */
  | 'Retrying'
  /** Failed, and will fail until a person acts. */
  | 'Refused'
  /** A target that is offline. */
  | 'Offline'
  /** A target that is not approved, or not yet identified. */
  | 'Waiting'
  /** Left out of `all` or of the selector, which is not a failure. */
  | 'Skipped'
  /** No longer a target, but its copies cannot or must not be removed now. */
  | 'Stranded';

/** The result of syncing one cluster for one Distribution or Application. */
export interface SyncResult {
  outcome: SyncOutcome;
  reason: string;
  message: string;
  /** The cluster holds none of the owner's objects, and can leave the inventory. */
  isClean?: boolean;
  /** The cluster's entry for `status.copies`. */
  copy?: Copy;
  /** The objects that were left running there, and are no longer managed. */
  released?: ReleasedRef[];
  /** The status of an Application's workload. */
  workloadStatus?: JsonObject;
  /** An Application's workload was written, and the failure came after it. */
  hasTraitFailed?: boolean;
}

/** By the name of the cluster. */
export type SyncResults = Record<string, SyncResult>;

/** A first try on more clusters than this takes too long for a local activity. */
export const FEW_CLUSTERS = 32;

export const DELIVERED: SyncResult = {
  outcome: 'Delivered',
  reason: 'ResourceReady',
  message: 'Resource is ready',
};

/** A first try ran out of time or was left out. Nothing is wrong: a retry without a deadline goes on. */
export const STILL_DELIVERING: SyncResult = {
  outcome: 'Retrying',
  reason: 'Delivering',
  message: 'The cluster needs more time, and Slipway is still working on it',
};

export const REMOVED: SyncResult = {
  outcome: 'Removed',
  reason: 'ResourceDeleted',
  message: 'Resource is deleted',
  isClean: true,
};

export const AWAITING_APPROVAL: SyncResult = {
  outcome: 'Queued',
  reason: 'AwaitingApproval',
  message: 'The cluster is protected, and takes the new content once it is approved',
};

/** Whether the cluster would be given other content if an approver agreed. Meanwhile it may be in any state. */
export const awaitsApproval = (result: SyncResult | undefined): boolean =>
  result?.copy?.awaitsApproval === true && result.outcome !== 'Stranded';

export const AWAITING_DEPENDENCY = 'AwaitingDependency';

export const awaitingDependency = (waitsFor: string): SyncResult => ({
  outcome: 'Queued',
  reason: AWAITING_DEPENDENCY,
  message: `New content waits for ${waitsFor}`,
});

/** The result that tells of the cluster's wait for a dependency, if nothing else is wrong there. */
export const dependencyWaitIn = (result: SyncResult | undefined): SyncResult | undefined =>
  result?.copy?.waitsFor && (result.outcome === 'Delivered' || result.outcome === 'Queued')
    ? awaitingDependency(result.copy.waitsFor)
    : undefined;

export const DEPENDENCY_CYCLE = 'DependencyCycle';
/** The reasons of a former target that keeps its copies for a dependent which is leaving too, or which stays. */
export const AWAITING_DEPENDENT = 'AwaitingDependent';
export const STILL_NEEDED = 'StillNeeded';

/** The clusters that keep their copies for a dependent, with what the first says about it. */
export function describeKeptForDependents(results: SyncResults): string | undefined {
  const names = clustersWith(results, 'Stranded').filter((name) =>
    [AWAITING_DEPENDENT, STILL_NEEDED].includes(results[name]?.reason ?? ''),
  );
  const first = firstResultOf(results, names);
  return first && `${formatList(names)}: ${first.message}`;
}

/** The reason of a former target on which some objects were left running. */
export const KEPT = 'ResourceKept';
/** The reason of a cluster on which a hook or a test of a chart is running. */
export const AWAITING_HOOK = 'AwaitingHook';
export const NEWER_CONTENT = 'NewerContent';
export const NO_TARGETS = 'NoTargets';
export const NOT_OPEN = 'ClusterNotOpen';
export const UNREACHABLE = 'Unreachable';

/** Whether every object was written, and every object that is no longer wanted was pruned. */
export const isApplied = (result: SyncResult | undefined): boolean =>
  result?.outcome === 'Delivered' || result?.outcome === 'Unhealthy';

export const clustersWith = (results: SyncResults, ...outcomes: SyncOutcome[]): string[] =>
  Object.entries(results)
    .filter(([, { outcome }]) => outcomes.includes(outcome))
    .map(([name]) => name);

/** The result of the first of these clusters. A message that lists clusters quotes that one. */
export const firstResultOf = (
  results: SyncResults,
  [first]: readonly string[],
): SyncResult | undefined => (first === undefined ? undefined : results[first]);
