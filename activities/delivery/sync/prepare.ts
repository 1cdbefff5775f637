// What happens on the hub before any member is written to.
import type { Inventory, ObjectRef } from '../../../src/api/delivery.ts';
import { memoize } from '../../../src/common/memoize.ts';
import { countOf } from '../../../src/common/text.ts';
import { hasVaryingObjects, type Deliverable } from '../../../src/delivery/content/content.ts';
import { refOf } from '../../../src/delivery/content/render.ts';
import { checkRoomForStatus } from '../../../src/delivery/intent/hub-size.ts';
import { deliveryLifecycleOf } from '../../../src/delivery/lifecycles/by-kind.ts';
import { keyOfRef } from '../../../src/delivery/records/inventory-parts.ts';
import { isPackedForSpec, storeInventory } from '../../../src/delivery/records/inventory-store.ts';
import { lastValidSpecOf } from '../../../src/delivery/records/last-valid-spec.ts';
import { fittedStatus } from '../../../src/delivery/status/fitting.ts';
import { inventoryBefore } from '../../../src/delivery/status/inventory.ts';
import { withKnownContent } from '../../../src/delivery/sync/known-content.ts';
import { withSelectorRecorded } from '../../../src/delivery/sync/matched-selector.ts';
import { senderOf, withSenderRecorded, type Sender } from '../../../src/delivery/sync/rights.ts';
import { withoutOutdatedCopies } from '../../../src/delivery/intent/settled.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import { refIdOf } from '../../../src/kube/refs.ts';
import { statusWithReport } from '../../../src/runtime/status.ts';
import type { DeliveryKind, Precondition } from '../../../temporal/contract.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { decideOnCurrent } from '../precondition.ts';
import { fetchDelivered, type Delivered } from './delivered.ts';
import { fetchDeliveryScope, type DeliveryScope } from './scope.ts';
import { startStoringSpec } from './store-spec.ts';

export interface PreparedSync extends DeliveryScope {
  /** The write of the last valid spec, which goes on beside the members' writes. The activity must wait for it before it ends. */
  specStored: Promise<void>;
}

/** Plans from live objects, and records in status what is about to be delivered before any of it is. */
export const prepareSync = (
  dependencies: DeliveryDependencies,
  precondition: Precondition<DeliveryKind>,
  only?: string[],
): Promise<PreparedSync> =>
  decideOnCurrent(dependencies, precondition, async (current, isGuess) => {
    const { hub, lastSeen } = dependencies;
    const { object: stored, specProblem, fleet, ordering } = current;
    const isDeleting = stored.metadata.deletionTimestamp !== undefined;
    const lastValidSpec = isDeleting || specProblem ? undefined : lastValidSpecOf(stored);
    const sender = senderOf(stored.metadata.namespace, dependencies.adminNamespaces);
    const object = isDeleting ? stored : withRecordsOfSpec(stored, sender, lastValidSpec);
    const delivered = await fetchDelivered(hub, stored);
    const whole = await fetchDeliveryScope(dependencies, object, fleet, {
      delivered: delivered.objects,
      ordering,
    });
    const plan = new Map([...whole.plan].filter(([name]) => !only || only.includes(name)));
    const scope = { ...whole, plan };

    const wanted = refListsIn(scope);
    const inventory = await storeInventoryFor(
      hub,
      scope,
      wanted.flat(),
      delivered,
      wantedAnywhereIn(whole),
    );
    const next = withSelectorRecorded(
      { ...object, status: withoutOutdatedCopies(object, scope) } as Deliverable,
      scope.targets,
    );
    const status = inventory
      ? statusWithInventory(next, inventory, receiversIn(scope).length, precondition)
      : next.status;
    if (status !== stored.status || isGuess) {
      const { kind } = deliveryLifecycleOf(precondition);
      const written = await hub.replace(kind, { ...object, status } as Deliverable, 'status');
      lastSeen.keep(precondition, written);
    }
    // Fetched now, so that a slow hub does not use up the time of the first try.
    if (mayPrune(scope, wanted)) await scope.fetchOtherWants();
    return { ...scope, specStored: startStoringSpec(hub, stored, lastValidSpec) };
  });

/** If nothing has to be written, the result has the stored status itself. */
function withRecordsOfSpec(
  stored: Deliverable,
  sender: Sender,
  lastValidSpec = stored.status?.lastValidSpec,
): Deliverable {
  const known = withSenderRecorded(withKnownContent(stored, Date.now()), sender);
  const status = known.lastValidSpec === lastValidSpec ? known : { ...known, lastValidSpec };
  return { ...stored, status } as Deliverable;
}

/** An inventory that covers this sync, with its Secrets written. Undefined if the stored one will do. */
async function storeInventoryFor(
  hub: KubeClient,
  scope: DeliveryScope,
  wanted: ObjectRef[],
  delivered: Delivered,
  wantedAnywhere: ObjectRef[] | undefined,
): Promise<Inventory | undefined> {
  const { object } = scope;
  const held = { objects: delivered.objects, clusters: object.status?.inventory?.clusters ?? [] };
  const grown = inventoryBefore(
    { objects: wantedAnywhere ?? wanted, clusters: receiversIn(scope) },
    held,
  );
  if (!grown && !delivered.isMended && isPackedForSpec(object, held.objects, wantedAnywhere)) {
    return undefined;
  }
  if (grown && grown.clusters.length > held.clusters.length) {
    checkRoomForStatus(object, grown.clusters);
  }
  return storeInventory(hub, object, grown ?? held, wantedAnywhere);
}

function statusWithInventory(
  object: Deliverable,
  inventory: Inventory,
  receivers: number,
  precondition: Precondition<DeliveryKind>,
): Deliverable['status'] {
  // If this pass has not reported yet, the same write shows that it has begun.
  const hasReported = object.status?.observedInputs === precondition.inputsDigest;
  const message = `Delivering to ${countOf(receivers, 'cluster')}`;
  const report = { state: 'Progressing', reason: 'Delivering', message } as const;
  const status =
    hasReported || receivers === 0
      ? object.status
      : statusWithReport(deliveryLifecycleOf(precondition), object, report, precondition);
  return fittedStatus(object, { ...status, inventory } as Deliverable['status']);
}

const receiversIn = ({ plan }: DeliveryScope): string[] =>
  [...plan].filter(([, { action }]) => action === 'deliver').map(([name]) => name);

/**
 * The objects of each revision that the receivers get. Overrides never change a kind or a name, so of the
 * variants of one revision a single one is read, however many clusters have a variant of their own.
 */
function refListsIn(scope: DeliveryScope): ObjectRef[][] {
  const byRevision = new Map<string, Manifest[][]>();
  for (const name of receiversIn(scope)) {
    const { copy, objects, isPerCluster } = scope.assignmentOf(name);
    // Protected clusters may each keep another content.
    byRevision.set(
      copy.awaitsApproval || isPerCluster ? name : `revision ${copy.revision}`,
      objects,
    );
  }
  return [...new Set(byRevision.values())].map((objects) => objects.flat().map(sharedRefOf));
}

const sharedRefOf = memoize(refOf);

/** For an owner whose objects vary: those of all clusters together. Undefined while a holder cannot be synced. */
function wantedAnywhereIn(scope: DeliveryScope): ObjectRef[] | undefined {
  const { object, plan } = scope;
  if (!hasVaryingObjects(object) || object.metadata.deletionTimestamp) return undefined;
  const isLeftAlone = (name: string): boolean =>
    !['deliver', 'remove'].includes(plan.get(name)?.action ?? 'none');
  if (object.status?.inventory?.clusters.some(isLeftAlone)) return undefined;
  const refs = [...new Set(refListsIn(scope).flat())];
  return [...new Map(refs.map((ref) => [keyOfRef(ref), ref])).values()];
}

function mayPrune({ plan, inventory }: DeliveryScope, refLists: readonly ObjectRef[][]): boolean {
  if ([...plan.values()].some(({ action }) => action === 'remove')) return true;
  return refLists.some((refs) => {
    const wanted = new Set(refs.map((ref) => refIdOf(ref)));
    return inventory.some((ref) => !wanted.has(refIdOf(ref)));
  });
}
