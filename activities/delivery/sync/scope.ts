// What one activity knows about a Distribution or an Application, and about each member that it syncs.
import type { Cluster } from '../../../src/api/cluster.ts';
import type { KnownContent, ObjectRef } from '../../../src/api/delivery.ts';
import { messageOf, throwSuperseded } from '../../../src/common/failures.ts';
import {
  isApplication,
  isPinned,
  type Deliverable,
} from '../../../src/delivery/content/content.ts';
import { inDeliveryOrder } from '../../../src/delivery/content/render.ts';
import type { Ordering } from '../../../src/delivery/dependencies/ordering.ts';
import type { AnyRendering, Intent } from '../../../src/delivery/intent/intent.ts';
import { ownerIdOf } from '../../../src/delivery/intent/owner-id.ts';
import { specifiedMarksIn } from '../../../src/delivery/intent/wants.ts';
import {
  fetchInventoryObjects,
  fetchWhatIsLeft,
} from '../../../src/delivery/records/inventory-reader.ts';
import type { HelmRelease } from '../../../src/delivery/sources/helm/helm-release.ts';
import { copiesIn } from '../../../src/delivery/sync/copies.ts';
import { isUnknownStamp } from '../../../src/delivery/sync/known-content.ts';
import { isConfined, senderOf } from '../../../src/delivery/sync/rights.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { refIdOf } from '../../../src/kube/refs.ts';
import { toMember } from '../../../src/members/cluster/to-member.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { RetryLater } from '../objects/errors.ts';
import type { Owner } from '../objects/ownership.ts';
import { OtherWants } from '../other-owners.ts';
import { StoredPins } from '../sources/stored-pins.ts';
import { fullAccess, TeamAccess, type Access } from '../teams/team-access.ts';
import type { Team } from '../teams/team-namespace.ts';
import { fetchIntent } from './fetch-intent.ts';
import { Predecessors } from './predecessors.ts';

/** One reading of a Distribution or an Application, with the step to take on each cluster. */
export interface DeliveryScope extends Intent {
  object: Deliverable;
  /** The objects that may have been delivered before, in the order of delivery. */
  inventory: ObjectRef[];
  /** Throws `Superseded` if there is no such Cluster. */
  clusterNamed(name: string): Cluster;
  connect(cluster: string, signal: AbortSignal): Promise<CopyScope>;
  /** What the owners that may take over this one's objects want. The hub is asked only once. */
  fetchOtherWants(): Promise<OtherWants>;
  /** The releases that the hub still stores for this cluster, newest first. They are there during a deletion too. */
  fetchStoredReleases(cluster: string): Promise<HelmRelease[]>;
  /** Gives a function that hides the secret values which a chart may have put into the cluster's objects. */
  fetchRedactor(cluster: string): Promise<(text: string) => string>;
}

/** One owner's access to one member. */
export interface CopyScope {
  cluster: Cluster;
  /** Has Slipway's own rights, so it is only for reading. Writes go through `access`. */
  member: KubeClient;
  access: Access;
  owner: Owner;
  /** Aborts when the try must end. The requests of `member` already end with it. */
  signal: AbortSignal;
}

/** For an object without `status.knownContent`. The empty time sorts before every stamp. */
const NOTHING_KNOWN: KnownContent = { until: '', spec: '' };

interface ScopeOptions {
  /** For a caller that has already read the objects of the inventory. */
  delivered?: ObjectRef[];
  /** The rendering of a spec that has not been pinned on the hub. */
  preview?: AnyRendering;
  ordering?: Ordering;
}

export async function fetchDeliveryScope(
  dependencies: DeliveryDependencies,
  object: Deliverable,
  fleet: readonly Cluster[],
  { delivered, ...options }: ScopeOptions = {},
): Promise<DeliveryScope> {
  const { hub, members, specs, lastWritten, teamNamespaces, adminNamespaces } = dependencies;
  const { namespace } = object.metadata;
  const objects = delivered ?? (await fetchInventoryObjects(hub, object));
  const holders = new Set(object.status?.inventory?.clusters);
  const knownContent = object.status?.knownContent ?? NOTHING_KNOWN;
  const copies = copiesIn(object.status?.copies);
  const id = ownerIdOf(object);
  const intent = await fetchIntent(dependencies, object, fleet, options);
  const pins = new StoredPins(hub, object);
  const predecessors = new Predecessors(dependencies, namespace, fleet);

  const byName = new Map(fleet.map((cluster) => [cluster.metadata.name, cluster]));
  const clusterNamed = (name: string): Cluster => byName.get(name) ?? throwSuperseded();

  async function connect(name: string, signal: AbortSignal): Promise<CopyScope> {
    const cluster = clusterNamed(name);
    const client = await members.connect(cluster).catch((error: unknown) => {
      // The problem is in the Cluster, and the monitor is about to mark it Offline.
      throw new RetryLater(
        'ClusterUnusable',
        `Cluster ${name} cannot be used: ${messageOf(error)}`,
      );
    });
    const pinnedMarks = isPinned(object.spec)
      ? await pins.fetchCurrentMarksOn(toMember(cluster, namespace))
      : undefined;
    const owner: Owner = {
      id,
      namespace,
      isConfined: isConfined(senderOf(namespace, adminNamespaces), toMember(cluster, namespace)),
      isNewHere: !holders.has(name),
      adopts: object.spec.adoptExisting === true,
      specifiedMarksOf: (ref) => (pinnedMarks ?? specifiedMarksIn(object)).get(refIdOf(ref)),
      fetchOtherOwnerState: (otherId, ref) => predecessors.fetchState(otherId, ref, name),
      changedAt: knownContent.until,
      isUnknownStamp: (stamp) => isUnknownStamp(stamp, knownContent, copies.get(name) ?? {}),
      lastWritten,
    };
    const member = client.until(signal);
    const access = owner.isConfined
      ? new TeamAccess(
          member,
          teamNamespaces.of(client, teamOn(cluster, namespace, dependencies)),
          signal,
        )
      : fullAccess(member);
    return { cluster, member, access, owner, signal };
  }

  async function listOtherWants(): Promise<OtherWants> {
    const namespaces = [...new Set([namespace, ...adminNamespaces])];
    const owners = await Promise.all(namespaces.map((each) => specs.fetchOwners(each)));
    return OtherWants.of(
      hub,
      owners.flat().filter((other) => ownerIdOf(other) !== id),
      adminNamespaces,
    );
  }
  let otherWants: Promise<OtherWants> | undefined;

  return {
    object,
    ...intent,
    // An Application's workload comes before its traits, whatever their kinds.
    inventory: isApplication(object) ? objects : inDeliveryOrder(objects),
    clusterNamed,
    connect,
    fetchStoredReleases: (name) => pins.fetchReleasesOn(toMember(clusterNamed(name), namespace)),
    fetchRedactor: (name) => pins.fetchRedactorOn(name),
    fetchOtherWants() {
      otherWants ??= listOtherWants();
      return otherWants;
    },
  };
}

const teamOn = ({ spec }: Cluster, name: string, { hub, specs }: DeliveryDependencies): Team => ({
  name,
  allowedKinds: spec?.allowedKinds ?? [],
  async fetchInventory() {
    const owners = await specs.fetchOwners(name);
    const inventories = await Promise.all(owners.map((owner) => fetchWhatIsLeft(hub, owner)));
    return inventories.flatMap(({ objects }) => objects);
  },
});
