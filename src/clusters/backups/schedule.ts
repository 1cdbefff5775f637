// When a cluster is backed up, and when its backup is overdue. Times are in milliseconds since the epoch.
import type { BackupSettings } from '../../api/backups.ts';
import { digest } from '../../common/digest.ts';
import { DAY_MS } from '../../common/time.ts';

type Schedule = Pick<BackupSettings, 'schedule'>;

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };
const FIRST_BACKUP_WITHIN_MS = 30 * UNIT_MS.m;
const RETRY_MS = { first: 15_000, longest: 15 * UNIT_MS.m };
const GRACE_MS = { shortest: 15_000, longest: UNIT_MS.h };

export const intervalMsOf = ({ schedule }: Schedule): number =>
  Number.parseInt(schedule, 10) * UNIT_MS[schedule.at(-1) as keyof typeof UNIT_MS];

/**
 * Each cluster has its own second in every interval, which follows from its id. So a fleet's backups are
 * spread out, and stay so after an outage.
 */
function nextTurn(clusterId: string, intervalMs: number, after: number): number {
  const offsetMs = Number.parseInt(digest(clusterId).slice(0, 8), 16) * 1000;
  return after + intervalMs - ((after + offsetMs) % intervalMs);
}

export const nextBackupAt = (clusterId: string, settings: Schedule, now: number): number =>
  nextTurn(clusterId, intervalMsOf(settings), now);

/** The first backup with new settings. They reach all clusters of an account at once, so only a new cluster need not wait. */
export function firstBackupAt(
  cluster: { id: string; builtAt: number },
  settings: Schedule,
  now: number,
): number {
  if (now - cluster.builtAt < FIRST_BACKUP_WITHIN_MS) return now;
  return nextTurn(cluster.id, Math.min(intervalMsOf(settings), FIRST_BACKUP_WITHIN_MS), now);
}

/** After `failures` failed attempts in a row. */
export function retryAt(failures: number, settings: Schedule, now: number): number {
  const longest = Math.min(RETRY_MS.longest, Math.max(intervalMsOf(settings) / 4, UNIT_MS.s));
  return now + Math.min(RETRY_MS.first * 2 ** (failures - 1), longest);
}

/** When a backup that was taken at `time` is too old. The grace lets the next one run, and be tried again. */
export function overdueAt(time: string, settings: Schedule): number {
  const intervalMs = intervalMsOf(settings);
  const graceMs = Math.min(Math.max(intervalMs / 2, GRACE_MS.shortest), GRACE_MS.longest);
  return Date.parse(time) + intervalMs + graceMs;
}
