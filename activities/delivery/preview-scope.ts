// What a spec would want on each cluster if it were applied, for `slipway diff` and `slipway render`.
import type { Application } from '../../src/api/application.ts';
import { clusters, type Cluster } from '../../src/api/cluster.ts';
import type { Distribution } from '../../src/api/distribution.ts';
import { digest } from '../../src/common/digest.ts';
import { isApplication, isPinned, type Deliverable } from '../../src/delivery/content/content.ts';
import { subjectOfDeliverable } from '../../src/delivery/intent/owner-id.ts';
import type { Redact } from '../../src/delivery/sources/hiding.ts';
import { fetchChartRenderings } from '../../src/delivery/sources/pins/fetch-rendering.ts';
import { redactorOf } from '../../src/delivery/sources/redaction.ts';
import {
  describePlacementProblem,
  describeStaysWithData,
} from '../../src/delivery/status/placement-report.ts';
import type { DeliveryDependencies } from './dependencies.ts';
import { fetchOwner } from './other-owners.ts';
import { measureRoom, preparePlanner } from './placement.ts';
import { previewPin } from './sources/new-pin.ts';
import { clustersToRenderFor } from './sources/source-work.ts';
import { fetchDeliveryScope, type DeliveryScope } from './sync/scope.ts';

export interface PreviewScope {
  scope: DeliveryScope;
  /** Without an edit, all that could happen is a repair. */
  isRepair: boolean;
  /** The source's version, as it is being delivered and as it has just been fetched. */
  versions: { before?: string; after?: string };
  /** Hides the secret values of the new content and of every stored revision. Undefined if there are none. */
  redactorOn(cluster: string): Redact | undefined;
  /** The errors of the members that could not be asked what a chart needs to know. */
  unanswered: ReadonlyMap<string, unknown>;
}

/**
 * For the end state, as if every stage had passed, every approval were given and every move had finished.
 * With `onlyOn`, a chart is rendered for that cluster alone.
 */
export async function fetchPreviewScope(
  dependencies: DeliveryDependencies,
  given: Deliverable,
  signal: AbortSignal,
  onlyOn?: string,
): Promise<PreviewScope> {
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
  const metadata = { name, namespace, annotations: live?.metadata.annotations };
  const edited = {
    metadata,
    spec: { ...given.spec, rollout: undefined },
    status: live?.status && {
      ...live.status,
      gates: undefined,
      protection: undefined,
      // A new spec is an upgrade, also while a rollback is under way.
      rollout: isApplication(given) ? live.status.rollout : undefined,
    },
  } as Deliverable;
  const object = isApplication(edited)
    ? await previewPlacement(dependencies, edited, fleet, signal)
    : edited;

  // The whole status says which revision each cluster holds, and so which generated values it keeps.
  const distribution = { metadata, spec: given.spec, status: live?.status } as Distribution;
  const chosen = fleet.filter((each) => (onlyOn ?? each.metadata.name) === each.metadata.name);
  const pinned = isPinned(given.spec)
    ? await previewPin(
        dependencies,
        distribution,
        clustersToRenderFor(dependencies, distribution, chosen),
        signal,
      )
    : undefined;
  const preview = pinned?.rendering;
  const revisions = [...(preview ? [preview] : []), ...(await fetchChartRenderings(hub, object))];
  const source = distribution.status?.source;
  return {
    scope: await fetchDeliveryScope(dependencies, object, fleet, { preview }),
    isRepair:
      live !== undefined && digest(live.spec) === digest(given.spec) && preview?.id === source?.pin,
    versions: { before: source?.version, after: pinned?.version },
    redactorOn(cluster) {
      const texts = revisions.flatMap((each) => each.secretTextsOn(cluster));
      return texts.length > 0 ? redactorOf(texts) : undefined;
    },
    unanswered: pinned?.unanswered ?? new Map(),
  };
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
