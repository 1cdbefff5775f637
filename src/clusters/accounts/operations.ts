import type { CloudAccount } from '../../api/cloud-account.ts';
import type { Operations } from '../../api/operations.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';

/** The `operations` settings that apply to one cluster. */
export type Policy = Required<Operations>;

export const DEFAULT_POLICY: Policy = {
  maxSurge: 1,
  joinTimeoutSeconds: 1200,
  drainTimeoutSeconds: 1800,
  repairAfterSeconds: 300,
  maxRepairsPerDay: 5,
  maxUnhealthy: '30%',
  ignoreRemovedAPIs: [],
};

/** The cluster's own settings win over its account's, and those win over the defaults. */
export const policyOf = ({
  cluster,
  account,
}: {
  cluster: ProvisionedCluster;
  account: CloudAccount;
}): Policy => ({
  ...DEFAULT_POLICY,
  ...account.spec.operations,
  ...cluster.spec.operations,
});
