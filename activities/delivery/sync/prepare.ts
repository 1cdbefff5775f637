// What happens on the hub before any member is written to.
import { countOf } from '../../../src/common/text.ts';
import type { Deliverable } from '../../../src/delivery/content/content.ts';
import { refOf } from '../../../src/delivery/content/render.ts';
import { deliveryLifecycleOf } from '../../../src/delivery/lifecycles/by-kind.ts';
import { inventoryBefore } from '../../../src/delivery/status/inventory.ts';
import { withKnownContent } from '../../../src/delivery/sync/known-content.ts';
import { withoutOutdatedCopies } from '../../../src/delivery/sync/settled.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import { refIdOf } from '../../../src/kube/refs.ts';
import { statusWithReport } from '../../../src/runtime/status.ts';
import type { DeliveryKind, Precondition } from '../../../temporal/contract.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { getWithFleetIfCurrent } from '../precondition.ts';
import { fetchDeliveryScope, type DeliveryScope } from './scope.ts';

/** Plans from live objects, and records in status what is about to be delivered before any of it is. */
export const prepareSync = (
  dependencies: DeliveryDependencies,
  precondition: Precondition<DeliveryKind>,
  only?: string[],
): Promise<DeliveryScope> =>
  retryOnConflict(async () => {
    const { object: stored, fleet } = await getWithFleetIfCurrent(dependencies, precondition);
    const object = stored.metadata.deletionTimestamp
      ? stored
      : ({ ...stored, status: withKnownContent(stored, Date.now()) } as Deliverable);
    const whole = await fetchDeliveryScope(dependencies, object, fleet);
    const plan = new Map([...whole.plan].filter(([name]) => !only || only.includes(name)));
    const scope = { ...whole, plan };

    const status = statusBeforeSync(scope, precondition);
    if (status !== stored.status) {
      const { kind } = deliveryLifecycleOf(precondition);
      await dependencies.hub.replace(kind, { ...object, status } as Deliverable, 'status');
    }
    // Fetched now, so that a slow hub does not use up the time of the first try.
    if (mayPrune(scope)) await scope.fetchOtherWants();
    return scope;
  });

/** The status with an inventory that covers this sync. If the stored inventory does, the status is returned as it is. */
function statusBeforeSync(
  scope: DeliveryScope,
  precondition: Precondition<DeliveryKind>,
): Deliverable['status'] {
  const object = {
    ...scope.object,
    status: withoutOutdatedCopies(scope.object, scope),
  } as Deliverable;
  const clusters = receiversIn(scope);
  const objects = variantsIn(scope).flat().map(refOf);
  const inventory = inventoryBefore({ objects, clusters }, object.status?.inventory);
  if (!inventory) return object.status;
  // If this pass has not reported yet, the same write shows that it has begun.
  const hasReported = object.status?.observedInputs === precondition.inputsDigest;
  const message = `Delivering to ${countOf(clusters.length, 'cluster')}`;
  const report = { state: 'Progressing', reason: 'Delivering', message } as const;
  const status = hasReported
    ? object.status
    : statusWithReport(deliveryLifecycleOf(precondition), object, report, precondition);
  return { ...status, inventory } as Deliverable['status'];
}

const receiversIn = ({ plan }: DeliveryScope): string[] =>
  [...plan].filter(([, { action }]) => action === 'deliver').map(([name]) => name);

/** The distinct sets of objects that the receivers get. Most clusters share one. */
function variantsIn(scope: DeliveryScope): Manifest[][] {
  const variants = new Set(receiversIn(scope).map((name) => scope.assignmentOf(name).objects));
  return [...variants].map((variant) => variant.flat());
}

function mayPrune(scope: DeliveryScope): boolean {
  if ([...scope.plan.values()].some(({ action }) => action === 'remove')) return true;
  return variantsIn(scope).some((objects) => {
    const wanted = new Set(objects.map((object) => refIdOf(refOf(object))));
    return scope.inventory.some((ref) => !wanted.has(refIdOf(ref)));
  });
}
