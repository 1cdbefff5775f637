import pLimit from 'p-limit';
import { applications, type Application, type PlacementStatus } from '../../src/api/application.ts';
import type { Cluster } from '../../src/api/cluster.ts';
import { digest } from '../../src/common/digest.ts';
import { isApplication, workloadOf } from '../../src/delivery/content/content.ts';
import { refOf } from '../../src/delivery/content/render.ts';
import { specProblemOf } from '../../src/delivery/intent/spec-problems.ts';
import { applicationLifecycle } from '../../src/delivery/lifecycles/application/lifecycle.ts';
import type { Shares } from '../../src/delivery/placement/choice.ts';
import { describePlacement, sharesIn } from '../../src/delivery/placement/moves.ts';
import { toPlacementCluster } from '../../src/delivery/placement/placement-cluster.ts';
import { PlacementPlanner } from '../../src/delivery/placement/planner.ts';
import { roomFor } from '../../src/delivery/placement/room.ts';
import { mayReach } from '../../src/delivery/sync/delivery-plan.ts';
import { nodes, pods } from '../../src/kube/builtin.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import type { Manifest } from '../../src/kube/objects.ts';
import { refIdOf } from '../../src/kube/refs.ts';
import { updateStatus } from '../../src/kube/status.ts';
import type { MemberClients } from '../../src/members/access/member-clients.ts';
import { statusWithReport } from '../../src/runtime/status.ts';
import type { Precondition } from '../../temporal/contract.ts';
import { cancellation } from '../runtime/boundary.ts';
import { recordEvent } from '../runtime/events.ts';
import { getIfCurrent } from '../runtime/precondition.ts';
import type { DeliveryDependencies } from './dependencies.ts';
import type { SpecLists } from './other-owners.ts';
import { getWithFleetIfCurrent } from './precondition.ts';

type Rooms = Map<string, number | undefined>;

const MEASURED_AT_ONCE = 10;
const MEASURING_MS = 20_000;

export function placementActivities(dependencies: DeliveryDependencies) {
  const { hub, members } = dependencies;

  async function read(precondition: Precondition<'Application'>) {
    const { object, fleet } = await getWithFleetIfCurrent(dependencies, precondition);
    const application = object as Application;
    return { application, fleet };
  }

  async function store(
    precondition: Precondition,
    application: Application,
    placement: PlacementStatus,
  ): Promise<PlacementStatus> {
    const before = application.status?.placement;
    if (digest(before ?? {}) === digest(placement)) return placement;
    const message = describePlacement(placement);
    const report = { state: 'Progressing', reason: 'Scheduled', message } as const;
    const placed: Application = {
      ...application,
      status: { phase: 'Scheduling', ...application.status, placement },
    };
    // Deciding the same again must not make the status flicker.
    const hasMoved = digest(before?.shares ?? []) !== digest(placement.shares);
    const status =
      hasMoved || !before
        ? statusWithReport(applicationLifecycle, placed, report, precondition)
        : placed.status;
    await hub.replace(applications, { ...application, status } as Application, 'status');
    if (hasMoved && placement.shares.length > 0) {
      await recordEvent(hub, application, { ...report, type: 'Normal' });
    }
    return placement;
  }

  return {
    /** Undefined if it depends on the members' free capacity, which takes longer to learn. */
    place: (precondition: Precondition<'Application'>): Promise<PlacementStatus | undefined> =>
      retryOnConflict(async () => {
        const { application, fleet } = await read(precondition);
        const { placement, rollout } = application.status ?? {};
        // Its last revision is still looked after, where it is. The rollout reports the fault.
        if (placement && rollout && application.spec.rollout && specProblemOf(application)) {
          return { ...placement, problem: undefined, reviewAt: undefined };
        }
        const placing = await preparePlanner(dependencies, application, fleet);
        if (placing.upToDatePlacement) return placing.upToDatePlacement;
        return placing.clustersToMeasure().length > 0
          ? undefined
          : store(precondition, application, placing.decide(new Map()));
      }),

    measureAndPlace: (precondition: Precondition<'Application'>): Promise<PlacementStatus> =>
      retryOnConflict(async () => {
        const { application, fleet } = await read(precondition);
        const placing = await preparePlanner(dependencies, application, fleet);
        return store(
          precondition,
          application,
          placing.decide(await measureRoom(placing, fleet, members, cancellation())),
        );
      }),

    /** Lets the earlier shares go. `basis` names the placement whose replicas were seen to be healthy. */
    async finishMove(precondition: Precondition<'Application'>, basis: string): Promise<void> {
      await updateStatus(
        hub,
        applications,
        () => getIfCurrent(hub, applicationLifecycle, precondition),
        ({ status }) =>
          status?.placement?.basis === basis
            ? {
                ...status,
                placement: { ...status.placement, leaving: undefined, arriving: undefined },
              }
            : status,
      );
    },
  };
}

export async function preparePlanner(
  { adminNamespaces, specs }: DeliveryDependencies,
  application: Application,
  fleet: readonly Cluster[],
): Promise<PlacementPlanner> {
  const { namespace } = application.metadata;
  const deliverer = { namespace, isAdministrative: adminNamespaces.includes(namespace) };
  const sites = fleet
    .map((cluster) => toPlacementCluster(cluster, namespace))
    .map((site) => ({ ...site, isOpen: mayReach(deliverer, site) }));
  return new PlacementPlanner(
    application,
    sites,
    Date.now(),
    await fetchInherited(specs, application),
  );
}

/** Where another Application runs the workload of a new one, as when an Application is renamed. */
async function fetchInherited(specs: SpecLists, application: Application): Promise<Shares> {
  const { metadata, spec, status } = application;
  const workload = refOf(workloadOf(spec, metadata));
  // A workload that is named after its Application cannot have been renamed along with it.
  if (status?.placement || workload.name === metadata.name) return new Map();
  const shares = (await specs.fetchWants(metadata.namespace ?? '')).flatMap(
    ({ owner, identity }) =>
      identity === refIdOf(workload) && isApplication(owner)
        ? (owner.status?.placement?.shares ?? [])
        : [],
  );
  return sharesIn(shares);
}

export async function measureRoom(
  placing: PlacementPlanner,
  fleet: readonly Cluster[],
  members: MemberClients,
  signal: AbortSignal,
): Promise<Rooms> {
  const byName = new Map(fleet.map((cluster) => [cluster.metadata.name, cluster]));
  async function roomOn(cluster: Cluster, workload: Manifest): Promise<number> {
    const member = (await members.connect(cluster)).until(
      AbortSignal.any([signal, AbortSignal.timeout(MEASURING_MS)]),
    );
    const fieldSelector = 'status.phase!=Succeeded,status.phase!=Failed';
    return roomFor(
      workload,
      ...(await Promise.all([member.list(nodes), member.list(pods, { fieldSelector })])),
    );
  }
  const rooms = await pLimit(MEASURED_AT_ONCE).map(
    placing.clustersToMeasure(),
    async ([name, workload]) => {
      const cluster = byName.get(name);
      return [name, cluster && (await roomOn(cluster, workload).catch(() => undefined))] as const;
    },
  );
  signal.throwIfAborted();
  return new Map(rooms);
}
