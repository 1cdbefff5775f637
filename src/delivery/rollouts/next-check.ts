// When a rollout that waits must check its clusters again, although nothing has told of a change.
import { formatList } from '../../common/text.ts';
import type { StagePosition } from '../../runtime/stages/waves.ts';
import { nextLookAt } from './next-look.ts';
import type { SyncResults } from '../sync/sync-result.ts';
import { deadlineOf } from './cluster-progress.ts';
import type { RolloutPlan } from './rollout-plan.ts';

export interface NextCheck {
  /** In milliseconds since the epoch. */
  at: number;
  summary: string;
  clustersDueAt(time: number): string[];
}

/** A cluster is checked before its deadline fails it, and before its soak ends. `awaited` are those with a deadline. */
export function nextCheckOf(
  awaited: readonly string[],
  { stage, soakEndsAt = Infinity }: Partial<StagePosition>,
  { stages, deadlineSeconds }: RolloutPlan,
  results: SyncResults,
  now: number,
): NextCheck {
  const checks = awaited.map((name) => ({
    name,
    at: Math.min(
      deadlineOf(results[name], deadlineSeconds) ?? Infinity,
      nextLookAt(results[name], now),
    ),
  }));
  const soaking = stages.find(({ name }) => name === stage)?.clusters ?? [];
  return {
    at: Math.min(soakEndsAt, ...checks.map(({ at }) => at)),
    summary:
      soakEndsAt < Infinity
        ? `Soak stage ${stage}`
        : `Wait for ${formatList(awaited, 3)} to be healthy`,
    clustersDueAt: (time) => [
      ...(time >= soakEndsAt ? soaking : []),
      ...checks.filter(({ at }) => at <= time).map(({ name }) => name),
    ],
  };
}
