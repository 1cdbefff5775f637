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

export const limitFor = ({ spec }: CloudAccount, namespace: string): Limit | undefined =>
  spec.limits?.find(({ namespaces }) => isOpenTo(namespace, namespaces));

/** The machines of a cluster that count toward its namespace's limit. Surge machines are free. */
export const machinesCountedFor = (cluster: ProvisionedCluster, account: CloudAccount): number =>
  Math.max(
    machinesIn(cluster.spec),
    machinesIn(cluster.status),
    (cluster.status?.machines?.length ?? 0) - policyOf({ cluster, account }).maxSurge,
  );

export interface Growth {
  account: CloudAccount;
  namespace: string;
  name: string;
  /** Absent for a new cluster. */
  from?: Size;
  to: Size;
  /** The namespace's clusters. One that is shrinking or being deleted still counts in full. */
  neighbours: readonly ProvisionedCluster[];
}

/** What does not grow is always allowed, so that a lowered limit keeps nobody from coming back under it. */
export function checkLimits({ account, namespace, name, from, to, neighbours }: Growth): void {
  if (from && machinesIn(to) <= machinesIn(from)) return;
  const limit = limitFor(account, namespace);
  const others = neighbours.filter(
    ({ metadata, spec }) => metadata.name !== name && spec.accountName === account.metadata.name,
  );
  const needs = {
    clusters: from ? 0 : others.length + 1,
    machines: others.reduce(
      (sum, cluster) => sum + machinesCountedFor(cluster, account),
      machinesIn(to),
    ),
  };
  for (const what of ['clusters', 'machines'] as const) {
    const most = limit?.[what] ?? Infinity;
    if (needs[what] <= most) continue;
    throw new Stalled(
      'LimitExceeded',
      `namespace ${namespace} may have ${countOf(most, what.slice(0, -1))} in CloudAccount ${account.metadata.name}, and this would make it ${needs[what]}; ask for less, give something up, or have an administrator raise its spec.limits`,
    );
  }
}
