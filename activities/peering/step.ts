// Where every step of a peering starts: its object and its clusters, read live.
import type { Peer, PeeringSettings } from '../../src/api/peering-settings.ts';
import type { Peering } from '../../src/api/peering.ts';
import { throwSuperseded } from '../../src/common/failures.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { updateStatus } from '../../src/kube/status.ts';
import { peeringLifecycle, type Role } from '../../src/peering/lifecycles/peering.ts';
import { settingsOf, siteOf, type Site } from '../../src/peering/peers/site.ts';
import type { Lifecycle, ManagedObject } from '../../src/runtime/lifecycle.ts';
import type { Precondition } from '../../temporal/contract.ts';
import { connectToMember } from '../members/connect.ts';
import type { MemberDependencies } from '../members/dependencies.ts';
import { cancellation } from '../runtime/boundary.ts';
import { getIfCurrent } from '../runtime/precondition.ts';

/** A member that Slipway answers for. */
export interface Venue {
  hub: KubeClient;
  member: KubeClient;
  site: Site;
}

export interface Step<T extends ManagedObject> extends Venue {
  object: T;
  /** Gives the object as it then is. */
  setStatus: (change: (object: T) => T['status']) => Promise<T>;
}

export async function enter<T extends ManagedObject>(
  dependencies: MemberDependencies,
  lifecycle: Lifecycle<T>,
  precondition: Precondition,
): Promise<Step<T>> {
  const { hub, reader } = dependencies;
  const { cluster = '' } = precondition;
  const { member } =
    (await connectToMember(dependencies, cluster, cancellation())) ?? throwSuperseded();
  const read = (): Promise<T> => getIfCurrent(member, lifecycle, precondition);
  const [object, site] = await Promise.all([read(), siteOf(reader, { cluster, member })]);
  return {
    hub,
    member,
    site: site ?? throwSuperseded(),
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
  dependencies: MemberDependencies,
  { spec, status }: Peering,
  role: Role,
): Promise<Party> {
  const { clusterID, answeredBy } = status?.[role] ?? throwSuperseded();
  const { cluster, member } =
    (await connectToMember(dependencies, spec[role], cancellation())) ?? throwSuperseded();
  return { name: spec[role], id: clusterID, answeredBy, settings: settingsOf(cluster), member };
}

export interface Pair extends Record<Role, Party> {
  peering: Peering;
}

export async function enterPair(
  dependencies: MemberDependencies,
  precondition: Precondition,
): Promise<Pair> {
  const peering = await getIfCurrent(dependencies.hub, peeringLifecycle, precondition);
  const [consumer, provider] = await Promise.all([
    partyTo(dependencies, peering, 'consumer'),
    partyTo(dependencies, peering, 'provider'),
  ]);
  return { peering, consumer, provider };
}
