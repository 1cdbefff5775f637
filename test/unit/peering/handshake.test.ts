// A Peering from its creation to its deletion.
import { X509Certificate } from 'node:crypto';
import { Context } from '@temporalio/activity';
import { beforeEach, describe, expect, test } from 'vitest';
import { identities, renews, resourceSlices } from '../../../src/api/liqo.ts';
import { annotations } from '../../../src/api/names.ts';
import { peerings } from '../../../src/api/peering.ts';
import { secretData, secrets } from '../../../src/kube/builtin.ts';
import { newNonce } from '../../../src/peering/credentials/keys.ts';
import {
  conditionsOf,
  CONSUMER,
  CONTROL_PLANE,
  onConsumer,
  onProvider,
  PROVIDER,
  startFleet,
} from '../../support/peering/memory/fleet.ts';

const slices = [{ name: 'batch', resources: { cpu: 1 } }];
const SLICE = 'resourceslice-batch';
const PEERED = { state: 'Ready', reason: 'Peered' };
const TENANT_NAMESPACE = onProvider().namespace;
let fleet;

beforeEach(async () => {
  fleet = await startFleet();
});

const certificateOf = async (identity) =>
  new X509Certificate((await fleet.credentialsOf(identity)).cert);
const expiryOf = async (identity) => (await certificateOf(identity)).validToDate.getTime();
const controlPlaneCode = async () =>
  fleet.codeFor(await fleet.credentialsOf(CONTROL_PLANE), TENANT_NAMESPACE);

/** Here the Peering looks for the Tenant's deletion only once, so it needs its retry timer to finish. */
async function unpeerAndExpectNoTraces() {
  await fleet.unpeer();
  await fleet.advance(5000);
  expect(await fleet.hub.list(peerings)).toEqual([]);
  expect([
    fleet.tracesOf(PROVIDER, CONSUMER),
    fleet.tracesOf(CONSUMER),
    await fleet.ledger(),
  ]).toEqual([[], [], {}]);
}

test('a settled Peering wakes nothing', async () => {
  expect(await fleet.peer({ slices })).toMatchObject(PEERED);
  await fleet.advance(60_000);
  expect(fleet.passes).toEqual([]);
});

test('when every write of a handshake takes effect but its step fails, nothing is doubled', async () => {
  const failed = new Set();
  for (const name of [CONSUMER, PROVIDER]) {
    fleet.servers[name].onWrite = ({ method, path }) => {
      const write = `${Context.current().info.activityType} ${name} ${method} ${path}`;
      if (failed.has(write)) return;
      failed.add(write);
      throw new Error('the worker was killed');
    };
  }
  expect(await fleet.peer({ slices })).toMatchObject(PEERED);
  for (const write of [
    /^offerNonce core POST .*secrets$/,
    /^signOfferedNonce edge POST .*secrets$/,
    /^applyTenant .*tenants\/edge$/,
    /^bindTenant .*rolebindings/,
    /^issueTenantCredential core POST .*certificatesigningrequests$/,
    /^issueTenantCredential .*approval$/,
    /^issueTenantCredential .*liqo-remote-certificate$/,
    /^applyIdentity .*identities/,
    /^writeKubeconfig .*kubeconfig-controlplane/,
    /^applySlices edge .*resourceslices/,
    /^replicateSlice core .*resourceslices/,
    /^grantSlice .*resourcequotas/,
  ]) {
    expect([...failed]).toContainEqual(expect.stringMatching(write));
  }
  expect(fleet.tracesOf(PROVIDER, CONSUMER)).toEqual([
    `Identity ${CONTROL_PLANE}`,
    `Identity ${SLICE}`,
    `Renew ${CONTROL_PLANE}`,
    'ResourceSlice batch',
    `Secret kubeconfig-${CONTROL_PLANE}`,
    `Secret kubeconfig-${SLICE}`,
    'Secret liqo-signed-nonce',
  ]);
  expect(fleet.tracesOf(CONSUMER).filter((trace) => !trace.includes('Binding'))).toEqual([
    `Renew ${CONTROL_PLANE}`,
    'ResourceSlice batch',
    'Secret liqo-nonce',
    'Secret liqo-remote-certificate',
    'Secret liqo-remote-certificate-batch',
    `Tenant ${CONSUMER}`,
  ]);
  expect(Object.keys(await fleet.ledger())).toEqual([`${CONSUMER}.batch`]);
  expect(fleet.servers[PROVIDER].signed.size).toBe(2);

  for (const name of [CONSUMER, PROVIDER]) fleet.servers[name].onWrite = () => {};
  await unpeerAndExpectNoTraces();
});

test('a Peering waits for a Cluster that is not registered, and can be deleted', async () => {
  expect(await fleet.peer({ provider: 'nowhere' })).toMatchObject({
    state: 'NotReady',
    reason: 'ClusterUnavailable',
    message: expect.stringContaining('nowhere is not registered'),
  });
  await unpeerAndExpectNoTraces();
});

test('a Peering whose key is refused stalls, and its deletion removes the half-made handshake', async () => {
  await fleet.configure({ trustedKeys: [] });
  expect(await fleet.peer()).toMatchObject({ state: 'Stalled', reason: 'UntrustedKey' });
  await unpeerAndExpectNoTraces();
});

test('a second Peering of the same two clusters stalls, and deleting it takes nothing away', async () => {
  await fleet.peer();
  expect(await fleet.peer({}, 'again')).toMatchObject({ state: 'Stalled', reason: 'Duplicate' });
  await fleet.unpeer('again');
  expect(await fleet.hub.list(peerings)).toHaveLength(1);
  expect(await controlPlaneCode()).toBe(200);
});

test('where Ed25519 is refused the Peering suggests RSA, which then works in spite of leftovers', async () => {
  fleet.servers[PROVIDER].refusedKeyType = 'ed25519';
  expect(await fleet.peer()).toMatchObject({
    reason: 'CredentialNotWorking',
    message: expect.stringContaining('keyType RSA'),
  });
  const record = await fleet.provider.get(secrets, onProvider('liqo-remote-certificate'));
  await unpeerAndExpectNoTraces();

  const leave = (member, key, labels, data) =>
    member.create(secrets, { metadata: { ...key, labels }, data });
  const stale = secretData({ nonce: newNonce(), signedNonce: 'old' });
  const { name, labels } = record.metadata;
  await leave(fleet.provider, onProvider(name), labels, record.data);
  await leave(
    fleet.provider,
    onProvider('liqo-nonce'),
    { ...labels, 'liqo.io/nonce': 'true' },
    stale,
  );
  await leave(
    fleet.consumer,
    onConsumer('liqo-signed-nonce'),
    { 'liqo.io/remote-cluster-id': PROVIDER, 'liqo.io/signed-nonce': 'true' },
    stale,
  );

  expect(await fleet.peer({ keyType: 'RSA' })).toMatchObject(PEERED);
  expect((await certificateOf(CONTROL_PLANE)).publicKey.asymmetricKeyType).toBe('rsa');
  expect((await fleet.provider.get(secrets, onProvider('liqo-nonce'))).data.nonce).not.toBe(
    stale.nonce,
  );
  await unpeerAndExpectNoTraces();
});

describe('renewal', () => {
  const LIFETIME_MS = 3600_000;
  const spec = { slices, certificateLifetimeSeconds: LIFETIME_MS / 1000 };
  const expiries = async () => [await expiryOf(CONTROL_PLANE), await expiryOf(SLICE)];

  test('a signer that never issues is named, gets one request, and is waited for', async () => {
    fleet.servers[PROVIDER].isSigning = false;
    await fleet.peer(spec);
    await fleet.advance(5000);
    expect(await fleet.peeringReport()).toMatchObject({
      reason: 'AwaitingSigner',
      message: expect.stringContaining('is approved, but nothing signs it'),
    });
    expect(fleet.servers[PROVIDER].all('certificatesigningrequests')).toHaveLength(1);
    fleet.servers[PROVIDER].isSigning = true;
    await fleet.advance(5000);
    expect(await fleet.peeringReport()).toMatchObject(PEERED);
  });

  test('certificates are renewed at two thirds of their lifetime, and not before', async () => {
    await fleet.peer(spec);
    const before = await expiries();
    await fleet.advance((LIFETIME_MS * 2) / 3 - 1000);
    expect(await expiries()).toEqual(before);
    await fleet.advance(1000);
    expect(await expiries()).toEqual([Date.now() + LIFETIME_MS, Date.now() + LIFETIME_MS]);
  });

  test('a request on the Peering renews every credential once, and leaves no one-off Renew', async () => {
    await fleet.peer(spec);
    await fleet.advance(2000);
    await fleet.hub.patch(
      peerings,
      { name: 'main' },
      { metadata: { annotations: { [annotations.renew]: 'first' } } },
    );
    await fleet.settle();
    expect(await expiries()).toEqual([Date.now() + LIFETIME_MS, Date.now() + LIFETIME_MS]);
    expect(fleet.servers[PROVIDER].signed.size).toBe(4);
    expect((await fleet.consumer.list(renews)).map(({ metadata }) => metadata.name)).toEqual([
      CONTROL_PLANE,
    ]);
    const { status } = await fleet.hub.get(peerings, { name: 'main' });
    expect(Date.parse(status.expiresAt)).toBe(await expiryOf(CONTROL_PLANE));
    const { metadata } = await fleet.consumer.get(identities, onConsumer(CONTROL_PLANE));
    expect(metadata.annotations).not.toHaveProperty(['liqo.io/renew']);
  });

  test('after an outage that outlasts the certificates, both credentials work again', async () => {
    await fleet.peer(spec);
    const expired = await fleet.credentialsOf(CONTROL_PLANE);
    await fleet.advance(LIFETIME_MS * 2);
    expect(await fleet.codeFor(expired, TENANT_NAMESPACE)).toBe(401);
    expect(await controlPlaneCode()).toBe(200);
    const { namespace } = await fleet.sliceStatus('batch');
    expect(await fleet.codeFor(await fleet.credentialsOf(SLICE), namespace)).toBe(200);
  });

  test('while the signer is out, a working Identity stays and the status says that renewal is late', async () => {
    await fleet.peer(spec);
    await fleet.advance(2000);
    const before = await expiryOf(SLICE);
    fleet.servers[PROVIDER].isSigning = false;
    const { metadata } = await fleet.consumer.patch(identities, onConsumer(SLICE), {
      metadata: { annotations: { 'liqo.io/renew': 'true' } },
    });
    await fleet.settle();
    const copy = await fleet.statusOf(resourceSlices, onProvider('batch'));
    expect([copy.reason, conditionsOf(copy)]).toEqual([
      'RenewalDelayed',
      { Authentication: 'Accepted', Resources: 'Accepted' },
    ]);
    expect((await fleet.consumer.get(identities, metadata)).metadata.uid).toBe(metadata.uid);
    expect(await controlPlaneCode()).toBe(200);

    fleet.servers[PROVIDER].isSigning = true;
    await fleet.advance(5000);
    expect(await expiryOf(SLICE)).toBeGreaterThan(before);
  });
});
