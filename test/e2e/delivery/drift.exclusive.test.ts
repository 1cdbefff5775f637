import { afterAll, describe, expect, test } from 'vitest';
import { reclaimOwned } from '../../../activities/delivery/objects/apply.ts';
import {
  configMaps,
  deployments,
  namespaced,
  namespaces,
  secrets,
  serviceAccounts,
  services,
} from '../../../src/kube/builtin.ts';
import { wake } from '../../../temporal/signals.ts';
import {
  createDistribution,
  runDiff,
  removeDeliveries,
  web,
} from '../../support/delivery/deliveries.ts';
import { configMap, listOf, to } from '../../support/delivery/distributions.ts';
import { placesWith } from '../../support/sandbox/leaks.ts';
import {
  fetchEvents,
  eventually,
  folder,
  hub,
  members,
  temporal,
  unique,
  untilGone,
  untilRun,
} from '../../support/sandbox/sandbox.ts';

afterAll(removeDeliveries);

const one = members['member-1'];
const jobs = namespaced('batch/v1', 'Job');
const READY = { phase: 'Ready' };

async function delivered(resource, spec, options) {
  const delivery = await createDistribution(
    { resource, targets: to('member-1'), ...spec },
    options,
  );
  await delivery.until(READY);
  return delivery;
}

/** Makes it sync its members again, and returns when it has. Unlike a retry, this overwrites nothing. */
async function afterAnotherSync({ key, workflowId }) {
  const { runId } = await untilRun(workflowId, 'COMPLETED');
  await wake(temporal, { kind: 'Distribution', ...key }, Object.keys(members));
  await eventually(async () =>
    expect((await untilRun(workflowId, 'COMPLETED')).runId).not.toBe(runId),
  );
}

describe.concurrent('drift', () => {
  test("an edit and a deletion in a member are put back, and others' additions stay", async () => {
    const delivery = await delivered(listOf(configMap({ a: '1' }), web()));
    const { key } = delivery;
    await one.patch(configMaps, key, { data: { a: 'edited', theirs: 'kept' } });
    await eventually(async () =>
      expect((await one.get(configMaps, key)).data).toEqual({ a: '1', theirs: 'kept' }),
    );
    await one.patch(deployments, key, { spec: { replicas: 3 } }, 'scale');
    await delivery.untilReplicas(1, undefined, undefined);
    await one.delete(deployments, key);
    await delivery.untilReplicas(1, undefined, undefined);
    await eventually(async () =>
      expect(await fetchEvents(delivery)).toContainEqual(
        expect.objectContaining({
          reason: 'DriftRepaired',
          message: expect.stringMatching(/ConfigMap .* on member-1/),
        }),
      ),
    );
  });

  test('an edited port is put back, though it clashes with the original', async () => {
    const { key } = await delivered({
      apiVersion: 'v1',
      kind: 'Service',
      spec: { ports: [{ name: 'web', port: 80 }] },
    });
    const { clusterIP } = (
      await one.patch(services, key, {
        spec: { externalIPs: ['192.0.2.1'], ports: [{ name: 'web', port: 81 }] },
      })
    ).spec;
    await eventually(async () =>
      expect((await one.get(services, key)).spec).toMatchObject({
        clusterIP,
        externalIPs: ['192.0.2.1'],
        ports: [{ port: 80 }],
      }),
    );
  });

  test("a write of Slipway's own that lands late is noticed and put right", async () => {
    const delivery = await delivered(configMap({ a: '1' }));
    const { labels, annotations } = (await one.get(configMaps, delivery.key)).metadata;
    await delivery.edit({ resource: configMap({ a: '2' }) });
    await delivery.until(READY);
    await one.apply(configMaps, configMap({ a: '1' }, { ...delivery.key, labels, annotations }));
    await eventually(async () =>
      expect((await one.get(configMaps, delivery.key)).data).toEqual({ a: '2' }),
    );
  });

  test('a repair that fails does not show as Ready', async () => {
    const delivery = await delivered(configMap({ a: '1' }));
    // Someone else's key keeps the ConfigMap from being replaced.
    const data = { a: 'edited', theirs: 'kept' };
    await one.patch(configMaps, delivery.key, { data, immutable: true });
    await delivery.until({
      phase: 'Stalled',
      conditions: { 'member-1': { status: 'False', reason: 'ResourceRefused' } },
    });
  });

  test('by choice it is only reported, until it is undone or a retry overwrites it', async () => {
    const delivery = await delivered(configMap({ a: '1' }), { driftPolicy: 'Report' });
    const setTo = (a) => one.patch(configMaps, delivery.key, { data: { a } });
    const DRIFTED = { phase: 'NotReady', conditions: { 'member-1': { reason: 'Drifted' } } };
    await setTo('edited');
    await delivery.until(DRIFTED);
    expect((await one.get(configMaps, delivery.key)).data.a).toBe('edited');
    await setTo('1');
    await delivery.until(READY);
    await one.delete(configMaps, delivery.key);
    await delivery.until(DRIFTED);
    await delivery.run('retry');
    await delivery.until(READY);
    expect((await one.get(configMaps, delivery.key)).data.a).toBe('1');
  });

  test('taking fields back overwrites no edit and undoes no deletion that came after the read', async () => {
    const key = { namespace: 'default', name: unique('reclaimed') };
    const object = configMap({ a: '1' }, key);
    const reclaim = (live) => reclaimOwned(one, { id: 'distribution/a/b' }, object, live);
    const seen = await one.create(configMaps, object);
    const edited = await one.patch(configMaps, key, { data: { a: 'edited' } });
    await expect(reclaim(seen)).rejects.toMatchObject({ code: 409 });
    await one.delete(configMaps, key);
    await expect(reclaim(edited)).rejects.toMatchObject({ code: 409 });
    expect(await one.get(configMaps, key)).toBeUndefined();
  });

  test.each(['Repair', 'Report'])(
    'nulls, defaults, quantities and stringData are no drift, and cause no write (%s)',
    async (driftPolicy) => {
      const workload = web('web:1', {
        resources: { requests: { cpu: '0.01', memory: '1024Ki' } },
        env: null,
      });
      workload.spec.template.metadata.creationTimestamp = null;
      const delivery = await delivered(
        listOf(workload, { apiVersion: 'v1', kind: 'Secret', stringData: { a: 'b' } }),
        { driftPolicy },
      );
      await eventually(async () =>
        expect((await one.get(deployments, delivery.key)).status.availableReplicas).toBe(1),
      );
      const stamps = async () => [
        (await delivery.read()).metadata.resourceVersion,
        (await one.get(secrets, delivery.key)).metadata.resourceVersion,
        (await one.get(deployments, delivery.key)).metadata.managedFields.find(
          ({ manager }) => manager === 'slipway',
        ),
      ];
      const before = await stamps();
      await afterAnotherSync(delivery);
      expect(await stamps()).toEqual(before);
      const reasons = (await fetchEvents(delivery)).map(({ reason }) => reason);
      // A first try that was slow is no drift.
      expect(reasons.filter((reason) => reason !== 'Unreachable')).toEqual(['Delivered']);
    },
  );

  test('replicas belong to an autoscaler that targets the workload', async () => {
    const scaler = {
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      spec: {
        maxReplicas: 5,
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'scaled' },
      },
    };
    const delivery = await delivered(listOf(web('web:1'), scaler), {}, { name: 'scaled' });
    await one.patch(deployments, delivery.key, { spec: { replicas: 2 } }, 'scale');
    await delivery.edit({ resource: listOf(web('web:2'), scaler) });
    await delivery.until(READY);
    await afterAnotherSync(delivery);
    expect(
      await delivery.onMembers(({ spec }) => [
        spec.replicas,
        spec.template.spec.containers[0].image,
      ]),
    ).toContainEqual([2, 'web:2']);
  });

  test('a finished Job that is cleaned away does not run again until it changes', async () => {
    const job = (image) => ({
      apiVersion: 'batch/v1',
      kind: 'Job',
      spec: {
        template: { spec: { restartPolicy: 'Never', containers: [{ name: 'work', image }] } },
      },
    });
    const delivery = await delivered(listOf(job('work:1'), configMap({ v: '1' })));
    await delivery.until({ copies: [{ runs: [expect.stringContaining('Succeeded')] }] });
    await one.delete(jobs, delivery.key);
    await delivery.edit({ resource: listOf(job('work:1'), configMap({ v: '2' })) });
    await delivery.until(READY);
    await afterAnotherSync(delivery);
    expect(await one.get(jobs, delivery.key)).toBeUndefined();

    const brief = job('work:2');
    brief.spec.ttlSecondsAfterFinished = 0;
    await delivery.edit({ resource: listOf(brief) });
    await delivery.until({
      ...READY,
      copies: [{ runs: Array(2).fill(expect.stringContaining('Succeeded')) }],
    });
    await untilGone(one, jobs, delivery.key);
    await delivery.run('retry');
    await afterAnotherSync(delivery);
    expect(await one.get(jobs, delivery.key)).toBeUndefined();
  });

  test('a Job that fails and is gone at once is known to have failed, and only a retry runs it again', async () => {
    const template = {
      spec: { restartPolicy: 'Never', containers: [{ name: 'work', image: 'work:broken' }] },
    };
    const job = {
      apiVersion: 'batch/v1',
      kind: 'Job',
      spec: { template, activeDeadlineSeconds: 1, ttlSecondsAfterFinished: 0 },
    };
    const delivery = await delivered(job);
    const failures = (times) => ({
      copies: [{ runs: Array(times).fill(expect.stringContaining('Failed')) }],
    });
    await delivery.until(failures(1));
    await untilGone(one, jobs, delivery.key);
    await delivery.edit({ keepOnDelete: false });
    await delivery.until(failures(1));
    expect(await one.get(jobs, delivery.key)).toBeUndefined();
    await delivery.run('retry');
    await delivery.until(failures(2));
  });

  test('a ServiceAccount keeps the secrets that its member gave it, and loses those that we drop', async () => {
    const account = (...names) => ({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      imagePullSecrets: names.map((name) => ({ name })),
    });
    const delivery = await delivered(account('old'));
    await one.patch(serviceAccounts, delivery.key, {
      secrets: [{ name: 'minted' }],
      ...account('old', 'theirs'),
    });
    await delivery.edit({ resource: account('new') });
    await delivery.until(READY);
    expect(await one.get(serviceAccounts, delivery.key)).toMatchObject({
      secrets: [{ name: 'minted' }],
      ...account('theirs', 'new'),
    });
  });
});

describe.concurrent('ownership', () => {
  test('keepOnDelete leaves what is still there as unowned, and a successor in its namespace takes it', async () => {
    const resource = (by) =>
      listOf(configMap({ by, [by]: 'only' }, { name: 'kept' }), configMap({}, { name: 'gone' }));
    const old = await delivered(resource('old'), { keepOnDelete: true, driftPolicy: 'Report' });
    const { namespace } = old.key;
    const kept = () => one.get(configMaps, { namespace, name: 'kept' });
    await one.delete(configMaps, { namespace, name: 'gone' });
    await old.remove();
    const { metadata } = await kept();
    expect([metadata.labels, metadata.annotations]).toEqual([
      undefined,
      { 'slipway.dev/released-by': old.workflowId },
    ]);

    const successor = await createDistribution(
      { resource: resource('new'), targets: to('member-1') },
      { namespace },
    );
    await successor.until(READY);
    expect(await kept()).toMatchObject({ metadata: { uid: metadata.uid } });
    expect((await kept()).data).toEqual({ by: 'new', new: 'only' });
  });

  test('adoption takes from an owner that is gone, but not from a living one, and no team delivers a LimitRange over its own', async () => {
    const living = await delivered(configMap({}, { name: 'taken' }));
    const { namespace } = living.key;
    const annotations = { 'slipway.dev/owner': `distribution/${namespace}/deleted-long-ago` };
    await one.create(configMaps, { metadata: { namespace, name: 'orphan', annotations } });
    const limits = {
      apiVersion: 'v1',
      kind: 'LimitRange',
      metadata: { namespace, name: 'limits' },
      spec: { limits: [] },
    };
    await one.applyManifest(limits);
    const adopt = (resource) =>
      createDistribution({ resource, targets: to('member-1'), adoptExisting: true }, { namespace });
    await (await adopt(configMap({}, { name: 'orphan' }))).until(READY);
    await (await adopt(limits)).until({ phase: 'Stalled', reason: 'NotAllowed' });
    const thief = await adopt(configMap({}, { name: 'taken' }));
    await thief.until({ reason: 'NotOwned', message: expect.stringContaining(living.workflowId) });
    await thief.remove();
  });
});

describe.concurrent('slipway diff', () => {
  test('shows what would change on each cluster, hides the values of Secrets, and writes nothing', async () => {
    const login = (password) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      stringData: { user: 'ada', password },
    });
    const spec = {
      resource: listOf(web('web:1'), login('first-secret'), configMap()),
      targets: to('member-1', 'member-2'),
    };
    const delivery = await delivered(spec.resource, spec);
    const stamps = async () => [
      (await delivery.read()).metadata.resourceVersion,
      await delivery.images(),
      await members['member-3'].get(namespaces, { name: delivery.key.namespace }),
    ];
    const before = await stamps();
    expect(await runDiff(delivery, spec)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('on member-1, member-2\n  no change'),
    });

    const { status, stdout } = await runDiff(delivery, {
      resource: listOf(web('web:2'), login('second-secret')),
      targets: to('member-1', 'member-3'),
    });
    expect(status).toBe(1);
    const [changed, dropped, added] = stdout.split(/^Distribution/m).slice(1);
    expect(changed).toMatch(
      /on member-1\n.*- +password: "\*\*\* \(before\)".* user: "\*\*\*".*- +- image: web:1\n +\+ +- image: web:2.*ConfigMap \S+ would be deleted/s,
    );
    expect(dropped.match(/would be deleted/g)).toHaveLength(3);
    expect(added.match(/would be created/g)).toHaveLength(2);
    for (const secret of ['first-secret', 'second-secret']) {
      expect(placesWith(new Map([['diff', stdout]]), secret)).toEqual([]);
    }
    expect(await stamps()).toEqual(before);
    expect(await runDiff(delivery, { ...spec, targets: to('member-9') })).toMatchObject({
      status: 2,
      stdout: expect.stringContaining('no Cluster named member-9'),
    });
  });
});

test('a listing of Clusters that fails is not read as an empty fleet', async () => {
  const delivery = await delivered(configMap({ v: '1' }), { targets: { all: true } });
  const roles = await hub.discover({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
  });
  const role = await hub.get(roles, { name: 'slipway' });
  const setRules = (rules) =>
    hub.apply(roles, { metadata: { name: 'slipway', labels: role.metadata.labels }, rules });
  const logged = folder.read('logs/worker.log').length;
  await setRules(
    role.rules.map((rule) =>
      rule.resources.includes('clusters')
        ? { ...rule, verbs: rule.verbs.filter((verb) => verb !== 'list') }
        : rule,
    ),
  );
  try {
    await eventually(async () => {
      await wake(temporal, { kind: 'Distribution', ...delivery.key });
      expect(folder.read('logs/worker.log').slice(logged)).toContain('cannot list resource');
    });
    for (const member of Object.values(members)) {
      expect(await member.get(configMaps, delivery.key)).toBeDefined();
    }
  } finally {
    await setRules(role.rules);
  }
  await untilRun(delivery.workflowId, 'COMPLETED');
  await delivery.until({ ...READY, message: 'Delivered to 3 clusters' });
});
