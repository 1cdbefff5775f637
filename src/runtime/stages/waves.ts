// Takes any change through a fleet in stages. It knows nothing of what the change is.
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
  /** The stages that an approver has opened to this change. */
  approved: string[];
  /** The clusters and soaks that it does not wait for. */
  skipped: string[];
  maxFailures: number;
}

/** How far a change has come. Times are in milliseconds since the epoch. */
export interface Position {
  passed: readonly string[];
  stage: string;
  step: 'AwaitingApproval' | 'Updating' | 'Soaking';
  waitingFor?: string[];
  /** It waits for clusters that cannot be judged. */
  isBlocked?: boolean;
  soakingSince?: number;
  soakEndsAt?: number;
}

/**
 * How a cluster stands with the change. One that is `away` cannot be given it now, and counts
 * neither as updating nor as failed, so that it blocks nothing. One that is `silent` was healthy with
 * the change, and has not answered since.
 */
export type Standing = 'behind' | 'updating' | 'healthy' | 'failed' | 'away' | 'silent' | 'skipped';

export type Wave = { next: 'update' | 'wait' | 'blocked'; clusters: string[] } | { next: 'done' };

export const portionOf = (portion: number | string, whole: number): number =>
  typeof portion === 'number' ? portion : Math.floor((whole * Number.parseInt(portion, 10)) / 100);

/** Each cluster is in the first stage that selects it. */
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

/** A cluster starts as soon as another makes room: a wave does not wait for its slowest. */
export function nextWave(
  stage: Pick<Stage, 'clusters' | 'maxConcurrent'>,
  standingOf: (cluster: string) => Standing,
): Wave {
  const by = Map.groupBy(stage.clusters, standingOf);
  const [behind = [], updating = [], away = []] = (['behind', 'updating', 'away'] as const).map(
    (standing) => by.get(standing),
  );
  const starting = behind.slice(0, Math.max(stage.maxConcurrent - updating.length, 0));
  if (starting.length > 0) return { next: 'update', clusters: starting };
  if (updating.length > 0) return { next: 'wait', clusters: updating };
  const silent = by.get('silent');
  // The change may be what silenced it.
  if (silent) return { next: 'blocked', clusters: silent };
  // A canary that nobody could reach has proved nothing.
  const isUntried = away.length > 0 && !by.has('healthy') && !by.has('failed');
  return isUntried ? { next: 'blocked', clusters: away } : { next: 'done' };
}
