// A gate is a stage with `requireApproval`. It holds back every cluster that no earlier stage selects.
// An edit that would let a cluster past a gate does not apply until an approver has accepted it.
import { isDeepStrictEqual } from 'node:util';
import type { StageSpec } from '../../api/rollout.ts';
import type { ClusterSelector } from '../../api/selector.ts';
import { digest } from '../../common/digest.ts';
import { formatList } from '../../common/text.ts';
import type { ApprovalRequest } from '../approvals/rules.ts';

/** A `spec.rollout`, or the spec of a FleetUpgrade. */
export interface Staged {
  stages?: StageSpec[];
}

export const hasGates = (staged: Staged | undefined): boolean =>
  staged?.stages?.some(({ requireApproval }) => requireApproval) ?? false;

/**
 * The gates of `before` that `after` removes, or lets more clusters pass. It compares selectors, and not
 * today's clusters, because the author of the edit may add targets later. A gate goes by its name, as
 * its approvals do.
 */
export function weakenedGates(before: Staged | undefined, after: Staged | undefined): string[] {
  const [old, edited] = [before?.stages ?? [], after?.stages ?? []];
  if (!hasGates(before) || isDeepStrictEqual(old, edited)) return [];
  const coveredBy = edited.map((stage) =>
    old.findIndex((each) => covers(each.clusters, stage.clusters)),
  );
  return old.flatMap(({ name, requireApproval }, position) => {
    if (!requireApproval) return [];
    const now = edited.findIndex((stage) => stage.name === name && stage.requireApproval);
    const holds = now >= 0 && coveredBy.slice(0, now).every((at) => at >= 0 && at < position);
    return holds ? [] : [name];
  });
}

/** Whether `wide` selects every cluster that `narrow` could select. In doubt, it does not. */
function covers(wide: ClusterSelector = {}, narrow: ClusterSelector = {}): boolean {
  const includesAll = (all?: string[], some?: string[]): boolean =>
    !all || (some !== undefined && new Set(some).isSubsetOf(new Set(all)));
  return (
    includesAll(wide.names, narrow.names) &&
    includesAll(wide.regions, narrow.regions) &&
    Object.entries(wide.matchLabels ?? {}).every(
      ([key, value]) => narrow.matchLabels?.[key] === value,
    ) &&
    (wide.matchExpressions ?? []).every((required) =>
      narrow.matchExpressions?.some((each) => isDeepStrictEqual(each, required)),
    )
  );
}

/** The value of `status.gates`: the last accepted stages, for as long as they have a gate. */
export function acceptedGates<S extends Staged>(stored?: S, specified?: S): S | undefined {
  if (weakenedGates(stored, specified).length > 0) return stored;
  return hasGates(specified) ? specified : undefined;
}

/** What applies now: the spec, but with the accepted stages while an edit of them waits. */
export function withGatesInForce<S extends Staged>(stored?: S, specified?: S): S | undefined {
  if (!stored || weakenedGates(stored, specified).length === 0) return specified;
  // The same edit may also add a gate. The accepted stages have no place for it, so it comes first.
  const addsGate = weakenedGates(specified, stored).length > 0;
  const stages = stored.stages?.map((stage, index) =>
    index === 0 && addsGate ? { ...stage, requireApproval: true } : stage,
  );
  return { ...(specified ?? stored), stages };
}

/** Identifies the stages that an edit asks for. */
export const gateEditOf = (specified: Staged | undefined): string =>
  digest(specified?.stages ?? []);

/** The request to accept the spec's stages, if they weaken a gate. */
export function gateEditRequests(
  stored: Staged | undefined,
  specified: Staged | undefined,
  clusters: string[],
): ApprovalRequest[] {
  const weakened = weakenedGates(stored, specified);
  if (weakened.length === 0) return [];
  return [
    {
      topic: 'GateEdit',
      change: gateEditOf(specified),
      summary: `weaken or remove the gate of stage ${formatList(weakened)}`,
      clusters,
    },
  ];
}

/** The clusters that an approval of `stage` lets the change reach: its own, and those of the stages up to the next that waits. */
export function clustersBehind(
  stage: string,
  stages: readonly string[],
  isWaiting: (stage: string) => boolean,
  clustersOf: (stage: string) => string[],
): string[] {
  const later = stages.slice(stages.indexOf(stage) + 1);
  const next = later.findIndex(isWaiting);
  return [stage, ...(next < 0 ? later : later.slice(0, next))].flatMap(clustersOf).sort();
}
