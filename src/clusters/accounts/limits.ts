// How many clusters and machines a namespace may have in a CloudAccount.
import type { CloudAccount } from '../../api/cloud-account.ts';
import { isOpenTo } from '../../api/names.ts';
import type { Limit } from '../../api/operations.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { Stalled } from '../../common/failures.ts';
import { countOf } from '../../common/text.ts';
import { policyOf } from './operations.ts';

interface Size {
  masterNum?: number;
  workerNum?: number;
}

export const machinesIn = ({ masterNum = 0, workerNum = 0 }: Size = {}): number =>
  masterNum + workerNum;

/** The first entry of the account's `spec.limits` that names the namespace. */
export const limitFor = ({ spec }: CloudAccount, namespace: string): Limit | undefined =>
  spec.limits?.find(({ namespaces }) => isOpenTo(namespace, namespaces));

/**
 * The machines that count toward the account's limits, by the name of their cluster. A cluster that is
 * shrinking or being deleted still counts in full. Surge machines are free.
 */
export function usageOf(
  clusters: readonly ProvisionedCluster[],
  account: CloudAccount,
): Record<string, number> {
  const machinesOf = (cluster: ProvisionedCluster): number =>
    Math.max(
      machinesIn(cluster.spec),
      machinesIn(cluster.status),
      (cluster.status?.machines?.length ?? 0) - policyOf({ cluster, account }).maxSurge,
    );
  return Object.fromEntries(
    clusters
      .filter(({ spec }) => spec.accountName === account.metadata.name)
      .map((cluster) => [cluster.metadata.name, machinesOf(cluster)]),
  );
}

/** A request to create or resize the cluster `name`. */
export interface SizeChange {
  account: CloudAccount;
  namespace: string;
  name: string;
  /** Absent for a new cluster. */
  from?: Size;
  to: Size;
  /** The namespace's clusters. The cluster itself may be among them. */
  neighbours: readonly ProvisionedCluster[];
}

/**
 * Throws `Stalled` if the change exceeds a limit. A change that adds no machine is always allowed, so
 * that a namespace can get back under a limit that was lowered.
 */
export function checkLimits({ account, namespace, name, from, to, neighbours }: SizeChange): void {
  if (from && machinesIn(to) <= machinesIn(from)) return;
  const limit = limitFor(account, namespace);
  const others = neighbours.filter(({ metadata }) => metadata.name !== name);
  const used = Object.values(usageOf(others, account));
  const check = (noun: string, needed: number, allowed = Infinity): void => {
    if (needed <= allowed) return;
    throw new Stalled(
      'LimitExceeded',
      `namespace ${namespace} may have ${countOf(allowed, noun)} in CloudAccount ${account.metadata.name}, and this would make it ${needed}; ask for less, shrink or delete another cluster, or ask an administrator to raise the account's spec.limits`,
    );
  };
  const machines = used.reduce((sum, count) => sum + count, machinesIn(to));
  if (!from) check('cluster', used.length + 1, limit?.clusters);
  check('machine', machines, limit?.machines);
}
