import type { Cluster } from '../../src/api/cluster.ts';
import { Superseded } from '../../src/common/failures.ts';
import type { Deliverable } from '../../src/delivery/content/content.ts';
import { deliveryLifecycleOf, inputsGivenFleet } from '../../src/delivery/lifecycles/by-kind.ts';
import { fetchSpecInForce, type SpecInForce } from '../../src/delivery/records/last-valid-spec.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import { requestDigestOf } from '../../src/runtime/lifecycle.ts';
import { inputsDigestOf } from '../../src/runtime/observation.ts';
import type { DeliveryKind, Precondition } from '../../temporal/contract.ts';
import { getIfCurrent } from '../runtime/precondition.ts';
import type { DeliveryDependencies } from './dependencies.ts';

/** A step may use the list that its pass began with, as long as it is no older than a sync itself may take. */
const MAX_FLEET_AGE_MS = 1000;

type Current = SpecInForce & { fleet: Cluster[] };

/**
 * Reads the precondition's object and every Cluster. Besides the object's own request, it checks that the
 * inputs are unchanged, because what the activity decides from these Clusters is recorded under them.
 * While the spec is invalid, the object comes with its last valid one.
 */
export function getWithFleetIfCurrent(
  dependencies: DeliveryDependencies,
  precondition: Precondition<DeliveryKind>,
): Promise<Current> {
  // This step may write, and the next would then guess wrong.
  dependencies.lastSeen.take(precondition);
  const live = getIfCurrent(dependencies.hub, deliveryLifecycleOf(precondition), precondition);
  return withFleet(dependencies, precondition, live);
}

/**
 * Runs a step that decides from the object and writes its status, and repeats it after a conflict. After an
 * edit it first tries the object as the pass's first step saw it. With `isGuess`, the step must write the status
 * even if that is unchanged, because the write is what checks the precondition.
 */
export async function decideOnCurrent<T>(
  dependencies: DeliveryDependencies,
  precondition: Precondition<DeliveryKind>,
  step: (current: Current, isGuess: boolean) => Promise<T>,
): Promise<T> {
  const guess = dependencies.lastSeen.take(precondition) as Deliverable | undefined;
  const isEdited =
    guess !== undefined &&
    guess.metadata.generation !== guess.status?.observedGeneration &&
    requestDigestOf(deliveryLifecycleOf(precondition), guess) === precondition.requestDigest;
  if (isEdited) {
    try {
      return await step(await withFleet(dependencies, precondition, guess), true);
    } catch {
      // Whatever went wrong may come from the guess. If not, it goes wrong again below.
    }
  }
  return retryOnConflict(async () =>
    step(await getWithFleetIfCurrent(dependencies, precondition), false),
  );
}

async function withFleet(
  dependencies: DeliveryDependencies,
  precondition: Precondition<DeliveryKind>,
  reading: Deliverable | Promise<Deliverable>,
): Promise<Current> {
  const [object, fleet] = await Promise.all([reading, dependencies.fleet.recent(MAX_FLEET_AGE_MS)]);
  const inputsDigest = inputsDigestOf(precondition.requestDigest, inputsGivenFleet(object, fleet));
  if (inputsDigest !== precondition.inputsDigest) throw new Superseded();
  return { ...(await fetchSpecInForce(dependencies.hub, object)), fleet };
}
