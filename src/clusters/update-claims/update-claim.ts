import type { ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import type { Problem } from '../../common/failures.ts';
import { countOf } from '../../common/text.ts';

const FIELDS = ['version', 'masterNum', 'workerNum'] as const;

export type Dimensions = Partial<Pick<ProvisionedCluster['spec'], (typeof FIELDS)[number]>>;

/** `status.reason` in the original API's words, its misspelling included, by phase or by the reason of the condition. */
export const UPDATE_REASONS: Record<string, string> = {
  Awaiting: 'Waiting for admin approval',
  Approved: 'Admin approved',
  Rejected: 'Administrator rejected the claim',
  ClusterNotFound: 'Cluster not found',
  ClusterDeleting: 'Cluster is deleting',
  NotBuiltHere: 'Cluster type is not created type',
  Stale:
    'The number of nodes at the time of creation of the clusterupdataclaim differs from the current number of nodes.',
};

/** What has been said of the claim's current spec. Only an edit, or an approver, revives one that is Rejected or in Error. */
export function decisionOnUpdate({
  metadata,
  status,
}: ClusterUpdateClaim): 'Undecided' | 'Approved' | 'Rejected' | 'Error' {
  const { phase, observedGeneration = metadata.generation } = status ?? {};
  if (phase === 'Approved') return phase;
  return (phase === 'Rejected' || phase === 'Error') && observedGeneration === metadata.generation
    ? phase
    : 'Undecided';
}

/** Only what it sets. */
export const askedBy = ({ spec }: ClusterUpdateClaim): Dimensions => ({
  ...(spec.updatedVersion && { version: spec.updatedVersion }),
  ...(spec.updatedMasterNum && { masterNum: spec.updatedMasterNum }),
  ...(spec.updatedWorkerNum && { workerNum: spec.updatedWorkerNum }),
});

export const dimensionsOf = ({ version, masterNum, workerNum }: Dimensions): Dimensions => ({
  version,
  masterNum,
  workerNum,
});

/** The fields that both give, and give differently. */
export const differences = (a: Dimensions, b: Dimensions = {}): (keyof Dimensions)[] =>
  FIELDS.filter(
    (field) => a[field] !== undefined && b[field] !== undefined && a[field] !== b[field],
  );

export const describeDimensions = ({ version, masterNum, workerNum }: Dimensions): string =>
  [version, masterNum && countOf(masterNum, 'master'), workerNum && countOf(workerNum, 'worker')]
    .filter(Boolean)
    .join(', ');

/** A claim is stale only in what it would overwrite. */
export function staleness(
  claim: ClusterUpdateClaim,
  { spec }: ProvisionedCluster,
): Problem | undefined {
  const {
    currentVersion: version,
    currentMasterNum: masterNum,
    currentWorkerNum: workerNum,
  } = claim.status ?? {};
  const seen = { version, masterNum, workerNum };
  const field = differences(seen, spec).find((each) => each in askedBy(claim));
  return (
    field && {
      reason: field === 'version' ? 'StaleVersion' : 'Stale',
      message: `${field} of cluster ${spec.clusterName} has gone from ${seen[field]} to ${spec[field]} since this claim was made, and the claim would undo that; make a new claim`,
    }
  );
}
