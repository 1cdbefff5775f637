import type { BackupTask } from '../../temporal/backup-tasks.ts';
import {
  causeOf,
  hasExhaustedRetries,
  isStepFailure,
  isSuperseded,
  stalledFailure,
  toStalledReport,
} from '../runtime/failures.ts';
import { cloudActivity, localActivity } from './activities.ts';

/** Enough to outlast the death of a worker. After that the watcher starts a new run, at `status.backups.nextAt`. */
const ATTEMPTS = 3;

/** Returns the id of the snapshot, if one was due. */
export async function backUpCluster(task: BackupTask): Promise<string | undefined> {
  try {
    const isDue = await cloudActivity('List the snapshots in the bucket', ATTEMPTS).listBackups(
      task,
    );
    if (!isDue) return undefined;
    return await cloudActivity('Upload and verify a snapshot of etcd', ATTEMPTS).takeBackup(task);
  } catch (error) {
    if (isSuperseded(error)) return undefined;
    if (!isStepFailure(error)) throw error;
    const reason = hasExhaustedRetries(error) ? 'BackupFailed' : toStalledReport(error).reason;
    const message = causeOf(error);
    await localActivity('Record the failure').reportBackupFailure(task, { reason, message });
    throw stalledFailure(reason, message);
  }
}

/** Needs only the hub, so it also works while the cluster or the bucket cannot be reached. */
export async function reportBackups(task: BackupTask): Promise<void> {
  await localActivity('Report whether the cluster has a recent backup').reportBackups(task);
}
