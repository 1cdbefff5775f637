// What a machine needs in order to join a cluster that is in use, besides the steps of a build.
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import {
  bindingsFor,
  configurationFor,
  KUBEADM_CONFIG,
} from '../../../src/clusters/kubeadm/upgrade.ts';
import { schedulingSymptom } from '../../../src/clusters/maintenance/node-health.ts';
import { inService, versionsOf } from '../../../src/clusters/maintenance/observed-state.ts';
import { Stalled, throwSuperseded } from '../../../src/common/failures.ts';
import { asRecord } from '../../../src/common/json.ts';
import { formatDuration } from '../../../src/common/text.ts';
import { newestOf } from '../../../src/common/versions.ts';
import { waitFor } from '../../../src/common/wait.ts';
import { clusterRoleBindings, configMaps, nodes } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { ignoring, retryOnConflict } from '../../../src/kube/errors.ts';
import { keyText } from '../../../src/kube/objects.ts';
import { parseDocuments, toYaml } from '../../../src/kube/yaml.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { inCluster } from '../provisioning/credentials.ts';
import { isNodeOf, joiningStep, nodeOf, recorded, update } from '../provisioning/machine-steps.ts';
import { atSite, type Site } from '../provisioning/site.ts';
import { inside, type Inside } from './etcd.ts';
import { chooseImage } from './launching.ts';
import { kubeletVersionOf, look, nodeIn, troubleWith } from './survey.ts';

export const joiningActivities = (dependencies: ClusterDependencies) => ({
  /** For `name` and the machines that join with it. */
  prepareToJoin: (precondition: Precondition, name: string): Promise<void> =>
    atSite(dependencies, precondition, async (site) => {
      const {
        version = throwSuperseded(),
        role,
        phase,
      } = recorded(site, name) ?? throwSuperseded();
      if (phase !== 'Planned' && phase !== 'Booting') return;
      if (phase === 'Planned') {
        const choice = await chooseImage(dependencies, site, { role, version });
        await site.record(() => choice);
      }
      await inCluster(site, (client) => alignKubeadm(site, client, version));
    }),

  verifyMachine: joiningStep(dependencies, 'Booting', (site, machine) =>
    inside(dependencies, site, async (within) => {
      const failed = (fault: string): Stalled =>
        new Stalled(
          'MachineFailed',
          `machine ${machine.name} joined, but ${fault}, then run "slipway retry"`,
        );
      const running = kubeletVersionOf(await nodeOf(within.client, machine));
      if (
        running &&
        running !== machine.version &&
        !(await isUsualFor(within, machine.version, running))
      ) {
        throw failed(
          `its kubelet is ${running} and not ${machine.version}; correct the image for ${machine.version}`,
        );
      }
      const { joinTimeoutSeconds } = policyOf(site.stored);
      let trouble: string | undefined;
      const isHealthy = async (): Promise<boolean> => {
        const isMaster = machine.role === 'master';
        const sighting = isMaster
          ? await look(within)
          : { nodes: [(await nodeOf(within.client, machine)) ?? []].flat(), controlPlane: [] };
        trouble =
          troubleWith(machine, sighting) ??
          schedulingSymptom(nodeIn(sighting, machine)) ??
          (isMaster && !sighting.etcd ? 'has no etcd that answers' : undefined);
        return !trouble;
      };
      await waitFor(isHealthy, {
        signal: site.signal,
        intervalMs: 5000,
        timeoutMs: joinTimeoutSeconds * 1000,
        onTimeout: () =>
          failed(
            `${trouble} after ${formatDuration(joinTimeoutSeconds)}; check the image and the add-ons`,
          ),
      });
      await update(site, machine, { phase: 'Joined', since: undefined });
    }),
  ),
});

/** A build does not check the patch, so a cluster may have run on another from the start. */
async function isUsualFor(
  { client, cluster }: Inside,
  version: string | undefined,
  running: string,
): Promise<boolean> {
  const found = await client.list(nodes);
  return inService(cluster.status?.machines ?? []).some(
    (peer) =>
      peer.version === version &&
      kubeletVersionOf(found.find((node) => isNodeOf(peer, node))) === running,
  );
}

/** Creates the bindings that `kubeadm upgrade` would. One that exists is its cluster's owner's to change. */
export async function ensureBindings(client: KubeClient, version: string): Promise<void> {
  for (const binding of bindingsFor(version)) {
    await client.create(clusterRoleBindings, binding).catch(ignoring(409));
  }
}

/** Sets kubeadm's stored configuration to the version of the newest master, or of one that is `joining`. */
export async function alignKubeadm(
  { cluster }: Site,
  client: KubeClient,
  ...joining: string[]
): Promise<void> {
  const version =
    newestOf([...versionsOf(cluster.status?.machines ?? [], 'master'), ...joining]) ??
    throwSuperseded();
  await ensureBindings(client, version);
  await retryOnConflict(async () => {
    const stored = await client.get(configMaps, KUBEADM_CONFIG);
    const source = `ConfigMap ${keyText(KUBEADM_CONFIG)} in cluster ${cluster.metadata.name}`;
    const configuration = asRecord(
      parseDocuments(stored?.data?.ClusterConfiguration ?? '', source)[0],
    );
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
