import type { ClusterUpdateClaim } from '../api/cluster-update-claim.ts';
import type { ProvisionedCluster } from '../api/provisioned-cluster.ts';
import { countOf } from '../common/text.ts';
import { changedKeys, describeLabels } from './accounts/allowed-labels.ts';

const FIELDS = ['version', 'masterNum', 'workerNum', 'clusterLabels'] as const;

/** The fields of a cluster that an update claim can change. */
export type Dimensions = Partial<Pick<ProvisionedCluster['spec'], (typeof FIELDS)[number]>>;

/** Has only the fields that the claim sets. */
export const askedBy = ({ spec }: ClusterUpdateClaim): Dimensions => ({
  ...(spec.updatedVersion && { version: spec.updatedVersion }),
  ...(spec.updatedMasterNum && { masterNum: spec.updatedMasterNum }),
  ...(spec.updatedWorkerNum && { workerNum: spec.updatedWorkerNum }),
  ...(spec.updatedClusterLabels && { clusterLabels: spec.updatedClusterLabels }),
});

/** From a ProvisionedCluster's spec or status, in which a cluster without labels has no `clusterLabels`. */
export const dimensionsOf = ({
  version,
  masterNum,
  workerNum,
  clusterLabels = {},
}: Dimensions = {}): Dimensions => ({
  version,
  masterNum,
  workerNum,
  clusterLabels,
});

/** The fields that are set in both, to different values. */
export const differingFields = (a: Dimensions, b: Dimensions = {}): (keyof Dimensions)[] =>
  FIELDS.filter((field) => a[field] !== undefined && b[field] !== undefined).filter((field) =>
    field === 'clusterLabels' ? changedKeys(a[field], b[field]).length > 0 : a[field] !== b[field],
  );

export const describeDimensions = ({
  version,
  masterNum,
  workerNum,
  clusterLabels,
}: Dimensions): string =>
  [
    version,
    masterNum && countOf(masterNum, 'master'),
    workerNum && countOf(workerNum, 'worker'),
    clusterLabels && describeLabels(clusterLabels),
  ]
    .filter(Boolean)
    .join(', ');
