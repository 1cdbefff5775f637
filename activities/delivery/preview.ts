// What delivering an object would change in each member. Nothing is written.
import pLimit from 'p-limit';
import { clusters, type Cluster } from '../../src/api/cluster.ts';
import { messageOf } from '../../src/common/failures.ts';
import type { JsonObject } from '../../src/common/json.ts';
import { isApplication, type Deliverable } from '../../src/delivery/content/content.ts';
import { describeRef, refOf } from '../../src/delivery/content/render.ts';
import { withoutBookkeeping } from '../../src/delivery/health/fingerprint.ts';
import { runsIn } from '../../src/delivery/health/runs.ts';
import { subjectOfDeliverable } from '../../src/delivery/intent/wants.ts';
import {
  describePlacementProblem,
  describeStaysWithData,
} from '../../src/delivery/status/placement-report.ts';
import { crds } from '../../src/kube/builtin.ts';
import type { Manifest } from '../../src/kube/objects.ts';
import type { DeliveryDependencies } from './dependencies.ts';
import { previewOwned } from './objects/apply.ts';
import { RetryLater } from './objects/errors.ts';
import { measureRoom, preparePlanner } from './placement.ts';
import { lifecycleOf } from './precondition.ts';
import { runKeyOf } from './sync/deliver-copy.ts';
import { Pruner, sparedBy, type Removal } from './sync/pruner.ts';
import { fetchDeliveryScope, fetchServedObjects, type DeliveryScope } from './sync/scope.ts';

/** `before` is absent for an object that would be created. */
export interface Change {
  what: string;
  before?: JsonObject;
  after: JsonObject;
}

export interface Preview {
  cluster: string;
  changes: Change[];
  removals?: Removal[];
  /** Why it would not be delivered, or could not be compared. */
  problem?: string;
}

const AT_ONCE = 10;

/** The end state: as if every stage had passed, and every move had finished. */
export async function previewDelivery(
  dependencies: DeliveryDependencies,
  given: Deliverable,
  signal: AbortSignal,
): Promise<Preview[]> {
  const { hub } = dependencies;
  const { name, namespace } = given.metadata;
  const subject = subjectOfDeliverable(given);
  const [live, fleet] = await Promise.all([
    hub.get(lifecycleOf(subject).kind, subject),
    hub.list(clusters),
  ]);
  const metadata = { name, namespace, annotations: live?.metadata.annotations };
  const object = {
    metadata,
    spec: { ...given.spec, rollout: undefined },
    status: live?.status,
  } as Deliverable;
  if (!isApplication(object) && !object.spec.deploy) return [];

  const job = await fetchDeliveryScope(
    dependencies,
    subject,
    await placed(dependencies, object, fleet, signal),
    fleet,
  );
  return pLimit(AT_ONCE).map([...job.plan.keys()].sort(), (cluster) =>
    previewOn(job, cluster, signal).catch((error: unknown) => ({
      cluster,
      changes: [],
      problem: messageOf(error),
    })),
  );
}

async function placed(
  dependencies: DeliveryDependencies,
  object: Deliverable,
  fleet: Cluster[],
  signal: AbortSignal,
): Promise<Deliverable> {
  if (!isApplication(object)) return object;
  const placing = await preparePlanner(dependencies, object, fleet);
  const placement =
    placing.upToDatePlacement ??
    placing.decide(await measureRoom(placing, fleet, dependencies.members, signal));
  if (placement.problem) throw new Error(describePlacementProblem(placement));
  if (placement.staysWithData?.isConflict) throw new Error(describeStaysWithData(placement));
  return {
    ...object,
    status: { phase: 'Running', ...object.status, placement: { ...placement, leaving: undefined } },
  };
}

async function previewOn(
  job: DeliveryScope,
  cluster: string,
  signal: AbortSignal,
): Promise<Preview> {
  const step = job.plan.get(cluster);
  if (!step || step.action === 'none') {
    const isHarmless = step?.result.outcome === 'Removed' || step?.result.outcome === 'Skipped';
    return { cluster, changes: [], problem: isHarmless ? undefined : step?.result.message };
  }
  const visit = await job.connect(cluster, signal);
  const { copy, objects: assigned } = job.assignmentOf(cluster);
  const objects = step.action === 'deliver' ? await fetchServedObjects(visit, assigned) : [];
  const changes: Change[] = [];
  const kept = new Set<string | undefined>();
  for (const object of objects) {
    if (runsIn(copy.runs).has(runKeyOf(job.object, object))) continue;
    const { live, next } = await previewOwned(visit.member, visit.owner, object).catch(
      (error: unknown) => unserved(error, object, objects),
    );
    kept.add(live?.metadata.uid);
    changes.push({
      what: describeRef({ kind: object.kind, ...next.metadata }),
      before: live && withoutBookkeeping(live),
      after: live ? withoutBookkeeping(next) : object,
    });
  }
  const wanted = step.action === 'deliver' ? objects.map(refOf) : sparedBy(step, job);
  return { cluster, changes, removals: await new Pruner(job, visit, wanted, kept).preview() };
}

/** A kind whose CRD comes in the same delivery is not served yet, and that is no fault. */
function unserved(
  error: unknown,
  object: Manifest,
  objects: Manifest[],
): Awaited<ReturnType<typeof previewOwned>> {
  if (
    error instanceof RetryLater &&
    error.reason === 'KindNotServed' &&
    objects.some(({ kind }) => kind === crds.kind)
  ) {
    return { next: object };
  }
  throw error;
}
