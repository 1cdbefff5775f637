// What status says about a cluster whose API server does not answer.
import type { Machine, ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { formatList } from '../../common/text.ts';
import type { Blocker } from './actions.ts';

/** The reason that a cluster reports when no master can come back, and only a restore helps. */
export const QUORUM_LOST = 'QuorumLost';

const RECHECK_MS = { least: 15_000, most: 3_600_000 };

/** A master may outlast its API server by minutes on the platform, so the checks go on, each twice as late as the last. */
export const outageRecheckTime = (since: number, now: number): number =>
  now + Math.min(Math.max(now - since, RECHECK_MS.least), RECHECK_MS.most);

export interface Outage {
  cluster: ProvisionedCluster;
  /** Whether the cluster's account takes backups. */
  hasBackups: boolean;
  /** The machines that the platform has. Undefined if it does not answer either. */
  instances?: readonly Pick<Machine, 'name' | 'role'>[];
  /** The error, and anything that the platform can add. */
  cause: string;
}

export function describeOutage({ cluster, hasBackups, instances, cause }: Outage): Blocker {
  const { metadata, status } = cluster;
  // A Draining master may have left etcd already, so its loss proves nothing.
  const masters = (status?.machines ?? []).filter(
    ({ role, phase }) => role === 'master' && phase === 'Joined',
  );
  const gone = masters
    .map(({ name }) => name)
    .filter((name) => instances && !instances.some((instance) => instance.name === name));
  const command = `"slipway restore provisionedcluster/${metadata.name} -n ${metadata.namespace}"`;
  const latest = status?.backups?.latest;
  // A status that was lost lists no master that is gone.
  const hasNoMaster = instances?.every(({ role }) => role !== 'master') ?? false;
  const hasLostQuorum = hasNoMaster || (gone.length > 0 && 2 * gone.length >= masters.length);
  if (!hasLostQuorum) {
    const advice = hasBackups ? ` (if the masters cannot be brought back, run ${command})` : '';
    return {
      reason: 'Unreachable',
      message: `The cluster's API server does not answer, so Slipway changes and repairs nothing${advice}: ${cause}`,
    };
  }
  const remedy = hasBackups
    ? `To restore it from ${latest ? `the snapshot of ${latest.time}` : 'its latest snapshot'}, run ${command}`
    : 'Its CloudAccount has no spec.backups, so Slipway cannot restore it; delete the cluster and claim a new one';
  const lost = hasNoMaster
    ? 'any master of the cluster'
    : `${gone.length} of the cluster's ${masters.length} masters (${formatList(gone)})`;
  return {
    reason: QUORUM_LOST,
    message: `etcd has lost its quorum for good, because the platform no longer has ${lost}. ${remedy}`,
  };
}
