import type { Cluster } from '../../src/api/cluster.ts';
import type { Deliverable } from '../../src/delivery/content.ts';
import { Superseded } from '../../src/domain/failures.ts';
import { lifecycles } from '../../src/lifecycles/index.ts';
import { observe, type Lifecycle } from '../../src/lifecycles/lifecycle.ts';
import type { DeliveryKind, Ticket } from '../../temporal/contract.ts';
import type { Dependencies } from '../dependencies.ts';
import { standing } from './standing.ts';

/** About as long as a request is in flight, so an answer this old is still a live one. */
const FLEET_FRESH_MS = 100;

export const lifecycleOf = ({ kind }: { kind: DeliveryKind }): Lifecycle<Deliverable> =>
  lifecycles[kind] as Lifecycle<Deliverable>;

/** The ticket's object and every Cluster. Results are stored under the ticket's inputs, so those must still hold. */
export async function standingWithFleet(
  { hub, fleet: liveFleet }: Dependencies,
  ticket: Ticket<DeliveryKind>,
): Promise<{ object: Deliverable; fleet: Cluster[] }> {
  const lifecycle = lifecycleOf(ticket);
  const [object, fleet] = await Promise.all([
    standing(hub, lifecycle, ticket),
    liveFleet.recent(FLEET_FRESH_MS),
  ]);
  const { inputs } = await observe(lifecycle, object, {
    get: () => Promise.resolve(undefined),
    list: <T>() => Promise.resolve(fleet as T[]),
  });
  if (inputs !== ticket.inputs) throw new Superseded();
  return { object, fleet };
}
