import type { Cluster } from '../../src/api/cluster.ts';
import { isApplication, type Deliverable } from '../../src/delivery/content/content.ts';
import type { Ordering } from '../../src/delivery/dependencies/ordering.ts';
import { deliveryLifecycleOf } from '../../src/delivery/lifecycles/by-kind.ts';
import { readOrdering } from '../../src/delivery/lifecycles/distribution/lifecycle.ts';
import type { DeliveryInputs } from '../../src/delivery/lifecycles/shared/inputs.ts';
import { fetchSpecInForce, type SpecInForce } from '../../src/delivery/records/last-valid-spec.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import { requestDigestOf } from '../../src/runtime/lifecycle.ts';
import {
  hubAsHost,
  readingOnce,
  withFleetFrom,
  withSortedLists,
  type ObjectReader,
} from '../../src/runtime/readers.ts';
import type { DeliveryKind, Precondition } from '../../temporal/contract.ts';
import { checkSameInputs, getIfCurrent } from '../runtime/precondition.ts';
import type { DeliveryDependencies } from './dependencies.ts';

/** A step may use the list that its pass began with, as long as it is no older than a sync itself may take. */
const MAX_FLEET_AGE_MS = 1000;

interface Live {
  object: Deliverable;
  fleet: Cluster[];
  inputs: DeliveryInputs;
  /** Gives the very objects that the inputs were read from. */
  reader: ObjectReader;
}

type Current = SpecInForce & { fleet: Cluster[]; ordering?: Ordering };

/**
 * Reads the precondition's object and every Cluster. Besides the object's own request, it checks that the
 * inputs are unchanged, because what the activity decides from these Clusters is recorded under them.
 * While the spec is invalid, the object comes with its last valid one.
 */
export const getWithFleetIfCurrent = async (
  dependencies: DeliveryDependencies,
  precondition: Precondition<DeliveryKind>,
): Promise<Current> =>
  withSpecInForce(dependencies, await getLiveIfCurrent(dependencies, precondition));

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
      const live = await withSameInputs(dependencies, precondition, guess);
      return await step(await withSpecInForce(dependencies, live), true);
    } catch {
      // Whatever went wrong may come from the guess. If not, it goes wrong again below.
    }
  }
  return retryOnConflict(async () =>
    step(await getWithFleetIfCurrent(dependencies, precondition), false),
  );
}

/** With the same checks, but the object keeps its own spec, even an invalid one. */
export function getLiveIfCurrent(
  dependencies: DeliveryDependencies,
  precondition: Precondition<DeliveryKind>,
): Promise<Live> {
  // This step may write, and the next would then guess wrong.
  dependencies.lastSeen.take(precondition);
  const live = getIfCurrent(dependencies.hub, deliveryLifecycleOf(precondition), precondition);
  return withSameInputs(dependencies, precondition, live);
}

async function withSameInputs(
  dependencies: DeliveryDependencies,
  precondition: Precondition<DeliveryKind>,
  reading: Deliverable | Promise<Deliverable>,
): Promise<Live> {
  const [object, fleet] = await Promise.all([reading, dependencies.fleet.recent(MAX_FLEET_AGE_MS)]);
  const hub = withFleetFrom(withSortedLists(dependencies.hub), () => Promise.resolve(fleet));
  const reader = readingOnce(hub);
  const inputs = await deliveryLifecycleOf(precondition).readInputs(
    object,
    reader,
    hubAsHost(reader),
  );
  checkSameInputs(precondition, inputs);
  return { object, fleet, inputs, reader };
}

async function withSpecInForce({ hub }: DeliveryDependencies, live: Live): Promise<Current> {
  const { object, specProblem } = await fetchSpecInForce(hub, live.object);
  const ordering = isApplication(object) ? undefined : await readOrdering(object, live.reader);
  return { object, specProblem, fleet: live.fleet, ordering };
}
