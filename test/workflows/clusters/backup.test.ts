import { expect, test } from 'vitest';
import {
  failAlways,
  failTimes,
  stallWith,
  startWorkflow,
} from '../../support/workflows/harness.ts';

const TASK = { workflow: 'backUpCluster', namespace: 'team', name: 'dev', request: 'digest' };

const backUp = (activities) =>
  startWorkflow('backUpCluster', [TASK], {
    activities: {
      listBackups: () => true,
      takeBackup: () => 'id',
      reportBackupFailure: () => {},
      ...activities,
    },
  });

test('a backup lists the bucket, takes the snapshot, and ends', async () => {
  const run = await backUp();
  expect(await run.untilEnded()).toEqual({ status: 'Completed', result: 'id' });
  expect(run.steps).toEqual(['listBackups', 'takeBackup']);
});

test('no snapshot is taken if none is due any more', async () => {
  const run = await backUp({ listBackups: () => false });
  expect(await run.untilEnded()).toMatchObject({ status: 'Completed' });
  expect(run.steps).toEqual(['listBackups']);
});

test('an upload that breaks off is tried again, and is no failure', async () => {
  const run = await backUp({ takeBackup: failTimes(2) });
  expect(await run.untilEnded()).toMatchObject({ status: 'Completed' });
  expect(run.steps).toEqual(['listBackups', 'takeBackup']);
});

test.for([
  ['keeps failing', { takeBackup: failAlways('the cause') }, 'BackupFailed', 4],
  ['needs a person', { listBackups: stallWith('BackupKeyLost', 'the cause') }, 'BackupKeyLost', 1],
])('a backup that %s records why, and fails', async ([, activities, reason, attempts]) => {
  const run = await backUp(activities);
  expect(await run.untilEnded()).toMatchObject({ status: 'Failed' });
  expect(run.calls).toHaveLength(attempts + 1);
  expect(run.calls.at(-1)).toMatchObject({
    name: 'reportBackupFailure',
    args: [TASK, { reason, message: 'the cause' }],
  });
});
