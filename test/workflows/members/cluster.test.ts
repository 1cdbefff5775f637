import { expect, test } from 'vitest';
import { stallWith, startLifecycle } from '../../support/workflows/harness.ts';

const ANSWERING = { state: 'Approved', hasAnswered: true, hasBackupAnnotations: true };
const nothing = () => {};

const start = (inputs, activities, object) =>
  startLifecycle(
    { kind: 'Cluster', name: 'edge' },
    {
      inputs: { ...ANSWERING, ...inputs },
      activities: { checkCredentials: nothing, ...activities },
      ...object,
    },
  );

const withProbeProblems = (problems, inputs) =>
  start({ probeProblemsDigest: 'digest', ...inputs }, { readProbeProblems: () => problems });

test('a new member waits for approval and then for a probe, and its run ends once it is Ready', async () => {
  const run = await start({ state: 'Pending', hasAnswered: false });
  await run.untilReport({
    reason: 'AwaitingApproval',
    message: expect.stringContaining('"slipway approve cluster/edge"'),
  });
  await run.patchInputs({ state: 'Approved' });
  await run.untilReport({ reason: 'Probing' });
  await run.patchInputs({ hasAnswered: true });
  expect(await run.untilEnded()).toEqual({ status: 'Completed' });
  expect(run.lastReport).toMatchObject({ state: 'Ready', reason: 'Approved' });
});

test('an Offline member shows why its probes fail, and keeps no run open', async () => {
  const run = await withProbeProblems({ probeError: 'refused' }, { state: 'Offline' });
  expect(await run.untilEnded()).toEqual({ status: 'Completed' });
  expect(run.lastReport).toMatchObject({
    reason: 'Offline',
    message: expect.stringContaining('refused'),
  });
});

test('a conflict of identity stalls before the Cluster is labelled', async () => {
  const identityConflict = { reason: 'SameCluster', message: 'it is east' };
  const run = await withProbeProblems({ identityConflict }, { missingLabels: { a: 'b' } });
  expect(await run.untilEnded()).toEqual({ status: 'Failed', ...identityConflict });
});

test('a member gets the labels that it lacks', async () => {
  const run = await start({ missingLabels: { a: 'b' } }, { labelCluster: nothing });
  await run.untilEnded();
  expect(run.callsTo('labelCluster')[0].args[1]).toEqual({ a: 'b' });
});

test('malformed credentials stall a member, unless it is rejected', async () => {
  const run = await start({}, { checkCredentials: stallWith('InvalidCredentials') });
  expect(await run.untilEnded()).toMatchObject({ status: 'Failed', reason: 'InvalidCredentials' });
  await run.patchInputs({ state: 'Rejected' });
  await run.untilReport({ state: 'NotReady', reason: 'Rejected' });
});

test.each([
  [false, 'Rejected'],
  [true, 'Paused'],
])(
  'a rejection is copied for backups before anything is reported (paused: %s)',
  async (paused, reason) => {
    let hasBackupAnnotations = false;
    const writeBackupAnnotations = () => {
      hasBackupAnnotations = true;
    };
    const inputs = () => ({ state: 'Rejected', hasBackupAnnotations });
    const run = await start({}, { writeBackupAnnotations }, { inputs, paused });
    await run.untilEnded();
    expect([run.steps, run.reasons]).toEqual([['writeBackupAnnotations'], [reason]]);
  },
);

test('a deleted Cluster has its identity remembered before its credentials go', async () => {
  const run = await start(
    {},
    { rememberIdentity: nothing, forgetCredentials: nothing },
    { deleting: true },
  );
  await run.untilEnded();
  expect(run.steps).toEqual(['rememberIdentity', 'forgetCredentials']);
  expect(run.released).toBeDefined();
});
