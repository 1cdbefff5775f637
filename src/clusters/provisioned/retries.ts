import { clusterClaims } from '../../api/cluster-claim.ts';
import { clusterUpdateClaims } from '../../api/cluster-update-claim.ts';
import { annotations } from '../../api/names.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import type { ObjectReader } from '../../runtime/readers.ts';

/**
 * The values of the retry annotations that count as a retry of a cluster. A digest of this object is
 * stored in `status.repairs.retry`, so its keys must not change.
 */
export interface Retries {
  own?: string;
  /** On the ClusterClaim that the cluster was built for. */
  claim?: string;
  /** On the ClusterUpdateClaim that changed the cluster last. */
  update?: string;
}

export async function fetchRetries(
  { metadata, spec }: ProvisionedCluster,
  hub: ObjectReader,
): Promise<Retries> {
  const { namespace } = metadata;
  const updatedBy = metadata.annotations?.[annotations.updatedBy]?.split('/')[0];
  const [claim, update] = await Promise.all([
    hub.get(clusterClaims, { namespace, name: spec.claim.name }),
    updatedBy ? hub.get(clusterUpdateClaims, { namespace, name: updatedBy }) : undefined,
  ]);
  return {
    own: metadata.annotations?.[annotations.retry],
    claim: claim?.metadata.annotations?.[annotations.retry],
    update: update?.metadata.annotations?.[annotations.retry],
  };
}
