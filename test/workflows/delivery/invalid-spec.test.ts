import { expect, test } from 'vitest';
import { DELIVERED } from '../../../src/delivery/sync/sync-result.ts';
import { startLifecycle, untilCancelled } from '../../support/workflows/harness.ts';

const specProblem = { reason: 'InvalidResource', message: 'the List is empty' };
const UNREACHABLE = { outcome: 'Retrying', reason: 'Unreachable', message: 'no answer' };

const start = (kind, activities) =>
  startLifecycle(
    { kind, namespace: 'team', name: 'web' },
    {
      inputs: { deploy: true, traitKinds: [], specProblem },
      activities: { place: () => ({ shares: [], basis: 'basis' }), ...activities },
    },
  );

test.for(['Distribution', 'Application'])(
  'a %s with an invalid spec syncs its members, and then stalls with what it found there',
  async (kind) => {
    const run = await start(kind, { tryAllMembers: () => ({ a: DELIVERED }) });
    expect(await run.untilEnded()).toMatchObject({
      reason: 'InvalidResource',
      message: 'the List is empty. The last valid spec stays in force: Delivered to 1 cluster',
    });
    expect(run.lastReport.details.results).toEqual({ a: DELIVERED });
  },
);

test('the problem of the spec is shown while a member is still being retried', async () => {
  const run = await start('Distribution', {
    tryAllMembers: () => ({ a: UNREACHABLE }),
    retryMember: untilCancelled,
  });
  await run.untilReport({ state: 'Progressing' });
  expect(run.lastReport.message).toMatch(/^the List is empty\..*no answer/);
});
