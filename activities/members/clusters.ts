import { serializeIdentity, identityOf } from '../../src/api/cluster-identity.ts';
import { clusters } from '../../src/api/cluster.ts';
import { annotations, joinedSecretName, labels, SYSTEM_NAMESPACE } from '../../src/api/names.ts';
import { storedEndpointOf } from '../../src/members/access/member-clients.ts';
import { clusterLifecycle, decisionOf } from '../../src/members/cluster/lifecycle.ts';
import { storeFormerIdentity } from '../../src/members/identity/former-members.ts';
import { secretVersions } from '../../src/runtime/readers.ts';
import type { Precondition } from '../../temporal/contract.ts';
import { getIfCurrent } from '../runtime/precondition.ts';
import type { MemberDependencies } from './dependencies.ts';

export const clusterActivities = ({ hub, members }: MemberDependencies) => ({
  /** Stalls unless the credentials are well formed. Whether they work is the monitor's to say. */
  async checkCredentials(precondition: Precondition): Promise<void> {
    await storedEndpointOf(hub, await getIfCurrent(hub, clusterLifecycle, precondition));
  },

  async labelCluster(precondition: Precondition, wanted: Record<string, string>): Promise<void> {
    const { metadata } = await getIfCurrent(hub, clusterLifecycle, precondition);
    await hub.patch(clusters, metadata, { metadata: { labels: wanted } });
  },

  /** Copies into annotations what a backup that drops status would lose. */
  async noteDecision(precondition: Precondition): Promise<void> {
    const cluster = await getIfCurrent(hub, clusterLifecycle, precondition);
    const decision = decisionOf(cluster);
    const identity = identityOf(cluster);
    await hub.patch(clusters, precondition, {
      metadata: {
        annotations: {
          [annotations.decision]:
            decision === 'Pending' ? null : `${decision}/${precondition.name}`,
          [annotations.identity]: identity ? serializeIdentity(precondition.name, identity) : null,
        },
      },
    });
  },

  async rememberIdentity(precondition: Precondition): Promise<void> {
    const identity = identityOf(await getIfCurrent(hub, clusterLifecycle, precondition));
    if (identity) await storeFormerIdentity(hub, precondition.name, identity);
  },

  /** Deletes the Secret that `slipway join` made for this Cluster, and no other. */
  async forgetCredentials(precondition: Precondition): Promise<void> {
    const cluster = await getIfCurrent(hub, clusterLifecycle, precondition);
    members.forget(precondition.name);
    const name = cluster.spec?.secretRef?.name;
    if (name !== joinedSecretName(precondition.name)) return;
    const secret = await hub.get(secretVersions, { namespace: SYSTEM_NAMESPACE, name });
    if (secret?.metadata.labels?.[labels.joined]) await hub.delete(secretVersions, secret.metadata);
  },
});
