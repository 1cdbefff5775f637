// Every activity for a Tenant, an Identity, a ResourceSlice or a Renew starts by loading one of these, live.
import { throwSuperseded } from '../../../src/common/failures.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { updateStatus } from '../../../src/kube/status.ts';
import { fetchPeerScope, type PeerScope } from '../../../src/peering/peers/scope.ts';
import type { Lifecycle, ManagedObject } from '../../../src/runtime/lifecycle.ts';
import type { MEMBER_KINDS, Precondition } from '../../../temporal/contract.ts';
import { connectToMember, type MemberConnection } from '../../members/connect.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { cancellation } from '../../runtime/boundary.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';

/** A member in which Slipway does the work of Liqo's controllers. */
export interface PeerContext {
  hub: KubeClient;
  member: KubeClient;
  scope: PeerScope;
}

export interface ObjectContext<T extends ManagedObject> extends PeerContext {
  object: T;
  /** Writes the status if the precondition still holds, and returns the updated object. */
  setStatus: (change: (object: T) => T['status']) => Promise<T>;
}

/** If the member cannot be used, the work is superseded. The watcher signals when the member is back. */
export async function connectToPeer(
  dependencies: MemberDependencies,
  name: string,
): Promise<MemberConnection> {
  return (await connectToMember(dependencies, name, cancellation())) ?? throwSuperseded();
}

export async function loadObjectContext<T extends ManagedObject>(
  dependencies: MemberDependencies,
  lifecycle: Lifecycle<T>,
  precondition: Precondition<(typeof MEMBER_KINDS)[number]>,
): Promise<ObjectContext<T>> {
  const { hub, reader } = dependencies;
  const { cluster } = precondition;
  const { member } = await connectToPeer(dependencies, cluster);
  const read = (): Promise<T> => getIfCurrent(member, lifecycle, precondition);
  const [object, scope] = await Promise.all([
    read(),
    fetchPeerScope(reader, { cluster, reader: member }),
  ]);
  return {
    hub,
    member,
    scope: scope ?? throwSuperseded(),
    object,
    setStatus: async (change) => (await updateStatus(member, lifecycle.kind, read, change)).after,
  };
}
