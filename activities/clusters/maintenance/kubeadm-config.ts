// Keeps what kubeadm stores in a cluster fit for the machines that join it.
import {
  bindingsFor,
  configurationFor,
  KUBEADM_CONFIG,
} from '../../../src/clusters/kubeadm/upgrade.ts';
import { versionsOf } from '../../../src/clusters/maintenance/machines.ts';
import { Stalled, Superseded } from '../../../src/common/failures.ts';
import { asRecord } from '../../../src/common/json.ts';
import { newestOf } from '../../../src/common/versions.ts';
import { clusterRoleBindings, configMaps } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { ignoring, retryOnConflict } from '../../../src/kube/errors.ts';
import { keyText } from '../../../src/kube/objects.ts';
import { EDITED_YAML, parseDocuments, toYaml } from '../../../src/kube/yaml.ts';
import type { ClusterScope } from '../provisioning/cluster-scope.ts';

/** Creates the bindings that `kubeadm upgrade` would. A binding that exists is left as the cluster's owner has it. */
export async function ensureBindings(client: KubeClient, version: string): Promise<void> {
  for (const binding of bindingsFor(version)) {
    await client.create(clusterRoleBindings, binding).catch(ignoring(409));
  }
}

/** Sets the version in kubeadm-config to that of the newest master, or to `joiningVersion` if that is newer. */
export async function updateKubeadmConfig(
  { cluster }: ClusterScope,
  client: KubeClient,
  joiningVersion?: string,
): Promise<void> {
  const versions = versionsOf(cluster.status?.machines ?? [], 'master');
  const version = newestOf(joiningVersion ? [...versions, joiningVersion] : versions);
  if (!version) throw new Superseded();
  await ensureBindings(client, version);
  await retryOnConflict(async () => {
    const stored = await client.get(configMaps, KUBEADM_CONFIG);
    const source = `ConfigMap ${keyText(KUBEADM_CONFIG)} in cluster ${cluster.metadata.name}`;
    const text = stored?.data?.ClusterConfiguration;
    const configuration = text ? asRecord(parseDocuments(text, source, EDITED_YAML)[0]) : {};
    if (!stored || !configuration.kubernetesVersion) {
      throw new Stalled(
        'KubeadmConfigLost',
        `${source} has no ClusterConfiguration, which a machine needs to join; restore it, then run "slipway retry"`,
      );
    }
    if (configuration.kubernetesVersion === version) return;
    const ClusterConfiguration = toYaml(configurationFor(configuration, version));
    await client.replace(configMaps, { ...stored, data: { ...stored.data, ClusterConfiguration } });
  });
}
