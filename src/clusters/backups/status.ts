// `status.backups` and the condition BackedUp. The cluster's own workflow writes neither.
import {
  BACKED_UP,
  MAX_RETENTION,
  type BackupSettings,
  type BackupsStatus,
} from '../../api/backups.ts';
import type { CloudAccount } from '../../api/cloud-account.ts';
import { annotations } from '../../api/names.ts';
import type {
  ProvisionedCluster,
  ProvisionedClusterStatus,
} from '../../api/provisioned-cluster.ts';
import { findCondition, stampCondition, timestamp, type Condition } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import type { Problem } from '../../common/failures.ts';
import { truncate } from '../../common/text.ts';
import { summaryOf } from './record.ts';
import { suspensionOf } from './requests.ts';
import { firstBackupAt, overdueAt, retryAt } from './schedule.ts';
import { locationOf, type Listing } from './store.ts';

export const BACKUP_OVERDUE = 'BackupOverdue';

const MAX_ERROR_LENGTH = 1000;
/** Up to three more are pinned. */
const MAX_LISTED = MAX_RETENTION + 3;

export interface BackupInputs {
  cluster: ProvisionedCluster;
  /** Absent if it has been deleted. */
  account?: CloudAccount;
  /** In milliseconds since the epoch. */
  now: number;
}

export type BackupsChange = (backups: BackupsStatus, now: number) => BackupsStatus;

type Finding = Pick<Condition, 'status' | 'reason' | 'message'>;

export const timeOf = (ms: number): string => timestamp(new Date(ms));

/** The cluster's whole status, with its backups as of `now`. `change` adds the outcome of a step. */
export function statusWithBackups(
  inputs: BackupInputs,
  change?: BackupsChange,
): ProvisionedClusterStatus {
  const { cluster, now } = inputs;
  const current = currentBackupsOf(inputs);
  const backups = current && { ...current, ...change?.(current, now) };
  const finding = findingOf(inputs, backups);
  const previous = cluster.status?.conditions ?? [];
  const conditions = [
    ...previous.filter(({ type }) => type !== BACKED_UP),
    // It has no observedGeneration, so that an edit of the spec does not need a run to renew it.
    ...(finding
      ? [stampCondition({ type: BACKED_UP, ...finding }, previous, { now: timeOf(now) })]
      : []),
  ];
  return { ...cluster.status, backups, conditions };
}

export const isOverdue = (status: ProvisionedClusterStatus | undefined): boolean =>
  findCondition(status?.conditions, BACKED_UP)?.reason === BACKUP_OVERDUE;

/** What is stored, started afresh if the account's settings have changed. */
function currentBackupsOf({ cluster, account, now }: BackupInputs): BackupsStatus | undefined {
  const { metadata, spec, status: { backups: stored } = {} } = cluster;
  if (!account) return stored;
  const settings = account.spec.backups;
  if (!settings) return undefined;
  const observedSettings = digest(settings);
  if (stored?.observedSettings === observedSettings) return stored;
  const location = locationOf(settings, account.metadata.name, spec.id);
  const { latest, snapshots, unusable } = stored?.location === location ? stored : {};
  const builtAt = Date.parse(metadata.annotations?.[annotations.builtAt] ?? '');
  return {
    location,
    latest,
    snapshots,
    unusable,
    request: stored?.request,
    nextAt: timeOf(firstBackupAt({ id: spec.id, builtAt }, settings, now)),
    observedSettings,
    since: timeOf(now),
  };
}

/** No message holds an age, because the watcher starts a run whenever a message is out of date. */
function findingOf(
  { cluster, account, now }: BackupInputs,
  backups: BackupsStatus | undefined,
): Finding | undefined {
  const { accountName, masterNum } = cluster.spec;
  if (!backups) {
    if (!account || masterNum > 1) return undefined;
    return {
      status: 'False',
      reason: 'NoBackups',
      message: `The cluster has one master and no backups, so it is lost for good if that machine is; ask an administrator to set spec.backups in CloudAccount ${accountName}, or raise masterNum to 3`,
    };
  }
  const { latest, since, nextAt, failures, lastError } = backups;
  const newest = latest
    ? `The newest backup, ${latest.id}, was taken at ${latest.time}`
    : 'The cluster has no backup';
  const settings = account?.spec.backups;
  const isRecent = (time: string | undefined): boolean =>
    time !== undefined && now < (settings ? overdueAt(time, settings) : Date.parse(nextAt ?? ''));
  if (isRecent(latest?.time)) return { status: 'True', reason: 'BackedUp', message: newest };

  const suspension = suspensionOf(cluster);
  const cause =
    (!settings && `CloudAccount ${accountName} is gone; an administrator must create it again`) ||
    (suspension && `No backup is taken while the cluster ${suspension}`) ||
    (lastError && `The last attempt failed: ${lastError.message}`);
  // New settings get time for their first backup, unless it is already clear that backups have stopped.
  const hasStopped = isOverdue(cluster.status) || (latest && failures);
  if (isRecent(since) && !hasStopped) {
    const message = `${newest}. ${cause || `The next is due at ${nextAt}`}`;
    return { status: 'Unknown', reason: 'AwaitingBackup', message };
  }
  return {
    status: 'False',
    reason: BACKUP_OVERDUE,
    message: `A backup is overdue. ${newest}. ${cause || 'No attempt has finished since; run "slipway doctor"'}`,
  };
}

export function listedStatus({ good, damaged, unreadable }: Listing, now: number): BackupsStatus {
  const snapshots = good.slice(0, MAX_LISTED).map(summaryOf);
  return {
    latest: snapshots[0],
    snapshots,
    unusable: damaged.length + unreadable.length || undefined,
    listedAt: timeOf(now),
  };
}

export const errorStatus = ({ reason, message }: Problem, now: number) => ({
  lastError: { reason, message: truncate(message, MAX_ERROR_LENGTH), time: timeOf(now) },
});

/** `request` is the digest of the request that the attempt was to answer, if any. */
export const afterFailure =
  (problem: Problem, settings: BackupSettings, request?: string): BackupsChange =>
  ({ failures: earlier = 0 }, now) => {
    const failures = earlier + 1;
    const { lastError } = errorStatus(problem, now);
    return {
      failures,
      lastError,
      // Status keeps whole seconds, and the pause must not shrink to nothing.
      nextAt: timeOf(retryAt(failures, settings, now) + 999),
      ...(request && { request: { digest: request, error: lastError.message } }),
    };
  };
