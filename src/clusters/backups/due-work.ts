// Decides what is to be done about a cluster's backups. The watcher asks this to start a run, and the
// run's steps ask it again, live.
import { BACKED_UP, type SnapshotCause } from '../../api/backups.ts';
import type { ProvisionedClusterStatus } from '../../api/provisioned-cluster.ts';
import { findCondition } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import { isBuilt } from '../provisioned/state.ts';
import { pendingRequestOf, suspensionOf } from './requests.ts';
import { overdueAt } from './schedule.ts';
import { statusWithBackups, type BackupInputs } from './status.ts';

export interface DueBackupWork {
  /** Set if a snapshot is to be taken now. */
  cause?: SnapshotCause;
  /** The bucket is to be listed, before a snapshot or because status has no list. */
  needsListing?: boolean;
  /** `status.backups` or the condition BackedUp is out of date. */
  needsReport?: boolean;
  /** When the passing of time next changes any of this, in milliseconds since the epoch. */
  changesAt?: number;
}

const digestOfBackups = ({ backups, conditions }: ProvisionedClusterStatus = {}): string =>
  digest([backups, findCondition(conditions, BACKED_UP)]);

export function dueBackupWorkOf(inputs: BackupInputs): DueBackupWork {
  const { cluster, account, now } = inputs;
  if (!isBuilt(cluster) || cluster.metadata.deletionTimestamp) return {};
  const status = statusWithBackups(inputs);
  const needsReport = digestOfBackups(status) !== digestOfBackups(cluster.status);
  if (!status.backups) return { needsReport };

  const { latest, since, listedAt, failures } = status.backups;
  const nextAt = status.backups.nextAt ? Date.parse(status.backups.nextAt) : now;
  const settings = account?.spec.backups;
  const deadlines = [latest?.time, since].flatMap((time) =>
    time && settings ? overdueAt(time, settings) : [],
  );
  const changesAt = [nextAt, ...deadlines].toSorted((a, b) => a - b).find((time) => time > now);
  if (!settings || suspensionOf(cluster)) return { needsReport, changesAt };

  const scheduled = nextAt <= now ? 'Schedule' : undefined;
  const cause = pendingRequestOf(cluster) ? 'Request' : scheduled;
  const needsListing = cause !== undefined || (!listedAt && !failures);
  return { cause, needsListing, needsReport, changesAt };
}
