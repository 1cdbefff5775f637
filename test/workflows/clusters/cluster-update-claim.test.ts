import { expect, test } from 'vitest';
import { startLifecycle } from '../../support/workflows/harness.ts';

const current = { version: 'v1.33.4', masterNum: 1, workerNum: 1 };
const STALE = { reason: 'Stale', message: 'workerNum has changed' };

const start = (checkUpdateClaim, activities) =>
  startLifecycle(
    { kind: 'ClusterUpdateClaim', namespace: 'team', name: 'change' },
    { activities: { checkUpdateClaim, labelUpdateClaim: () => {}, ...activities } },
  );

test.each([
  [{ stage: 'Undecided' }, 'Awaiting', /^Waiting for approval$/],
  [
    { stage: 'Undecided', problem: STALE },
    'Awaiting',
    /but the change cannot be applied: workerNum has changed$/,
  ],
  [{ stage: 'Undecided', canAutoApprove: true }, 'Approved', /^Approved automatically/],
  [{ stage: 'Approved', problem: STALE }, 'Error', /^workerNum has changed\. Nothing was changed/],
])('a claim whose check gives %j is labelled, and is not applied', async (check, phase, text) => {
  const run = await start(() => ({ ...check, current }));
  await run.untilReport({ message: expect.stringMatching(text), details: { phase, current } });
  expect(run.steps).toEqual(['checkUpdateClaim', 'labelUpdateClaim']);
});

test.each([
  [{ stage: 'Rejected', approversReason: 'too dear' }, 'Completed', 'Rejected: too dear'],
  [{ stage: 'Error', problem: STALE }, 'Failed', 'workerNum has changed'],
])('a claim whose check gives %j ends its run', async (check, status, text) => {
  const run = await start(() => check);
  expect(await run.untilEnded()).toMatchObject({ status });
  expect(run.lastReport).toMatchObject({
    message: expect.stringContaining(text),
    details: { phase: check.stage },
  });
});

test('an approved claim waits for its turn, is applied once, and follows the cluster until that is done', async () => {
  let check = { stage: 'Approved', current, queuedBehind: 'update claim first' };
  const applied = (state, reason) => ({
    stage: 'Applied',
    progress: { state, reason, message: reason },
  });
  const run = await start(() => check, {
    applyUpdateClaim() {
      check = applied('Progressing', 'Scaling');
    },
  });
  await run.untilReport({ message: 'Queued behind update claim first' });

  check = { stage: 'Approved', current };
  await run.patchInputs({ fieldsDigest: 'its turn' });
  await run.untilReport({ reason: 'Scaling', details: { phase: 'Approved', isApplied: true } });

  check = applied('Ready', 'Completed');
  await run.patchInputs({ fieldsDigest: 'done' });
  expect(await run.untilEnded()).toEqual({ status: 'Completed' });
  expect(run.reasons).toEqual(['Queued', 'Applying', 'Scaling', 'Completed']);
  expect(run.callsTo('applyUpdateClaim')).toHaveLength(1);
});
