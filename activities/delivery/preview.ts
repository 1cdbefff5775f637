// What delivering an object would change in each member, for `slipway diff`. Nothing is written.
import pLimit from 'p-limit';
import type { Application } from '../../src/api/application.ts';
import { clusters, type Cluster } from '../../src/api/cluster.ts';
import { messageOf, required } from '../../src/common/failures.ts';
import type { JsonObject } from '../../src/common/json.ts';
import { isApplication, type Deliverable } from '../../src/delivery/content/content.ts';
import { describeRef, refOf } from '../../src/delivery/content/render.ts';
import { withoutBookkeeping } from '../../src/delivery/health/fingerprint.ts';
import { jobKeyOf, jobOutcomesIn } from '../../src/delivery/health/jobs.ts';
import { subjectOfDeliverable } from '../../src/delivery/intent/owner-id.ts';
import {
  describePlacementProblem,
  describeStaysWithData,
} from '../../src/delivery/status/placement-report.ts';
import { crds } from '../../src/kube/builtin.ts';
import type { Manifest } from '../../src/kube/objects.ts';
import type { DeliveryDependencies } from './dependencies.ts';
import { previewOwned, type ApplyPreview } from './objects/apply.ts';
import { RetryLater } from './objects/errors.ts';
import { fetchOwner } from './other-owners.ts';
import { measureRoom, preparePlanner } from './placement.ts';
import { fetchServedObjects } from './sync/deliver-copy.ts';
import { Pruner, sparedBy, type Removal } from './sync/pruner.ts';
import { fetchDeliveryScope, type CopyScope, type DeliveryScope } from './sync/scope.ts';

export interface Change {
  /** The object's kind and name. */
  what: string;
  /** Absent for an object that would be created. */
  before?: JsonObject;
  after: JsonObject;
  /** The immutable fields for whose sake the object would be deleted and created again. */
  replacedFor?: string[];
}

export interface Preview {
  cluster: string;
  changes: Change[];
  removals?: Removal[];
  /** Why the objects would not be delivered to this cluster, or could not be compared. */
  problem?: string;
}

const CLUSTERS_AT_ONCE = 10;

/** Previews the end state, as if every stage had passed, every approval were given and every move had finished. */
export async function previewDelivery(
  dependencies: DeliveryDependencies,
  given: Deliverable,
  signal: AbortSignal,
): Promise<Preview[]> {
  const { hub } = dependencies;
  const { name, namespace } = given.metadata;
  const [live, registered] = await Promise.all([
    fetchOwner(hub, subjectOfDeliverable(given)),
    hub.list(clusters),
  ]);
  const fleet = registered.map((each) => ({
    ...each,
    spec: { ...each.spec, requireApproval: false },
  }));
  const edited = {
    metadata: { name, namespace, annotations: live?.metadata.annotations },
    spec: { ...given.spec, rollout: undefined },
    status: live?.status && { ...live.status, gates: undefined, protection: undefined },
  } as Deliverable;
  if (!isApplication(edited) && !edited.spec.deploy) return [];

  const object = isApplication(edited)
    ? await previewPlacement(dependencies, edited, fleet, signal)
    : edited;
  const scope = await fetchDeliveryScope(dependencies, object, fleet);
  return pLimit(CLUSTERS_AT_ONCE).map([...scope.plan.keys()].sort(), (cluster) =>
    previewCluster(scope, cluster, signal).catch((error: unknown) => ({
      cluster,
      changes: [],
      problem: messageOf(error),
    })),
  );
}

/** The Application with the placement that it would get. */
async function previewPlacement(
  dependencies: DeliveryDependencies,
  application: Application,
  fleet: Cluster[],
  signal: AbortSignal,
): Promise<Application> {
  const planner = await preparePlanner(dependencies, application, fleet);
  const placed =
    planner.upToDatePlacement ??
    planner.decide(await measureRoom(planner, fleet, dependencies.members, signal));
  if (placed.problem) throw new Error(describePlacementProblem(placed));
  if (placed.staysWithData?.isConflict) throw new Error(describeStaysWithData(placed));
  const placement = { ...placed, leaving: undefined };
  return { ...application, status: { phase: 'Running', ...application.status, placement } };
}

async function previewCluster(
  scope: DeliveryScope,
  cluster: string,
  signal: AbortSignal,
): Promise<Preview> {
  const step = required(scope.plan.get(cluster), `the step for ${cluster}`);
  if (step.action === 'none') {
    const { outcome, message } = step.result;
    const isHarmless = outcome === 'Removed' || outcome === 'Skipped';
    return { cluster, changes: [], problem: isHarmless ? undefined : message };
  }
  const copyScope = await scope.connect(cluster, signal);
  const { copy, objects: assigned } = scope.assignmentOf(cluster);
  const objects = step.action === 'deliver' ? await fetchServedObjects(copyScope, assigned) : [];
  if (step.action === 'deliver') await copyScope.access.check(objects);
  const outcomes = jobOutcomesIn(copy.runs);
  const changes: Change[] = [];
  const wantedUids = new Set<string | undefined>();
  for (const object of objects) {
    if (outcomes.has(jobKeyOf(scope.object, object))) continue;
    const { live, next } = await previewObject(copyScope, object, objects);
    wantedUids.add(live?.metadata.uid);
    changes.push({
      what: describeRef({ kind: object.kind, ...next.metadata }),
      before: live && withoutBookkeeping(live),
      after: live ? withoutBookkeeping(next) : object,
    });
  }
  const wanted = step.action === 'deliver' ? objects.map(refOf) : sparedBy(step, scope);
  const removals = await new Pruner(scope, copyScope, wanted, wantedUids).preview();
  return { cluster, changes, removals };
}

async function previewObject(
  { access, owner }: CopyScope,
  object: Manifest,
  all: readonly Manifest[],
): Promise<ApplyPreview> {
  try {
    return await access.preview(object, (member) => previewOwned(member, owner, object));
  } catch (error) {
    // The member cannot serve a kind yet if its CRD comes in the same delivery.
    const isUnserved = error instanceof RetryLater && error.reason === 'KindNotServed';
    if (isUnserved && all.some(({ kind }) => kind === crds.kind)) return { next: object };
    throw error;
  }
}
