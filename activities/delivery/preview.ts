// What delivering an object would change in each member. Nothing is written.
import pLimit from 'p-limit';
import { clusters, type Cluster } from '../../src/api/cluster.ts';
import { messageOf } from '../../src/common/failures.ts';
import type { JsonObject } from '../../src/common/json.ts';
import { isApplication, type Deliverable } from '../../src/delivery/content/content.ts';
import { describeRef, refOf } from '../../src/delivery/content/render.ts';
import { essenceOf } from '../../src/delivery/health/fingerprint.ts';
import { runsIn } from '../../src/delivery/health/runs.ts';
import { subjectOfDeliverable } from '../../src/delivery/intent/wants.ts';
import { describeProblem, describeStay } from '../../src/delivery/status/application-status.ts';
import { crds } from '../../src/kube/builtin.ts';
import type { Manifest } from '../../src/kube/objects.ts';
import { runKeyOf } from './copy.ts';
import { lifecycleOf } from './deliverable.ts';
import type { DeliveryDependencies } from './dependencies.ts';
import { jobFor, objectsFor, type Job } from './job.ts';
import { previewOwned } from './owned-objects.ts';
import { measure, preparePlacing } from './placement.ts';
import { Pruning, sparedBy, type Removal } from './pruning.ts';
import { NotYet } from './refusals.ts';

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

  const job = await jobFor(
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
  const placing = await preparePlacing(dependencies, object, fleet);
  const placement =
    placing.standing ?? placing.decide(await measure(placing, fleet, dependencies.members, signal));
  if (placement.problem) throw new Error(describeProblem(placement));
  if (placement.staysWithData?.isConflict) throw new Error(describeStay(placement));
  return {
    ...object,
    status: { phase: 'Running', ...object.status, placement: { ...placement, leaving: undefined } },
  };
}

async function previewOn(job: Job, cluster: string, signal: AbortSignal): Promise<Preview> {
  const step = job.plan.get(cluster);
  if (!step || step.action === 'none') {
    const isHarmless = step?.verdict.outcome === 'Removed' || step?.verdict.outcome === 'Skipped';
    return { cluster, changes: [], problem: isHarmless ? undefined : step?.verdict.message };
  }
  const visit = await job.visit(cluster, signal);
  const { copy, objects: assigned } = job.assignmentOf(cluster);
  const objects = step.action === 'deliver' ? await objectsFor(visit, assigned) : [];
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
      before: live && essenceOf(live),
      after: live ? essenceOf(next) : object,
    });
  }
  const wanted = step.action === 'deliver' ? objects.map(refOf) : sparedBy(step, job);
  return { cluster, changes, removals: await new Pruning(job, visit, wanted, kept).preview() };
}

/** A kind whose CRD comes in the same delivery is not served yet, and that is no fault. */
function unserved(
  error: unknown,
  object: Manifest,
  objects: Manifest[],
): Awaited<ReturnType<typeof previewOwned>> {
  if (
    error instanceof NotYet &&
    error.reason === 'KindNotServed' &&
    objects.some(({ kind }) => kind === crds.kind)
  ) {
    return { next: object };
  }
  throw error;
}
