// The ProvisionedCluster that was created for a claim.
import type { ClusterClaim } from '../../api/cluster-claim.ts';
import { provisionedClusters, type ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { reportFromConditions, type Report } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { isBuilt } from '../provisioned/state.ts';

export interface BoundClusterFields {
  id: string;
  name: string;
  isBuilt: boolean;
  hasNodes: boolean;
  isDeleting: boolean;
  /** Whether the cluster was created from the claim's current spec. */
  matchesSpec: boolean;
  /** Whether the cluster is being deleted, and the claim's `status.clusterId` does not name it. */
  isDisowned: boolean;
}

/** The part of the cluster's status that the claim repeats. */
export interface BoundClusterProgress {
  /** Absent until the cluster has reported on its current spec. */
  report?: Report;
  lastError?: string;
}

export type BoundCluster = BoundClusterFields & BoundClusterProgress;

/** Matches the claim's name and not its UID, so that a hub restored from a backup finds its clusters again. */
export async function fetchBoundCluster(
  { metadata }: ClusterClaim,
  hub: ObjectReader,
): Promise<ProvisionedCluster | undefined> {
  const inNamespace = await hub.list(provisionedClusters, { namespace: metadata.namespace });
  return inNamespace.find(({ spec }) => spec.claim.name === metadata.name);
}

export function boundClusterFieldsOf(
  claim: ClusterClaim,
  cluster: ProvisionedCluster,
): BoundClusterFields {
  const { metadata, spec, status } = cluster;
  const isDeleting = metadata.deletionTimestamp !== undefined;
  return {
    id: spec.id,
    name: metadata.name,
    isBuilt: isBuilt(cluster),
    hasNodes: status?.machines?.some(({ phase }) => phase === 'Joined') ?? false,
    isDeleting,
    matchesSpec: spec.claim.specDigest === digest(claim.spec),
    isDisowned: isDeleting && claim.status?.clusterId !== spec.id,
  };
}

export function boundClusterProgressOf({
  metadata,
  status,
}: ProvisionedCluster): BoundClusterProgress {
  const isCurrent = status?.observedGeneration === metadata.generation;
  return {
    report: isCurrent ? reportFromConditions(status?.conditions) : undefined,
    lastError: status?.lastError,
  };
}
