import type { Kind } from '../api/kind.ts';
import { crdNameOf, kinds } from '../api/kinds.ts';
import { liqoKinds } from '../api/liqo.ts';
import { isManagedBySlipway } from '../api/names.ts';
import { waitFor } from '../common/wait.ts';
import { crds } from '../kube/builtin.ts';
import type { KubeClient } from '../kube/client.ts';
import { metadataOf, type Resource } from '../kube/objects.ts';
import { groupOf } from '../kube/refs.ts';

export type CrdOwner = 'slipway' | 'other';

/** Who installed the CRD of this kind. Undefined if the cluster has no such CRD. */
export async function fetchCrdOwner(
  cluster: KubeClient,
  kind: Kind,
): Promise<CrdOwner | undefined> {
  const crd = await cluster.get(metadataOf(crds), { name: crdNameOf(kind) });
  if (!crd) return undefined;
  return isManagedBySlipway(crd) ? 'slipway' : 'other';
}

export interface KindOwnership {
  /** The API groups in which another product has installed a CRD. Slipway leaves the whole group alone. */
  foreignGroups: string[];
  /** The kinds of all other groups. */
  ours: Kind[];
  /** Those of `ours` that have no CRD yet. */
  missing: Kind[];
}

export async function fetchKindOwnership(hub: KubeClient): Promise<KindOwnership> {
  const owners = await Promise.all(kinds.map((kind) => fetchCrdOwner(hub, kind)));
  const ownedBy = (owner: CrdOwner | undefined): Kind[] =>
    kinds.filter((_, index) => owners[index] === owner);
  const foreignGroups = [...new Set(ownedBy('other').map(groupOf))];
  const isOurs = (kind: Kind): boolean => !foreignGroups.includes(groupOf(kind));
  return { foreignGroups, ours: kinds.filter(isOurs), missing: ownedBy(undefined).filter(isOurs) };
}

/** The kinds that Slipway manages on this hub. Fails if any of their CRDs is missing. */
export async function fetchServedKinds(hub: KubeClient): Promise<Kind[]> {
  const { ours, missing } = await fetchKindOwnership(hub);
  if (missing[0]) {
    throw new Error(`the hub lacks the CRD ${crdNameOf(missing[0])}; run "slipway install"`);
  }
  return ours.filter((kind) => !liqoKinds.includes(kind));
}

export async function untilServed(cluster: KubeClient, kind: Resource): Promise<void> {
  await waitFor(() => cluster.discover(kind), {
    timeoutMs: 60_000,
    onTimeout: () => new Error(`${crdNameOf(kind)} is not served; read the conditions of that CRD`),
  });
}
