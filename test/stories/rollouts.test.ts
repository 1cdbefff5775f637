// A rollout takes a change through the fleet in stages.
import { afterEach, expect, test } from 'vitest';
import { createDistribution, on, removeDeliveries, web } from '../support/delivery/deliveries.ts';
import { to } from '../support/delivery/distributions.ts';

const CANARY = { name: 'canary', clusters: on('member-1') };

afterEach(removeDeliveries);

async function releaseFirstVersion() {
  const shop = await createDistribution({
    resource: web('shop:1'),
    targets: to('member-1', 'member-2'),
    rollout: {},
  });
  await shop.until({ phase: 'Ready', rollout: { revision: 1, phase: 'Complete' } });
  return shop;
}

test('a change reaches the canary first, and the rest only after an approval', async () => {
  const shop = await releaseFirstVersion();
  await shop.edit({
    resource: web('shop:2'),
    rollout: { stages: [CANARY, { name: 'fleet', requireApproval: true }] },
  });
  await shop.until({ rollout: { revision: 2, stage: 'fleet', step: 'AwaitingApproval' } });
  expect(await shop.images()).toEqual(['shop:2', 'shop:1']);

  await shop.run('approve');
  await shop.until({ phase: 'Ready', rollout: { stableRevision: 2, phase: 'Complete' } });
  expect(await shop.images()).toEqual(['shop:2', 'shop:2']);
});

test('a change that fails on the canary is rolled back', async () => {
  const shop = await releaseFirstVersion();
  await shop.edit({
    resource: web('shop:broken'),
    rollout: { stages: [CANARY], progressDeadlineSeconds: 2 },
  });
  await shop.until({
    phase: 'Stalled',
    reason: 'RolledBack',
    rollout: { revision: 2, stableRevision: 1, phase: 'RolledBack' },
  });
  expect(await shop.images()).toEqual(['shop:1', 'shop:1']);
  const [, untouched] = await shop.onMembers(({ metadata }) => metadata.generation);
  expect(untouched, 'member-2 never had the change').toBe(1);
});

test('a person can undo a change while it soaks', async () => {
  const shop = await releaseFirstVersion();
  await shop.edit({
    resource: web('shop:2'),
    rollout: { stages: [{ ...CANARY, soakSeconds: 3600 }] },
  });
  await shop.until({ rollout: { revision: 2, stage: 'canary', step: 'Soaking' } });
  expect(await shop.images()).toEqual(['shop:2', 'shop:1']);

  await shop.run('rollout undo');
  await shop.until({ reason: 'RolledBack', rollout: { phase: 'RolledBack' } });
  expect(await shop.images()).toEqual(['shop:1', 'shop:1']);
});
