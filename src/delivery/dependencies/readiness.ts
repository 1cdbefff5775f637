// Whether a dependency's current revision is healthy on a cluster. Each answer is the end of a sentence about the
// dependency. The answers are few, so that a dependency which makes progress seldom changes its dependents' inputs.
import type { Distribution } from '../../api/distribution.ts';
import type { Member } from '../../members/cluster/member.ts';
import { watchLevelIn } from '../health/fingerprint.ts';
import { sourceOf } from '../intent/spec-problems.ts';
import { currentDigestOf, isRolledBack } from '../rollouts/revisions.ts';
import { copyWithContent, recordedTargetsOf, specifiedContentOf } from './held-content.ts';

export const NOT_HEALTHY = 'whose current revision is not healthy on this cluster';

/**
 * What the dependency's status shows that it lacks on each cluster, if anything. The caller must still check that
 * this status was written for the dependency's present inputs.
 */
export function lacksOf(
  dependency: Distribution | undefined,
  fleet: readonly Member[],
): (member: Member) => string | undefined {
  if (!dependency) return () => 'which does not exist; create it, or correct spec.dependsOn';
  if (dependency.metadata.deletionTimestamp) return () => 'which is being deleted';
  const targets = recordedTargetsOf(dependency, fleet);
  return (member) =>
    targets.has(member.name)
      ? lackOnTarget(dependency, member)
      : 'which does not target this cluster; make the targets of the two agree';
}

function lackOnTarget(dependency: Distribution, member: Member): string | undefined {
  const { metadata, status } = dependency;
  if (!status || status.observedGeneration !== metadata.generation) return NOT_HEALTHY;
  const isAccepted = status.lastValidSpec?.source === sourceOf(dependency);
  if (status.source?.problem || (!isAccepted && status.phase === 'Stalled')) {
    return 'whose spec or source cannot be delivered; its status says why';
  }
  const content = specifiedContentOf(dependency);
  const { rollout } = status;
  if (rollout && currentDigestOf(rollout) === content && isRolledBack(member.name, rollout)) {
    return 'whose current revision was rolled back; correct it, or retry it';
  }
  const { health, observed } = (isAccepted && copyWithContent(dependency, member, content)) || {};
  // Without `observed` nothing watches the cluster, so the recorded health may be old.
  const isWatched = observed !== undefined && watchLevelIn(observed) !== 'fields';
  if (isWatched && health === 'Healthy') return undefined;
  return status.phase === 'Paused' ? 'which is paused' : NOT_HEALTHY;
}
