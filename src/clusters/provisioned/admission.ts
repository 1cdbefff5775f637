// Whether Slipway works on a ProvisionedCluster at all. One that it made for a claim has passed these
// checks already, but an administrator, a copy or a restore can put any other on the hub.
import type { CloudAccount } from '../../api/cloud-account.ts';
import { isOpenTo } from '../../api/names.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { catchProblem, type Problem } from '../../common/failures.ts';
import { keyText } from '../../kube/objects.ts';
import { checkLimits } from '../accounts/limits.ts';
import { isBuilt } from './state.ts';

export interface Admission {
  cluster: ProvisionedCluster;
  /** Every ProvisionedCluster on the hub. The cluster itself may be among them. */
  fleet: readonly ProvisionedCluster[];
  /** Absent if it has been deleted, which the steps that need it report. */
  account?: CloudAccount;
  /** Whether the hub has keys for the cluster's id. A restore may bring them back without the status. */
  hasKeys: boolean;
}

/** The first step of a build records the image, before anything is made. */
const hasStarted = ({ status }: ProvisionedCluster): boolean =>
  status?.image !== undefined || status?.endpoint !== undefined;

/** Whether `a` keeps an id that `b` has too: the one that Slipway has worked on, or else the older. */
function takesPrecedence(a: ProvisionedCluster, b: ProvisionedCluster): boolean {
  if (hasStarted(a) !== hasStarted(b)) return hasStarted(a);
  const rankOf = ({ metadata }: ProvisionedCluster): string =>
    `${metadata.creationTimestamp} ${keyText(metadata)}`;
  return rankOf(a) < rankOf(b);
}

/** A cluster that has started is never refused for its account, so that it keeps running and can be deleted. */
export function refusalOf({ cluster, fleet, account, hasKeys }: Admission): Problem | undefined {
  const { metadata, spec } = cluster;
  const others = fleet.filter((other) => keyText(other.metadata) !== keyText(metadata));
  // Keys, machines and marks are all found by the id, so a second object would be handed the first one's.
  const holder = others
    .filter((other) => other.spec.id === spec.id)
    .reduce((first, other) => (takesPrecedence(other, first) ? other : first), cluster);
  if (holder !== cluster) {
    return {
      reason: 'DuplicateID',
      message: `spec.id ${spec.id} belongs to ProvisionedCluster ${keyText(holder.metadata)}; delete this object, which leaves that cluster alone, and claim a new cluster instead`,
    };
  }
  if (!account || hasStarted(cluster) || hasKeys) return undefined;

  const { namespace, name } = metadata;
  const { provider, allowedNamespaces } = account.spec;
  if (provider !== spec.provider || !isOpenTo(namespace, allowedNamespaces)) {
    return {
      reason: 'AccountNotFound',
      message: `there is no CloudAccount ${spec.accountName} for ${spec.provider} that is open to namespace ${namespace}; ask an administrator to add the namespace to the account's spec.allowedNamespaces, or delete this object`,
    };
  }
  if (isBuilt(cluster) || metadata.deletionTimestamp) return undefined;
  // Of several that arrive together, the first ones fit, and the rest are refused.
  const neighbours = others.filter(
    (other) => other.metadata.namespace === namespace && takesPrecedence(other, cluster),
  );
  return catchProblem(() => checkLimits({ account, namespace, name, to: spec, neighbours }));
}
