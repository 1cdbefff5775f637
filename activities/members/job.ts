import type { Cluster } from '../../src/api/cluster.ts';
import type { ObjectRef } from '../../src/api/delivery.ts';
import {
  contentOf,
  isApplication,
  Rendering,
  type Deliverable,
  type Forms,
} from '../../src/delivery/content.ts';
import { intentOf, type Intent, type Setting } from '../../src/delivery/intent.ts';
import { notAllowed } from '../../src/domain/delivery-plan.ts';
import { messageOf, Stalled, Superseded } from '../../src/domain/failures.ts';
import { inDeliveryOrder } from '../../src/domain/render.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import type { Manifest } from '../../src/kube/objects.ts';
import { toMember } from '../../src/lifecycles/member.ts';
import {
  DELIVERY_KINDS,
  workflowIdOf,
  type DeliveryKind,
  type Subject,
} from '../../temporal/contract.ts';
import type { Dependencies } from '../dependencies.ts';
import { lifecycleOf } from '../hub/deliverable.ts';
import { RevisionStore } from '../hub/revision-store.ts';
import { resourceOf } from './owned-objects.ts';
import type { Owner } from './ownership.ts';
import { NotYet } from './refusals.ts';

/** One reading of a Distribution or an Application, with what to do about it on each cluster. */
export interface Job extends Intent {
  object: Deliverable;
  /** Everything that may have been delivered before, in the order of delivery. */
  delivered: ObjectRef[];
  visit(cluster: string, signal: AbortSignal): Promise<Visit>;
}

/** One member, and who we are there. */
export interface Visit {
  member: KubeClient;
  owner: Owner;
}

export async function jobFor(
  dependencies: Dependencies,
  subject: Subject<DeliveryKind>,
  object: Deliverable,
  fleet: readonly Cluster[],
): Promise<Job> {
  const { hub, members, lastWritten, adminNamespaces } = dependencies;
  const { namespace = '' } = subject;
  const { objects = [], clusters: holders = [] } = object.status?.inventory ?? {};
  const intent = intentOf(object, {
    fleet: fleet.map((cluster) => toMember(cluster, namespace)),
    isAdministrative: adminNamespaces.includes(namespace),
    renderings: await renderingsOf(hub, subject, object),
  });

  async function visit(name: string, signal: AbortSignal): Promise<Visit> {
    const cluster = fleet.find(({ metadata }) => metadata.name === name);
    if (!cluster) throw new Superseded();
    const client = await members.of(cluster).catch((error: unknown) => {
      // The Cluster is at fault, and the monitor is about to take it offline.
      throw new NotYet('ClusterUnusable', `Cluster ${name} cannot be used: ${messageOf(error)}`);
    });
    const step = intent.plan.get(name);
    const owner: Owner = {
      id: workflowIdOf(subject),
      isConfined: step?.action === 'deliver' && step.confined,
      isNewHere: !holders.includes(name),
      adoption: object.spec.adoptExisting ? { isGone: (id) => isGone(hub, id) } : undefined,
      lastWritten,
      // Also when an administrator delivers first: the namespace's own team may come later.
      restricts: (target) =>
        !adminNamespaces.includes(target) && cluster.spec?.ownerNamespace !== namespace,
    };
    return { member: client.until(signal), owner };
  }

  // An Application's workload comes before its traits, whatever their kinds.
  return {
    object,
    ...intent,
    delivered: isApplication(object) ? objects : inDeliveryOrder(objects),
    visit,
  };
}

/** The form of each object that this member serves. Refuses what a confined owner may not deliver. */
export async function objectsFor(
  { member, owner }: Visit,
  assigned: readonly Forms[],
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
    if ((await resourceOf(member, object)).namespaced) continue;
    const { name, namespace = '' } = object.metadata;
    throw new Stalled(
      'NotAllowed',
      notAllowed(`${object.kind} ${name} is cluster-scoped`, namespace),
    );
  }
  return objects;
}

async function renderingsOf(
  hub: KubeClient,
  subject: Subject,
  object: Deliverable,
): Promise<Setting['renderings']> {
  if (object.metadata.deletionTimestamp) return new Map();
  if (object.spec.rollout) return new RevisionStore(hub, subject).renderings(object);
  return new Map([[undefined, new Rendering(contentOf(object), object.metadata)]]);
}

async function isGone(hub: KubeClient, ownerId: string): Promise<boolean> {
  const [prefix, namespace, name] = ownerId.split('/');
  const kind = DELIVERY_KINDS.find((each) => each.toLowerCase() === prefix);
  return (
    kind !== undefined &&
    name !== undefined &&
    !(await hub.get(lifecycleOf({ kind }).kind, { namespace, name }))
  );
}
