import type { Kind } from '../api/kind.ts';
import { crdNameOf, kinds } from '../api/kinds.ts';
import { liqoKinds } from '../api/liqo.ts';
import { isManagedBySlipway } from '../api/names.ts';
import { waitFor } from '../common/wait.ts';
import { crds } from '../kube/builtin.ts';
import type { KubeClient } from '../kube/client.ts';
import { metadataOf, type Resource } from '../kube/objects.ts';
import { groupOf } from '../kube/refs.ts';

export type Owner = 'slipway' | 'other' | undefined;

/** What a cluster has of a kind's CRD: ours, another product's, or none. */
export async function fetchCrdOwner(cluster: KubeClient, kind: Kind): Promise<Owner> {
  const crd = await cluster.get(metadataOf(crds), { name: crdNameOf(kind) });
  return crd && (isManagedBySlipway(crd) ? 'slipway' : 'other');
}

export const survey = (hub: KubeClient): Promise<{ kind: Kind; owner: Owner }[]> =>
  Promise.all(kinds.map(async (kind) => ({ kind, owner: await fetchCrdOwner(hub, kind) })));

/** The API groups that another product has CRDs in, and the kinds that are left for Slipway. */
export function divide(surveyed: Awaited<ReturnType<typeof survey>>): {
  ours: Kind[];
  foreignGroups: string[];
} {
  const foreign = surveyed.filter(({ owner }) => owner === 'other');
  const foreignGroups = [...new Set(foreign.map(({ kind }) => groupOf(kind)))];
  return { ours: kinds.filter((kind) => !foreignGroups.includes(groupOf(kind))), foreignGroups };
}

export const fetchKindOwnership = async (hub: KubeClient): Promise<ReturnType<typeof divide>> =>
  divide(await survey(hub));

/** The kinds that Slipway looks after on this hub. Fails until all of them are installed. */
export async function fetchServedKinds(hub: KubeClient): Promise<Kind[]> {
  const surveyed = await survey(hub);
  const { ours } = divide(surveyed);
  const missing = surveyed.find(({ kind, owner }) => !owner && ours.includes(kind));
  if (missing) {
    throw new Error(`it lacks the CRD ${crdNameOf(missing.kind)}; run "slipway install"`);
  }
  return ours.filter((kind) => !liqoKinds.includes(kind));
}

export async function untilServed(cluster: KubeClient, kind: Resource): Promise<void> {
  await waitFor(() => cluster.discover(kind), {
    timeoutMs: 60_000,
    onTimeout: () => new Error(`${crdNameOf(kind)} is not served; read the conditions of that CRD`),
  });
}
