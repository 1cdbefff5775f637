// spec.dependsOn and spec.targets.selector, with real controllers and the real watcher.
import { afterAll, describe, expect, test } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import { deployments, events, namespaced } from '../../../src/kube/builtin.ts';
import {
  createDistribution,
  on,
  removeDeliveries,
  web,
} from '../../support/delivery/deliveries.ts';
import { listOf, to } from '../../support/delivery/distributions.ts';
import {
  eventually,
  hub,
  members,
  newNamespace,
  unique,
  untilGone,
} from '../../support/sandbox/sandbox.ts';
import { teamFor } from '../../support/sources/access.ts';
import { startHelmRepository } from '../../support/sources/servers.ts';
import { webChart } from '../../support/sources/web-chart.ts';

afterAll(removeDeliveries);

const TWO = { selector: on('member-1', 'member-2') };
const ON_DB = [{ name: 'db' }];
const READY = { phase: 'Ready' };
const waiting = (text) => ({
  reason: 'AwaitingDependency',
  message: expect.stringContaining(text),
});
const brokenOn = (name) => [{ clusters: on(name), patch: { spec: web('db:broken').spec } }];
const imagesOf = async (delivery) => (await delivery.images()).slice(0, 2);

/** Creates Distributions in a namespace of their own. */
async function creator(defaults) {
  const namespace = await newNamespace();
  return (name, spec) =>
    createDistribution(
      { resource: web(`${name}:1`), targets: TWO, ...defaults, ...spec },
      { namespace, name },
    );
}

describe.concurrent('a dependent', () => {
  test('that is applied first follows its dependency cluster by cluster, and is removed before it', async () => {
    const create = await creator();
    const app = await create('app', { dependsOn: ON_DB });
    await app.until(waiting('Distribution db, which does not exist'));
    const db = await create('db', { overrides: brokenOn('member-2') });
    await app.until({
      ...waiting('member-2: New content waits for Distribution db, whose current revision'),
      conditions: { 'member-1': { status: 'True' } },
    });
    expect(await imagesOf(app)).toEqual(['app:1', undefined]);
    await db.edit({ overrides: null });
    await app.until(READY);

    // The finalizer keeps the dependent's copy on one member for as long as the test needs.
    const setFinalizers = (finalizers) =>
      members['member-2'].patch(deployments, app.key, { metadata: { finalizers } });
    await setFinalizers(['example.com/test']);
    await hub.delete(distributions, db.key);
    await db.until({ message: expect.stringContaining('because Distribution app depends on') });
    expect(await imagesOf(db)).toEqual(['db:1', 'db:1']);
    await hub.delete(distributions, app.key);
    await db.until({ message: expect.stringContaining('member-2: The copies stay until') });
    await eventually(async () => expect(await imagesOf(db)).toEqual([undefined, 'db:1']));
    await setFinalizers(null);
    await untilGone(hub, distributions, db.key);
    expect(await imagesOf(db)).toEqual([undefined, undefined]);
  });

  test('holds its stage without failing, is repaired meanwhile, and is rolled back without waiting', async () => {
    const create = await creator();
    const db = await create('db');
    const stages = [{ name: 'canary', clusters: on('member-1') }];
    const app = await create('app', { dependsOn: ON_DB, rollout: { stages } });
    await app.until({ ...READY, rollout: { phase: 'Complete' } });

    await db.edit({ overrides: brokenOn('member-2') });
    await app.edit({ resource: web('app:2') });
    const { status } = await app.until({
      ...waiting('stage (rest): member-2: New content waits for Distribution db'),
      rollout: { phase: 'Progressing', passed: ['canary'] },
    });
    expect(status.copies.at(-1)).toMatchObject({ clusters: ['member-2'], revision: 1 });
    expect(status.copies.at(-1).unhealthySince).toBeUndefined();
    await members['member-2'].delete(deployments, app.key);
    await eventually(async () => expect(await imagesOf(app)).toEqual(['app:2', 'app:1']));

    await db.edit({ overrides: null, resource: web('db:broken') });
    await app.run('rollout undo');
    await app.until({ reason: 'RolledBack' });
    expect(await imagesOf(app)).toEqual(['app:1', 'app:1']);
  });

  test('waits while the revision of its dependency is rolled back', async () => {
    const create = await creator({ targets: to('member-1') });
    const db = await create('db', { rollout: {} });
    await db.until({ ...READY, rollout: { phase: 'Complete' } });
    await db.edit({ resource: web('db:broken'), rollout: { progressDeadlineSeconds: 1 } });
    const app = await create('app', { dependsOn: ON_DB });
    await db.until({ reason: 'RolledBack' });
    await app.until(waiting('whose current revision was rolled back'));
    expect(await imagesOf(app)).toEqual([undefined, undefined]);
    await db.edit({ resource: web('db:2'), rollout: { progressDeadlineSeconds: 600 } });
    await app.until(READY);
  });

  test('that stays keeps the copies of a deleted dependency running, and an Event says so', async () => {
    const create = await creator({ targets: to('member-1') });
    const db = await create('db', { deletionTimeoutSeconds: 1 });
    const app = await create('app', { dependsOn: ON_DB });
    await app.until(READY);
    await db.remove();
    const found = await hub.list(events, {
      namespace: db.key.namespace,
      fieldSelector: 'reason=LeftBehind',
    });
    expect(found).toMatchObject([{ message: expect.stringContaining('Distribution app depends') }]);
    expect(await imagesOf(db)).toEqual(['db:1', undefined]);
    await app.until(READY);
  });

  test('in a cycle stalls with its name until any member is edited, and can be deleted', async () => {
    const create = await creator({ targets: to('member-1') });
    const stalled = (cycle) => ({
      phase: 'Stalled',
      reason: 'DependencyCycle',
      message: expect.stringContaining(cycle),
    });
    const app = await create('app', { dependsOn: ON_DB, rollout: {} });
    const db = await create('db', { dependsOn: [{ name: 'app' }] });
    await app.until(stalled('app -> db -> app'));
    await db.until(stalled('db -> app -> db'));
    await db.edit({ dependsOn: null });
    await app.until(READY);

    await db.edit({ dependsOn: [{ name: 'app' }] });
    await app.until(stalled('app -> db -> app'));
    await Promise.all([db.remove(), app.remove()]);
    expect([await imagesOf(db), await imagesOf(app)].flat()).toEqual(Array(4).fill(undefined));
  });
});

test('a chart is rendered only once its dependency is healthy, and so sees the APIs of that revision', async () => {
  const group = `${unique('toys')}.example.com`;
  const crd = (kind) => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${kind.toLowerCase()}s.${group}`, labels: { 'slipway.dev/prune': 'true' } },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural: `${kind.toLowerCase()}s` },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object' } },
        },
      ],
    },
  });
  const template = `{{- range list "Kite" "Yoyo" }}
{{- if $.Capabilities.APIVersions.Has (printf "${group}/v1/%s" .) }}
---
{ apiVersion: ${group}/v1, kind: {{ . }}, metadata: { name: toy } }
{{- end }}
{{- end }}`;
  await using charts = await startHelmRepository();
  for (const version of ['1.0.0', '2.0.0']) {
    await charts.publish(webChart(version, { 'templates/toys.yaml': template }));
  }
  const targetNamespace = unique('toys');
  const create = (name, spec) =>
    createDistribution(
      { targets: to('member-1'), targetNamespace, ...spec },
      { namespace: SYSTEM_NAMESPACE, name: `${targetNamespace}-${name}` },
    );
  const toy = (kind) =>
    members['member-1'].get(namespaced(`${group}/v1`, kind), {
      namespace: targetNamespace,
      name: 'toy',
    });

  const app = await create('app', {
    source: { helm: { repo: charts.url, chart: 'web', version: '1.0.0' } },
    dependsOn: [{ name: `${targetNamespace}-operator` }],
  });
  await app.until({ ...waiting('which does not exist'), source: { version: '1.0.0' } });
  const operator = await create('operator', { resource: listOf(crd('Kite'), web('operator:1')) });
  await app.until(READY);
  expect(await toy('Kite')).toBeDefined();

  await operator.edit({ resource: listOf(crd('Kite'), web('operator:broken')) });
  await app.edit({ source: { helm: { version: '2.0.0' } } });
  await app.until({ ...waiting('is not healthy'), source: { version: '2.0.0' } });
  await operator.edit({ resource: listOf(crd('Kite'), crd('Yoyo'), web('operator:2')) });
  await app.until(READY);
  expect(await toy('Yoyo')).toBeDefined();
});

test('a new version of the source of a dependency is waited for, although its spec is the same', async () => {
  await using charts = await startHelmRepository();
  await charts.publish(webChart('1.0.0'));
  const options = { namespace: await teamFor(charts.url) };
  const targets = to('member-1');
  const db = await createDistribution(
    { targets, source: { helm: { repo: charts.url, chart: 'web' } } },
    { ...options, name: 'db' },
  );
  const app = await createDistribution(
    { targets, resource: web('app:1'), dependsOn: ON_DB },
    options,
  );
  await app.until(READY);

  const values = 'replicas: 1\npullPolicy: IfNotPresent\nimage: db:broken\n';
  await charts.publish(webChart('2.0.0', { 'values.yaml': values }));
  await db.run('retry');
  await app.edit({ resource: web('app:2') });
  await db.until({ source: { version: '2.0.0' }, copies: [{ health: 'Progressing' }] });
  await app.until(waiting('is not healthy'));
  expect(await imagesOf(app)).toEqual(['app:1', undefined]);
});

test('the hub refuses a selector beside other targets', async () => {
  const create = await creator();
  for (const others of [{ all: true }, to('member-1')]) {
    await expect(create('app', { targets: { ...TWO, ...others } })).rejects.toThrow(
      'selector cannot be combined',
    );
  }
});
