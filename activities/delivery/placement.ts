import pLimit from 'p-limit';
import { applications, type Application, type PlacementStatus } from '../../src/api/application.ts';
import type { Cluster } from '../../src/api/cluster.ts';
import { digest } from '../../src/common/digest.ts';
import { required } from '../../src/common/failures.ts';
import { untilAborted } from '../../src/common/until-aborted.ts';
import { isApplication, workloadOf } from '../../src/delivery/content/content.ts';
import { refOf } from '../../src/delivery/content/render.ts';
import { applicationLifecycle } from '../../src/delivery/lifecycles/application/lifecycle.ts';
import { describePlacement, sharesIn, type Shares } from '../../src/delivery/placement/moves.ts';
import { toPlacementCluster } from '../../src/delivery/placement/placement-cluster.ts';
import { PlacementPlanner, type Rooms } from '../../src/delivery/placement/planner.ts';
import type { RoomMeasure } from '../../src/delivery/placement/room-measure.ts';
import { demandOf, type Demand } from '../../src/delivery/placement/room.ts';
import { mayReach, senderOf } from '../../src/delivery/sync/rights.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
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
import { RoomMeter } from './room-meter.ts';

type ApplicationPrecondition = Precondition<'Application'>;

/** The first connection to a member reads its credentials from the hub. */
const CONNECTING_AT_ONCE = 10;

export function placementActivities(dependencies: DeliveryDependencies) {
  const { hub, members } = dependencies;
  const meter = new RoomMeter();

  async function read(precondition: ApplicationPrecondition) {
    const { object, fleet } = await getWithFleetIfCurrent(dependencies, precondition);
    return { application: object as Application, fleet };
  }

  async function store(
    precondition: ApplicationPrecondition,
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
    // If the shares are the same as before, the conditions must not flicker to Progressing.
    const hasMoved = digest(before?.shares ?? []) !== digest(placement.shares);
    const status =
      hasMoved || !before
        ? statusWithReport(applicationLifecycle, placed, report, precondition)
        : placed.status;
    await hub.replace(applications, { ...application, status }, 'status');
    if (hasMoved && placement.shares.length > 0) {
      await recordEvent(hub, application, { ...report, type: 'Normal' });
    }
    return placement;
  }

  return {
    /** Decides the placement and records it. Undefined if that needs the members' free capacity: see `measureAndPlace`. */
    place: (precondition: ApplicationPrecondition): Promise<PlacementStatus | undefined> =>
      retryOnConflict(async () => {
        const { application, fleet } = await read(precondition);
        const planner = await preparePlanner(dependencies, application, fleet);
        if (planner.upToDatePlacement) return planner.upToDatePlacement;
        if (planner.clustersToMeasure().length > 0) return undefined;
        return store(precondition, application, planner.decide(new Map()));
      }),

    measureAndPlace: (precondition: ApplicationPrecondition): Promise<PlacementStatus> =>
      retryOnConflict(async () => {
        const { application, fleet } = await read(precondition);
        const planner = await preparePlanner(dependencies, application, fleet);
        const { namespace } = precondition;
        const asking = { members, meter, namespace, signal: cancellation() };
        const measured = await measureClusters(planner, fleet, asking);
        return store(precondition, application, decideAndReserve(planner, measured));
      }),

    /** Drops the leaving shares. `basis` identifies the placement whose new replicas were seen to be healthy. */
    finishMove: async (precondition: ApplicationPrecondition, basis: string): Promise<void> => {
      await updateStatus(
        hub,
        applications,
        () => getIfCurrent(hub, applicationLifecycle, precondition),
        ({ status }) => {
          if (status?.placement?.basis !== basis) return status;
          const placement = { ...status.placement, leaving: undefined, arriving: undefined };
          return { ...status, placement };
        },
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
  const sender = senderOf(namespace, adminNamespaces);
  const clusters = fleet
    .map((cluster) => toPlacementCluster(cluster, namespace))
    .map((cluster) => ({ ...cluster, isOpen: mayReach(sender, cluster) }));
  const inherited = await fetchInheritedShares(specs, application);
  return new PlacementPlanner(application, clusters, Date.now(), inherited);
}

/** Where another Application runs the workload of a new one, as happens when an Application is renamed. */
async function fetchInheritedShares(specs: SpecLists, application: Application): Promise<Shares> {
  const { metadata, spec, status } = application;
  const workload = refOf(workloadOf(spec, metadata));
  // A workload that is named after its Application gets a new name with it, so there is nothing to inherit.
  if (status?.placement || workload.name === metadata.name) return new Map();
  const wants = await specs.fetchWants(metadata.namespace);
  return sharesIn(
    wants.flatMap(({ owner, refId }) =>
      refId === refIdOf(workload) && isApplication(owner)
        ? (owner.status?.placement?.shares ?? [])
        : [],
    ),
  );
}

/** For a preview, which shares its measures with nobody. */
export async function measureRoom(
  planner: PlacementPlanner,
  fleet: readonly Cluster[],
  members: MemberClients,
  signal: AbortSignal,
): Promise<Rooms> {
  const asking = { members, meter: new RoomMeter(), namespace: '', signal };
  return roomsIn(await measureClusters(planner, fleet, asking));
}

interface Asking {
  members: MemberClients;
  meter: RoomMeter;
  namespace: string;
  signal: AbortSignal;
}

interface Measured {
  name: string;
  demand: Demand;
  /** Undefined if the cluster did not answer. */
  measure?: RoomMeasure;
}

/** A cluster that fails to answer counts as unmeasured, and does not hold up the others. */
function measureClusters(
  planner: PlacementPlanner,
  fleet: readonly Cluster[],
  { members, meter, namespace, signal }: Asking,
): Promise<Measured[]> {
  const byName = new Map(fleet.map((cluster) => [cluster.metadata.name, cluster]));
  const connecting = pLimit(CONNECTING_AT_ONCE);
  const all = planner.clustersToMeasure().map(async ([name, workload]): Promise<Measured> => {
    const demand = demandOf(workload);
    const cluster = required(byName.get(name), `Cluster ${name}`);
    const measure = await connecting(() => members.connect(cluster))
      .then((member) => meter.measure(member, demand, { namespace, signal }))
      .catch(() => undefined);
    return { name, demand, measure };
  });
  // Other Applications may be waiting for the same measures, so a cancellation only stops this wait.
  return untilAborted(Promise.all(all), signal);
}

const roomsIn = (measured: readonly Measured[]): Rooms =>
  new Map(measured.map(({ name, demand, measure }) => [name, measure?.roomFor(demand)]));

/** Nothing is awaited between the count and the reservation, so no two Applications get the same room from one measure. */
function decideAndReserve(
  planner: PlacementPlanner,
  measured: readonly Measured[],
): PlacementStatus {
  const placement = planner.decide(roomsIn(measured));
  const shares = sharesIn(placement.shares);
  for (const { name, demand, measure } of measured) measure?.reserve(demand, shares.get(name) ?? 0);
  return placement;
}
