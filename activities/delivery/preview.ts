// What delivering an object would change in each member, for `slipway diff`. Nothing is written.
import pLimit from 'p-limit';
import type { Application } from '../../src/api/application.ts';
import { clusters, type Cluster } from '../../src/api/cluster.ts';
import { digest } from '../../src/common/digest.ts';
import { messageOf, required } from '../../src/common/failures.ts';
import type { JsonObject } from '../../src/common/json.ts';
import { isApplication, type Deliverable } from '../../src/delivery/content/content.ts';
import { describeRef, refOf } from '../../src/delivery/content/render.ts';
import { applyLocally } from '../../src/delivery/fields/local-apply.ts';
import { withoutBookkeeping } from '../../src/delivery/health/fingerprint.ts';
import { jobKeyOf, jobOutcomesIn } from '../../src/delivery/health/jobs.ts';
import { subjectOfDeliverable } from '../../src/delivery/intent/owner-id.ts';
import {
  describePlacementProblem,
  describeStaysWithData,
} from '../../src/delivery/status/placement-report.ts';
import { contentDigestOf, stampOn } from '../../src/delivery/sync/known-content.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { keyIn, type Manifest } from '../../src/kube/objects.ts';
import type { DeliveryDependencies } from './dependencies.ts';
import { previewOwned, type ApplyPreview } from './objects/dry-run.ts';
import { Refused } from './objects/errors.ts';
import { manifestOver } from './objects/manifest.ts';
import type { Owner } from './objects/ownership.ts';
import { adopt } from './objects/plan.ts';
import { fetchOwner } from './other-owners.ts';
import { measureRoom, preparePlanner } from './placement.ts';
import { fetchServedObjects } from './sync/deliver-copy.ts';
import { Forerunners } from './sync/forerunners.ts';
import { findHandover, type Destination } from './sync/handover.ts';
import { Pruner, sparedBy, type Removal } from './sync/pruner.ts';
import { fetchDeliveryScope, type DeliveryScope } from './sync/scope.ts';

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
  // Without an edit, all that could happen is a repair.
  const isRepair = live !== undefined && digest(live.spec) === digest(given.spec);
  return pLimit(CLUSTERS_AT_ONCE).map([...scope.plan.keys()].sort(), (cluster) =>
    previewCluster(scope, cluster, isRepair, signal).catch((error: unknown) => ({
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
  isRepair: boolean,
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
  const forerunners = new Forerunners();
  const changes: Change[] = [];
  const wantedUids = new Set<string | undefined>();
  for (const object of objects) {
    if (outcomes.has(jobKeyOf(scope.object, object))) continue;
    const { live, next, immutable } = await previewObject(
      { scope, copyScope, objects, isRepair },
      object,
      forerunners,
    );
    if (!live || stampOn(live)?.digest !== contentDigestOf(object)) forerunners.add(object);
    wantedUids.add(live?.metadata.uid);
    changes.push({
      what: describeRef({ kind: object.kind, ...next.metadata }),
      before: live && withoutBookkeeping(live),
      after: live ? withoutBookkeeping(next) : object,
      replacedFor: immutable,
    });
  }
  const wanted = step.action === 'deliver' ? objects.map(refOf) : sparedBy(step, scope);
  const removals = await new Pruner(scope, copyScope, wanted, wantedUids).preview();
  return { cluster, changes, removals };
}

function previewObject(
  destination: Destination & { isRepair: boolean },
  object: Manifest,
  forerunners: Forerunners,
): Promise<ApplyPreview> {
  const { access, owner } = destination.copyScope;
  return access.preview(object, async (member) => {
    try {
      return await previewOwned(member, owner, object, destination);
    } catch (error) {
      const isPremature =
        forerunners.mayResolve(error, object) ||
        (error instanceof Refused && (await findHandover(destination, member, object)));
      if (!isPremature) throw error;
      return estimate(member, owner, object);
    }
  });
}

/** For an object that the member will accept only after the rest of the release. */
async function estimate(member: KubeClient, owner: Owner, object: Manifest): Promise<ApplyPreview> {
  const resource = await member.discover(object);
  const live = resource && (await member.get(resource, keyIn(resource, object.metadata)));
  if (!resource || !live) return { next: object };
  const write = { member, owner, resource, object, isRepair: false };
  const adopted = adopt(write, live);
  return { live, next: applyLocally(adopted, await manifestOver(write, adopted)) };
}
