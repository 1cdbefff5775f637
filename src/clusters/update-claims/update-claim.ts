import type { ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import type { Problem } from '../../common/failures.ts';
import { countOf } from '../../common/text.ts';

const FIELDS = ['version', 'masterNum', 'workerNum'] as const;

export type Dimensions = Partial<Pick<ProvisionedCluster['spec'], (typeof FIELDS)[number]>>;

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
