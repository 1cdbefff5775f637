import { clusters, stateOf, type Cluster } from '../../../src/api/cluster.ts';
import {
  annotations,
  belongsTo,
  KUBECONFIG_KEY,
  ownerKubeconfigName,
  ownerPasswordName,
} from '../../../src/api/names.ts';
import {
  provisionedClusters,
  type ProvisionedCluster,
} from '../../../src/api/provisioned-cluster.ts';
import { timestamp } from '../../../src/api/status.ts';
import { changedKeys } from '../../../src/clusters/accounts/allowed-labels.ts';
import { planLabels } from '../../../src/clusters/blueprint/labels.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { removalOf } from '../../../src/common/json.ts';
import { ONLY_IF_ABSENT, type KubeClient } from '../../../src/kube/client.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import { updateStatus } from '../../../src/kube/status.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { platforms } from '../../providers/index.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { provisionedClusterLifecycle } from '../lifecycles.ts';
import { fetchAccount } from './cluster-scope.ts';
import { eraseHubCredentials, systemSecretMetadataOf } from './credentials.ts';
import { removeDescription } from './description.ts';
import { publishOwnerKubeconfig } from './kubeconfigs.ts';
import { memberKeyOf } from './member-key.ts';
import { deleteOwnerSecret, writeOwnerSecret } from './owner-secrets.ts';
import { PASSWORD_KEY, readRootPassword } from './root-password.ts';

/** Sets the `built-at` annotation, unless the cluster has it. */
export const markBuilt = (
  hub: KubeClient,
  precondition: Precondition,
): Promise<ProvisionedCluster> =>
  retryOnConflict(async () => {
    const live = await getIfCurrent(hub, provisionedClusterLifecycle, precondition);
    const metadata = {
      resourceVersion: live.metadata.resourceVersion,
      annotations: { [annotations.builtAt]: timestamp(new Date()) },
    };
    return isBuilt(live) ? live : hub.patch(provisionedClusters, precondition, { metadata });
  });

/** Returns the Cluster's resourceVersion afterwards. Fails with a conflict if it has changed since it was read. */
async function removeLabels(
  hub: KubeClient,
  { metadata: { name, resourceVersion } }: Cluster,
  keys: string[],
): Promise<string | undefined> {
  if (keys.length === 0) return resourceVersion;
  const patch = { metadata: { resourceVersion, labels: removalOf(keys) } };
  return (await hub.patch(clusters, { name }, patch)).metadata.resourceVersion;
}

/** The steps that give a cluster to its owner and to the fleet, and those that take it back. */
export function handoverActivities({ hub }: ClusterDependencies) {
  const read = (precondition: Precondition): Promise<ProvisionedCluster> =>
    getIfCurrent(hub, provisionedClusterLifecycle, precondition);

  return {
    checkIfBuilt: async (precondition: Precondition): Promise<boolean> =>
      isBuilt(await read(precondition)),

    /** Marks the cluster as built first, because Slipway must never discard a cluster that its owner can use. */
    async publishKubeconfig(precondition: Precondition): Promise<void> {
      const cluster = await markBuilt(hub, precondition);
      const onHub = { hub, cluster };
      await publishOwnerKubeconfig(onHub);
      const password = await readRootPassword(onHub);
      if (password) {
        await writeOwnerSecret(onHub, ownerPasswordName(precondition.name), {
          [PASSWORD_KEY]: password,
        });
      }
    },

    /** Creates the fleet's Cluster, and approves it because its claim was approved. Returns the Cluster's name. */
    async register(precondition: Precondition): Promise<string> {
      const cluster = await read(precondition);
      const account = await fetchAccount(hub, cluster);
      const { region, cloudArea } = account.spec.registration;
      const platform = platforms[cluster.spec.provider];
      const { name } = memberKeyOf(cluster);
      await retryOnConflict(async () => {
        const existing = await hub.get(clusters, { name });
        if (existing && !belongsTo(cluster.spec, existing)) {
          throw new Stalled(
            'NameTaken',
            `another Cluster is named ${name}; an administrator must delete it, then run "slipway retry"`,
          );
        }
        const { obsoleteKeys, ...marks } = planLabels({ cluster, account, platform }, existing);
        const resourceVersion = existing
          ? await removeLabels(hub, existing, obsoleteKeys)
          : ONLY_IF_ABSENT;
        const member: Cluster = await hub.apply(clusters, {
          metadata: { name, ...marks, resourceVersion },
          spec: {
            id: cluster.spec.id,
            region: region ?? platform.regionOf(cluster.spec),
            cloudArea,
            ownerNamespace: cluster.metadata.namespace,
            secretRef: {
              name: systemSecretMetadataOf(cluster, 'kubeconfig').name,
              key: KUBECONFIG_KEY,
            },
          },
        });
        if (stateOf(member) !== 'Pending') return;
        const approval = {
          metadata: { resourceVersion: member.metadata.resourceVersion },
          status: { state: 'Approved' },
        };
        await hub.patch(clusters, { name }, approval, 'status');
      });
      const { clusterLabels } = cluster.spec;
      if (changedKeys(cluster.status?.clusterLabels, clusterLabels).length > 0) {
        await updateStatus(
          hub,
          provisionedClusters,
          () => read(precondition),
          ({ status }) => ({ ...status, clusterLabels }),
        );
      }
      return name;
    },

    async unregister(precondition: Precondition): Promise<void> {
      const cluster = await read(precondition);
      const member = await hub.get(clusters, memberKeyOf(cluster));
      if (member && belongsTo(cluster.spec, member)) await hub.delete(clusters, member.metadata);
      await removeDescription({ hub, cluster });
    },

    /** For a detached cluster. The owner's Secrets stay, and the masters still have the keys. */
    eraseHubCredentials: async (precondition: Precondition): Promise<void> =>
      eraseHubCredentials({ hub, cluster: await read(precondition) }),

    async eraseAllCredentials(precondition: Precondition): Promise<void> {
      const cluster = await read(precondition);
      for (const nameOf of [ownerKubeconfigName, ownerPasswordName]) {
        await deleteOwnerSecret({ hub, cluster }, nameOf(precondition.name));
      }
      await eraseHubCredentials({ hub, cluster });
    },
  };
}
