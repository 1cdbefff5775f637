import { afterAll, describe, expect, test } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import { distributions } from '../../../src/api/distribution.ts';
import {
  configMaps,
  crds,
  deployments,
  namespaced,
  namespaces,
  volumeClaims,
} from '../../../src/kube/builtin.ts';
import {
  createDelivery,
  createApplication,
  createDistribution,
  runDiff,
  on,
  removeDeliveries,
  web,
} from '../../support/delivery/deliveries.ts';
import { configMap, listOf, to } from '../../support/delivery/distributions.ts';
import {
  fetchEvents,
  eventually,
  hub,
  members,
  unique,
  untilGone,
  withCondition,
} from '../../support/sandbox/sandbox.ts';

afterAll(removeDeliveries);

const { 'member-1': one, 'member-2': two } = members;
const READY = { phase: 'Ready' };
const ADMIN = { namespace: 'slipway-system' };
const targets = to('member-1');

const claim = (metadata) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata,
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});

const version = (name, served, storage = served) => ({
  name,
  served,
  storage,
  schema: { openAPIV3Schema: { type: 'object' } },
});

const widgetsOf = (group, versions = [version('v1', true)]) => ({
  apiVersion: crds.apiVersion,
  kind: crds.kind,
  metadata: { name: `widgets.${group}` },
  spec: { group, scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions },
});

/** Differs if the object was made anew, or is being deleted. */
async function lifeOf(resource, key, member = one) {
  const { uid, deletionTimestamp } = (await member.get(resource, key)).metadata;
  return { uid, deletionTimestamp };
}

async function delivered(resource, options, spec) {
  const delivery = await createDistribution({ resource, targets, ...spec }, options);
  await delivery.until(READY);
  return delivery;
}

const untilEvent = (delivery, reason, text) =>
  eventually(async () =>
    expect(await fetchEvents(delivery)).toContainEqual(
      expect.objectContaining({ reason, message: expect.stringContaining(text) }),
    ),
  );

describe.concurrent('data', () => {
  test('outlives an edit and a deletion, is named when it is left, and can be taken back', async () => {
    const name = unique('data');
    const key = { namespace: name, name };
    const widgets = namespaced(`${name}.example.com/v1`, 'Widget');
    const kept = configMap({}, { ...key, annotations: { 'helm.sh/resource-policy': 'keep' } });
    const rest = configMap({}, { ...key, name: 'rest' });
    const whole = listOf(
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name } },
      widgetsOf(`${name}.example.com`),
      claim(key),
      kept,
      rest,
    );
    const delivery = await delivered(whole, ADMIN);
    await eventually(() => one.create(widgets, { metadata: key }));
    const lives = () =>
      Promise.all([namespaces, widgets, volumeClaims, configMaps].map((kind) => lifeOf(kind, key)));
    const before = await lives();

    const { stdout } = await runDiff(delivery, { resource: listOf(rest), targets });
    expect(stdout.match(/would be left in place/g)).toHaveLength(4);
    expect(stdout).not.toContain('would be deleted');
    await delivery.edit({ resource: listOf(rest) });
    const { status } = await delivery.until({
      ...READY,
      message: expect.stringMatching(/Left in place.*PersistentVolumeClaim/),
    });
    expect(status.released[0].objects.map(({ kind }) => kind)).toEqual([
      'Namespace',
      'CustomResourceDefinition',
      'PersistentVolumeClaim',
      'ConfigMap',
    ]);
    await untilEvent(delivery, 'Released', `Namespace ${name}`);

    await delivery.edit({ resource: whole });
    expect((await delivery.until(READY)).status.released).toBeUndefined();
    expect((await one.get(volumeClaims, key)).metadata.annotations).not.toHaveProperty([
      'slipway.dev/released-by',
    ]);
    await delivery.remove();
    await untilEvent(delivery, 'Removed', `Deleted ConfigMap ${name}/rest on member-1`);
    expect(await lives()).toEqual(before);
    await one.delete(crds, { name: `widgets.${name}.example.com` });
  });

  test("keeps a Namespace that may be pruned, if it is someone else's claim inside it", async () => {
    const name = unique('shared');
    const annotations = { 'slipway.dev/prune': 'true' };
    const delivery = await delivered(
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name, annotations } },
      ADMIN,
    );
    await one.create(volumeClaims, claim({ namespace: name, name: 'theirs' }));
    await delivery.remove();
    await untilEvent(delivery, 'Released', `holds PersistentVolumeClaim ${name}/theirs`);
    expect((await lifeOf(namespaces, { name })).deletionTimestamp).toBeUndefined();
  });

  test('and its workload pass from one Distribution to another as they are', async () => {
    const database = listOf(claim({ name: 'db' }), { ...web(), metadata: { name: 'db' } });
    const old = await delivered(listOf(configMap(), database));
    const { namespace } = old.key;
    const lives = () =>
      Promise.all(
        [volumeClaims, deployments].map((kind) => lifeOf(kind, { namespace, name: 'db' })),
      );
    const before = await lives();
    const successor = await createDistribution(
      { resource: database, targets, deploy: false },
      { namespace },
    );
    expect((await runDiff(old, { resource: configMap(), targets })).stdout).toContain(
      `Deployment ${namespace}/db would be handed over to ${successor.workflowId}`,
    );
    await old.edit({ resource: listOf(configMap()) });
    await untilEvent(old, 'HandedOver', successor.workflowId);
    await successor.edit({ deploy: true });
    await successor.until(READY);
    expect(await lives()).toEqual(before);
  });

  test('keeps an Application on its cluster, until it may move without it', async () => {
    const template = web();
    template.spec.template.spec.volumes = [
      { name: 'data', persistentVolumeClaim: { claimName: 'data' } },
    ];
    const app = await createApplication({ template, regions: ['west'] });
    await app.until(withCondition('Ready'));
    await app.edit({ regions: ['east'] });
    await app.until({
      clusters: ['member-2'],
      ...withCondition('Stalled', {
        reason: 'StaysWithData',
        message: expect.stringContaining('spec.placement.moveWithoutData'),
      }),
    });
    expect(await app.replicas()).toEqual([undefined, 1, undefined]);
    await app.edit({ placement: { moveWithoutData: true } });
    await untilGone(two, deployments, app.key);
  });
});

describe.concurrent('an object that was taken over', () => {
  test('outlasts the rollback of the revision that took it', async () => {
    const shared = configMap({}, { name: 'shared' });
    const old = await delivered(listOf(shared), {}, { keepOnDelete: true });
    const { namespace } = old.key;
    const before = await lifeOf(configMaps, { namespace, name: 'shared' });
    await old.remove();
    const staged = await delivered(listOf(configMap()), { namespace }, { rollout: {} });
    await staged.edit({
      resource: listOf(configMap(), shared, web('web:broken')),
      rollout: { progressDeadlineSeconds: 2 },
    });
    await staged.until({ reason: 'RolledBack', released: [{ objects: [{ name: 'shared' }] }] });
    expect(await lifeOf(configMaps, { namespace, name: 'shared' })).toEqual(before);
  });

  test('stays on its cluster when its Application is renamed', async () => {
    const template = { ...web(), metadata: { name: 'db' } };
    const old = await createApplication({ template, placement: { clusters: on('member-2') } });
    await old.until(withCondition('Ready'));
    const key = { ...old.key, name: 'db' };
    const before = await lifeOf(deployments, key, two);
    const weights = [{ clusters: on('member-1'), weight: 2 }];
    const placement = { spread: 'One', replicas: 'DivideByWeight', weights };
    const renamed = await createApplication({ template, placement }, { namespace: key.namespace });
    await renamed.until({ clusters: ['member-2'] });
    await old.remove();
    await renamed.until(withCondition('Ready'));
    expect(await lifeOf(deployments, key, two)).toEqual(before);
  });
});

describe.concurrent('a copy', () => {
  test('is still found and removed when its API version is retired', async ({ onTestFinished }) => {
    const group = `${unique('retired')}.example.com`;
    const serve = (...versions) => one.apply(crds, widgetsOf(group, versions));
    const [v1, v2] = ['v1', 'v2'].map((each) => namespaced(`${group}/${each}`, 'Widget'));
    const allow = (allowedKinds) =>
      hub.patch(clusters, { name: 'member-1' }, { spec: { allowedKinds } });
    await allow([`Widget.${group}`]);
    onTestFinished(() => allow(null));
    await serve(version('v1', true));
    const delivery = await delivered(
      listOf(configMap(), { apiVersion: v1.apiVersion, kind: 'Widget' }),
    );

    await serve(version('v1', false, true));
    await eventually(async () => expect(await one.versionsOf(group)).toEqual([]));
    await untilGone(one, v1, delivery.key);
    await delivery.edit({ resource: listOf(configMap()) });
    await delivery.until({
      reason: 'KindNotServed',
      message: expect.stringContaining('may still be there'),
    });

    await serve(version('v1', false), version('v2', true));
    await delivery.until(READY);
    await untilEvent(delivery, 'Removed', 'Deleted Widget');
    expect(await one.list(v2)).toEqual([]);
    await one.delete(crds, { name: `widgets.${group}` });
  });

  test('that is newer than a restored Distribution is left alone until a retry', async () => {
    const original = await delivered(configMap({ v: '1' }));
    const { spec, metadata } = await original.read();
    await original.edit({ resource: configMap({ v: '2' }) });
    await original.until(READY);
    await original.run('pause');
    await hub.delete(distributions, original.key);
    await hub.patch(distributions, original.key, { metadata: { finalizers: [] } });
    await untilGone(hub, distributions, original.key);

    const restored = await createDelivery(distributions, spec, metadata);
    await restored.until({ phase: 'Stalled', reason: 'NewerContent' });
    expect((await runDiff(restored, spec)).stdout).toMatch(
      /- +v: "2"\n +\+ +v: "1"\n(?!.*slipway.dev\/digest)/s,
    );
    await restored.run('retry');
    await eventually(async () =>
      expect((await one.get(configMaps, restored.key)).data).toEqual({ v: '1' }),
    );
  });
});
