import type { Cluster } from '../../src/api/cluster.ts';
import { Superseded } from '../../src/common/failures.ts';
import type { Deliverable } from '../../src/delivery/content/content.ts';
import { applicationLifecycle } from '../../src/delivery/lifecycles/application/lifecycle.ts';
import { distributionLifecycle } from '../../src/delivery/lifecycles/distribution/lifecycle.ts';
import type { Lifecycle } from '../../src/runtime/lifecycle.ts';
import { observe } from '../../src/runtime/observation.ts';
import type { DeliveryKind, Precondition } from '../../temporal/contract.ts';
import { getIfCurrent } from '../runtime/precondition.ts';
import type { DeliveryDependencies } from './dependencies.ts';

/** About as long as a request is in flight, so an answer this old is still a live one. */
const FLEET_FRESH_MS = 100;

export const lifecycleOf = ({ kind }: { kind: DeliveryKind }): Lifecycle<Deliverable> =>
  (kind === 'Application' ? applicationLifecycle : distributionLifecycle) as Lifecycle<Deliverable>;

/** The precondition's object and every Cluster. Results are stored under the precondition's inputs, so those must still hold. */
export async function getWithFleetIfCurrent(
  { hub, fleet: liveFleet }: DeliveryDependencies,
  precondition: Precondition<DeliveryKind>,
): Promise<{ object: Deliverable; fleet: Cluster[] }> {
  const lifecycle = lifecycleOf(precondition);
  const [object, fleet] = await Promise.all([
    getIfCurrent(hub, lifecycle, precondition),
    liveFleet.recent(FLEET_FRESH_MS),
  ]);
  const { inputsDigest: inputs } = await observe(lifecycle, object, {
    get: () => Promise.resolve(undefined),
    list: <T>() => Promise.resolve(fleet as T[]),
  });
  if (inputs !== precondition.inputsDigest) throw new Superseded();
  return { object, fleet };
}
