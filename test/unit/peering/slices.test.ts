// The slices of a Peering, as they share what the provider offers.
import { beforeEach, expect, test } from 'vitest';
import { identities, resourceSlices, tenants } from '../../../src/api/liqo.ts';
import { resourceQuotas } from '../../../src/kube/builtin.ts';
import {
  conditionsOf,
  CONSUMER,
  onConsumer,
  onProvider,
  PROVIDER,
  startFleet,
} from '../../support/peering/memory/fleet.ts';

const slice = (name, resources) => ({ name, resources });
const BATCH = slice('batch', { cpu: 2 });
let fleet;

beforeEach(async () => {
  fleet = await startFleet();
  await fleet.configure({ offer: { cpu: 5, 'example.com/gpu': 2 } });
  await fleet.peer({ slices: [BATCH] });
});

const messageOf = async (name) => (await fleet.sliceStatus(name)).message;
const resourcesOf = async (name) => (await fleet.sliceStatus(name)).resources;
const passesOfCopy = (name) =>
  fleet.passes.filter((id) => id === `resourceslice/${PROVIDER}/liqo-tenant-${CONSUMER}/${name}`);

test('a slice gets what is left of the offer, and the next is denied', async () => {
  const first = slice('first', { cpu: 4 });
  await fleet.setSlices(BATCH, first);
  expect(await messageOf('first')).toContain('allows only cpu 3 of 4');

  await fleet.setSlices(BATCH, first, slice('second', { cpu: 1 }), slice('negative', { cpu: -1 }));
  expect(conditionsOf(await fleet.sliceStatus('second'))).toEqual({
    Authentication: 'Accepted',
    Resources: 'Denied',
  });
  expect(await messageOf('negative')).toContain('not negative');
  expect(await fleet.peeringReport()).toMatchObject({
    reason: 'ResourcesDenied',
    message: expect.stringMatching(/Slice second: .*no cpu left/),
  });
  const { namespace } = await fleet.sliceStatus('batch');
  expect(await fleet.codeFor(await fleet.credentialsOf('resourceslice-second'), namespace)).toBe(
    403,
  );
});

test('a denied slice gets what another gives up, and a resource that is no longer requested is released', async () => {
  const second = slice('second', { cpu: 1 });
  await fleet.setSlices(BATCH, slice('first', { cpu: 4, 'example.com/gpu': 1 }), second);
  expect((await fleet.sliceStatus('second')).reason).toBe('ResourcesDenied');
  await fleet.setSlices(BATCH, slice('first', { cpu: 1 }), second);
  expect((await resourcesOf('second')).cpu).toBe('1');
  expect(await resourcesOf('first')).not.toHaveProperty(['example.com/gpu']);
  expect(await fleet.peeringReport()).toMatchObject({ state: 'Ready' });
});

test('a limited slice grows when another slice is deleted', async () => {
  const large = slice('large', { cpu: 4 });
  await fleet.setSlices(BATCH, large);
  await fleet.setSlices(large);
  expect(await fleet.sliceStatus('large')).toMatchObject({
    reason: 'Granted',
    resources: { cpu: '4' },
  });
});

test('a slice gets a default resource that was used up when another slice releases it', async () => {
  await fleet.configure({ offer: { 'ephemeral-storage': '20Gi' } });
  const late = slice('late', { cpu: 1 });
  await fleet.setSlices(BATCH, late);
  expect(await resourcesOf('late')).not.toHaveProperty('ephemeral-storage');
  await fleet.setSlices(late);
  expect(await resourcesOf('late')).toHaveProperty('ephemeral-storage', '20Gi');
});

test('a change of one grant does not wake a slice that has all it asked for', async () => {
  await fleet.setSlices(BATCH, slice('other', { cpu: 1 }));
  expect(passesOfCopy('other')).toHaveLength(1);
  expect(passesOfCopy('batch')).toEqual([]);
});

test.each([
  ['its class limits', { name: 'short', class: 'small' }, 'GrantLimited'],
  ['asks for what is not offered', slice('short', { 'example.com/fpga': 1 }), 'ResourcesDenied'],
  ['is invalid', slice('short', { cpu: -1 }), 'ResourcesDenied'],
])('a change of one grant does not wake a slice that %s', async (_, short, reason) => {
  await fleet.configure({ classes: [{ name: 'small', max: { cpu: 1 } }] });
  await fleet.setSlices(BATCH, short);
  expect((await fleet.sliceStatus('short')).reason).toBe(reason);
  expect(passesOfCopy('short')).toHaveLength(1);
  await fleet.setSlices(BATCH, short, slice('other', { cpu: 1 }));
  expect(passesOfCopy('short')).toEqual([]);
});

test('when the offer shrinks, denied slices give up their grants and keep their namespace in the kubeconfig', async () => {
  await fleet.setSlices(BATCH, slice('first', { cpu: 1 }), slice('second', { cpu: 1 }));
  const { namespace } = await fleet.sliceStatus('batch');
  fleet.servers[PROVIDER].used[namespace] = { 'requests.cpu': '1' };
  const readyCount = async () => {
    const statuses = [await fleet.sliceStatus('first'), await fleet.sliceStatus('second')];
    return statuses.filter(({ phase }) => phase === 'Ready').length;
  };

  await fleet.configure({ offer: { cpu: 2 } });
  const cpus = Object.values(await fleet.ledger()).map(({ resources }) =>
    Number(resources.cpu ?? 0),
  );
  expect(cpus.reduce((sum, cpu) => sum + cpu)).toBe(2);
  expect(await readyCount()).toBeLessThan(2);
  for (const name of ['first', 'second']) {
    const { metadata } = await fleet.consumer.get(identities, onConsumer(`resourceslice-${name}`));
    expect(metadata.annotations['slipway.dev/workload-namespace']).toContain(name);
  }

  await fleet.configure({ offer: { cpu: 5 } });
  expect(await readyCount()).toBe(2);
  expect((await resourcesOf('batch')).cpu).toBe('2');
});

test('a slice of an unknown class is authenticated, and is told which classes exist', async () => {
  await fleet.configure({ classes: [{ name: 'ssd' }] });
  await fleet.setSlices(BATCH, { name: 'odd', class: 'platinum' });
  expect(conditionsOf(await fleet.sliceStatus('odd'))).toEqual({ Authentication: 'Accepted' });
  expect(await fleet.peeringReport()).toMatchObject({
    reason: 'NotAnswered',
    message: expect.stringMatching(/no class "platinum".*default, ssd/),
  });

  await fleet.configure({ classes: [{ name: 'hdd' }] });
  expect(
    (await fleet.peeringReport()).message,
    "the provider's new message is passed on",
  ).toContain('default, hdd');
});

test('a cordoned Tenant keeps its grants, gets no new ones, and stays cordoned through a new handshake', async () => {
  const setCondition = async (tenantCondition) => {
    await fleet.provider.patch(tenants, onProvider(CONSUMER), { spec: { tenantCondition } });
    await fleet.settle();
  };
  const { namespace } = await fleet.sliceStatus('batch');
  const hard = async () =>
    (await fleet.provider.get(resourceQuotas, { namespace, name: 'slipway-grant' })).spec.hard;

  await setCondition('Cordoned');
  expect(await messageOf('batch')).toContain('cordoned');
  await fleet.setSlices(slice('batch', { cpu: 3 }), slice('late', { cpu: 1 }));
  expect(conditionsOf(await fleet.sliceStatus('late'))).toEqual({
    Authentication: 'Accepted',
    Resources: 'Denied',
  });
  const { metadata, status } = await fleet.provider.get(resourceSlices, onProvider('batch'));
  expect([metadata.annotations['liqo.io/cordon-tenant'], status.resources.cpu]).toEqual([
    'true',
    '2',
  ]);
  expect(await hard()).toMatchObject({ pods: '0', 'requests.cpu': '2' });
  expect(await fleet.codeFor(await fleet.credentialsOf('resourceslice-batch'), namespace)).toBe(
    200,
  );
  expect((await fleet.provider.get(tenants, onProvider(CONSUMER))).spec.tenantCondition).toBe(
    'Cordoned',
  );

  await setCondition('Active');
  expect(await hard()).toMatchObject({ pods: '110', 'requests.cpu': '3' });
  expect(await fleet.peeringReport()).toMatchObject({ state: 'Ready' });
});
