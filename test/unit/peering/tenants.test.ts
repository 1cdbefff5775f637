// What a provider does with the Tenants of consumers that are not members.
import { beforeEach, expect, test } from 'vitest';
import { resourceSlices, tenants } from '../../../src/api/liqo.ts';
import { clusterRoleBindings, roleBindings, secrets } from '../../../src/kube/builtin.ts';
import {
  keyFingerprintOf,
  newPrivateKey,
  signNonce,
} from '../../../src/peering/credentials/keys.ts';
import { conditionsOf, proofOf, PROVIDER, startFleet } from '../../support/peering/memory/fleet.ts';
import { customRequest } from '../../support/peering/signing-requests.ts';

let fleet;

beforeEach(async () => {
  fleet = await startFleet();
  await fleet.configure({ enabled: true });
});

/** The Tenant is Stalled, and its consumer has no credential, binding or certificate request. */
function expectRefused(guest, status, reason, message = '') {
  expect(status).toMatchObject({
    state: 'Stalled',
    reason,
    message: expect.stringMatching(message),
  });
  expect(status.authParams).toBeUndefined();
  expect(fleet.tracesOf(guest.id).filter((trace) => !/^Tenant|nonce$/.test(trace))).toEqual([]);
}

test('a signature by another key gets nothing', async () => {
  const guest = await fleet.newGuest();
  const signature = signNonce(guest.nonce, await newPrivateKey('Ed25519')).toString('base64');
  expectRefused(guest, await guest.apply({ signature }), 'SignatureVerificationFailed');
});

test('a CSR with an extra group gets nothing', async () => {
  const guest = await fleet.newGuest();
  const csr = await customRequest(guest.key, [
    { O: ['liqo.io'] },
    { O: ['admins'] },
    { CN: [guest.id] },
  ]);
  expectRefused(guest, await guest.apply({ csr }), 'InvalidCSR', /O=admins.*must be exactly/);
});

test.each([
  ['is reserved', 'admin', 'reserved'],
  ["is the provider's own", PROVIDER, "provider's own"],
  ['already has rights', 'ops', 'already has rights'],
])('a cluster ID that %s is refused', async (_, id, cause) => {
  await fleet.provider.create(clusterRoleBindings, {
    metadata: { name: 'ops' },
    subjects: [{ kind: 'Group', name: 'ops' }],
  });
  const guest = await fleet.newGuest({ id });
  expectRefused(guest, await guest.apply(), 'InvalidClusterID', cause);
});

test('an accepted key cannot be swapped for another', async () => {
  const guest = await fleet.newGuest();
  const { authParams } = await guest.apply();
  const swapped = await guest.apply(
    await proofOf(guest.id, await newPrivateKey('Ed25519'), guest.nonce),
  );
  expect(swapped).toMatchObject({ state: 'Stalled', reason: 'KeyChanged' });
  expect(swapped.authParams).toEqual(authParams);
});

test('a nonce that one consumer has used is refused to another', async () => {
  const first = await fleet.newGuest();
  await first.apply();
  const second = await fleet.newGuest({ id: 'second', nonce: first.nonce });
  expectRefused(second, await second.apply(), 'NonceReused');
});

test('a Tenant that is removed without clean-up leaves a nonce that accepts only its key', async () => {
  const guest = await fleet.newGuest();
  expect((await guest.apply()).state).toBe('Ready');
  await fleet.provider.patch(tenants, guest.tenantKey, { metadata: { finalizers: null } });
  await fleet.provider.delete(tenants, guest.tenantKey);
  const status = await guest.apply(
    await proofOf(guest.id, await newPrivateKey('Ed25519'), guest.nonce),
  );
  expect([status.reason, status.authParams]).toEqual(['NonceReused', undefined]);
});

test('a deleted Tenant takes its rights and its nonce along, so its proof cannot be used again', async () => {
  const guest = await fleet.newGuest();
  const { authParams } = await guest.apply();
  expect(await guest.codeWith(authParams)).toBe(200);
  await fleet.provider.delete(tenants, guest.tenantKey);
  await fleet.settle();
  expect(fleet.tracesOf(guest.id)).toEqual([]);
  expectRefused(guest, await guest.apply(), 'NonceNotFound');
  expect(await guest.codeWith(authParams)).toBe(403);
});

test('two nonce Secrets for one consumer are ambiguous', async () => {
  const guest = await fleet.newGuest();
  const { metadata, data } = await fleet.provider.get(secrets, {
    namespace: guest.namespace,
    name: 'liqo-nonce',
  });
  await fleet.provider.create(secrets, { metadata: { ...metadata, name: 'other-nonce' }, data });
  expectRefused(guest, await guest.apply(), 'Ambiguous', 'delete all but one');
});

test('a Tenant outside its namespace is told so, and cannot take the rights of the real one', async () => {
  const guest = await fleet.newGuest();
  const { authParams } = await guest.apply();
  const stray = { namespace: 'default', name: guest.id };
  expect(await fleet.write(tenants, stray, guest.proof)).toMatchObject({
    state: 'Stalled',
    reason: 'WrongLabels',
    message: expect.stringContaining('liqo.io/tenant-namespace=true'),
  });
  await fleet.provider.patch(tenants, stray, {
    metadata: { finalizers: ['tenant.liqo.io/finalizer'] },
  });
  await fleet.write(tenants, stray, { ...guest.proof, tenantCondition: 'Drained' });
  await fleet.provider.delete(tenants, stray);
  await fleet.settle();
  expect(await fleet.provider.get(tenants, stray)).toBeUndefined();
  expect(await guest.codeWith(authParams)).toBe(200);
  expect(fleet.tracesOf(guest.id)).toContainEqual(expect.stringMatching(/^ClusterRoleBinding/));
});

test('TolerateNoHandshake needs no key and gives no credential, but its slices get theirs', async () => {
  const guest = await fleet.newGuest();
  const status = await guest.apply({
    authzPolicy: 'TolerateNoHandshake',
    publicKey: undefined,
    signature: undefined,
    csr: undefined,
  });
  expect([status.state, status.tenantNamespace, status.authParams]).toEqual([
    'Ready',
    guest.namespace,
    undefined,
  ]);
  expect(await fleet.provider.list(roleBindings, { namespace: guest.namespace })).toEqual([]);
  const slice = await guest.send(resourceSlices, 'pool', { csr: await guest.csrFor('pool') });
  expect(conditionsOf(slice)).toEqual({ Authentication: 'Accepted', Resources: 'Accepted' });
});

test('with trustedKeys only those keys get in, and a key that is removed loses its rights', async () => {
  const [known, stranger] = [await fleet.newGuest(), await fleet.newGuest({ id: 'stranger' })];
  await fleet.configure({ enabled: true, trustedKeys: [keyFingerprintOf(known.key)] });
  const { authParams } = await known.apply();
  expectRefused(stranger, await stranger.apply(), 'UntrustedKey', keyFingerprintOf(stranger.key));
  expect(await known.codeWith(authParams)).toBe(200);

  await fleet.configure({ enabled: true, trustedKeys: [] });
  expect(await fleet.statusOf(tenants, known.tenantKey)).toMatchObject({
    state: 'Stalled',
    reason: 'UntrustedKey',
  });
  expect(await known.codeWith(authParams)).toBe(403);
});

test('a credential that is edited in status is put back from the record', async () => {
  const guest = await fleet.newGuest();
  const { authParams } = await guest.apply();
  await fleet.provider.patch(
    tenants,
    guest.tenantKey,
    { status: { authParams: { signedCRT: 'AAAA' } } },
    'status',
  );
  await fleet.settle();
  expect((await fleet.statusOf(tenants, guest.tenantKey)).authParams).toEqual(authParams);
});

test('a provider that is not open to peers ignores a Tenant, unless that Tenant is drained', async () => {
  const guest = await fleet.newGuest();
  await fleet.configure({ enabled: false });
  expect(await guest.apply()).toEqual({});
  expect(await guest.apply({ tenantCondition: 'Drained' })).toMatchObject({ reason: 'Drained' });
});
