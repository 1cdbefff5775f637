import { expect, test } from 'vitest';
import { stallWith, startLifecycle } from '../../support/workflows/harness.ts';

const STEPS = ['migratePlatformStatus', 'copyEndpoints', 'syncAddresses', 'writeCloudConfig'];

const start = (activities) =>
  startLifecycle(
    { kind: 'Infrastructure', name: 'cluster' },
    { activities: { ...Object.fromEntries(STEPS.map((name) => [name, () => {}])), ...activities } },
  );

test('the status is brought up to date before kube-cloud-config is written from it', async () => {
  const run = await start();
  expect(await run.untilEnded()).toEqual({ status: 'Completed' });
  expect([run.steps, run.reasons]).toEqual([STEPS, ['InStep']]);
});

test('a step that fails holds up no other, and every failure is reported', async () => {
  const run = await start({
    migratePlatformStatus: stallWith('RegionUnknown', 'no region'),
    writeCloudConfig: stallWith('CloudConfigNotFound', 'no source'),
  });
  expect(await run.untilEnded()).toEqual({
    status: 'Failed',
    reason: 'RegionUnknown',
    message: 'no region. Also, no source',
  });
  expect(run.steps).toEqual(STEPS);
});
