// Where every step of a peering starts: its object and its clusters, read live.
import type { Peer, PeeringSettings } from '../../src/api/peering-settings.ts';
import type { Peering } from '../../src/api/peering.ts';
import { superseded } from '../../src/domain/failures.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { updateStatus } from '../../src/kube/status.ts';
import type { Lifecycle, Managed } from '../../src/lifecycles/lifecycle.ts';
import { peeringLifecycle, type Role } from '../../src/lifecycles/peering.ts';
import { settingsOf, siteOf, type Site } from '../../src/peering/site.ts';
import type { Ticket } from '../../temporal/contract.ts';
import { cancellation } from '../boundary.ts';
import type { Dependencies } from '../dependencies.ts';
import { reach } from '../hub/homes.ts';
import { standing } from '../hub/standing.ts';

/** A member that Slipway answers for. */
export interface Venue {
  hub: KubeClient;
  member: KubeClient;
  site: Site;
}

export interface Step<T extends Managed> extends Venue {
  object: T;
  /** Gives the object as it then is. */
  setStatus: (change: (object: T) => T['status']) => Promise<T>;
}

export async function enter<T extends Managed>(
  dependencies: Dependencies,
  lifecycle: Lifecycle<T>,
  ticket: Ticket,
): Promise<Step<T>> {
  const { hub, reader } = dependencies;
  const { cluster = '' } = ticket;
  const { member } = (await reach(dependencies, cluster, cancellation())) ?? superseded();
  const read = (): Promise<T> => standing(member, lifecycle, ticket);
  const [object, site] = await Promise.all([read(), siteOf(reader, { cluster, member })]);
  return {
    hub,
    member,
    site: site ?? superseded(),
    object,
    setStatus: async (change) => (await updateStatus(member, lifecycle.kind, read, change)).after,
  };
}

/** One of a Peering's two clusters. */
export interface Party {
  name: string;
  id: string;
  answeredBy: Peer['answeredBy'];
  settings: PeeringSettings;
  member: KubeClient;
}

export async function partyTo(
  dependencies: Dependencies,
  { spec, status }: Peering,
  role: Role,
): Promise<Party> {
  const { clusterID, answeredBy } = status?.[role] ?? superseded();
  const { cluster, member } =
    (await reach(dependencies, spec[role], cancellation())) ?? superseded();
  return { name: spec[role], id: clusterID, answeredBy, settings: settingsOf(cluster), member };
}

export interface Pair extends Record<Role, Party> {
  peering: Peering;
}

export async function enterPair(dependencies: Dependencies, ticket: Ticket): Promise<Pair> {
  const peering = await standing(dependencies.hub, peeringLifecycle, ticket);
  const [consumer, provider] = await Promise.all([
    partyTo(dependencies, peering, 'consumer'),
    partyTo(dependencies, peering, 'provider'),
  ]);
  return { peering, consumer, provider };
}
