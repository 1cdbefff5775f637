import type { Cluster } from '../../src/api/cluster.ts';
import { Superseded } from '../../src/common/failures.ts';
import { deliveryLifecycleOf, inputsGivenFleet } from '../../src/delivery/lifecycles/by-kind.ts';
import { fetchSpecInForce, type SpecInForce } from '../../src/delivery/records/last-valid-spec.ts';
import { inputsDigestOf } from '../../src/runtime/observation.ts';
import type { DeliveryKind, Precondition } from '../../temporal/contract.ts';
import { getIfCurrent } from '../runtime/precondition.ts';
import type { DeliveryDependencies } from './dependencies.ts';

/** About as long as a request is in flight, so a list of this age is as good as a live one. */
const MAX_FLEET_AGE_MS = 100;

/**
 * Reads the precondition's object and every Cluster. Besides the object's own request, it checks that the
 * inputs are unchanged, because what the activity decides from these Clusters is recorded under them.
 * While the spec is invalid, the object comes with its last valid one.
 */
export async function getWithFleetIfCurrent(
  dependencies: DeliveryDependencies,
  precondition: Precondition<DeliveryKind>,
): Promise<SpecInForce & { fleet: Cluster[] }> {
  const [object, fleet] = await Promise.all([
    getIfCurrent(dependencies.hub, deliveryLifecycleOf(precondition), precondition),
    dependencies.fleet.recent(MAX_FLEET_AGE_MS),
  ]);
  const inputsDigest = inputsDigestOf(precondition.requestDigest, inputsGivenFleet(object, fleet));
  if (inputsDigest !== precondition.inputsDigest) throw new Superseded();
  return { ...(await fetchSpecInForce(dependencies.hub, object)), fleet };
}
