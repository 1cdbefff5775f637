// Which changes wake the workflows of a settled Peering, and which do not.
import { beforeEach, expect, test } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import { identities, renews, resourceSlices, tenants } from '../../../src/api/liqo.ts';
import { peerings } from '../../../src/api/peering.ts';
import { namespaces, secretData, secrets } from '../../../src/kube/builtin.ts';
import { newNonce } from '../../../src/peering/credentials/keys.ts';
import { findNonceDrift } from '../../../src/peering/peers/nonce-drift.ts';
import { readTenantInputs } from '../../../src/peering/tenants/inputs.ts';
import {
  CONSUMER,
  CONTROL_PLANE,
  onConsumer,
  onProvider,
  PROVIDER,
  startFleet,
} from '../../support/peering/memory/fleet.ts';

const PEERING = 'peering/main';
const TENANT = 'tenant/core/liqo-tenant-edge/edge';
const SLICE_COPY = 'resourceslice/core/liqo-tenant-edge/batch';
const SLICE = 'resourceslice/edge/liqo-tenant-core/batch';
const IDENTITY = 'identity/edge/liqo-tenant-core/controlplane-core';
const SLICE_IDENTITY = 'identity/edge/liqo-tenant-core/resourceslice-batch';
const RENEW = 'renew/edge/liqo-tenant-core/controlplane-core';
const RENEW_COPY = 'renew/core/liqo-tenant-edge/controlplane-core';
const NOTE = { metadata: { annotations: { 'example.com/note': 'hello' } } };
let fleet;

beforeEach(async () => {
  fleet = await startFleet();
});

const patchProviderStatus = (status) =>
  fleet.hub.patch(clusters, { name: PROVIDER }, { status }, 'status');

test('each change wakes exactly the workflows that depend on it', async () => {
  await fleet.peer({ slices: [{ name: 'batch', resources: { cpu: 1 } }] });
  const { hub, consumer, provider } = fleet;
  const changes = [
    [
      'a heartbeat of the provider',
      () => patchProviderStatus({ lastKeepAliveTime: '2031-01-01T00:00:00Z' }),
      [],
    ],
    ['an annotation on the Tenant', () => provider.patch(tenants, onProvider(CONSUMER), NOTE), []],
    [
      'an annotation on the nonce',
      () => provider.patch(secrets, onProvider('liqo-nonce'), NOTE),
      [],
    ],
    ['an annotation on the Peering', () => hub.patch(peerings, { name: 'main' }, NOTE), []],
    [
      "other wording in a Ready slice's message",
      () =>
        provider.patch(resourceSlices, onProvider('batch'), { status: { message: 'x' } }, 'status'),
      [],
    ],
    [
      'more allocatable CPU',
      () => patchProviderStatus({ allocatable: { cpu: '200' } }),
      [SLICE_COPY],
    ],
    [
      "an edit of a slice's kubeconfig",
      () =>
        consumer.patch(secrets, onConsumer('kubeconfig-resourceslice-batch'), {
          data: secretData({ kubeconfig: 'slice-edge' }),
        }),
      [PEERING, SLICE_IDENTITY],
    ],
    [
      "the loss of a slice's Identity",
      () => consumer.delete(identities, onConsumer('resourceslice-batch')),
      [PEERING, SLICE, SLICE_IDENTITY],
    ],
    [
      'the loss of the copy of a Renew',
      () => provider.delete(renews, onProvider(CONTROL_PLANE)),
      [RENEW, RENEW_COPY, IDENTITY],
    ],
    [
      'a new version of the private key',
      () => consumer.patch(secrets, { namespace: 'liqo', name: 'authentication-keys' }, NOTE),
      [IDENTITY, SLICE_IDENTITY],
    ],
    [
      'another nonce',
      () =>
        provider.patch(secrets, onProvider('liqo-nonce'), {
          data: secretData({ nonce: newNonce() }),
        }),
      [PEERING, TENANT],
    ],
    ['the provider going offline', () => patchProviderStatus({ state: 'Offline' }), [PEERING]],
  ];
  for (const [description, change, woken] of changes) {
    await change();
    await fleet.settle();
    expect(new Set(fleet.passes), description).toEqual(new Set(woken));
  }
});

test("a Tenant's inputs do not depend on the order of lists, and hold neither the nonce nor the credential", async () => {
  await fleet.configure({ enabled: true });
  const guest = await fleet.newGuest();
  const { authParams } = await guest.apply();
  const { metadata } = await fleet.provider.get(namespaces, { name: guest.namespace });
  await fleet.provider.create(namespaces, {
    metadata: { name: 'another', labels: metadata.labels },
  });
  const nonce = await fleet.provider.get(secrets, {
    namespace: guest.namespace,
    name: 'liqo-nonce',
  });
  await fleet.provider.create(secrets, { metadata: { ...nonce.metadata, name: 'another' } });

  const tenant = await fleet.provider.get(tenants, guest.tenantKey);
  const read = () =>
    readTenantInputs(tenant, fleet.hub, { cluster: PROVIDER, reader: fleet.provider });
  const inputs = await read();
  const { memory } = fleet.servers[PROVIDER];
  memory.objects = new Map([...memory.objects].toReversed());
  expect(await read()).toEqual(inputs);
  expect(inputs.tenantNamespaces).toEqual(['another', guest.namespace]);
  for (const secret of [guest.nonce, authParams.signedCRT]) {
    expect(JSON.stringify(inputs)).not.toContain(secret);
  }
});

test('an empty nonce Secret wakes an open Cluster until it is filled, but only in its tenant namespace', async () => {
  await fleet.configure({ enabled: true });
  const guest = await fleet.newGuest();
  const key = { namespace: guest.namespace, name: 'liqo-nonce' };
  const drift = async () =>
    findNonceDrift(await fleet.hub.get(clusters, { name: PROVIDER }), {
      hub: fleet.hub,
      member: () => fleet.provider,
    });
  const { labels } = (await fleet.provider.get(secrets, key)).metadata;
  await fleet.provider.create(secrets, { metadata: { ...key, namespace: 'default', labels } });
  expect(await drift()).toBeUndefined();

  await fleet.provider.patch(secrets, key, { data: null });
  expect(await drift()).toBeDefined();
  await fleet.configure({ enabled: true });
  expect(await drift()).toBeUndefined();
});
