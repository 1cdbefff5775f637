import { describe, expect, onTestFinished, test } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { configMaps, namespaces, secrets, services, toBase64 } from '../../../src/kube/builtin.ts';
import { sandboxRestart } from '../../../src/sandbox/sandbox.ts';
import {
  configMap,
  distribute,
  handOver,
  listOf,
  editDistribution,
  to,
  deleteDistribution,
  workflowOf,
} from '../../support/delivery/distributions.ts';
import {
  fetchEvents,
  eventually,
  folder,
  hub,
  keyOf,
  members,
  newNamespace,
  slipwayOk,
  temporal,
  unique,
  untilGone,
  untilRun,
  untilStatus,
  whileFrozen,
} from '../../support/sandbox/sandbox.ts';

const { 'member-1': one, 'member-2': two, 'member-3': three } = members;
const READY = { status: 'True', reason: 'ResourceReady' };
const untilReady = (distribution, more) =>
  untilStatus(distributions, distribution, { phase: 'Ready', ...more });

describe('delivery', () => {
  test('a cluster that joins later gets what was sent to all, and keeps it when it leaves', async () => {
    const { spec } = await hub.get(clusters, { name: 'member-3' });
    const rejoin = async () => {
      await hub.apply(clusters, { metadata: { name: 'member-3' }, spec });
      await hub.patch(clusters, { name: 'member-3' }, { status: { state: 'Approved' } }, 'status');
    };
    const leave = async () => {
      await hub.delete(clusters, { name: 'member-3' });
      await untilGone(hub, clusters, { name: 'member-3' });
    };
    onTestFinished(rejoin);
    await leave();
    const settings = await distribute(await newNamespace(), {
      resource: configMap(),
      targets: { all: true },
    });
    await untilReady(settings, { message: 'Delivered to 2 clusters' });

    await rejoin();
    await untilReady(settings, { conditions: { 'member-3': READY } });
    await leave();
    await untilReady(settings, { inventory: { clusters: ['member-1', 'member-2'] } });
    expect(await three.get(configMaps, keyOf(settings))).toBeDefined();
  });

  test('an edit removes the keys and objects that it drops, and keeps what others added', async () => {
    const namespace = await newNamespace();
    const secret = (stringData) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'login', labels: { tier: 'gold' } },
      stringData,
    });
    const bundle = await distribute(namespace, {
      resource: listOf(secret({ user: 'ada', old: 'x' }), configMap({}, { name: 'retired' })),
      targets: to('member-1'),
    });
    await untilReady(bundle);
    await one.patch(
      secrets,
      { namespace, name: 'login' },
      { metadata: { labels: { local: 'yes' } } },
    );

    await editDistribution(bundle, { resource: listOf(secret({ user: 'bob' })) });
    await untilReady(bundle, { inventory: { objects: [{ kind: 'Secret', name: 'login' }] } });
    const live = await one.get(secrets, { namespace, name: 'login' });
    expect(live.data).toEqual({ user: toBase64('bob') });
    expect(live.metadata.labels).toMatchObject({
      tier: 'gold',
      local: 'yes',
      'app.kubernetes.io/managed-by': 'rocket',
    });
    expect(await one.get(configMaps, { namespace, name: 'retired' })).toBeUndefined();
  });

  test('a CRD, an object of it and their Namespace arrive in order, with no field lost, and go if they may be pruned', async () => {
    const name = unique('widgets');
    const group = `${name}.example.com`;
    const schema = {
      openAPIV3Schema: {
        type: 'object',
        properties: { size: { type: 'string', enum: ['S', 'L'], default: 'S' } },
      },
    };
    const annotations = { 'slipway.dev/prune': 'true' };
    const from = [{ podSelector: { matchLabels: { role: 'friend' } } }];
    const resource = listOf(
      { apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name, namespace: name } },
      {
        apiVersion: 'networking.k8s.io/v1',
        kind: 'NetworkPolicy',
        metadata: { name, namespace: name },
        spec: { podSelector: {}, ingress: [{ from }] },
      },
      {
        apiVersion: 'apiextensions.k8s.io/v1',
        kind: 'CustomResourceDefinition',
        metadata: { name: `widgets.${group}`, annotations },
        spec: {
          group,
          scope: 'Namespaced',
          names: { kind: 'Widget', plural: 'widgets' },
          versions: [{ name: 'v1', served: true, storage: true, schema }],
        },
      },
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name, annotations } },
    );
    const bundle = await distribute('rocket-system', { resource, targets: to('member-1') });
    await untilReady(bundle);
    const read = async (index) =>
      one.get(await one.discover(resource.items[index]), { name, namespace: name });
    expect((await read(0)).size).toBe('S');
    expect((await read(1)).spec.ingress).toEqual([{ from }]);

    await deleteDistribution(bundle);
    expect(await one.get(namespaces, { name })).toBeUndefined();
  });

  test('a change of API version keeps the object', async () => {
    const scaler = (apiVersion) => ({
      apiVersion,
      kind: 'HorizontalPodAutoscaler',
      spec: {
        maxReplicas: 3,
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
      },
    });
    const scaling = await distribute(await newNamespace(), {
      resource: scaler('autoscaling/v1'),
      targets: to('member-1'),
    });
    const uid = async () =>
      (await one.get(await one.discover(scaler('autoscaling/v2')), keyOf(scaling))).metadata.uid;
    await untilReady(scaling);
    const before = await uid();
    await editDistribution(scaling, { resource: scaler('autoscaling/v2') });
    await untilReady(scaling);
    expect(await uid()).toBe(before);
  });

  test('what kubectl exported from one cluster can be delivered to another', async () => {
    const namespace = await newNamespace();
    await handOver(two, namespace);
    const exported = await two.create(services, {
      metadata: { namespace, name: 'web' },
      spec: { ports: [{ port: 80 }] },
    });
    await untilReady(await distribute(namespace, { resource: exported, targets: to('member-1') }));
    expect((await one.get(services, keyOf(exported))).spec.ports).toEqual(exported.spec.ports);
  });

  test('of many quick edits, the last one is what every member ends up with', async () => {
    const counter = await distribute(await newNamespace(), {
      resource: configMap({ n: '0' }),
      targets: { all: true },
    });
    for (let n = 1; n <= 40; n++) {
      await editDistribution(counter, { resource: configMap({ n: String(n) }) });
    }
    await untilReady(counter);
    for (const member of [one, two, three]) {
      expect((await member.get(configMaps, keyOf(counter))).data).toEqual({ n: '40' });
    }
  });

  test("neither Slipway's own writes nor a restart of the watcher wake a settled Distribution", async () => {
    const namespace = await newNamespace();
    async function settle() {
      const settings = await distribute(namespace, {
        resource: configMap(),
        targets: to('member-1'),
      });
      await untilReady(settings);
      return untilRun(workflowOf(settings), 'COMPLETED');
    }
    // A member's watch that lags behind the hub's costs a look, so any one of them may have had two.
    const runs = [await settle(), await settle(), await settle()];
    await sandboxRestart(folder, 'watcher');
    // Once a later object has been served, the watcher has been through the earlier ones.
    await settle();
    const wakings = runs.map(async ({ workflowId }) => {
      const { events } = await temporal.workflow.getHandle(workflowId).fetchHistory();
      const { count } = await temporal.workflow.count(`WorkflowId = '${workflowId}'`);
      const { originalExecutionRunId } = events[0].workflowExecutionStartedEventAttributes;
      return {
        runs: count,
        isSameRun: runs.some(({ runId }) => runId === originalExecutionRunId),
        signals: events.filter((event) => event.workflowExecutionSignaledEventAttributes).length,
      };
    });
    expect(await Promise.all(wakings)).toContainEqual({ runs: 1, isSameRun: true, signals: 1 });
  });
});

describe('holding back', () => {
  test('deletion in the middle of a long delivery leaves nothing', async () => {
    const namespace = await newNamespace();
    const items = Array.from({ length: 400 }, (_, index) =>
      configMap({}, { name: `part-${index}` }),
    );
    const bundle = await distribute(namespace, {
      resource: listOf(...items),
      targets: to('member-1'),
    });
    await eventually(async () =>
      expect(await one.get(configMaps, { namespace, name: 'part-300' })).toBeDefined(),
    );
    await deleteDistribution(bundle);
    expect(await one.list(configMaps, { namespace })).toEqual([]);
  });

  test('deletion waits until the copy is really gone', async () => {
    const settings = await distribute(await newNamespace(), {
      resource: configMap(),
      targets: to('member-1'),
    });
    await untilReady(settings);
    await one.patch(configMaps, keyOf(settings), {
      metadata: { finalizers: ['example.com/hold'] },
    });
    await hub.delete(distributions, keyOf(settings));
    await untilStatus(distributions, settings, {
      phase: 'Deleting',
      conditions: { 'member-1': { reason: 'Terminating' } },
    });
    await one.patch(configMaps, keyOf(settings), { metadata: { finalizers: [] } });
    await untilGone(hub, distributions, keyOf(settings));
  });
});

describe('ownership', () => {
  test("someone else's object is reported, and neither overwritten nor deleted", async () => {
    const namespace = await newNamespace();
    await handOver(two, namespace);
    const theirs = await two.create(configMaps, {
      metadata: { namespace, name: 'settings' },
      data: { by: 'hand' },
    });
    const send = () =>
      distribute(
        namespace,
        { resource: configMap(), targets: to('member-1', 'member-2') },
        { name: 'settings' },
      );
    const conflict = {
      phase: 'Stalled',
      conditions: { 'member-1': READY, 'member-2': { status: 'False', reason: 'NotOwned' } },
    };

    const first = await send();
    await untilStatus(distributions, first, conflict);
    await untilRun(workflowOf(first), 'FAILED');
    await deleteDistribution(first);
    expect((await two.get(configMaps, keyOf(theirs))).metadata.resourceVersion).toBe(
      theirs.metadata.resourceVersion,
    );

    const second = await send();
    await untilStatus(distributions, second, conflict);
    await two.delete(configMaps, keyOf(theirs));
    await slipwayOk('retry', 'distribution/settings', '-n', namespace);
    await untilReady(second);
  });

  test('an apply that must only create does not overwrite what appeared meanwhile', async () => {
    const metadata = { namespace: 'default', name: unique('race'), resourceVersion: '1' };
    await one.apply(configMaps, { metadata, data: { first: 'yes' } });
    await expect(
      one.apply(configMaps, { metadata, data: { second: 'yes' } }),
    ).rejects.toMatchObject({ code: 409 });
  });

  test('a renamed Distribution takes over once the old one is deleted', async () => {
    const namespace = await newNamespace();
    const send = (by) =>
      distribute(namespace, {
        resource: configMap({ by }, { name: 'shared' }),
        targets: to('member-1'),
      });
    const old = await send('old');
    await untilReady(old);
    const renamed = await send('new');
    await untilStatus(distributions, renamed, {
      conditions: {
        'member-1': { reason: 'NotOwned', message: expect.stringContaining(workflowOf(old)) },
      },
    });
    expect((await one.get(configMaps, { namespace, name: 'shared' })).data).toEqual({ by: 'old' });
    await deleteDistribution(old);
    await untilReady(renamed);
    expect((await one.get(configMaps, { namespace, name: 'shared' })).data).toEqual({ by: 'new' });
  });
});

describe('bad input', () => {
  test.each([
    [
      'has a field that its kind lacks',
      listOf({ ...configMap({}, { name: 'other' }), dtaa: {} }),
      'dtaa',
    ],
    [
      'is refused by the member',
      listOf(configMap({ 'no spaces': '' }, { name: 'other' })),
      'no spaces',
    ],
  ])('an edit that %s stalls, and the last good revision stays', async (_, resource, cause) => {
    const settings = await distribute(await newNamespace(), {
      resource: listOf(configMap()),
      targets: to('member-1'),
    });
    await untilReady(settings);
    await editDistribution(settings, { resource });
    await untilStatus(distributions, settings, {
      phase: 'Stalled',
      message: expect.stringContaining(cause),
    });
    expect(await one.get(configMaps, keyOf(settings))).toBeDefined();
  });
});

test('a dead member holds up nobody, shows as Unknown, and catches up when it returns', async () => {
  const namespace = await newNamespace();
  const send = (spec) =>
    distribute(namespace, { resource: configMap({ v: '1' }), targets: { all: true }, ...spec });
  const [edited, dropped, deleted, abandoned] = await Promise.all([
    send(),
    send(),
    send(),
    send({ deletionTimeoutSeconds: 3 }),
  ]);
  await Promise.all([edited, dropped, deleted, abandoned].map((each) => untilReady(each)));

  await whileFrozen('member-3', async () => {
    await editDistribution(edited, { resource: configMap({ v: '2' }) });
    await eventually(async () =>
      expect((await one.get(configMaps, keyOf(edited))).data).toEqual({ v: '2' }),
    );
    await editDistribution(edited, { resource: configMap({ v: '3' }) });
    await editDistribution(dropped, { targets: to('member-1') });
    await hub.delete(distributions, keyOf(deleted));
    await deleteDistribution(abandoned);
    expect(await fetchEvents(abandoned)).toContainEqual(
      expect.objectContaining({
        reason: 'LeftBehind',
        message: expect.stringContaining('member-3'),
      }),
    );

    await untilStatus(distributions, edited, {
      phase: 'NotReady',
      conditions: { 'member-1': READY, 'member-2': READY, 'member-3': { status: 'Unknown' } },
    });
    await untilRun(workflowOf(edited), 'COMPLETED');
    expect((await two.get(configMaps, keyOf(edited))).data).toEqual({ v: '3' });
    await untilReady(dropped, { conditions: { 'member-3': { reason: 'RemovalPending' } } });
    await untilStatus(distributions, deleted, {
      phase: 'Deleting',
      inventory: { clusters: ['member-3'] },
    });
  });

  await untilReady(edited);
  expect((await three.get(configMaps, keyOf(edited))).data).toEqual({ v: '3' });
  await untilGone(three, configMaps, keyOf(dropped));
  await untilGone(hub, distributions, keyOf(deleted));
  expect(await three.get(configMaps, keyOf(deleted))).toBeUndefined();
});

test('a member that was slow to answer is not called unreachable once it gives a reason', async () => {
  const namespace = await newNamespace();
  const send = () =>
    distribute(namespace, { resource: configMap({}, { name: 'shared' }), targets: to('member-3') });
  const saying = (reason) => ({ conditions: { 'member-3': { reason } } });
  const first = await send();
  await untilReady(first);
  const second = await whileFrozen('member-3', async () =>
    untilStatus(distributions, await send(), saying(expect.stringMatching(/Unreachable|Offline/))),
  );
  await untilStatus(distributions, second, saying('NotOwned'));
  await Promise.all([first, second].map((each) => deleteDistribution(each)));
});
