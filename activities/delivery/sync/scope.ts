// What one activity knows about a Distribution or an Application, and about each member that it syncs.
import type { Cluster } from '../../../src/api/cluster.ts';
import type { KnownContent, ObjectRef } from '../../../src/api/delivery.ts';
import { messageOf, throwSuperseded } from '../../../src/common/failures.ts';
import { isListed } from '../../../src/common/memoize.ts';
import { isApplication, type Deliverable } from '../../../src/delivery/content/content.ts';
import { inDeliveryOrder, refOf } from '../../../src/delivery/content/render.ts';
import type { Intent } from '../../../src/delivery/intent/intent.ts';
import { ownerIdOf, subjectOfOwnerId } from '../../../src/delivery/intent/owner-id.ts';
import { specProblemOf } from '../../../src/delivery/intent/spec-problems.ts';
import { specifiedRefsOf } from '../../../src/delivery/intent/wants.ts';
import { copiesIn } from '../../../src/delivery/sync/copies.ts';
import { isUnknownStamp } from '../../../src/delivery/sync/known-content.ts';
import { isConfined, senderOf } from '../../../src/delivery/sync/rights.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { possibleRefIdsOf, refIdOf } from '../../../src/kube/refs.ts';
import { toMember } from '../../../src/members/cluster/to-member.ts';
import { isPaused } from '../../../src/runtime/lifecycle.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { RetryLater } from '../objects/errors.ts';
import type { OtherOwnerState, Owner } from '../objects/ownership.ts';
import { fetchOwner, OtherWants, type SpecLists } from '../other-owners.ts';
import { fullAccess, TeamAccess, type Access } from '../teams/team-access.ts';
import type { Team } from '../teams/team-namespace.ts';
import { fetchIntent } from './fetch-intent.ts';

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
}

/** One owner's access to one member. */
export interface CopyScope {
  cluster: Cluster;
  /** Has Slipway's own rights, so it is only for reading. Writes go through `access`. */
  member: KubeClient;
  access: Access;
  owner: Owner;
}

/** For an object without `status.knownContent`. The empty time sorts before every stamp. */
const NOTHING_KNOWN: KnownContent = { until: '', spec: '' };

export async function fetchDeliveryScope(
  dependencies: DeliveryDependencies,
  object: Deliverable,
  fleet: readonly Cluster[],
): Promise<DeliveryScope> {
  const { hub, members, specs, lastWritten, teamNamespaces, adminNamespaces } = dependencies;
  const { namespace } = object.metadata;
  const { objects = [], clusters: holders = [] } = object.status?.inventory ?? {};
  const knownContent = object.status?.knownContent ?? NOTHING_KNOWN;
  const copies = copiesIn(object.status?.copies);
  const id = ownerIdOf(object);
  const intent = await fetchIntent(dependencies, object, fleet);

  async function fetchOtherOwnerState(
    otherId: string,
    ref: ObjectRef,
    cluster: Cluster,
  ): Promise<OtherOwnerState> {
    const subject = subjectOfOwnerId(otherId);
    if (!subject) return 'keeping';
    const other = await fetchOwner(hub, subject);
    if (!other) return 'gone';
    // Objects can be handed over within one hub namespace, and to an administrators' namespace.
    const mayTakeOver = subject.namespace === namespace || adminNamespaces.includes(namespace);
    if (!mayTakeOver) return 'keeping';
    const isDropped = await checkDropped(dependencies, other, ref, cluster, fleet);
    return isDropped ? 'dropping' : 'keeping';
  }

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
    const owner: Owner = {
      id,
      namespace,
      isConfined: isConfined(senderOf(namespace, adminNamespaces), toMember(cluster, namespace)),
      isNewHere: !isListed(holders, name),
      adopts: object.spec.adoptExisting === true,
      fetchOtherOwnerState: (otherId, ref) => fetchOtherOwnerState(otherId, ref, cluster),
      changedAt: knownContent.until,
      isUnknownStamp: (stamp) => isUnknownStamp(stamp, knownContent, copies.get(name) ?? {}),
      lastWritten,
    };
    const member = client.until(signal);
    const access = owner.isConfined
      ? new TeamAccess(member, teamNamespaces.of(client, teamOn(cluster, namespace, specs)), signal)
      : fullAccess(member);
    return { cluster, member, access, owner };
  }

  async function listOtherWants(): Promise<OtherWants> {
    const namespaces = [...new Set([namespace, ...adminNamespaces])];
    const wants = await Promise.all(namespaces.map((each) => specs.fetchWants(each)));
    return new OtherWants(wants.flat(), id, adminNamespaces);
  }
  let otherWants: Promise<OtherWants> | undefined;

  return {
    object,
    ...intent,
    // An Application's workload comes before its traits, whatever their kinds.
    inventory: isApplication(object) ? objects : inDeliveryOrder(objects),
    clusterNamed,
    connect,
    fetchOtherWants() {
      otherWants ??= listOtherWants();
      return otherWants;
    },
  };
}

const teamOn = ({ spec }: Cluster, name: string, specs: SpecLists): Team => ({
  name,
  allowedKinds: spec?.allowedKinds ?? [],
  async fetchInventory() {
    const owners = new Set((await specs.fetchWants(name)).map(({ owner }) => owner));
    return [...owners].flatMap(({ status }) => status?.inventory?.objects ?? []);
  },
});

/**
 * Whether `other` would remove the object from the cluster if nothing held it up. Without this check,
 * two owners that swap objects would wait for each other, since each prunes only after it has applied.
 */
async function checkDropped(
  dependencies: DeliveryDependencies,
  other: Deliverable,
  ref: ObjectRef,
  cluster: Cluster,
  fleet: readonly Cluster[],
): Promise<boolean> {
  const isAmong = (refs: readonly ObjectRef[] = []): boolean =>
    refs.some((each) => possibleRefIdsOf(each).includes(refIdOf(ref)));
  const isIdle = isPaused(other) || (!isApplication(other) && !other.spec.deploy);
  if (isIdle || !isAmong(other.status?.inventory?.objects)) return false;
  if (!other.metadata.deletionTimestamp && specProblemOf(other)) return false;
  const { name } = cluster.metadata;
  const { plan, assignmentOf } = await fetchIntent(dependencies, other, fleet);
  const action = plan.get(name)?.action;
  if (action !== 'deliver') return action === 'remove';
  return !isAmong(assignmentOf(name).objects.flat().map(refOf)) && !isAmong(specifiedRefsOf(other));
}
