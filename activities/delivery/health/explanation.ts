// Finds out why a workload is not healthy. It makes at most three small lists, all in the workload's namespace.
import { asRecord, asText, recordsIn, valueAt } from '../../../src/common/json.ts';
import {
  describeEvent,
  isPodOf,
  lastEventIn,
  mostTellingProblemOf,
  quote,
  type PodProblem,
} from '../../../src/delivery/health/pod-problems.ts';
import { podLabelsOf } from '../../../src/delivery/content/workload.ts';
import type { Event, Pod } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { ApiError, UnreachableError } from '../../../src/kube/errors.ts';
import { namespaceOf, type KubeObject, type Manifest } from '../../../src/kube/objects.ts';

const MAX_LISTED = 50;
/** Asked one after the other, so that a large workload's running Pods do not hide those that cannot start. */
const POD_PHASES = ['status.phase!=Running,status.phase!=Succeeded', 'status.phase=Running'];

export const runsPods = (object: Manifest): boolean =>
  object.kind === 'Pod' || valueAt(object, 'spec', 'template', 'spec', 'containers') !== undefined;

/**
 * Words to follow an unhealthy workload's message, or undefined if nothing more is known.
 * `delivered` is all that its owner has there.
 */
export async function fetchExplanation(
  member: KubeClient,
  live: Manifest,
  delivered: readonly Manifest[],
): Promise<string | undefined> {
  if (!live.metadata.namespace) return undefined;
  try {
    // A Deployment repeats here why its ReplicaSet cannot create Pods.
    const failure = recordsIn(valueAt(live, 'status', 'conditions')).find(
      ({ type, status }) => type === 'ReplicaFailure' && status === 'True',
    );
    if (failure) {
      return `it cannot create a Pod (${quote(`${asText(failure.reason)}: ${asText(failure.message)}`, delivered)})`;
    }
    const problem = await fetchPodProblem(member, live);
    const event = await fetchLastEvent(member, problem?.pod ?? live);
    const lastEvent = event && `last Event: ${quote(describeEvent(event), delivered)}`;
    if (!problem) return event?.type === 'Warning' ? lastEvent : undefined;
    if (live.kind === 'Pod') return lastEvent;
    const detail = lastEvent ?? (problem.detail && quote(problem.detail, delivered));
    return `Pod ${problem.pod.metadata.name} ${problem.what}${detail ? ` (${detail})` : ''}`;
  } catch (error) {
    // The health is known already, and must be reported even if its cause cannot be read.
    if (error instanceof ApiError || error instanceof UnreachableError) return undefined;
    throw error;
  }
}

async function fetchPodProblem(
  member: KubeClient,
  workload: Manifest,
): Promise<PodProblem | undefined> {
  if (workload.kind === 'Pod') return mostTellingProblemOf([workload as Pod]);
  const labelSelector = Object.entries(asRecord(podLabelsOf(workload)))
    .map(([key, value]) => `${key}=${asText(value)}`)
    .join();
  if (!labelSelector) return undefined;
  const found: Pod[] = [];
  for (const fieldSelector of POD_PHASES) {
    const pods = await listSome<Pod>(member, 'pods', workload, { labelSelector, fieldSelector });
    found.push(...pods.filter((pod) => isPodOf(workload, pod)));
    const problem = mostTellingProblemOf(found);
    if (problem && !problem.isVague) return problem;
  }
  return mostTellingProblemOf(found);
}

async function fetchLastEvent(member: KubeClient, object: KubeObject): Promise<Event | undefined> {
  const fieldSelector = `involvedObject.uid=${object.metadata.uid}`;
  return lastEventIn(await listSome<Event>(member, 'events', object, { fieldSelector }));
}

/** The first page of a list in the namespace of `near`. */
async function listSome<T>(
  member: KubeClient,
  plural: 'pods' | 'events',
  near: KubeObject,
  selectors: { labelSelector?: string; fieldSelector: string },
): Promise<T[]> {
  const { items } = await member.send<{ items: T[] | null }>({
    method: 'GET',
    path: `/api/v1/namespaces/${encodeURIComponent(namespaceOf(near))}/${plural}`,
    query: { ...selectors, limit: String(MAX_LISTED) },
  });
  return items ?? [];
}
