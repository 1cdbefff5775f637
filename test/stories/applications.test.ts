// Slipway chooses the members that an Application runs on. member-1 is in the east, and member-2 in the west.
import { afterEach, expect, test } from 'vitest';
import { services } from '../../src/kube/builtin.ts';
import { createApplication, on, removeDeliveries } from '../support/delivery/deliveries.ts';
import { members, withCondition } from '../support/sandbox/sandbox.ts';

const runningOn = (...clusters) => ({ phase: 'Running', clusters, ...withCondition('Ready') });
// Other stories add clusters to the fleet meanwhile.
const clusters = on('member-1', 'member-2');

afterEach(removeDeliveries);

test('an Application is placed in its region with its Service, and moves when the region changes', async () => {
  const api = await createApplication({
    regions: ['west'],
    replicas: 2,
    placement: { clusters },
    traits: [{ kind: 'service', template: 'ports: [{port: 80}]' }],
  });
  await api.until({ ...runningOn('member-2'), applicationDetails: { availableReplicas: 2 } });
  expect(await members['member-2'].get(services, api.key)).toBeDefined();

  await api.edit({ regions: ['east'] });
  await api.until(runningOn('member-1'));
  await api.untilReplicas(2, undefined);
});

test("an Application's replicas are divided by weight", async () => {
  const api = await createApplication({
    replicas: 3,
    placement: {
      clusters,
      replicas: 'DivideByWeight',
      weights: [
        { clusters: on('member-1'), weight: 2 },
        { clusters: on('member-2'), weight: 1 },
      ],
    },
  });
  await api.until(runningOn('member-1', 'member-2'));
  expect(await api.replicas()).toEqual([2, 1]);
});

test('an Application that fits nowhere says why each member was refused', async () => {
  const api = await createApplication({ regions: ['antarctica'], placement: { clusters } });
  const { status } = await api.until(withCondition('Stalled', { reason: 'SchedulerFailed' }));
  expect(status.placement.refusals).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ cluster: 'member-1', reason: 'WrongRegion' }),
      expect.objectContaining({ cluster: 'member-2', reason: 'WrongRegion' }),
    ]),
  );
  expect(await api.replicas()).toEqual([undefined, undefined]);
});
