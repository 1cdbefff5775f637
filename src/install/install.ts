import type { Kind } from '../api/kind.ts';
import { ownBuild } from '../common/build.ts';
import { serviceAccounts } from '../kube/builtin.ts';
import type { KubeClient } from '../kube/client.ts';
import { buildRecord } from './build-record.ts';
import { crdOf } from './crd.ts';
import { divide, survey, untilServed } from './installed-crds.ts';
import { policies } from './policies.ts';
import { clusterApiBinding, roles, SERVICE_ACCOUNT } from './roles.ts';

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
