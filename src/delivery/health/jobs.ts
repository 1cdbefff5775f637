// Jobs and Pods do their work once, and may then be cleaned away. That is not drift, so the outcome
// of each is recorded in `status.copies[].runs`, as `<key>:<outcome>`. In these names, "job" covers both kinds.
import { annotations } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { valueAt } from '../../common/json.ts';
import type { KubeObject, Manifest } from '../../kube/objects.ts';
import type { HealthCheck } from './health.ts';

const JOB_OUTCOMES = ['Succeeded', 'Failed'] as const;

export type JobOutcome = (typeof JOB_OUTCOMES)[number];

/** By `jobKeyOf`, oldest first. */
export type JobOutcomes = Map<string, JobOutcome>;

/** The outcomes of manifests that are no longer wanted are kept too, so that a rollback does not repeat them. */
const MAX_EARLIER_JOBS = 20;

/** The key of a failure includes the owner's retry annotation, so that a retry forgets the failure. */
export function jobKeyOf(
  owner: KubeObject,
  object: Manifest,
  outcome: JobOutcome = 'Succeeded',
): string {
  const retry = owner.metadata.annotations?.[annotations.retry] ?? '';
  return digest([object, outcome === 'Failed' ? retry : false]).slice(0, 12);
}

export const recordedOutcomeOf = (
  outcomes: JobOutcomes,
  owner: KubeObject,
  object: Manifest,
): JobOutcome | undefined =>
  JOB_OUTCOMES.find((outcome) => outcomes.get(jobKeyOf(owner, object, outcome)) === outcome);

/** Undefined while the Job or Pod is running. */
export function jobOutcomeOf(
  kind: string,
  live: unknown,
  { health }: HealthCheck,
): JobOutcome | undefined {
  if (kind === 'Job') {
    if (health === 'Healthy') return 'Succeeded';
    return health === 'Degraded' ? 'Failed' : undefined;
  }
  // A Pod that always restarts is a service. It fails only by eviction, and is then made again.
  if (valueAt(live, 'spec', 'restartPolicy') === 'Always') return undefined;
  return JOB_OUTCOMES.find((outcome) => outcome === valueAt(live, 'status', 'phase'));
}

export const jobOutcomesIn = (stored: readonly string[] = []): JobOutcomes =>
  new Map(stored.map((entry) => entry.split(':') as [string, JobOutcome]));

export const successesIn = (stored: readonly string[] = []): string[] =>
  stored.filter((entry) => entry.endsWith(':Succeeded'));

export function storedJobOutcomes(
  current: JobOutcomes,
  earlier: JobOutcomes = new Map(),
): string[] | undefined {
  const former = [...earlier].filter(([key]) => !current.has(key));
  const kept = [...former.slice(-MAX_EARLIER_JOBS), ...current];
  return kept.length > 0 ? kept.map((entry) => entry.join(':')) : undefined;
}
