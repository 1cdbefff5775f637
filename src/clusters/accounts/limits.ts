// How many clusters and machines a namespace may have in a CloudAccount.
import type { CloudAccount } from '../../api/cloud-account.ts';
import { isOpenTo } from '../../api/names.ts';
import type { Limit } from '../../api/operations.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { Stalled } from '../../common/failures.ts';
import { countOf } from '../../common/text.ts';
import { boundsOf, groupsOf, inGroup, poolOf, type MachineCounts } from '../pools/groups.ts';
import { policyOf } from './operations.ts';

/** An autoscaled pool counts at its maximum, because it grows without asking again. */
export const machinesIn = (counts: MachineCounts = {}): number =>
  groupsOf(counts).reduce((sum, group) => sum + boundsOf(counts, group).max, 0);

/** The first entry of the account's `spec.limits` that names the namespace. */
export const limitFor = ({ spec }: CloudAccount, namespace: string): Limit | undefined =>
  spec.limits?.find(({ namespaces }) => isOpenTo(namespace, namespaces));

/**
 * The machines that an unfinished change has yet to remove, and for which `next` has no use either. Surge
 * machines are free.
 */
export function leftoverMachinesOf(
  cluster: ProvisionedCluster,
  account: CloudAccount,
  next: MachineCounts = cluster.spec,
): number {
  const { spec, status: { machines = [] } = {} } = cluster;
  const { maxSurge } = policyOf({ cluster, account });
  const places = groupsOf(spec).map((group) => {
    const allowed = Math.max(boundsOf(spec, group).max, boundsOf(next, group).max);
    return Math.min(
      inGroup(machines, group).length,
      allowed + (poolOf(spec, group)?.maxSurge ?? maxSurge),
    );
  });
  return places.reduce((left, count) => left - count, machines.length);
}

/** A cluster that is shrinking or being deleted still counts in full. */
const countedMachinesOf = (cluster: ProvisionedCluster, account: CloudAccount): number =>
  Math.max(
    machinesIn(cluster.spec) + leftoverMachinesOf(cluster, account),
    machinesIn(cluster.status),
  );

/** A request to create or resize the cluster `name`. */
export interface SizeChange {
  account: CloudAccount;
  namespace: string;
  name: string;
  /** Absent for a new cluster. */
  from?: MachineCounts;
  to: MachineCounts;
  /** The result of `leftoverMachinesOf`. */
  leftover?: number;
  /** The namespace's clusters. The cluster itself may be among them. */
  neighbours: readonly ProvisionedCluster[];
}

export interface Excess {
  unit: 'cluster' | 'machine';
  needed: number;
  allowed: number;
}

/**
 * The first limit that the change would exceed. A change that adds no machine is always allowed, so
 * that a namespace can get back under a limit that was lowered.
 *
 * A claim's inputs hold these counts and not the namespace's usage. Otherwise every new cluster would
 * restart the checks of all other claims in its namespace.
 */
export function excessOf({
  account,
  namespace,
  name,
  from,
  to,
  leftover = 0,
  neighbours,
}: SizeChange): Excess | undefined {
  if (from && !addsMachines(from, to, leftover)) return undefined;
  const { clusters = Infinity, machines = Infinity } = limitFor(account, namespace) ?? {};
  const others = neighbours.filter(
    ({ metadata, spec }) => metadata.name !== name && spec.accountName === account.metadata.name,
  );
  if (!from && others.length + 1 > clusters) {
    return { unit: 'cluster', needed: others.length + 1, allowed: clusters };
  }
  const needed = others.reduce(
    (sum, other) => sum + countedMachinesOf(other, account),
    machinesIn(to) + leftover,
  );
  return needed > machines ? { unit: 'machine', needed, allowed: machines } : undefined;
}

/** A move from one pool to another adds machines for a while, so the next one must wait until that is over. */
function addsMachines(from: MachineCounts, to: MachineCounts, leftover: number): boolean {
  const hasGrowingGroup = groupsOf(to).some(
    (group) => boundsOf(to, group).max > boundsOf(from, group).max,
  );
  return machinesIn(to) > machinesIn(from) || (hasGrowingGroup && leftover > 0);
}

/** Throws `Stalled` if the change exceeds a limit. */
export function checkLimits(change: SizeChange): void {
  const excess = excessOf(change);
  if (!excess) return;
  throw new Stalled(
    'LimitExceeded',
    `namespace ${change.namespace} may have ${countOf(excess.allowed, excess.unit)} in CloudAccount ${change.account.metadata.name}, and this would make it ${excess.needed}; ask for less, shrink or delete another cluster, or ask an administrator to raise the account's spec.limits`,
  );
}
