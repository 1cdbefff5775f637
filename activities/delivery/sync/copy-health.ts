// The health of all that one owner has delivered to one member, and whether that allows pruning.
import { timestamp } from '../../../src/api/status.ts';
import { isApplication, type Deliverable } from '../../../src/delivery/content/content.ts';
import {
  HEALTHY,
  isInconclusive,
  isWorse,
  NOT_SEEN,
  type HealthCheck,
} from '../../../src/delivery/health/health.ts';
import { rolloutInForceOf } from '../../../src/delivery/rollouts/gates.ts';
import { isRolledBack } from '../../../src/delivery/rollouts/revisions.ts';
import { watchLevelOf } from '../../../src/delivery/intent/settled.ts';
import { Assessor } from '../health/assessor.ts';
import { fetchExplanation, runsPods } from '../health/explanation.ts';
import type { HelmDelivery } from '../helm/helm-delivery.ts';
import { describeObject, type ObjectResult } from './results.ts';
import type { Release } from './sync-object.ts';

export interface CopyHealth extends HealthCheck {
  /** The value of `status.copies[].unhealthySince`. */
  unhealthySince?: string;
  /** The cluster was rolled back, and the rollback has stopped waiting for it to be healthy. */
  hasRollbackEnded?: boolean;
}

/** The workflow checks a cluster at its deadline by Temporal's clock, which may be ahead of the worker's. */
const CLOCK_SKEW_MS = 1000;

/** The worst health among the objects, which come in the order of delivery. */
export async function fetchCopyHealth(
  release: Release,
  objects: readonly ObjectResult[],
  helm?: HelmDelivery,
): Promise<CopyHealth> {
  if (watchLevelOf(release.scope.object) === 'fields') return HEALTHY;
  const worst = await fetchWorstCheck(release, objects);
  const check = helm ? await helm.checkWithTests(worst) : worst;
  return check.health === 'Healthy' ? check : withDeadline(release, check);
}

/**
 * Under a rollout, the pods that still serve may need what the new revision drops. A rollback prunes in
 * the end even without health, since an object of the failed revision may be what keeps it unhealthy.
 */
export const mayPruneNow = (owner: Deliverable, check: CopyHealth): boolean =>
  !rolloutInForceOf(owner) || check.health === 'Healthy' || check.hasRollbackEnded === true;

async function fetchWorstCheck(
  { scope, copyScope, objects: delivered }: Release,
  objects: readonly ObjectResult[],
): Promise<HealthCheck> {
  // Of an Application only the workload counts: a trait's budget may ask for more pods than one cluster's share.
  const counted = isApplication(scope.object) ? objects.slice(0, 1) : objects;
  const assessor = new Assessor(copyScope, scope.object, objects);
  const unhealthy: ObjectResult[] = [];
  for (const each of counted) {
    const check = await assessor.assess(each);
    if (check.health !== 'Healthy') unhealthy.push({ ...each, check });
  }
  if (unhealthy.length === 0) return HEALTHY;
  const worst = unhealthy.reduce((a, b) => (isWorse(b.check, a.check) ? b : a));

  // A claim or a Service that is not ready often only waits for a workload, which can say why.
  const workload = [worst, ...unhealthy].find(({ object }) => runsPods(object));
  const isExplicable = workload?.live && workload.check !== NOT_SEEN;
  const explanation =
    isExplicable &&
    (await fetchExplanation(copyScope.member, { ...workload.object, ...workload.live }, delivered));
  const describe = (each: ObjectResult): string => `${describeObject(each)} ${each.check.why}`;
  if (!explanation) return { ...worst.check, why: describe(worst) };
  const described = [...new Set([worst, workload])].map(describe).join(', and ');
  return { ...worst.check, why: `${described}: ${explanation}` };
}

function withDeadline({ scope, copyScope, isRepeat }: Release, check: HealthCheck): CopyHealth {
  const cluster = copyScope.cluster.metadata.name;
  const { copy } = scope.assignmentOf(cluster);
  const unhealthySince = (isRepeat ? copy.unhealthySince : undefined) ?? timestamp(new Date());
  const rollout = rolloutInForceOf(scope.object);
  if (!rollout) return { ...check, unhealthySince };

  const deadline = Date.parse(unhealthySince) + rollout.progressDeadlineSeconds * 1000;
  const isOverdue = Date.now() + CLOCK_SKEW_MS >= deadline;
  // Past its deadline, a cluster that cannot be judged has none. A late answer then gets the full time.
  const wasBlocked = isRepeat && copy.health === 'Progressing' && !copy.unhealthySince;
  const isBlocked = isInconclusive(check) && (isOverdue || wasBlocked);
  const hasEnded = isOverdue || isBlocked || check.health === 'Degraded';
  return {
    ...check,
    unhealthySince: isBlocked ? undefined : unhealthySince,
    hasRollbackEnded: hasEnded && isRolledBack(cluster, scope.object.status?.rollout),
  };
}
