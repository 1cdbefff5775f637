// Divides a fleet into stages, and decides which clusters of a stage are updated next. It serves both
// rollouts and fleet upgrades, so it knows nothing of what the change is.
import { LAST_STAGE } from '../../api/constants.ts';
import type { StageSpec } from '../../api/rollout.ts';
import { selects, type Selectable } from './cluster-selection.ts';

export interface Stage {
  name: string;
  clusters: string[];
  maxConcurrent: number;
  soakSeconds: number;
  requireApproval: boolean;
}

export interface StagePlan {
  stages: Stage[];
  /** The stages that an approver has approved for this change. */
  approved: string[];
  /** The clusters and soaks that the rollout does not wait for. */
  skipped: string[];
  maxFailures: number;
}

/** The stage and step that a rollout has reached. Times are in milliseconds since the epoch. */
export interface StagePosition {
  passed: readonly string[];
  stage: string;
  step: 'AwaitingApproval' | 'Updating' | 'Soaking';
  waitingFor?: string[];
  /** Whether the clusters in `waitingFor` are held, or cannot be reached so that their health is unknown. */
  isBlocked?: boolean;
  soakingSince?: number;
  soakEndsAt?: number;
}

/**
 * How far one cluster is with the change.
 *
 * - `behind`: it has not been given the change yet.
 * - `updating`: it has the change and is not healthy yet.
 * - `held`: it may not be given the change yet. Its stage waits for it, with no deadline.
 * - `away`: it cannot be given the change now. It counts as neither updating nor failed, so it blocks nothing.
 * - `silent`: it was healthy with the change and has not answered since.
 */
export type ClusterProgress =
  'behind' | 'updating' | 'healthy' | 'failed' | 'held' | 'away' | 'silent' | 'skipped';

export type Wave = { next: 'update' | 'wait' | 'blocked'; clusters: string[] } | { next: 'done' };

/** Resolves a number, or a percentage of `whole` that is rounded down. */
export const portionOf = (portion: number | string, whole: number): number =>
  typeof portion === 'number' ? portion : Math.floor((whole * Number.parseInt(portion, 10)) / 100);

/** Each cluster belongs to the first stage that selects it. */
export function planStages(specs: readonly StageSpec[], fleet: readonly Selectable[]): Stage[] {
  const all: StageSpec[] = [...specs, { name: LAST_STAGE }];
  const byStage = Map.groupBy(fleet, (cluster) =>
    all.find(({ clusters }) => selects(clusters, cluster)),
  );
  return all
    .map((spec) => {
      const { name, maxConcurrent = '100%', soakSeconds = 0, requireApproval = false } = spec;
      const clusters = (byStage.get(spec) ?? []).map((cluster) => cluster.name).sort();
      return {
        name,
        clusters,
        maxConcurrent: Math.max(portionOf(maxConcurrent, clusters.length), 1),
        soakSeconds,
        requireApproval,
      };
    })
    .filter(({ name, clusters }) => name !== LAST_STAGE || clusters.length > 0);
}

/** The next cluster starts as soon as any other has finished, so one slow cluster does not delay a stage. */
export function nextWave(
  stage: Pick<Stage, 'clusters' | 'maxConcurrent'>,
  progressOf: (cluster: string) => ClusterProgress,
): Wave {
  const by = Map.groupBy(stage.clusters, progressOf);
  const behind = by.get('behind') ?? [];
  const updating = by.get('updating') ?? [];
  const away = by.get('away') ?? [];
  const starting = behind.slice(0, Math.max(stage.maxConcurrent - updating.length, 0));
  if (starting.length > 0) return { next: 'update', clusters: starting };
  if (updating.length > 0) return { next: 'wait', clusters: updating };
  const silent = by.get('silent');
  // The change may be the reason why the cluster stopped answering.
  if (silent) return { next: 'blocked', clusters: silent };
  const held = by.get('held');
  if (held) return { next: 'blocked', clusters: held };
  // A canary that nobody could reach has proved nothing.
  const isUntried = away.length > 0 && !by.has('healthy') && !by.has('failed');
  return isUntried ? { next: 'blocked', clusters: away } : { next: 'done' };
}
