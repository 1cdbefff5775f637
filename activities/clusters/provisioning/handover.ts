import { clusters, stateOf, type Cluster } from '../../../src/api/cluster.ts';
import {
  annotations,
  belongsTo,
  KUBECONFIG_KEY,
  markOf,
  ownerKubeconfigName,
  ownerPasswordName,
} from '../../../src/api/names.ts';
import {
  provisionedClusters,
  type ProvisionedCluster,
} from '../../../src/api/provisioned-cluster.ts';
import { timestamp } from '../../../src/api/status.ts';
import { descriptionOf } from '../../../src/clusters/blueprint/description.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { ONLY_IF_ABSENT, type KubeClient } from '../../../src/kube/client.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import { placementLabels } from '../../../src/members/infrastructure/description.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { platforms } from '../../providers/index.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { provisionedClusterLifecycle } from '../lifecycles.ts';
import { eraseCredentials, readKubeconfig, systemSecretOf } from './credentials.ts';
import { forgetDescription } from './description.ts';
import { memberKeyOf } from './member-key.ts';
import { giveOwner, takeFromOwner } from './owner-secrets.ts';
import { PASSWORD_KEY, readRootPassword } from './root-password.ts';
import { accountOf } from './site.ts';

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

/** The steps that give a cluster to its owner and to the fleet, and those that take it back. */
export function handoverActivities({ hub }: ClusterDependencies) {
  const read = (precondition: Precondition): Promise<ProvisionedCluster> =>
    getIfCurrent(hub, provisionedClusterLifecycle, precondition);

  return {
    isHandedOver: async (precondition: Precondition): Promise<boolean> =>
      isBuilt(await read(precondition)),

    /** Marks the cluster as built first: from the moment that its owner can use it, it is never discarded. */
    async publishKubeconfig(precondition: Precondition): Promise<void> {
      const cluster = await markBuilt(hub, precondition);
      const place = { hub, cluster };
      await giveOwner(place, ownerKubeconfigName(precondition.name), {
        [KUBECONFIG_KEY]: (await readKubeconfig(place)).text,
      });
      const password = await readRootPassword(place);
      if (password) {
        await giveOwner(place, ownerPasswordName(precondition.name), { [PASSWORD_KEY]: password });
      }
    },

    /** The claim's approval covers the Cluster's. Returns the Cluster's name. */
    async register(precondition: Precondition): Promise<string> {
      const cluster = await read(precondition);
      const {
        region,
        cloudArea,
        labels: accountLabels,
      } = (await accountOf(hub, cluster)).spec.registration;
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
        const member: Cluster = await hub.apply(clusters, {
          metadata: {
            name,
            labels: {
              ...accountLabels,
              ...placementLabels(descriptionOf(cluster, platform)),
              ...markOf(cluster.spec),
            },
            resourceVersion: existing?.metadata.resourceVersion ?? ONLY_IF_ABSENT,
          },
          spec: {
            id: cluster.spec.id,
            region: region ?? platform.regionOf(cluster.spec),
            cloudArea,
            ownerNamespace: cluster.metadata.namespace,
            secretRef: { name: systemSecretOf(cluster, 'kubeconfig').name, key: KUBECONFIG_KEY },
          },
        });
        if (stateOf(member) !== 'Pending') return;
        const approval = {
          metadata: { resourceVersion: member.metadata.resourceVersion },
          status: { state: 'Approved' },
        };
        await hub.patch(clusters, { name }, approval, 'status');
      });
      return name;
    },

    async unregister(precondition: Precondition): Promise<void> {
      const cluster = await read(precondition);
      const member = await hub.get(clusters, memberKeyOf(cluster));
      if (member && belongsTo(cluster.spec, member)) await hub.delete(clusters, member.metadata);
      await forgetDescription({ hub, cluster });
    },

    /** The owner's copies stay, and the masters have the keys. */
    eraseOwnCredentials: async (precondition: Precondition): Promise<void> =>
      eraseCredentials({ hub, cluster: await read(precondition) }),

    async eraseCredentials(precondition: Precondition): Promise<void> {
      const cluster = await read(precondition);
      for (const nameOf of [ownerKubeconfigName, ownerPasswordName]) {
        await takeFromOwner({ hub, cluster }, nameOf(precondition.name));
      }
      await eraseCredentials({ hub, cluster });
    },
  };
}
