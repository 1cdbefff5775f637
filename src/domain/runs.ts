// Jobs and Pods do their work once, and may then be cleaned away. That is not drift.
import type { Manifest } from '../kube/objects.ts';
import { HEALTHY, type Diagnosis } from './health.ts';
import { valueAt } from './json.ts';

export type RunState = 'Started' | 'Succeeded' | 'Failed';

/** By a digest of the manifest, oldest first. */
export type Runs = Map<string, RunState>;

/** Of manifests that are no longer wanted, so that a rollback does not run them again. */
const EARLIER_RUNS_KEPT = 20;

export const runsOnce = ({ apiVersion, kind }: { apiVersion: string; kind: string }): boolean =>
  ['batch/v1 Job', 'v1 Pod'].includes(`${apiVersion} ${kind}`);

export function runStateOf(kind: string, live: unknown, { health }: Diagnosis): RunState {
  if (kind === 'Job') {
    return health === 'Healthy' ? 'Succeeded' : health === 'Degraded' ? 'Failed' : 'Started';
  }
  const phase = valueAt(live, 'status', 'phase');
  // One that restarts is a service, which fails only by eviction.
  const ends = valueAt(live, 'spec', 'restartPolicy') !== 'Always';
  return ends && (phase === 'Succeeded' || phase === 'Failed') ? phase : 'Started';
}

/** How an object that is gone had ended. Undefined if it is to be made again. */
export function endOf(object: Manifest, last: RunState | undefined): Diagnosis | undefined {
  if (last === 'Failed') return { health: 'Degraded', why: 'failed, and was removed' };
  // With a short time to live, a Job is gone before anyone sees it finish.
  const cleansUp = valueAt(object, 'spec', 'ttlSecondsAfterFinished') !== undefined;
  return last === 'Succeeded' || (last === 'Started' && cleansUp) ? HEALTHY : undefined;
}

export const runsIn = (stored: readonly string[] = []): Runs =>
  new Map(stored.map((run) => run.split(':') as [string, RunState]));

export function storedRuns(current: Runs, earlier: Runs): string[] | undefined {
  const ended = [...earlier].filter(([key, state]) => state !== 'Started' && !current.has(key));
  const runs = [...ended.slice(-EARLIER_RUNS_KEPT), ...current];
  return runs.length > 0 ? runs.map((run) => run.join(':')) : undefined;
}
