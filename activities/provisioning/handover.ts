import { clusters, stateOf, type Cluster } from '../../src/api/cluster.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../src/api/provisioned-cluster.ts';
import { regionOf } from '../../src/domain/claim.ts';
import { descriptionOf } from '../../src/domain/description.ts';
import { Stalled } from '../../src/domain/failures.ts';
import { placementLabels } from '../../src/domain/infrastructure.ts';
import {
  annotations,
  belongsTo,
  KUBECONFIG_KEY,
  markOf,
  ownerKubeconfigName,
  ownerPasswordName,
} from '../../src/domain/names.ts';
import { timestamp } from '../../src/domain/status.ts';
import { ONLY_IF_ABSENT, type KubeClient } from '../../src/kube/client.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import { isBuilt, provisionedClusterLifecycle } from '../../src/lifecycles/provisioned-cluster.ts';
import type { Ticket } from '../../temporal/contract.ts';
import type { Dependencies } from '../dependencies.ts';
import { standing } from '../hub/standing.ts';
import { eraseCredentials, readKubeconfig, systemSecretOf } from './credentials.ts';
import { forgetDescription } from './description.ts';
import { memberKeyOf } from './member-key.ts';
import { giveOwner, takeFromOwner } from './owner-secrets.ts';
import { PASSWORD_KEY, readRootPassword } from './root-password.ts';
import { accountOf } from './site.ts';

export const markBuilt = (hub: KubeClient, ticket: Ticket): Promise<ProvisionedCluster> =>
  retryOnConflict(async () => {
    const live = await standing(hub, provisionedClusterLifecycle, ticket);
    const metadata = {
      resourceVersion: live.metadata.resourceVersion,
      annotations: { [annotations.builtAt]: timestamp(new Date()) },
    };
    return isBuilt(live) ? live : hub.patch(provisionedClusters, ticket, { metadata });
  });

/** The steps that give a cluster to its owner and to the fleet, and those that take it back. */
export function handoverActivities({ hub }: Dependencies) {
  const read = (ticket: Ticket): Promise<ProvisionedCluster> =>
    standing(hub, provisionedClusterLifecycle, ticket);

  return {
    isHandedOver: async (ticket: Ticket): Promise<boolean> => isBuilt(await read(ticket)),

    /** Marks the cluster as built first: from the moment that its owner can use it, it is never discarded. */
    async publishKubeconfig(ticket: Ticket): Promise<void> {
      const cluster = await markBuilt(hub, ticket);
      const place = { hub, cluster };
      await giveOwner(place, ownerKubeconfigName(ticket.name), {
        [KUBECONFIG_KEY]: (await readKubeconfig(place)).text,
      });
      const password = await readRootPassword(place);
      if (password) {
        await giveOwner(place, ownerPasswordName(ticket.name), { [PASSWORD_KEY]: password });
      }
    },

    /** The claim's approval covers the Cluster's. Returns the Cluster's name. */
    async register(ticket: Ticket): Promise<string> {
      const cluster = await read(ticket);
      const {
        region,
        cloudArea,
        labels: accountLabels,
      } = (await accountOf(hub, cluster)).spec.registration;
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
              ...placementLabels(descriptionOf(cluster)),
              ...markOf(cluster.spec),
            },
            resourceVersion: existing?.metadata.resourceVersion ?? ONLY_IF_ABSENT,
          },
          spec: {
            id: cluster.spec.id,
            region: region ?? regionOf(cluster.spec),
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

    async unregister(ticket: Ticket): Promise<void> {
      const cluster = await read(ticket);
      const member = await hub.get(clusters, memberKeyOf(cluster));
      if (member && belongsTo(cluster.spec, member)) await hub.delete(clusters, member.metadata);
      await forgetDescription({ hub, cluster });
    },

    /** The owner's copies stay, and the masters have the keys. */
    eraseOwnCredentials: async (ticket: Ticket): Promise<void> =>
      eraseCredentials({ hub, cluster: await read(ticket) }),

    async eraseCredentials(ticket: Ticket): Promise<void> {
      const cluster = await read(ticket);
      for (const nameOf of [ownerKubeconfigName, ownerPasswordName]) {
        await takeFromOwner({ hub, cluster }, nameOf(ticket.name));
      }
      await eraseCredentials({ hub, cluster });
    },
  };
}
