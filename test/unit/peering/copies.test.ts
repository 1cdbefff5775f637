// What a provider does with the ResourceSlices and Renews that a consumer writes into its tenant namespace.
import { beforeEach, expect, test } from 'vitest';
import { renews, resourceSlices, tenants } from '../../../src/api/liqo.ts';
import { configMaps, resourceQuotas } from '../../../src/kube/builtin.ts';
import { newPrivateKey } from '../../../src/peering/credentials/keys.ts';
import { loginOf } from '../../../src/peering/credentials/principals.ts';
import { conditionsOf, PROVIDER, startFleet } from '../../support/peering/memory/fleet.ts';
import { customRequest } from '../../support/peering/signing-requests.ts';

const GRANTED = { Authentication: 'Accepted', Resources: 'Accepted' };
const otherKey = await newPrivateKey('Ed25519');
const { user } = loginOf({ consumer: 'guest', slice: 'pool' });
const POOL = { namespace: 'liqo-tenant-guest', name: 'pool' };
let fleet, guest, controlPlane;

beforeEach(async () => {
  fleet = await startFleet();
  await fleet.configure({ enabled: true });
  guest = await fleet.newGuest();
  controlPlane = (await guest.apply()).authParams;
});

const sendPool = async (spec) =>
  guest.send(resourceSlices, 'pool', {
    csr: await guest.csrFor('pool'),
    resources: { cpu: 2 },
    ...spec,
  });

test.each([
  [
    'an extra group',
    () => customRequest(guest.key, [{ O: ['guest'] }, { O: ['admins'] }, { CN: [user] }]),
  ],
  ['another key', () => customRequest(otherKey, [{ O: ['guest'] }, { CN: [user] }])],
])('a slice whose CSR has %s gets no certificate and no resources', async (_, csr) => {
  const status = await sendPool({ csr: await csr() });
  expect(conditionsOf(status)).toEqual({ Authentication: 'Denied', Resources: 'Denied' });
  expect([status.authParams, status.resources, status.message]).toEqual([
    undefined,
    undefined,
    expect.stringContaining('spec.csr'),
  ]);
});

const controlPlaneCsr = async (key, name) => ({
  identityType: 'ControlPlane',
  csr: await customRequest(key, [{ O: ['liqo.io'] }, { CN: [name] }]),
});

test.each([
  ['another key', () => controlPlaneCsr(otherKey, 'guest'), 'Stalled', 'InvalidCSR'],
  ['another user', () => controlPlaneCsr(guest.key, 'admin'), 'Stalled', 'InvalidCSR'],
  [
    'a slice that has no credential',
    () => ({
      identityType: 'ResourceSlice',
      resourceSliceRef: { name: 'pool' },
      csr: guest.proof.csr,
    }),
    'NotReady',
    'UnknownIdentity',
  ],
  [
    'an unknown type of identity',
    () => ({ identityType: 'Administrator' }),
    'NotReady',
    'UnknownIdentity',
  ],
])('a Renew for %s gets no certificate', async (_, spec, state, reason) => {
  await sendPool({ csr: guest.proof.csr });
  const status = await guest.send(renews, 'renew', await spec());
  expect([status.state, status.reason, status.authParams]).toEqual([state, reason, undefined]);
  expect((await fleet.statusOf(tenants, guest.tenantKey)).authParams).toEqual(controlPlane);
});

test("a Renew from Liqo 1.0, whose CSR names the provider, gets a new certificate for the Tenant's own user", async () => {
  await fleet.advance(2000);
  const { state, authParams } = await guest.send(
    renews,
    'old',
    await controlPlaneCsr(guest.key, PROVIDER),
  );
  expect(state).toBe('Ready');
  expect(authParams.signedCRT).not.toBe(controlPlane.signedCRT);
  expect(await guest.codeWith(authParams)).toBe(200);
});

test("a Tenant that only claims the slice's user as its ID does not block the slice", async () => {
  await fleet.write(tenants, { namespace: guest.namespace, name: 'namesake' }, { clusterID: user });
  expect(conditionsOf(await sendPool())).toEqual(GRANTED);
});

test("a slice is denied if its user is an accepted Tenant's ID", async () => {
  await (await fleet.newGuest({ id: user })).apply();
  expect(await sendPool()).toMatchObject({
    reason: 'AuthenticationDenied',
    message: expect.stringContaining("another tenant's"),
  });
});

test('a forged grant is corrected with a notice, even if the status claims to be in progress', async () => {
  const { resources } = await sendPool();
  const forgery = { status: { phase: 'Progressing', resources: { cpu: '64' } } };
  await fleet.provider.patch(resourceSlices, POOL, forgery, 'status');
  await fleet.settle();
  expect(await fleet.statusOf(resourceSlices, POOL)).toMatchObject({
    phase: 'Ready',
    notice: expect.stringContaining('cpu 64'),
    resources,
  });
});

test('a forged grant that leaves out the other resources is also corrected with a notice', async () => {
  const { resources } = await sendPool();
  const forgery = { status: { resources: { cpu: '64', memory: null } } };
  await fleet.provider.patch(resourceSlices, POOL, forgery, 'status');
  await fleet.settle();
  expect(await fleet.statusOf(resourceSlices, POOL)).toMatchObject({
    notice: expect.stringContaining('cpu 64'),
    resources,
  });
});

test('a copy that can no longer be answered keeps only what its pods use, until it is corrected', async () => {
  const { namespace, authParams } = await sendPool();
  const used = { 'requests.cpu': '500m', 'requests.memory': '128Mi', pods: '1' };
  fleet.servers[PROVIDER].used[namespace] = used;
  const hard = async () =>
    (await fleet.provider.get(resourceQuotas, { namespace, name: 'slipway-grant' })).spec.hard;

  const suspended = await sendPool({ providerClusterID: 'elsewhere' });
  expect([suspended.reason, conditionsOf(suspended)]).toEqual([
    'WrongProvider',
    { ...GRANTED, Resources: 'Denied' },
  ]);
  expect(await guest.codeWith(authParams, namespace)).toBe(403);
  expect(new Set(Object.values(await hard()))).toEqual(new Set(['0']));
  expect(await fleet.ledger()).toEqual({
    'guest.pool': { suspended: true, resources: { cpu: '500m', memory: '128Mi', pods: '1' } },
  });

  expect(conditionsOf(await sendPool())).toEqual(GRANTED);
  expect(await guest.codeWith(authParams, namespace)).toBe(200);
  expect(await hard()).toMatchObject({ 'requests.cpu': '2', pods: '110' });
});

test('a damaged entry in the ledger stalls a new slice, and is named', async () => {
  await fleet.provider.create(configMaps, {
    metadata: { namespace: 'liqo', name: 'slipway-grants' },
    data: { 'other.slice': '{"resources":4}' },
  });
  expect(await sendPool()).toMatchObject({
    state: 'Stalled',
    reason: 'DamagedRecord',
    message: expect.stringContaining('key other.slice'),
  });
});
