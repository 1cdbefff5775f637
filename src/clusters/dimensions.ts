import type { ClusterUpdateClaim, PoolChange } from '../api/cluster-update-claim.ts';
import type { ProvisionedCluster } from '../api/provisioned-cluster.ts';
import { countOf } from '../common/text.ts';
import { changedKeys, describeLabels } from './accounts/allowed-labels.ts';
import { applyPoolChanges, describePoolChange, differingPools } from './pools/changes.ts';

const FIELDS = ['version', 'masterNum', 'workerNum', 'clusterLabels'] as const;
type Field = (typeof FIELDS)[number];

/** The fields of a cluster that an update claim can change. */
export type Dimensions = Partial<Pick<ProvisionedCluster['spec'], Field | 'workerPools'>>;

/** Has only the fields that the claim sets, and no pools, since it gives only what changes in those. */
export const askedBy = ({ spec }: ClusterUpdateClaim): Dimensions => ({
  ...(spec.updatedVersion && { version: spec.updatedVersion }),
  ...(spec.updatedMasterNum && { masterNum: spec.updatedMasterNum }),
  ...(spec.updatedWorkerNum && { workerNum: spec.updatedWorkerNum }),
  ...(spec.updatedClusterLabels && { clusterLabels: spec.updatedClusterLabels }),
});

/** A cluster's spec or dimensions with the claim's change. */
export const changedBy = <T extends Dimensions>(claim: ClusterUpdateClaim, before: T): T => {
  const { updatedWorkerPools: changes } = claim.spec;
  return {
    ...before,
    ...askedBy(claim),
    ...(changes && { workerPools: applyPoolChanges(before.workerPools, changes) }),
  };
};

export const poolsNamedBy = ({ spec }: ClusterUpdateClaim): string[] =>
  spec.updatedWorkerPools?.map(({ name }) => name) ?? [];

/** Whether the claim would change nothing in these dimensions. */
export const hasWhatIsAsked = (claim: ClusterUpdateClaim, dimensions: Dimensions): boolean =>
  differingFields(askedBy(claim), dimensions).length === 0 &&
  differingPools(changedBy(claim, dimensions).workerPools, dimensions.workerPools).length === 0;

/** From a ProvisionedCluster's spec or status, in which a cluster without labels has no `clusterLabels`. */
export const dimensionsOf = ({
  version,
  masterNum,
  workerNum,
  workerPools,
  clusterLabels = {},
}: Dimensions = {}): Dimensions => ({
  version,
  masterNum,
  workerNum,
  workerPools,
  clusterLabels,
});

/** The fields that are set in both, to different values. `differingPools` compares the pools. */
export const differingFields = (a: Dimensions, b: Dimensions = {}): Field[] =>
  FIELDS.filter((field) => a[field] !== undefined && b[field] !== undefined).filter((field) =>
    field === 'clusterLabels' ? changedKeys(a[field], b[field]).length > 0 : a[field] !== b[field],
  );

export const describeDimensions = (
  { version, masterNum, workerNum, clusterLabels }: Dimensions,
  pools: readonly PoolChange[] = [],
): string =>
  [
    version,
    masterNum && countOf(masterNum, 'master'),
    workerNum && countOf(workerNum, 'worker'),
    ...pools.map(describePoolChange),
    clusterLabels && describeLabels(clusterLabels),
  ]
    .filter(Boolean)
    .join(', ');

export const describeAsked = (claim: ClusterUpdateClaim): string =>
  describeDimensions(askedBy(claim), claim.spec.updatedWorkerPools);
