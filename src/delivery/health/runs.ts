// Jobs and Pods do their work once, and may then be cleaned away. That is not drift, so the outcome
// of each run is recorded in `status.copies[].runs`, as `<key>:<outcome>`.
import { annotations } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { valueAt } from '../../common/json.ts';
import type { KubeObject, Manifest } from '../../kube/objects.ts';
import type { ObjectType } from '../../kube/refs.ts';
import type { HealthCheck } from './health.ts';

const RUN_OUTCOMES = ['Succeeded', 'Failed'] as const;

export type RunOutcome = (typeof RUN_OUTCOMES)[number];

/** By `runKeyOf`, oldest first. */
export type Runs = Map<string, RunOutcome>;

/** The runs of manifests that are no longer wanted are kept too, so that a rollback does not repeat them. */
const MAX_EARLIER_RUNS = 20;

export const runsOnce = ({ apiVersion, kind }: ObjectType): boolean =>
  ['batch/v1 Job', 'v1 Pod'].includes(`${apiVersion} ${kind}`);

/** The key of a failure includes the owner's retry annotation, so that a retry forgets the failure. */
export function runKeyOf(
  owner: KubeObject,
  object: Manifest,
  outcome: RunOutcome = 'Succeeded',
): string {
  const retry = owner.metadata.annotations?.[annotations.retry] ?? '';
  return digest([object, outcome === 'Failed' ? retry : false]).slice(0, 12);
}

export const recordedOutcomeOf = (
  runs: Runs,
  owner: KubeObject,
  object: Manifest,
): RunOutcome | undefined =>
  RUN_OUTCOMES.find((outcome) => runs.get(runKeyOf(owner, object, outcome)) === outcome);

/** Undefined while the Job or Pod is running. */
export function runOutcomeOf(
  kind: string,
  live: unknown,
  { health }: HealthCheck,
): RunOutcome | undefined {
  if (kind === 'Job') {
    if (health === 'Healthy') return 'Succeeded';
    return health === 'Degraded' ? 'Failed' : undefined;
  }
  // A Pod that always restarts is a service. It fails only by eviction, and is then made again.
  if (valueAt(live, 'spec', 'restartPolicy') === 'Always') return undefined;
  return RUN_OUTCOMES.find((outcome) => outcome === valueAt(live, 'status', 'phase'));
}

export const runsIn = (stored: readonly string[] = []): Runs =>
  new Map(stored.map((run) => run.split(':') as [string, RunOutcome]));

export const successesIn = (stored: readonly string[] = []): string[] =>
  stored.filter((run) => run.endsWith(':Succeeded'));

export function storedRuns(current: Runs, earlier: Runs = new Map()): string[] | undefined {
  const former = [...earlier].filter(([key]) => !current.has(key));
  const runs = [...former.slice(-MAX_EARLIER_RUNS), ...current];
  return runs.length > 0 ? runs.map((run) => run.join(':')) : undefined;
}
