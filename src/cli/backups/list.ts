import { BACKED_UP } from '../../api/backups.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { findCondition } from '../../api/status.ts';
import { countOf } from '../../common/text.ts';
import { describeCluster, fetchBuiltCluster } from '../clusters/target.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { formatElapsed, joinPresent, table } from '../terminal/output.ts';
import { printView, type ShowOptions, type View } from '../terminal/show.ts';
import { noBackupsError } from './backup.ts';

/** The list comes from status, because a requester has no right to the bucket. */
export async function listBackups(text: string, options: HubOptions & ShowOptions): Promise<void> {
  printView(backupsView(await fetchBuiltCluster(openHub(options), text)), options);
}

function backupsView(cluster: ProvisionedCluster): View {
  const { backups, conditions } = cluster.status ?? {};
  if (!backups) throw noBackupsError(cluster);
  const { location, snapshots = [], unusable = 0, listedAt, nextAt, lastError } = backups;
  const condition = findCondition(conditions, BACKED_UP);
  const rows = snapshots.map(({ id, time, version, size, cause }) => {
    const age = formatElapsed(Date.now() - Date.parse(time));
    return [id, time, age, version, formatSize(size), cause];
  });
  const none = listedAt
    ? `${describeCluster(cluster)} has no snapshot in ${location}`
    : `Slipway has not been able to list ${location} yet`;
  const notes = [
    unusable &&
      `Not shown: ${countOf(unusable, 'snapshot')} that cannot be used, being damaged, of another cluster, or sealed with a key that the hub lacks`,
    condition?.status === 'False' ? condition.message : lastError?.message,
  ];
  const list =
    rows.length > 0 ? table([['ID', 'TIME', 'AGE', 'VERSION', 'SIZE', 'CAUSE'], ...rows]) : none;
  return {
    data: { location, snapshots, unusable, listedAt, nextAt, lastError },
    text: joinPresent([list, ...notes], '\n\n'),
  };
}

const formatSize = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)}Mi`;
