import { applications } from '../../api/application.ts';
import { distributions } from '../../api/distribution.ts';
import type { Kind } from '../../api/kind.ts';
import type { RolloutStatus } from '../../api/rollout.ts';
import type { Deliverable } from '../../delivery/content/content.ts';
import { rolloutInForceOf } from '../../delivery/rollouts/gates.ts';
import type { KubeClient } from '../../kube/client.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { fetchTarget, parseTarget, targetError, type Target } from '../hub/targets.ts';

export type RolloutTarget = Target<Kind<Deliverable, 'Distribution' | 'Application'>>;

export const deliverableKinds: RolloutTarget['kind'][] = [distributions, applications];

export function openRollout(
  text: string,
  options: HubOptions,
): { hub: KubeClient; target: RolloutTarget } {
  const { hub, namespace } = openHub(options);
  return { hub, target: parseTarget(text, deliverableKinds, namespace) };
}

/** Fails unless the object has `spec.rollout`. */
export async function fetchWithRollout(
  hub: KubeClient,
  target: RolloutTarget,
): Promise<Deliverable> {
  const object = await fetchTarget(hub, target);
  if (rolloutInForceOf(object)) return object;
  throw targetError(
    target,
    'has no spec.rollout, so each change goes to all its clusters at once; add spec.rollout, or use "slipway status"',
  );
}

/** Fails if `status.rollout` is from an earlier spec, because nobody should decide on that. */
export function currentRolloutOf({ metadata, status }: Deliverable, target: Target): RolloutStatus {
  const isCurrent = status !== undefined && status.observedGeneration === metadata.generation;
  if (isCurrent && status.rollout) return status.rollout;
  const cause = isCurrent
    ? status.message
    : 'try again in a moment, and check that the worker is running';
  throw targetError(target, `has no rollout for its current spec yet: ${cause}`);
}
