import { applications } from '../../api/application.ts';
import { distributions } from '../../api/distribution.ts';
import type { Kind } from '../../api/kind.ts';
import type { RolloutStatus } from '../../api/rollout.ts';
import type { Deliverable } from '../../delivery/content/content.ts';
import type { KubeClient } from '../../kube/client.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { describeTarget, fetchTarget, parseTarget, type Target } from '../hub/targets.ts';

export type RolloutTarget = Target<Kind<Deliverable>>;

export const deliverableKinds = [distributions, applications] as Kind<Deliverable>[];

export function openRollout(
  text: string,
  options: HubOptions,
): { hub: KubeClient; target: RolloutTarget } {
  const { hub, namespace } = openHub(options);
  return { hub, target: parseTarget(text, deliverableKinds, namespace) };
}

export async function fetchStaged(hub: KubeClient, target: RolloutTarget): Promise<Deliverable> {
  const object = await fetchTarget(hub, target);
  if (object.spec.rollout) return object;
  throw new Error(
    `${describeTarget(target)} has no spec.rollout, so each change goes everywhere at once; add one, or use "slipway status"`,
  );
}

/** For a decision, which must not be made on the record of an earlier spec. */
export function currentRolloutOf(
  { metadata, status }: Deliverable,
  target: RolloutTarget,
): RolloutStatus {
  if (status?.rollout && status.observedGeneration === metadata.generation) return status.rollout;
  const why =
    status?.observedGeneration === metadata.generation
      ? status?.message
      : 'try again in a moment, and check that the worker runs';
  throw new Error(`${describeTarget(target)} has no rollout for its current spec yet: ${why}`);
}
