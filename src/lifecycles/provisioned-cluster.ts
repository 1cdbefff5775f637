import { cloudAccounts } from '../api/cloud-account.ts';
import { clusterClaims } from '../api/cluster-claim.ts';
import { provisionedClusters, type ProvisionedCluster } from '../api/provisioned-cluster.ts';
import { annotations } from '../domain/names.ts';
import { conditionsFor, reportIn } from '../domain/status.ts';
import { accountVersion } from './account-facts.ts';
import type { Lifecycle } from './lifecycle.ts';

export interface ProvisionedClusterFacts {
  /** Absent in the runs of 0.1.0, which built only on AWS. */
  provider?: ProvisionedCluster['spec']['provider'];
  accountVersion?: string;
  /** A retry of the claim is a retry of its cluster. */
  claimRetry?: string;
}

/** Once true, someone may have workloads on it, and only a confirmed deletion removes it. */
export const isBuilt = ({ metadata }: ProvisionedCluster): boolean =>
  metadata.annotations?.[annotations.builtAt] !== undefined;

export const provisionedClusterLifecycle: Lifecycle<
  ProvisionedCluster,
  ProvisionedClusterFacts,
  never
> = {
  kind: provisionedClusters,
  finalizers: ['slipway.dev/teardown'],

  async gather({ metadata: { namespace }, spec }, hub) {
    const account = await hub.get(cloudAccounts, { name: spec.accountName });
    const claim = await hub.get(clusterClaims, { namespace, name: spec.claim.name });
    return {
      provider: spec.provider,
      accountVersion: account && (await accountVersion(account, spec, hub)),
      claimRetry: claim?.metadata.annotations?.[annotations.retry],
    };
  },

  toStatus: ({ metadata, status }, report, now) => ({
    ...status,
    phase: report.state,
    lastError: undefined,
    conditions: conditionsFor(report, status?.conditions, { ...metadata, now }),
  }),

  lastReport: (cluster) => reportIn(cluster.status?.conditions),
};
