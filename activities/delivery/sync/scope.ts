import type { Cluster } from '../../../src/api/cluster.ts';
import type { KnownContent, ObjectRef } from '../../../src/api/delivery.ts';
import { messageOf, Stalled, Superseded } from '../../../src/common/failures.ts';
import {
  contentOf,
  isApplication,
  Rendering,
  type Alternatives,
  type Deliverable,
} from '../../../src/delivery/content/content.ts';
import { inDeliveryOrder, refOf } from '../../../src/delivery/content/render.ts';
import { intentOf, type Intent, type IntentSources } from '../../../src/delivery/intent/intent.ts';
import { specProblemOf } from '../../../src/delivery/intent/spec-problems.ts';
import { specifiedRefsOf, subjectOfDeliverable } from '../../../src/delivery/intent/wants.ts';
import { copiesIn } from '../../../src/delivery/sync/copies.ts';
import { describeNotAllowed } from '../../../src/delivery/sync/delivery-plan.ts';
import { isUnknownStamp } from '../../../src/delivery/sync/known-content.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import { possibleRefIdsOf, refIdOf } from '../../../src/kube/refs.ts';
import { toMember } from '../../../src/members/cluster/to-member.ts';
import { isPaused } from '../../../src/runtime/lifecycle.ts';
import { workflowIdOf, type DeliveryKind, type Subject } from '../../../temporal/contract.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { discoverResource } from '../objects/apply.ts';
import { RetryLater } from '../objects/errors.ts';
import type { OtherOwnerState, Owner } from '../objects/ownership.ts';
import { fetchOwner, OtherWants, parseOwnerId } from '../other-owners.ts';
import { RevisionStore } from '../revision-store.ts';

/** One reading of a Distribution or an Application, with what to do about it on each cluster. */
export interface DeliveryScope extends Intent {
  object: Deliverable;
  /** Everything that may have been delivered before, in the order of delivery. */
  delivered: ObjectRef[];
  connect(cluster: string, signal: AbortSignal): Promise<CopyScope>;
  /** What the owners that may take over this one's objects want. The hub is asked once. */
  fetchOtherWants(): Promise<OtherWants>;
}

/** One member, and who we are there. */
export interface CopyScope {
  cluster: Cluster;
  member: KubeClient;
  owner: Owner;
}

const NOTHING_KNOWN: KnownContent = { until: '', spec: '' };

export async function fetchDeliveryScope(
  dependencies: DeliveryDependencies,
  subject: Subject<DeliveryKind>,
  object: Deliverable,
  fleet: readonly Cluster[],
): Promise<DeliveryScope> {
  const { hub, members, specs, lastWritten, adminNamespaces } = dependencies;
  const { namespace } = subject;
  const { objects = [], clusters: holders = [] } = object.status?.inventory ?? {};
  const { knownContent = NOTHING_KNOWN, copies } = object.status ?? {};
  const id = workflowIdOf(subject);
  const intent = await fetchIntent(dependencies, object, fleet);
  const records = copiesIn(copies);

  /** Objects pass within one hub namespace, and to an administrator's. */
  async function claimOf(
    holderId: string,
    ref: ObjectRef,
    cluster: Cluster,
  ): Promise<OtherOwnerState> {
    const holderSubject = parseOwnerId(holderId);
    if (!holderSubject) return 'holds';
    const holder = await fetchOwner(hub, holderSubject);
    if (!holder) return 'gone';
    const mayInherit = holderSubject.namespace === namespace || adminNamespaces.includes(namespace);
    return mayInherit && (await isLettingGo(dependencies, holder, ref, cluster, fleet))
      ? 'yields'
      : 'holds';
  }

  async function visit(name: string, signal: AbortSignal): Promise<CopyScope> {
    const cluster = fleet.find(({ metadata }) => metadata.name === name);
    if (!cluster) throw new Superseded();
    const client = await members.connect(cluster).catch((error: unknown) => {
      // The Cluster is at fault, and the monitor is about to take it offline.
      throw new RetryLater(
        'ClusterUnusable',
        `Cluster ${name} cannot be used: ${messageOf(error)}`,
      );
    });
    const step = intent.plan.get(name);
    const owner: Owner = {
      id,
      isConfined: step?.action === 'deliver' && step.confined,
      isNewHere: !holders.includes(name),
      adopts: object.spec.adoptExisting === true,
      fetchOtherOwnerState: (holder, ref) => claimOf(holder, ref, cluster),
      changedAt: knownContent.until,
      isUnknownStamp: (stamp) => isUnknownStamp(stamp, knownContent, records.get(name) ?? {}),
      lastWritten,
      // Also when an administrator delivers first: the namespace's own team may come later.
      enforcesBaseline: (target) =>
        !adminNamespaces.includes(target) && cluster.spec?.ownerNamespace !== namespace,
    };
    return { cluster, member: client.until(signal), owner };
  }

  async function fetchSuccessors(): Promise<OtherWants> {
    const namespaces = [...new Set([namespace, ...adminNamespaces])];
    const wants = await Promise.all(namespaces.map((each) => specs.fetchWants(each)));
    return new OtherWants(wants.flat(), id, adminNamespaces);
  }
  let successors: Promise<OtherWants> | undefined;

  // An Application's workload comes before its traits, whatever their kinds.
  return {
    object,
    ...intent,
    delivered: isApplication(object) ? objects : inDeliveryOrder(objects),
    connect: visit,
    fetchOtherWants: () => (successors ??= fetchSuccessors()),
  };
}

async function fetchIntent(
  { hub, adminNamespaces }: DeliveryDependencies,
  object: Deliverable,
  fleet: readonly Cluster[],
): Promise<Intent> {
  const { namespace } = object.metadata;
  return intentOf(object, {
    fleet: fleet.map((cluster) => toMember(cluster, namespace)),
    isAdministrative: adminNamespaces.includes(namespace),
    renderings: await renderingsOf(hub, object),
  });
}

/**
 * Whether `holder` would remove the object from the cluster, if nothing held it up. Two owners that
 * swap objects would otherwise wait for each other, since each prunes only after it has applied.
 */
async function isLettingGo(
  dependencies: DeliveryDependencies,
  holder: Deliverable,
  ref: ObjectRef,
  cluster: Cluster,
  fleet: readonly Cluster[],
): Promise<boolean> {
  const isIn = (refs: readonly ObjectRef[] = []): boolean =>
    refs.some((each) => possibleRefIdsOf(each).includes(refIdOf(ref)));
  const isIdle = isPaused(holder) || (!isApplication(holder) && !holder.spec.deploy);
  if (isIdle || !isIn(holder.status?.inventory?.objects)) return false;
  if (!holder.metadata.deletionTimestamp && specProblemOf(holder)) return false;
  const { name } = cluster.metadata;
  const { plan, assignmentOf } = await fetchIntent(dependencies, holder, fleet);
  const action = plan.get(name)?.action;
  if (action !== 'deliver') return action === 'remove';
  return !isIn(assignmentOf(name).objects.flat().map(refOf)) && !isIn(specifiedRefsOf(holder));
}

/** The form of each object that this member serves. Refuses what a confined owner may not deliver. */
export async function fetchServedObjects(
  { member, owner }: CopyScope,
  assigned: readonly Alternatives[],
): Promise<Manifest[]> {
  const objects: Manifest[] = [];
  for (const forms of assigned) {
    for (const form of forms) {
      if (form !== forms.at(-1) && !(await member.discover(form, { afresh: true }))) continue;
      objects.push(form);
      break;
    }
  }
  for (const object of owner.isConfined ? objects : []) {
    if ((await discoverResource(member, object)).namespaced) continue;
    const { name, namespace = '' } = object.metadata;
    throw new Stalled(
      'NotAllowed',
      describeNotAllowed(`${object.kind} ${name} is cluster-scoped`, namespace),
    );
  }
  return objects;
}

async function renderingsOf(
  hub: KubeClient,
  object: Deliverable,
): Promise<IntentSources['renderings']> {
  if (object.metadata.deletionTimestamp) return new Map();
  if (object.spec.rollout) {
    return new RevisionStore(hub, subjectOfDeliverable(object)).renderings(object);
  }
  return new Map([[undefined, new Rendering(contentOf(object), object.metadata)]]);
}
