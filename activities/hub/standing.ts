import { Superseded } from '../../src/domain/failures.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { revisionOf, type Lifecycle, type Managed } from '../../src/lifecycles/lifecycle.ts';
import type { Ticket } from '../../temporal/contract.ts';

/**
 * The ticket's object, read live. A reset replays old decisions and a terminated run's activity
 * may still be going, so whatever changes something starts here.
 */
export async function standing<T extends Managed>(
  hub: KubeClient,
  lifecycle: Lifecycle<T>,
  ticket: Ticket,
): Promise<T> {
  const object = await hub.get(lifecycle.kind, ticket);
  if (!object || revisionOf(lifecycle, object) !== ticket.revision) throw new Superseded();
  return object;
}
