// kube-proxy and CoreDNS, which kubeadm installs once and a joining master leaves alone.
import { coreDnsFor } from '../../../src/clusters/kubeadm/upgrade.ts';
import { asRecord, valueAt } from '../../../src/common/json.ts';
import { isOlder } from '../../../src/common/versions.ts';
import { daemonSets, deployments, nodes } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { installAddons } from '../addons/install.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { withClusterScope } from '../provisioning/cluster-scope.ts';
import { withClusterClient } from '../provisioning/credentials.ts';

export const coreAddonActivities = (dependencies: ClusterDependencies) => ({
  /** Upgrades them to the version that all masters have. The account's add-ons are applied last, so that they can override. */
  upgradeAddons: (precondition: Precondition): Promise<void> =>
    withClusterScope(dependencies, precondition, async (scope) => {
      const { version } = scope.cluster.spec;
      const pinned = valueAt(
        asRecord(scope.account.spec.machines?.kubeadm?.clusterConfiguration),
        'dns',
        'imageTag',
      );
      await withClusterClient(scope, async (client) => {
        const masters = await client.list(nodes, {
          labelSelector: 'node-role.kubernetes.io/control-plane',
        });
        await raiseTag(client, daemonSets, 'kube-proxy', version);
        await raiseTag(
          client,
          deployments,
          'coredns',
          typeof pinned === 'string' ? pinned : coreDnsFor(version, masters),
        );
      });
      await installAddons(scope);
    }),
});

/** An add-on is left alone if the owner has removed it, replaced it, pinned it by digest or made it newer. */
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
  const image = containers[index]?.image;
  if (!tag || !image) return;
  const [, repository, current] = /^([^@]+):(v?1\.\d+\.\d+[^:@/]*)$/.exec(image) ?? [];
  if (!current || !isOlder(current, tag)) return;
  const path = `/spec/template/spec/containers/${index}/image`;
  await client.patchIf(kind as typeof deployments, key, [
    { op: 'test', path, value: image },
    { op: 'replace', path, value: `${repository}:${tag}` },
  ]);
}
