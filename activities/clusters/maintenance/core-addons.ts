// kube-proxy and CoreDNS, which kubeadm installs once and a joining master leaves alone.
import { coreDnsFor } from '../../../src/clusters/kubeadm/upgrade.ts';
import { asRecord, valueAt } from '../../../src/common/json.ts';
import { isOlder } from '../../../src/common/versions.ts';
import { daemonSets, deployments } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { installAddons } from '../provisioning/addons.ts';
import { inCluster } from '../provisioning/credentials.ts';
import { atSite } from '../provisioning/site.ts';

export const coreAddonActivities = (dependencies: ClusterDependencies) => ({
  /** To the version that all masters have. The account's come last, so that they have the last word. */
  upgradeAddons: (precondition: Precondition): Promise<void> =>
    atSite(dependencies, precondition, async (site) => {
      const { version } = site.cluster.spec;
      const pinned = valueAt(
        asRecord(site.account.spec.machines?.kubeadm?.clusterConfiguration),
        'dns',
        'imageTag',
      );
      await inCluster(site, async (client) => {
        await raiseTag(client, daemonSets, 'kube-proxy', version);
        await raiseTag(
          client,
          deployments,
          'coredns',
          typeof pinned === 'string' ? pinned : coreDnsFor(version),
        );
      });
      await installAddons(site);
    }),
});

/** One that was removed, replaced, pinned by digest or is newer stays as it is. */
async function raiseTag(
  client: KubeClient,
  kind: typeof daemonSets | typeof deployments,
  name: string,
  tag?: string,
): Promise<void> {
  const key = { namespace: 'kube-system', name };
  const containers =
    (await client.get(kind as typeof deployments, key))?.spec?.template.spec?.containers ?? [];
  const index = containers.findIndex((container) => container.name === name);
  const { image = '' } = containers[index] ?? {};
  const [, repository, current] = /^([^@]+):(v?1\.\d+\.\d+[^:@/]*)$/.exec(image) ?? [];
  if (!tag || !current || !isOlder(current, tag)) return;
  const path = `/spec/template/spec/containers/${index}/image`;
  await client.patchIf(kind as typeof deployments, key, [
    { op: 'test', path, value: image },
    { op: 'replace', path, value: `${repository}:${tag}` },
  ]);
}
