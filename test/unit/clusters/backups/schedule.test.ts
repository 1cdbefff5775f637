import * as fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { cloudAccounts } from '../../../../src/api/cloud-account.ts';
import { findCondition } from '../../../../src/api/status.ts';
import { dueBackupWorkOf } from '../../../../src/clusters/backups/due-work.ts';
import {
  firstBackupAt,
  intervalMsOf,
  nextBackupAt,
  retryAt,
} from '../../../../src/clusters/backups/schedule.ts';
import {
  afterFailure,
  statusWithBackups,
  timeOf,
} from '../../../../src/clusters/backups/status.ts';
import { digest } from '../../../../src/common/digest.ts';
import { merged } from '../../../../src/common/json.ts';
import { WorkQueue } from '../../../../workers/signals/work-queue.ts';
import { BackupScheduler } from '../../../../workers/watcher/backup-scheduler.ts';
import { holdsFor } from '../../../support/properties.ts';

const [MINUTE, HOUR] = [60_000, 3_600_000];
const START = Date.parse('2026-01-01T00:00:00Z');
const SETTINGS = { bucket: 'bucket', prefix: 'slipway', schedule: '6h', retention: 28 };
const accountWith = (backups) => ({ metadata: { name: 'main' }, spec: { backups } });
const ACCOUNT = accountWith(SETTINGS);
const NEW_CLUSTER = {
  metadata: {
    namespace: 'team',
    name: 'dev',
    annotations: { 'slipway.dev/built-at': timeOf(START) },
  },
  spec: { id: 'id', accountName: 'main', masterNum: 1 },
};

const reported = (cluster, now, change, account = ACCOUNT) => ({
  ...cluster,
  status: statusWithBackups({ cluster, account, now }, change),
});
const succeeding = (_, now) => ({
  latest: { id: 'one', time: timeOf(now) },
  listedAt: timeOf(now),
  nextAt: timeOf(now + 6 * HOUR),
  failures: undefined,
});
const failing = afterFailure({ reason: 'NotAuthorized', message: 'refused' }, SETTINGS);
const BACKED_UP = reported(NEW_CLUSTER, START, succeeding);

describe('the schedule', () => {
  const ids = Array.from({ length: 600 }, (_, index) => `cluster-${index}`);
  const busiestSixth = (times, spanMs) =>
    Math.max(
      ...Map.groupBy(times, (time) => Math.floor(((time - START) / spanMs) * 6))
        .values()
        .map(({ length }) => length),
    );

  test('gives each cluster one whole second in every interval', () => {
    const schedules = fc.constantFrom('1s', '90s', '30m', '6h', '7d');
    return holdsFor(fc.string(), schedules, fc.nat(), (id, schedule, elapsed) => {
      const [now, intervalMs] = [START + elapsed, intervalMsOf({ schedule })];
      const next = nextBackupAt(id, { schedule }, now);
      expect(next % 1000).toBe(0);
      expect(next - now).toBeGreaterThan(0);
      expect(next - now).toBeLessThanOrEqual(intervalMs);
      expect(nextBackupAt(id, { schedule }, next)).toBe(next + intervalMs);
    });
  });

  test("spreads a fleet's backups over the interval, and its first ones over half an hour", () => {
    const next = ids.map((id) => nextBackupAt(id, SETTINGS, START));
    expect(busiestSixth(next, 6 * HOUR)).toBeLessThan(130);
    const first = ids.map((id) => firstBackupAt({ id, builtAt: 0 }, SETTINGS, START));
    expect(busiestSixth(first, 30 * MINUTE)).toBeLessThan(130);
    expect(Math.max(...first)).toBeLessThanOrEqual(START + 30 * MINUTE);
  });

  test('tries a failed backup again long before the next interval', () => {
    const pauses = [1, 2, 3, 7, 5000].map((failures) => retryAt(failures, SETTINGS, 0) / 1000);
    expect(pauses).toEqual([15, 30, 60, 900, 900]);
    expect(retryAt(9, { schedule: '20m' }, 0)).toBe(5 * MINUTE);
  });
});

describe('a snapshot is due', () => {
  const annotated = (annotations) => merged(BACKED_UP, { metadata: { annotations } });
  const asked = annotated({ 'slipway.dev/backup': 'now' });
  const answered = merged(asked, { status: { backups: { request: { digest: digest('now') } } } });
  const recovering = (recovery) => merged(asked, { status: { recovery } });
  const deleting = merged(asked, { metadata: { deletionTimestamp: 't' } });

  test.for([
    ['at once for a new cluster', NEW_CLUSTER, 0, 'Schedule'],
    ['not before it is built', { ...NEW_CLUSTER, metadata: {} }, 0, undefined],
    ['not before its time', BACKED_UP, 5, undefined],
    ['at its time', BACKED_UP, 6, 'Schedule'],
    ['while it is stalled', merged(BACKED_UP, { status: { phase: 'Stalled' } }), 6, 'Schedule'],
    ['on request', asked, 1, 'Request'],
    ['once for each request', answered, 1, undefined],
    ['not while it is paused', annotated({ 'slipway.dev/paused': 'true' }), 6, undefined],
    ['not while it is deleted', deleting, 6, undefined],
    ['not during a restore', recovering({ startedAt: 't' }), 6, undefined],
    ['again after a restore', recovering({ startedAt: 't', finishedAt: 't' }), 6, 'Request'],
  ])('%s', ([, cluster, hours, cause]) => {
    const now = START + hours * HOUR;
    expect(dueBackupWorkOf({ cluster, account: ACCOUNT, now }).cause).toBe(cause);
  });

  test('later for a hub that has lost its status, but the bucket is listed at once', () => {
    const due = dueBackupWorkOf({ cluster: NEW_CLUSTER, account: ACCOUNT, now: START + HOUR });
    expect(due).toMatchObject({ cause: undefined, needsListing: true });
  });
});

describe('the condition BackedUp', () => {
  const awaiting = reported(NEW_CLUSTER, START);
  const overdue = reported(BACKED_UP, START + 7 * HOUR);
  const faster = accountWith({ ...SETTINGS, schedule: '1h' });
  const failingFaster = reported(BACKED_UP, START + 3 * HOUR, failing, faster);
  const withThreeMasters = merged(BACKED_UP, { spec: { masterNum: 3 } });

  test.for([
    ['one master and no backups', BACKED_UP, accountWith(), 0, 'NoBackups'],
    ['three masters and no backups', withThreeMasters, accountWith(), 0, undefined],
    ['no backup yet', awaiting, ACCOUNT, 6.9, 'AwaitingBackup'],
    ['no backup ever', awaiting, ACCOUNT, 7, 'BackupOverdue'],
    ['a backup that is late', BACKED_UP, ACCOUNT, 6.9, 'BackedUp'],
    ['a backup that is an hour late', BACKED_UP, ACCOUNT, 7, 'BackupOverdue'],
    ['a schedule that was just shortened', BACKED_UP, faster, 3, 'AwaitingBackup'],
    ['and whose first attempt failed', failingFaster, faster, 3, 'BackupOverdue'],
    ['an edit of the account while it is overdue', overdue, faster, 8, 'BackupOverdue'],
    ['an account that is gone', BACKED_UP, undefined, 6, 'BackupOverdue'],
  ])('with %s', ([, before, account, hours, reason]) => {
    const now = START + hours * HOUR;
    const status = statusWithBackups({ cluster: before, account, now });
    expect(findCondition(status.conditions, 'BackedUp')?.reason).toBe(reason);
    const cluster = JSON.parse(JSON.stringify({ ...before, status }));
    expect(dueBackupWorkOf({ cluster, account, now: now + MINUTE }).needsReport).toBe(false);
  });

  test('leaves the other conditions alone', () => {
    const ready = { type: 'Ready', status: 'True' };
    const { status } = reported({ ...NEW_CLUSTER, status: { conditions: [ready] } }, START);
    expect(status.conditions).toEqual([ready, expect.objectContaining({ type: 'BackedUp' })]);
  });

  test('does not count the snapshots of an earlier bucket', () => {
    const moved = accountWith({ ...SETTINGS, bucket: 'other' });
    expect(reported(BACKED_UP, START, undefined, moved).status.backups.latest).toBeUndefined();
  });
});

describe('the watcher', () => {
  afterEach(() => void vi.useRealTimers());

  test('starts nothing between backups, repeats a start that had no effect, and reports a backup that hangs', async () => {
    vi.useFakeTimers({ now: START, toFake: ['Date', 'setTimeout', 'clearTimeout', 'performance'] });
    const starts = [];
    const [accounts, clusters] = [new Map([['main', ACCOUNT]]), new Map([['team/dev', BACKED_UP]])];
    const cache = { objects: (kind) => (kind === cloudAccounts ? accounts : clusters) };
    const queue = new WorkQueue({ signal: new AbortController().signal });
    queue.start();
    new BackupScheduler(cache, queue, async ({ workflow }) => void starts.push(workflow)).onAccount(
      'main',
    );
    await vi.advanceTimersByTimeAsync(6 * HOUR - 1);
    expect(starts).toEqual([]);
    await vi.advanceTimersByTimeAsync(5000);
    expect(starts).toEqual(Array(3).fill('backUpCluster'));
    await vi.advanceTimersByTimeAsync(HOUR);
    expect(starts).toContain('reportBackups');
    expect(starts.length).toBeLessThan(80);

    clusters.clear();
    await vi.advanceTimersByTimeAsync(HOUR);
    expect(vi.getTimerCount()).toBe(0);
  });
});
