// What delivering an object would change in each member, for `slipway diff`. Nothing is written.
import pLimit from 'p-limit';
import { messageOf, required } from '../../src/common/failures.ts';
import type { JsonObject } from '../../src/common/json.ts';
import { isApplication, type Deliverable } from '../../src/delivery/content/content.ts';
import { describeRef, refOf } from '../../src/delivery/content/render.ts';
import { applyLocally } from '../../src/delivery/fields/local-apply.ts';
import { withoutBookkeeping } from '../../src/delivery/health/fingerprint.ts';
import { jobKeyOf, jobOutcomesIn } from '../../src/delivery/health/jobs.ts';
import type { HookRun } from '../../src/delivery/sources/helm/hook-runs.ts';
import type { Redact } from '../../src/delivery/sources/hiding.ts';
import { contentDigestOf, stampOn } from '../../src/delivery/sync/known-content.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { keyIn, type Manifest } from '../../src/kube/objects.ts';
import type { DeliveryDependencies } from './dependencies.ts';
import { previewOwned, type ApplyPreview } from './objects/dry-run.ts';
import { Refused } from './objects/errors.ts';
import { manifestOver } from './objects/manifest.ts';
import type { Owner } from './objects/ownership.ts';
import { adopt } from './objects/plan.ts';
import { fetchPreviewScope, type PreviewScope } from './preview-scope.ts';
import { fetchServedObjects } from './sync/deliver-copy.ts';
import { Forerunners } from './sync/forerunners.ts';
import { findHandover, type Destination } from './sync/handover.ts';
import { HelmReleases } from './sync/helm-releases.ts';
import { Pruner, sparedBy, type Removal } from './sync/pruner.ts';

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
  hooks?: HookRun[];
  /** For a chart's secret values. Nothing in the other fields is hidden yet. */
  redact?: Redact;
  /** Why the objects would not be delivered to this cluster, or could not be compared. */
  problem?: string;
}

export interface DeliveryPreview extends Pick<PreviewScope, 'versions'> {
  clusters: Preview[];
}

const CLUSTERS_AT_ONCE = 10;

export async function previewDelivery(
  dependencies: DeliveryDependencies,
  given: Deliverable,
  signal: AbortSignal,
): Promise<DeliveryPreview> {
  if (!isApplication(given) && !given.spec.deploy) return { clusters: [], versions: {} };
  const previewScope = await fetchPreviewScope(dependencies, given, signal);
  const { scope, versions, unanswered } = previewScope;
  const clusters = await pLimit(CLUSTERS_AT_ONCE).map(
    [...scope.plan.keys()].sort(),
    async (cluster) => {
      const failed = (error: unknown): Preview => ({
        cluster,
        changes: [],
        problem: messageOf(error),
      });
      const preview = unanswered.has(cluster)
        ? failed(unanswered.get(cluster))
        : await previewCluster(previewScope, cluster, signal).catch(failed);
      return { ...preview, redact: previewScope.redactorOn(cluster) };
    },
  );
  return { clusters, versions };
}

async function previewCluster(
  { scope, isRepair }: PreviewScope,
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
  const { copy, objects: assigned, helmRelease } = scope.assignmentOf(cluster);
  const objects = step.action === 'deliver' ? await fetchServedObjects(copyScope, assigned) : [];
  if (step.action === 'deliver') await copyScope.access.check(objects);
  const outcomes = jobOutcomesIn(copy.runs);
  const forerunners = new Forerunners();
  for (const hook of helmRelease?.hooks ?? []) forerunners.addHook(hook);
  let hasEdits = false;
  const changes: Change[] = [];
  const wantedUids = new Set<string | undefined>();
  for (const object of objects) {
    if (outcomes.has(jobKeyOf(scope.object, object))) continue;
    const { live, next, immutable } = await previewObject(
      { scope, copyScope, objects, isRepair },
      object,
      forerunners,
    );
    if (!live || stampOn(live)?.digest !== contentDigestOf(object)) {
      forerunners.add(object);
      hasEdits = true;
    }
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
  const releases = new HelmReleases(scope, copyScope, { removals: [], hasRunHooks: false }, 0);
  if (step.action === 'remove') {
    return { cluster, changes, removals, hooks: await releases.previewRemoval() };
  }
  const helm =
    step.action === 'deliver'
      ? await releases.open({ objects, isRepeat: false }, hasEdits)
      : undefined;
  return { cluster, changes, removals, hooks: helm?.hooksAhead };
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
