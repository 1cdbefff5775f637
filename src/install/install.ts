import type { Kind } from '../api/kind.ts';
import { crdNameOf, kinds } from '../api/kinds.ts';
import { liqoKinds } from '../api/liqo.ts';
import { isManagedBySlipway } from '../api/names.ts';
import { ownBuild } from '../common/build.ts';
import { waitFor } from '../common/wait.ts';
import { crds, serviceAccounts } from '../kube/builtin.ts';
import type { KubeClient } from '../kube/client.ts';
import { metadataOf, type Resource } from '../kube/objects.ts';
import { groupOf } from '../kube/refs.ts';
import { buildRecord } from './build-record.ts';
import { crdOf } from './crd.ts';
import { policies } from './policies.ts';
import { clusterApiBinding, roles, SERVICE_ACCOUNT } from './roles.ts';

type Owner = 'slipway' | 'other' | undefined;

/** What a cluster has of a kind's CRD: ours, another product's, or none. */
export async function ownerOfCrd(cluster: KubeClient, kind: Kind): Promise<Owner> {
  const crd = await cluster.get(metadataOf(crds), { name: crdNameOf(kind) });
  return crd && (isManagedBySlipway(crd) ? 'slipway' : 'other');
}

const survey = (hub: KubeClient): Promise<{ kind: Kind; owner: Owner }[]> =>
  Promise.all(kinds.map(async (kind) => ({ kind, owner: await ownerOfCrd(hub, kind) })));

/** The API groups that another product has CRDs in, and the kinds that are left for Slipway. */
function divide(surveyed: Awaited<ReturnType<typeof survey>>): {
  ours: Kind[];
  foreignGroups: string[];
} {
  const foreign = surveyed.filter(({ owner }) => owner === 'other');
  const foreignGroups = [...new Set(foreign.map(({ kind }) => groupOf(kind)))];
  return { ours: kinds.filter((kind) => !foreignGroups.includes(groupOf(kind))), foreignGroups };
}

export const divideKinds = async (hub: KubeClient): Promise<ReturnType<typeof divide>> =>
  divide(await survey(hub));

/** The kinds that Slipway looks after on this hub. Fails until all of them are installed. */
export async function servedKinds(hub: KubeClient): Promise<Kind[]> {
  const surveyed = await survey(hub);
  const { ours } = divide(surveyed);
  const missing = surveyed.find(({ kind, owner }) => !owner && ours.includes(kind));
  if (missing) {
    throw new Error(`it lacks the CRD ${crdNameOf(missing.kind)}; run "slipway install"`);
  }
  return ours.filter((kind) => !liqoKinds.includes(kind));
}

/** Installs or updates the CRDs, roles and policies, and makes this build the current one. Returns the API groups that it left alone. */
export async function install(
  hub: KubeClient,
  { overwriteForeignCrds = false, clusterApi = false } = {},
): Promise<{ build: string; installed: Kind[]; foreignGroups: string[] }> {
  const build = ownBuild();
  await refuseIfCharted(hub);
  const { ours: installed, foreignGroups } = divide(overwriteForeignCrds ? [] : await survey(hub));
  // Policies come first, so that no object is ever stored without their protection.
  for (const manifest of [
    ...policies(foreignGroups),
    ...roles(foreignGroups),
    ...installed.map(crdOf),
  ]) {
    await hub.applyManifest(manifest);
  }
  if (clusterApi) await hub.applyManifest(clusterApiBinding);
  for (const kind of installed) await untilServed(hub, kind);
  // Last, so that the build before goes on working if anything above fails.
  await hub.applyManifest(buildRecord(build));
  return { build, installed, foreignGroups };
}

/** Two installers would fight over the same fields. */
async function refuseIfCharted(hub: KubeClient): Promise<void> {
  const account = await hub.get(serviceAccounts, SERVICE_ACCOUNT);
  const release = account?.metadata.annotations?.['meta.helm.sh/release-name'];
  if (release) {
    throw new Error(
      `Helm installed Slipway here, as release ${release}; run "helm upgrade" instead`,
    );
  }
}

export async function untilServed(cluster: KubeClient, kind: Resource): Promise<void> {
  await waitFor(() => cluster.discover(kind), {
    timeoutMs: 60_000,
    onTimeout: () => new Error(`${crdNameOf(kind)} is not served; read the conditions of that CRD`),
  });
}
