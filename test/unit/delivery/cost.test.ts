// What a change costs, counted in requests to the members.
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { OBJECTS_AT_ONCE } from '../../../activities/delivery/sync/limits.ts';
import { ROCKET_NAMESPACE } from '../../../src/api/names.ts';
import { configMaps } from '../../../src/kube/builtin.ts';
import { ApiError, UnreachableError } from '../../../src/kube/errors.ts';
import { ADMIN, listOf, memoryFleet, to } from '../../support/delivery/memory-fleet.ts';
import { oneDelivery } from '../../support/delivery/whole-passes.ts';

const ID = 'team/web';
const ALL = { all: true };
const config = (name, value = 'a') => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data: { value },
});
const configs = (count, firstValue) =>
  Array.from({ length: count }, (_, index) => config(`c${index}`, index ? 'a' : firstValue));
const ONE = { resource: config('c0'), targets: ALL };

const fieldsOf = (value) =>
  typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [`f:${key}`, fieldsOf(inner)]))
    : {};

/** A fleet whose members keep managedFields for applies, and log each request as `member verb plural`. */
async function countedFleet(names) {
  const fleet = await memoryFleet(names);
  const log = [];
  for (const [name, member] of Object.entries(fleet.members)) {
    member.onRequest = async (request) => {
      const { method, path, query, body, contentType } = request;
      if (contentType?.includes('apply')) {
        const { labels = {}, annotations = {} } = body.metadata;
        const fieldsV1 = fieldsOf({ data: body.data ?? {}, metadata: { labels, annotations } });
        const managedFields = [{ manager: 'slipway', operation: 'Apply', fieldsV1 }];
        request.body = { ...body, metadata: { ...body.metadata, managedFields } };
      }
      const plural = /^\/api\/v1(?:\/namespaces\/[^/]+(?=\/))?\/([^/]+)/.exec(path)?.[1];
      const verb = method === 'GET' ? 'read' : 'write';
      log.push(`${name} ${query?.dryRun ? 'try' : verb} ${plural}`);
      await member.beforeAnswer?.(request);
    };
  }
  async function requestsOf(work) {
    log.length = 0;
    await work();
    return [...log];
  }
  const tamper = (name, object) =>
    fleet.members[name].client.replace(configMaps, {
      ...fleet.members[name].objects.get(`configmaps/team/${object}`),
      data: { value: 'theirs' },
    });
  const valuesOn = (name) => fleet.members[name].all('configmaps').map(({ data }) => data.value);
  return { ...fleet, requestsOf, tamper, valuesOn };
}

const membersIn = (requests) => [...new Set(requests.map((each) => each.split(' ')[0]))];
const writesIn = (requests) => requests.filter((each) => each.includes('write configmaps'));

describe('no other member gets a request', () => {
  test('when a cluster joins, or is added to the targets', async () => {
    const { deliver, pass, unregister, setCluster, requestsOf, read } = await countedFleet();
    await unregister('b');
    await deliver(ID, ONE);
    await setCluster('b');
    expect(membersIn(await requestsOf(() => pass(ID, [])))).toEqual(['b']);
    expect(read(ID).status.message).toBe('Delivered to 2 clusters');

    const named = (...names) =>
      deliver('team/named', { resource: config('n'), targets: to(...names) });
    await named('a');
    expect(membersIn(await requestsOf(() => named('a', 'b')))).toEqual(['b']);
    expect(membersIn(await requestsOf(() => named('b')))).toEqual(['a']);
  });

  test('when the pass for a cluster that joins is cut short', async () => {
    const { deliver, sync, pass, unregister, setCluster, requestsOf } = await countedFleet();
    await unregister('b');
    await deliver(ID, ONE);
    await setCluster('b');
    await sync(ID, []);
    expect(membersIn(await requestsOf(() => pass(ID, [])))).toEqual(['b']);
  });

  test('when an Application spreads to a cluster that joins', async () => {
    const fleet = await oneDelivery({ kind: 'Application', names: ['a', 'b', 'c'] });
    const join = (name) => fleet.setCluster(name, { region: 'east' });
    const status = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1 };
    const spec = { template: { spec: { containers: [{ name: 'web', image: 'web' }] } } };
    const asked = new Set();
    for (const [name, member] of Object.entries(fleet.members)) {
      member.onRequest = ({ body }) => {
        asked.add(name);
        if (body?.kind === 'Deployment') body.status = status;
      };
    }
    await join('a');
    await join('b');
    await fleet.deliver({
      template: { apiVersion: 'apps/v1', kind: 'Deployment', spec },
      placement: { spread: 'All' },
    });
    await join('c');
    asked.clear();
    await fleet.pass([]);
    expect([...asked]).toEqual(['c']);
  });

  test('when a cluster goes offline and returns, and what changed there meanwhile is put back', async () => {
    const { deliver, pass, setCluster, requestsOf, tamper, valuesOn } = await countedFleet();
    await deliver(ID, ONE);
    await setCluster('b', { state: 'Offline' });
    expect(await requestsOf(() => pass(ID, []))).toEqual([]);
    await tamper('b', 'c0');
    await setCluster('b');
    expect(membersIn(await requestsOf(() => pass(ID, [])))).toEqual(['b']);
    expect(valuesOn('b')).toEqual(['a']);
  });

  test('when an override changes what one cluster gets', async () => {
    const { deliver, requestsOf } = await countedFleet();
    await deliver(ID, ONE);
    const overrides = [{ clusters: { names: ['b'] }, patch: { data: { value: 'b' } } }];
    expect(membersIn(await requestsOf(() => deliver(ID, { ...ONE, overrides })))).toEqual(['b']);
  });

  test('even one that has refused the content, until someone asks for a retry', async () => {
    const { deliver, pass, annotate, setCluster, members, requestsOf } = await countedFleet();
    members.a.beforeAnswer = ({ body }) => {
      if (body?.kind === 'ConfigMap') throw new ApiError(400, { message: 'not today' });
    };
    const { message } = await deliver(ID, ONE);
    await setCluster('b', { state: 'Offline' });
    expect(await requestsOf(() => pass(ID, []))).toEqual([]);
    await setCluster('b');
    expect(await pass(ID, [])).toMatchObject({ phase: 'Stalled', message });
    members.a.beforeAnswer = undefined;
    await annotate(ID, { 'slipway.dev/retry': '1' });
    expect((await pass(ID, [])).phase).toBe('Ready');
  });

  test('even one whose drift is reported, which stays as it is', async () => {
    const { deliver, pass, setCluster, requestsOf, tamper } = await countedFleet();
    await deliver(ID, { ...ONE, driftPolicy: 'Report' });
    await tamper('a', 'c0');
    await pass(ID, ['a']);
    await setCluster('b', { state: 'Offline' });
    expect(await requestsOf(() => pass(ID, []))).toEqual([]);
    expect((await pass(ID, [])).conditions.a.reason).toBe('Drifted');
  });
});

describe('in a List of 500', () => {
  const list = (value) => ({ resource: listOf(...configs(500, value)), targets: ALL });

  test('one edit is one write, also for a worker that has just started', async () => {
    const { deliver, restartWorker, requestsOf, valuesOn } = await countedFleet(['a']);
    await deliver(ID, list('a'));
    expect(await requestsOf(() => deliver(ID, list('b')))).toEqual([
      'a read namespaces',
      'a write configmaps',
    ]);
    restartWorker();
    expect(await requestsOf(() => deliver(ID, list('c')))).toEqual([
      'a read namespaces',
      'a read configmaps',
      'a write configmaps',
    ]);
    expect(valuesOn('a').join('')).toBe(`c${'a'.repeat(499)}`);
  });

  test('one drifted object is one write, on its member alone', async () => {
    const { deliver, pass, requestsOf, tamper, valuesOn, events } = await countedFleet();
    await deliver(ID, list('a'));
    await tamper('b', 'c7');
    const requests = await requestsOf(() => pass(ID, ['b']));
    expect([membersIn(requests), writesIn(requests).length]).toEqual([['b'], 1]);
    expect(requests.length).toBeLessThanOrEqual(4);
    expect(valuesOn('b')).not.toContain('theirs');
    expect(events('DriftRepaired')).toEqual([expect.stringContaining('ConfigMap team/c7 was')]);
  });
});

test('an edit that reads no other object records what a full check would find', async () => {
  const { deliver, pass } = await countedFleet(['a']);
  const list = (...items) => ({ resource: listOf(...items), targets: ALL });
  await deliver(ID, list(config('kept'), config('edited'), config('dropped')));
  const { copies } = await deliver(ID, list(config('kept'), config('edited', 'b'), config('new')));
  expect((await pass(ID)).copies).toEqual(copies);
});

test('an edit keeps an unchanged object that the inventory also lists under a former namespace', async () => {
  const { deliver, setCluster, members } = await countedFleet();
  const volume = (namespace) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name: 'data', namespace },
  });
  const release = (namespace, value) =>
    deliver(`${ADMIN}/web`, {
      resource: listOf(volume(namespace), config('c0', value)),
      targets: ALL,
    });
  await release('before', 'a');
  // The former entry stays in the inventory until this cluster returns.
  await setCluster('b', { state: 'Offline' });
  await release('after', 'a');
  await release('after', 'b');
  expect(members.a.all('persistentvolumes')).toMatchObject([
    { metadata: { annotations: { 'slipway.dev/owner': `distribution/${ADMIN}/web` } } },
  ]);
});

describe('the first sync of a Distribution', () => {
  test("of an administrator's leaves its inputs as they are, so no second pass follows", async () => {
    const { deliver, setCluster, observed } = await countedFleet(['a']);
    await setCluster('a', { allowedNamespaces: [] });
    const { observedInputs } = await deliver(`${ADMIN}/web`, ONE);
    expect((await observed(`${ADMIN}/web`)).inputsDigest).toBe(observedInputs);
  });

  test('records a namespace that is not administrative, although it is by default', async () => {
    const { deliver } = await countedFleet(['a']);
    expect((await deliver(`${ROCKET_NAMESPACE}/web`, ONE)).isAdministrative).toBe(false);
  });
});

test('clusters with the same objects share an entry, however often their Clusters were edited', async () => {
  const { deliver, setCluster } = await countedFleet();
  await setCluster('b', { region: 'west' });
  expect((await deliver(ID, ONE)).copies).toMatchObject([{ clusters: ['a', 'b'] }]);
});

test('a retry checks every object, although nothing is known to have changed', async () => {
  const { deliver, pass, annotate, tamper, valuesOn } = await countedFleet(['a']);
  await deliver(ID, ONE);
  await tamper('a', 'c0');
  await annotate(ID, { 'slipway.dev/retry': '1' });
  await pass(ID, []);
  expect(valuesOn('a')).toEqual(['a']);
});

test.for([
  ['its content', { resource: config('c0', 'b') }],
  ['its targets', { targets: to('b') }],
])('an edit of %s that is cut short and then undone is undone in the member', async ([, edit]) => {
  const { deliver, edit: setSpec, sync, valuesOn } = await countedFleet();
  await deliver(ID, ONE);
  await setSpec(ID, { ...ONE, ...edit });
  await sync(ID, []);
  expect(valuesOn('a')).not.toEqual(['a']);
  await deliver(ID, ONE);
  expect(valuesOn('a')).toEqual(['a']);
});

test('objects of one rank are written side by side, within a bound, and after those they may need', async () => {
  const { deliver, members } = await countedFleet(['a']);
  const inFlight = [];
  const seen = [];
  members.a.beforeAnswer = async ({ method, query, body }) => {
    if (method === 'GET' || query?.dryRun) return;
    inFlight.push(body.kind);
    seen.push([...inFlight]);
    for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
    inFlight.pop();
  };
  const service = { apiVersion: 'v1', kind: 'Service' };
  await deliver(`${ADMIN}/web`, { resource: listOf(service, ...configs(30, 'a')), targets: ALL });
  expect(Math.max(...seen.map(({ length }) => length))).toBe(OBJECTS_AT_ONCE);
  expect(seen.at(-1)).toEqual(['Service']);
});

describe('a member that runs out of time in the first try', () => {
  /** The first try's deadline passes when the member is asked for its `limit`-th write. */
  function runOutOfTimeAt(member, limit) {
    const deadline = new AbortController();
    const timeout = vi.spyOn(AbortSignal, 'timeout').mockReturnValueOnce(deadline.signal);
    onTestFinished(() => timeout.mockRestore());
    let writes = 0;
    member.beforeAnswer = ({ query, body, signal }) => {
      if (body?.kind === 'ConfigMap' && !query?.dryRun && ++writes === limit) deadline.abort();
      if (signal?.aborted) throw new UnreachableError('a', 'no answer in time');
    };
  }

  test('is not Unreachable, goes on from where it stopped, and holds up no other team', async () => {
    const { deliver, retry, members, requestsOf, valuesOn } = await countedFleet(['a']);
    runOutOfTimeAt(members.a, 25);
    const status = await deliver(ID, { resource: listOf(...configs(40, 'a')), targets: ALL });
    expect(status).toMatchObject({
      phase: 'Progressing',
      conditions: { a: { reason: 'Delivering' } },
    });
    const missing = 40 - valuesOn('a').length;
    expect(missing).toBe(16);
    expect((await deliver('other/web', ONE)).phase).toBe('Ready');
    expect(writesIn(await requestsOf(() => retry(ID, 'a', 'Delivering')))).toHaveLength(missing);
  });

  test('is Unreachable once its retry gets no answer either', async () => {
    const { deliver, retry, members } = await countedFleet(['a']);
    runOutOfTimeAt(members.a, 1);
    expect((await deliver(ID, ONE)).conditions.a.reason).toBe('Delivering');
    members.a.beforeAnswer = () => {
      throw new UnreachableError('a', 'no answer in time');
    };
    expect(await retry(ID, 'a', 'Delivering')).toMatchObject({ reason: 'Unreachable' });
    await expect(retry(ID, 'a', 'Unreachable')).rejects.toThrow('cannot reach a');
  });
});
