// A Distribution puts objects on members, and keeps them as its spec says.
import { afterEach, expect, test } from 'vitest';
import { distributions } from '../../src/api/distribution.ts';
import {
  configMaps,
  deployments,
  secrets,
  toBase64,
  volumeClaims,
} from '../../src/kube/builtin.ts';
import { createDistribution, on, removeDeliveries, web } from '../support/delivery/deliveries.ts';
import { configMap, handOver, listOf, to } from '../support/delivery/distributions.ts';
import { fetchRecordedTexts, placesWith } from '../support/sandbox/leaks.ts';
import {
  fetchEvents,
  eventually,
  hub,
  members,
  newNamespace,
  unique,
  untilGone,
  untilRun,
} from '../support/sandbox/sandbox.ts';

const { 'member-1': one, 'member-2': two } = members;
const BOTH = to('member-1', 'member-2');
const DELIVERED = { status: 'True', reason: 'ResourceReady' };

afterEach(removeDeliveries);

async function deliver(resource, spec) {
  const distribution = await createDistribution({ resource, targets: BOTH, ...spec });
  await distribution.until({ phase: 'Ready' });
  return distribution;
}

const dataOn = async (member, { key }) => (await member.get(configMaps, key))?.data;

test('a Deployment reaches its members, runs, and goes with its Distribution', async () => {
  const shop = await deliver(web('shop:1'));
  await shop.until({
    workflowId: shop.workflowId,
    conditions: { 'member-1': DELIVERED, 'member-2': DELIVERED },
  });
  // Ready means that the copies are applied. Their Pods start afterwards.
  await eventually(async () =>
    expect(await shop.onMembers(({ status }) => status.availableReplicas)).toEqual([1, 1]),
  );
  const { typedSearchAttributes } = await untilRun(shop.workflowId, 'COMPLETED');
  expect(typedSearchAttributes.get({ name: 'SlipwayName', type: 'KEYWORD' })).toBe(shop.key.name);

  await shop.remove();
  expect(await shop.images()).toEqual([undefined, undefined]);
});

test('an edit reaches every member, with the override that is meant for one of them', async () => {
  const settings = await deliver(configMap({ colour: 'green' }));
  await settings.edit({
    resource: configMap({ colour: 'red' }),
    overrides: [{ clusters: on('member-2'), patch: { data: { language: 'fr' } } }],
  });
  await settings.until({ phase: 'Ready' });
  expect(await dataOn(one, settings)).toEqual({ colour: 'red' });
  expect(await dataOn(two, settings)).toEqual({ colour: 'red', language: 'fr' });
});

test('an object or a member that is dropped from the spec is pruned', async () => {
  const bundle = await deliver(listOf(configMap(), configMap({}, { name: 'retired' })));
  const retired = { ...bundle.key, name: 'retired' };
  expect(await one.get(configMaps, retired)).toBeDefined();

  await bundle.edit({ resource: listOf(configMap()), targets: to('member-1') });
  await bundle.until({ phase: 'Ready', inventory: { clusters: ['member-1'] } });
  expect(await one.get(configMaps, retired)).toBeUndefined();
  expect(await dataOn(one, bundle)).toBeDefined();
  expect(await two.list(configMaps, { namespace: bundle.key.namespace })).toEqual([]);
});

test('a volume claim outlives the deletion of its Distribution', async () => {
  const volumeClaim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  };
  const database = await deliver(listOf(volumeClaim, configMap()));
  await database.remove();
  expect(await dataOn(one, database)).toBeUndefined();
  expect((await one.get(volumeClaims, database.key)).metadata.deletionTimestamp).toBeUndefined();
});

test('drift in a member is repaired, and what others added stays', async () => {
  const bundle = await deliver(listOf(configMap({ a: '1' }), web()));
  await one.patch(configMaps, bundle.key, { data: { a: 'edited', theirs: 'kept' } });
  await eventually(async () =>
    expect(await dataOn(one, bundle)).toEqual({ a: '1', theirs: 'kept' }),
  );
  await two.delete(deployments, bundle.key);
  await bundle.untilReplicas(1, 1);
  await eventually(async () =>
    expect((await fetchEvents(bundle)).map(({ reason }) => reason)).toContain('DriftRepaired'),
  );
});

test("someone else's object stalls the delivery, and a retry goes on once it is out of the way", async () => {
  const key = { namespace: await newNamespace(), name: 'settings' };
  await handOver(two, key.namespace);
  await two.create(configMaps, { metadata: key, data: { by: 'hand' } });

  const resource = configMap({ by: 'slipway' });
  const settings = await createDistribution({ resource, targets: BOTH }, key);
  await settings.until({
    phase: 'Stalled',
    conditions: { 'member-1': DELIVERED, 'member-2': { status: 'False', reason: 'NotOwned' } },
  });
  await untilRun(settings.workflowId, 'FAILED');
  expect(await dataOn(two, settings)).toEqual({ by: 'hand' });

  await two.delete(configMaps, key);
  await settings.run('retry');
  await settings.until({ phase: 'Ready' });
  expect(await dataOn(two, settings)).toEqual({ by: 'slipway' });
});

test('a pause holds even a deletion, until it is resumed', async () => {
  const settings = await deliver(configMap());
  await settings.run('pause');
  await hub.delete(distributions, settings.key);
  await settings.until({ phase: 'Paused' });
  expect(await dataOn(one, settings)).toBeDefined();

  await settings.run('resume');
  await untilGone(hub, distributions, settings.key);
  expect(await dataOn(one, settings)).toBeUndefined();
});

test('a Secret is delivered, and its value is in no history, log or Event', async () => {
  const password = unique('a-password-that-must-never-be-seen');
  const login = await deliver({ apiVersion: 'v1', kind: 'Secret', stringData: { password } });
  expect((await one.get(secrets, login.key)).data).toEqual({ password: toBase64(password) });

  await eventually(async () => {
    const recorded = await fetchRecordedTexts(`WorkflowId = '${login.workflowId}'`);
    expect(placesWith(recorded, login.key.name)).toContainEqual(
      expect.stringContaining(login.workflowId),
    );
    expect(placesWith(recorded, password)).toEqual([]);
  });
});
