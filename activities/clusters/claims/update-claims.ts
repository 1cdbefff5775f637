import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import {
  clusterUpdateClaims,
  type ClusterUpdateClaim,
} from '../../../src/api/cluster-update-claim.ts';
import { annotations, labels } from '../../../src/api/names.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { checkUpdate, type UpdateCheck } from '../../../src/clusters/update-claims/check.ts';
import { changedBy } from '../../../src/clusters/dimensions.ts';
import { toUpdateClaimInputs } from '../../../src/clusters/update-claims/inputs.ts';
import {
  fetchClusterToUpdate,
  observeUpdate,
  updatedByValueOf,
} from '../../../src/clusters/update-claims/observed-state.ts';
import { throwSuperseded } from '../../../src/common/failures.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import type { ObjectKey } from '../../../src/kube/objects.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { platforms } from '../../providers/index.ts';
import type { Dependencies } from '../../runtime/dependencies.ts';
import { checkSameInputs, getIfCurrent } from '../../runtime/precondition.ts';
import { updateClaimLifecycle } from '../lifecycles.ts';
import { withLimitsLease } from './limits.ts';

const MAX_LABEL_LENGTH = 63;

type UpdatePrecondition = Precondition<'ClusterUpdateClaim'>;

export function updateClaimActivities({ hub, reader }: Dependencies) {
  const fetchClaim = (precondition: UpdatePrecondition): Promise<ClusterUpdateClaim> =>
    getIfCurrent(hub, updateClaimLifecycle, precondition);

  async function applyIfItsTurn(precondition: UpdatePrecondition, key: ObjectKey): Promise<void> {
    // Read before the claim, so that the write fails if the cluster changes at any time during the check.
    const cluster = (await hub.get(provisionedClusters, key)) ?? throwSuperseded();
    const claim = await fetchClaim(precondition);
    const observed = await observeUpdate(claim, reader, platforms);
    if (observed.stage !== 'Approved') return;
    const check = checkUpdate(claim, observed);
    if (check.stage !== 'Approved' || check.problem || check.queuedBehind) return;
    const { metadata, spec } = cluster;
    await hub.replace(provisionedClusters, {
      ...cluster,
      metadata: {
        ...metadata,
        annotations: { ...metadata.annotations, [annotations.updatedBy]: updatedByValueOf(claim) },
      },
      spec: { ...changedBy(claim, spec), ...observed.poolPlan?.fields },
    });
  }

  return {
    async checkUpdateClaim(precondition: UpdatePrecondition): Promise<UpdateCheck> {
      const claim = await fetchClaim(precondition);
      const observed = await observeUpdate(claim, reader, platforms);
      checkSameInputs(precondition, toUpdateClaimInputs(claim, observed));
      return checkUpdate(claim, observed);
    },

    async labelUpdateClaim(precondition: UpdatePrecondition): Promise<void> {
      const { metadata, spec } = await fetchClaim(precondition);
      const value = spec.clusterName.length <= MAX_LABEL_LENGTH ? spec.clusterName : null;
      await hub.patch(clusterUpdateClaims, precondition, {
        metadata: { uid: metadata.uid, labels: { [labels.claimedCluster]: value } },
      });
    },

    /** Writes the change into the cluster's spec. Does nothing if the claim no longer passes its check, or has to wait. */
    async applyUpdateClaim(precondition: UpdatePrecondition): Promise<void> {
      const claim = await fetchClaim(precondition);
      const { metadata, spec } = (await fetchClusterToUpdate(claim, hub)) ?? throwSuperseded();
      const account =
        (await hub.get(cloudAccounts, { name: spec.accountName })) ?? throwSuperseded();
      await withLimitsLease(hub, account, precondition.namespace, () =>
        retryOnConflict(() => applyIfItsTurn(precondition, metadata)),
      );
    },
  };
}
