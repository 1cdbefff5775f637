import type { Kind } from '../api/kind.ts';
import { kinds } from '../api/kinds.ts';
import { ownBuild } from '../common/build.ts';
import { serviceAccounts } from '../kube/builtin.ts';
import type { KubeClient } from '../kube/client.ts';
import { autoscalingManifests, type AutoscalerImageOptions } from './autoscaling.ts';
import { buildRecord } from './build-record.ts';
import { crdOf } from './crd.ts';
import { fetchKindOwnership, untilServed } from './installed-crds.ts';
import { policies } from './policies/index.ts';
import { clusterApiBinding, roles, SERVICE_ACCOUNT } from './roles.ts';
import { checkTakeover, detachCrds } from './takeover.ts';

export interface InstallOptions extends AutoscalerImageOptions {
  overwriteForeignCrds?: boolean;
  clusterApi?: boolean;
  autoscaling?: boolean;
}

/** Installs or updates the CRDs, roles and policies, and makes this build the current one. */
export async function install(
  hub: KubeClient,
  { overwriteForeignCrds, clusterApi, autoscaling, ...image }: InstallOptions = {},
): Promise<{ build: string; installed: Kind[]; foreignGroups: string[] }> {
  const build = ownBuild();
  await refuseIfInstalledByHelm(hub);
  const { ours: installed, foreignGroups } = overwriteForeignCrds
    ? { ours: [...kinds], foreignGroups: [] }
    : await fetchKindOwnership(hub);
  const takenOver = await checkTakeover(hub, installed);
  await detachCrds(hub, takenOver);
  // Policies come first, so that no object is ever stored without their protection.
  for (const manifest of [
    ...policies(foreignGroups),
    ...roles(foreignGroups),
    ...installed.map(crdOf),
  ]) {
    await hub.applyManifest(manifest);
  }
  if (clusterApi) await hub.applyManifest(clusterApiBinding);
  for (const manifest of autoscaling ? autoscalingManifests(image) : []) {
    await hub.applyManifest(manifest);
  }
  for (const kind of installed) await untilServed(hub, kind);
  // This comes last, so that the previous build keeps working if anything above fails.
  await hub.applyManifest(buildRecord(build));
  return { build, installed, foreignGroups };
}

/** Helm and `slipway install` would overwrite each other's fields. */
async function refuseIfInstalledByHelm(hub: KubeClient): Promise<void> {
  const account = await hub.get(serviceAccounts, SERVICE_ACCOUNT);
  const release = account?.metadata.annotations?.['meta.helm.sh/release-name'];
  if (release) {
    throw new Error(
      `Helm installed Slipway here, as release ${release}; run "helm upgrade" instead`,
    );
  }
}
