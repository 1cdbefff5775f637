import { clusterUpdateClaims } from '../../../src/api/cluster-update-claim.ts';
import { annotations, labels } from '../../../src/api/names.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { signatureOf } from '../../../src/clusters/update-claims/lifecycle.ts';
import { askedBy } from '../../../src/clusters/update-claims/update-claim.ts';
import { throwSuperseded } from '../../../src/common/failures.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { updateClaimLifecycle } from '../lifecycles.ts';
import { accountOf } from '../provisioning/site.ts';
import { withinLimits } from './limits.ts';

export const updateClaimActivities = ({ hub, reader }: ClusterDependencies) => ({
  /** Does nothing if its turn has passed meanwhile. The write holds only for the cluster that it was judged against. */
  async applyUpdateClaim(precondition: Precondition): Promise<void> {
    const read = () => getIfCurrent(hub, updateClaimLifecycle, precondition);
    const key = { namespace: precondition.namespace, name: (await read()).spec.clusterName };
    const account = await accountOf(
      hub,
      (await hub.get(provisionedClusters, key)) ?? throwSuperseded(),
    );
    return withinLimits(hub, account, precondition.namespace, () =>
      retryOnConflict(async () => {
        const { resourceVersion } = ((await hub.get(provisionedClusters, key)) ?? throwSuperseded())
          .metadata;
        const claim = await read();
        const inputs = await updateClaimLifecycle.readInputs(claim, reader, {
          cluster: '',
          member: reader,
        });
        if (inputs.stage !== 'Approved' || inputs.problem || inputs.queuedBehind) return;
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

  async labelUpdateClaim(precondition: Precondition): Promise<void> {
    const claim = await getIfCurrent(hub, updateClaimLifecycle, precondition);
    const { clusterName } = claim.spec;
    await hub.patch(clusterUpdateClaims, precondition, {
      metadata: {
        uid: claim.metadata.uid,
        labels: { [labels.claimedCluster]: clusterName.length <= 63 ? clusterName : null },
      },
    });
  },
});
