import type { Peer, PeeringSettings } from '../../../src/api/peering-settings.ts';
import type { Peering } from '../../../src/api/peering.ts';
import { throwSuperseded } from '../../../src/common/failures.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { peeringLifecycle } from '../../../src/peering/peerings/lifecycle.ts';
import { peeringSettingsOf, type PeerRole } from '../../../src/peering/peers/scope.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import { connectToPeer } from '../common/context.ts';

/** One of a Peering's two clusters, with the hub's own client for it. */
export interface PeerConnection extends Peer {
  name: string;
  settings: PeeringSettings;
  member: KubeClient;
}

export interface PeeringContext extends Record<PeerRole, PeerConnection> {
  peering: Peering;
}

/** Works only once the Peering's status records the two cluster IDs. */
export async function connectToRole(
  dependencies: MemberDependencies,
  { spec, status }: Peering,
  role: PeerRole,
): Promise<PeerConnection> {
  const peer = status?.[role] ?? throwSuperseded();
  const { cluster, member } = await connectToPeer(dependencies, spec[role]);
  return { ...peer, name: spec[role], settings: peeringSettingsOf(cluster), member };
}

export async function loadPeeringContext(
  dependencies: MemberDependencies,
  precondition: Precondition<'Peering'>,
): Promise<PeeringContext> {
  const peering = await getIfCurrent(dependencies.hub, peeringLifecycle, precondition);
  const [consumer, provider] = await Promise.all([
    connectToRole(dependencies, peering, 'consumer'),
    connectToRole(dependencies, peering, 'provider'),
  ]);
  return { peering, consumer, provider };
}
