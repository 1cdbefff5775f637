// Jobs and Pods do their work once, and may then be cleaned away. That is not drift.
import { valueAt } from '../../common/json.ts';
import type { HealthCheck } from './health.ts';

export type RunOutcome = 'Succeeded' | 'Failed';

/** By a digest of the manifest, oldest first. */
export type Runs = Map<string, RunOutcome>;

/** Of manifests that are no longer wanted, so that a rollback does not run them again. */
const EARLIER_RUNS_KEPT = 20;

export const runsOnce = ({ apiVersion, kind }: { apiVersion: string; kind: string }): boolean =>
  ['batch/v1 Job', 'v1 Pod'].includes(`${apiVersion} ${kind}`);

/** Undefined while it runs. */
export function runOutcomeOf(
  kind: string,
  live: unknown,
  { health }: HealthCheck,
): RunOutcome | undefined {
  if (kind === 'Job') {
    return health === 'Healthy' ? 'Succeeded' : health === 'Degraded' ? 'Failed' : undefined;
  }
  const phase = valueAt(live, 'status', 'phase');
  // One that restarts is a service, which fails only by eviction.
  const ends = valueAt(live, 'spec', 'restartPolicy') !== 'Always';
  return ends && (phase === 'Succeeded' || phase === 'Failed') ? phase : undefined;
}

export const runsIn = (stored: readonly string[] = []): Runs =>
  new Map(stored.map((run) => run.split(':') as [string, RunOutcome]));

export const successesIn = (stored: readonly string[] = []): string[] =>
  stored.filter((run) => run.endsWith(':Succeeded'));

export function storedRuns(current: Runs, earlier: Runs): string[] | undefined {
  const former = [...earlier].filter(([key]) => !current.has(key));
  const runs = [...former.slice(-EARLIER_RUNS_KEPT), ...current];
  return runs.length > 0 ? runs.map((run) => run.join(':')) : undefined;
}
