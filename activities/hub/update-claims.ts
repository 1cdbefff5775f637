import { clusterUpdateClaims } from '../../src/api/cluster-update-claim.ts';
import { provisionedClusters } from '../../src/api/provisioned-cluster.ts';
import { superseded } from '../../src/domain/failures.ts';
import { annotations, labels } from '../../src/domain/names.ts';
import { askedBy } from '../../src/domain/update-claim.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import { signatureOf, updateClaimLifecycle } from '../../src/lifecycles/cluster-update-claim.ts';
import type { Ticket } from '../../temporal/contract.ts';
import type { Dependencies } from '../dependencies.ts';
import { accountOf } from '../provisioning/site.ts';
import { withinLimits } from './limits.ts';
import { standing } from './standing.ts';

export const updateClaimActivities = ({ hub, reader }: Dependencies) => ({
  /** Does nothing if its turn has passed meanwhile. The write holds only for the cluster that it was judged against. */
  async applyUpdateClaim(ticket: Ticket): Promise<void> {
    const read = () => standing(hub, updateClaimLifecycle, ticket);
    const key = { namespace: ticket.namespace, name: (await read()).spec.clusterName };
    const account = await accountOf(hub, (await hub.get(provisionedClusters, key)) ?? superseded());
    return withinLimits(hub, account, ticket.namespace, () =>
      retryOnConflict(async () => {
        const { resourceVersion } = ((await hub.get(provisionedClusters, key)) ?? superseded())
          .metadata;
        const claim = await read();
        const facts = await updateClaimLifecycle.gather(claim, reader, {
          cluster: '',
          member: reader,
        });
        if (facts.stage !== 'Approved' || facts.problem || facts.queuedBehind) return;
        await hub.patch(provisionedClusters, key, {
          metadata: {
            resourceVersion,
            annotations: { [annotations.updatedBy]: signatureOf(claim) },
          },
          spec: askedBy(claim),
        });
      }),
    );
  },

  async labelUpdateClaim(ticket: Ticket): Promise<void> {
    const claim = await standing(hub, updateClaimLifecycle, ticket);
    const { clusterName } = claim.spec;
    await hub.patch(clusterUpdateClaims, ticket, {
      metadata: {
        uid: claim.metadata.uid,
        labels: { [labels.claimedCluster]: clusterName.length <= 63 ? clusterName : null },
      },
    });
  },
});
