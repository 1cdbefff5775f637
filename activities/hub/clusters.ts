import { identityNote, identityOf } from '../../src/api/cluster-identity.ts';
import { clusters } from '../../src/api/cluster.ts';
import { annotations, joinedSecretName, labels, SYSTEM_NAMESPACE } from '../../src/domain/names.ts';
import { storeFormerIdentity } from '../../src/kube/former-members.ts';
import { storedEndpointOf } from '../../src/kube/members.ts';
import { clusterLifecycle, decisionOf } from '../../src/lifecycles/cluster.ts';
import { secretVersions } from '../../src/lifecycles/lifecycle.ts';
import type { Ticket } from '../../temporal/contract.ts';
import type { Dependencies } from '../dependencies.ts';
import { standing } from './standing.ts';

export const clusterActivities = ({ hub, members }: Dependencies) => ({
  /** Stalls unless the credentials are well formed. Whether they work is the monitor's to say. */
  async checkCredentials(ticket: Ticket): Promise<void> {
    await storedEndpointOf(hub, await standing(hub, clusterLifecycle, ticket));
  },

  async labelCluster(ticket: Ticket, wanted: Record<string, string>): Promise<void> {
    const { metadata } = await standing(hub, clusterLifecycle, ticket);
    await hub.patch(clusters, metadata, { metadata: { labels: wanted } });
  },

  /** Copies into annotations what a backup that drops status would lose. */
  async noteDecision(ticket: Ticket): Promise<void> {
    const cluster = await standing(hub, clusterLifecycle, ticket);
    const decision = decisionOf(cluster);
    const identity = identityOf(cluster);
    await hub.patch(clusters, ticket, {
      metadata: {
        annotations: {
          [annotations.decision]: decision === 'Pending' ? null : `${decision}/${ticket.name}`,
          [annotations.identity]: identity ? identityNote(ticket.name, identity) : null,
        },
      },
    });
  },

  async rememberIdentity(ticket: Ticket): Promise<void> {
    const identity = identityOf(await standing(hub, clusterLifecycle, ticket));
    if (identity) await storeFormerIdentity(hub, ticket.name, identity);
  },

  /** Deletes the Secret that `slipway join` made for this Cluster, and no other. */
  async forgetCredentials(ticket: Ticket): Promise<void> {
    const cluster = await standing(hub, clusterLifecycle, ticket);
    members.forget(ticket.name);
    const name = cluster.spec?.secretRef?.name;
    if (name !== joinedSecretName(ticket.name)) return;
    const secret = await hub.get(secretVersions, { namespace: SYSTEM_NAMESPACE, name });
    if (secret?.metadata.labels?.[labels.joined]) await hub.delete(secretVersions, secret.metadata);
  },
});
