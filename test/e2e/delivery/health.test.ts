// Health, pruning and restarts under a rollout, with real controllers.
import { afterAll, describe, expect, test } from 'vitest';
import {
  configMaps,
  crds,
  deployments,
  namespaced,
  storageClasses,
} from '../../../src/kube/builtin.ts';
import {
  createApplication,
  createDistribution,
  on,
  removeDeliveries,
  web,
} from '../../support/delivery/deliveries.ts';
import { configMap, listOf, to } from '../../support/delivery/distributions.ts';
import { eventually, members, unique } from '../../support/sandbox/sandbox.ts';

afterAll(removeDeliveries);

const first = members['member-1'];
const complete = (revision) => ({ phase: 'Ready', rollout: { revision, phase: 'Complete' } });
/** Set together with the bad change, so that a slow machine cannot fail a good one. */
const IMPATIENT = { progressDeadlineSeconds: 2 };

const release = (name, image, data) =>
  listOf(configMap(data, { name }), web(image, { envFrom: [{ configMapRef: { name } }] }));

describe.concurrent('under a rollout', () => {
  test('the old ConfigMap stays while the new Pod fails, and the rollback removes the new one', async () => {
    const shop = await createDistribution({
      resource: release('old', 'web:1'),
      targets: to('member-1'),
      rollout: {},
    });
    const configs = async () =>
      (
        await first.list(configMaps, {
          namespace: shop.key.namespace,
          labelSelector: 'slipway.dev/owner',
        })
      ).map(({ metadata }) => metadata.name);
    await shop.until(complete(1));
    await shop.edit({ resource: release('new', 'web:broken') });
    const { status } = await shop.until({
      message: expect.stringMatching(/Pod \S+ is in ImagePullBackOff \(last Event: .*web:broken/),
    });
    expect(await configs()).toEqual(['new', 'old']);
    expect(status.inventory.objects.map(({ name }) => name)).toContain('old');

    // The monitor's digest counts the unpruned object, so only a record that does too changes with it.
    await first.patch(configMaps, { ...shop.key, name: 'old' }, { data: { colour: 'red' } });
    await eventually(async () => {
      const { observed } = (await shop.read()).status.copies[0];
      expect([undefined, status.copies[0].observed]).not.toContain(observed);
    });

    await shop.run('rollout undo');
    await shop.until({ reason: 'RolledBack' });
    expect(await configs()).toEqual(['old']);
  });

  test('a changed ConfigMap restarts its workload, and adding the rollout does not', async () => {
    const shop = await createDistribution({
      resource: release('conf', 'web:1', { v: '1' }),
      targets: to('member-1'),
    });
    const template = async () => (await first.get(deployments, shop.key)).spec.template;
    await shop.until({ phase: 'Ready' });
    const original = await template();
    await shop.edit({ rollout: {} });
    await shop.until(complete(1));
    expect(await template()).toEqual(original);

    await shop.edit({ resource: release('conf', 'web:1', { v: '2' }) });
    await shop.until(complete(2));
    const restarted = await template();
    expect(restarted).not.toEqual(original);
    await shop.edit({ rollout: null });
    await shop.until({ phase: 'Ready' });
    expect(await template()).toEqual(restarted);
  });

  test('a target that is added later, and fails, stalls the rollout but gets no revision that it never had', async () => {
    const shop = await createDistribution({
      resource: web('web:1'),
      targets: to('member-1'),
      rollout: {},
    });
    await shop.until(complete(1));
    const patch = {
      spec: { template: { spec: { containers: [{ name: 'web', image: 'web:broken' }] } } },
    };
    await shop.edit({ overrides: [{ clusters: on('member-2'), patch }], resource: web('web:2') });
    await shop.until(complete(2));
    await shop.edit({ targets: to('member-1', 'member-2'), rollout: IMPATIENT });
    await shop.until({ phase: 'Stalled', reason: 'RolloutFailed', rollout: { stableRevision: 2 } });
    expect((await shop.images()).slice(0, 2)).toEqual(['web:2', 'web:broken']);
  });

  test('a claim that waits for its first Pod is healthy', async ({ onTestFinished }) => {
    const metadata = { name: unique('late') };
    await first.create(storageClasses, {
      metadata,
      provisioner: 'example.com/disk',
      volumeBindingMode: 'WaitForFirstConsumer',
    });
    onTestFinished(() => first.delete(storageClasses, metadata));
    const spec = {
      storageClassName: metadata.name,
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: '1Gi' } },
    };
    const resource = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', spec };
    const dumps = await createDistribution({ resource, targets: to('member-1'), rollout: {} });
    expect((await dumps.until(complete(1))).status.copies).toMatchObject([{ health: 'Healthy' }]);
  });

  test('a silent custom resource blocks its stage until a health check passes it, which opens no gate', async ({
    onTestFinished,
  }) => {
    const group = `${unique('health')}.example.com`;
    const widgets = namespaced(`${group}/v1`, 'Widget');
    const status = {
      type: 'object',
      properties: {
        phase: { type: 'string' },
        conditions: { type: 'array', items: { type: 'object' } },
      },
    };
    const schema = { openAPIV3Schema: { type: 'object', properties: { status } } };
    const { metadata } = await first.create(crds, {
      metadata: { name: `widgets.${group}` },
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: [
          { name: 'v1', served: true, storage: true, subresources: { status: {} }, schema },
        ],
      },
    });
    onTestFinished(() => first.delete(crds, metadata));
    await eventually(async () => expect(await first.discover(widgets)).toBeDefined());

    const { apiVersion, kind } = widgets;
    const key = { namespace: 'default', name: 'one' };
    const stages = [
      { name: 'canary', clusters: on('member-1') },
      { name: 'fleet', requireApproval: true },
    ];
    const operator = await createDistribution(
      {
        resource: { apiVersion, kind, metadata: key },
        targets: to('member-1', 'member-2'),
        rollout: { stages, ...IMPATIENT },
      },
      { namespace: 'slipway-system' },
    );
    await operator.until({
      reason: 'Blocked',
      message: expect.stringContaining('spec.healthChecks'),
    });

    const healthChecks = [
      { apiVersion, kind, current: "has(status.phase) && status.phase == 'Up'" },
    ];
    await operator.edit({ healthChecks, rollout: { progressDeadlineSeconds: 600 } });
    await operator.until({
      message: expect.stringContaining('does not meet spec.healthChecks[0]'),
    });
    await first.patch(widgets, key, { status: { phase: 'Up' } }, 'status');
    const waiting = await operator.until({ reason: 'AwaitingApproval' });
    expect(waiting.status.rollout).toMatchObject({ revision: 1, passed: ['canary'] });
  });
});

test.concurrent('an Application says why its Pod fails', async () => {
  const api = await createApplication({ template: web('web:broken') });
  const { status } = await api.until({
    copies: [{ message: expect.stringContaining('last Event') }],
  });
  expect(status.copies[0].message).toMatch(/Pod \S+ is in ImagePullBackOff/);
});
