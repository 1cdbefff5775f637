import { describe, expect, test } from 'vitest';
import { cycleThrough, fetchAllDependencies } from '../../../src/delivery/dependencies/graph.ts';
import { distributionLifecycle } from '../../../src/delivery/lifecycles/distribution/lifecycle.ts';
import { clusterProgressOf } from '../../../src/delivery/rollouts/cluster-progress.ts';
import { awaitingDependency, DELIVERED } from '../../../src/delivery/sync/sync-result.ts';
import { configMaps, deployments } from '../../../src/kube/builtin.ts';
import { observe } from '../../../src/runtime/observation.ts';
import { nextWave } from '../../../src/runtime/stages/waves.ts';
import { memoryFleet, to } from '../../support/delivery/memory-fleet.ts';
import { deliveryOn } from '../../support/delivery/whole-passes.ts';

const ALL = { all: true };
const on = (...names) => names.map((name) => ({ name }));
const dbSpec = (image = 'db:1', more = {}) => ({
  targets: ALL,
  resource: {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    spec: { replicas: 1, template: { spec: { containers: [{ name: 'db', image }] } } },
  },
  ...more,
});
const webSpec = (value = '1', more = {}) => ({
  targets: ALL,
  dependsOn: on('db'),
  resource: { apiVersion: 'v1', kind: 'ConfigMap', data: { value } },
  ...more,
});

/** The Distributions db and web on the clusters a and b. */
async function twoDistributions() {
  const fleet = await memoryFleet(['a', 'b']);
  const [db, web] = ['db', 'web'].map((name) => deliveryOn(fleet, name));
  // An apply leaves a Deployment's status alone, as on a real server.
  for (const member of Object.values(fleet.members)) {
    member.onRequest = (request) => {
      if (request.body?.kind !== 'Deployment') return;
      request.body = { ...request.body, status: member.objects.get('deployments/team/db')?.status };
    };
  }
  const everywhere = (key) => ['a', 'b'].map((name) => fleet.members[name].objects.get(key));
  return {
    fleet,
    db,
    web,
    values: () => everywhere('configmaps/team/web').map((live) => live?.data.value),
    hasDb: () => everywhere('deployments/team/db').map((live) => live !== undefined),
    /** Whether the watcher would wake its workflow. */
    isDue: async ({ read }) => {
      const { inputsDigest } = await observe(distributionLifecycle, read(), fleet.hub.client);
      return inputsDigest !== read().status.observedInputs;
    },
    /** Plays the Deployment's controller, and then the pass that the copy monitor asks for. */
    setDbReplicas: async (count, ...clusters) => {
      for (const name of clusters) {
        const { client, objects } = fleet.members[name];
        const status = {
          observedGeneration: objects.get('deployments/team/db').metadata.generation,
          replicas: 1,
          updatedReplicas: 1,
          readyReplicas: count,
          availableReplicas: count,
        };
        await client.patch(deployments, db.key, { status }, 'status');
      }
      await db.pass();
    },
  };
}

/** Both are Ready on both clusters. */
async function installed() {
  const world = await twoDistributions();
  await world.web.deliver(webSpec());
  await world.db.edit(dbSpec());
  await world.web.pass();
  await world.db.pass();
  await world.setDbReplicas(1, 'a', 'b');
  await world.web.pass();
  expect(world.values()).toEqual(['1', '1']);
  return world;
}

const waitingFor = (text) => ({
  phase: 'Progressing',
  reason: 'AwaitingDependency',
  message: expect.stringContaining(`waits for Distribution db, ${text}`),
});

describe('a dependent', () => {
  test('waits for a dependency to exist, and then for its health on each cluster', async () => {
    const { db, web, values, isDue, setDbReplicas } = await twoDistributions();
    await web.deliver(webSpec());
    expect(web.read().status).toMatchObject(waitingFor('which does not exist'));

    await db.deliver(dbSpec());
    expect(db.read().status.phase).toBe('Ready');
    expect(await isDue(web)).toBe(true);
    await web.pass();
    expect(web.read().status).toMatchObject(waitingFor('whose current revision is not healthy'));

    expect(await isDue(db)).toBe(true);
    await setDbReplicas(0, 'a', 'b');
    expect(await isDue(web)).toBe(false);
    await setDbReplicas(1, 'a');
    expect(await isDue(web)).toBe(true);
    await web.pass([]);
    expect(values()).toEqual(['1', undefined]);
    expect(web.read().status.conditions).toMatchObject({
      a: { status: 'True' },
      b: { status: 'False', reason: 'AwaitingDependency' },
    });
    expect(await isDue(web)).toBe(false);
  });

  test.for([
    ['an edit that it has not seen', ({ db }) => db.edit(dbSpec('db:2')), 'whose current'],
    ['an edit that is not healthy yet', ({ db }) => db.deliver(dbSpec('db:2')), 'whose current'],
    ['a retry that it has not seen', ({ db }) => db.retry(), 'whose current'],
    ['a changed cluster', ({ fleet }) => fleet.setCluster('a', { region: 'x' }), 'whose current'],
    [
      'an invalid edit',
      async ({ db }) => {
        await db.deliver(dbSpec('', { resource: {} }));
        // The workflow adds the problem to the report on the last valid spec.
        await db.patch({ status: { phase: 'Stalled' } }, 'status');
      },
      'whose spec or',
    ],
    [
      'a source that fails',
      ({ db }) => db.patch({ status: { source: { problem: { reason: 'X' } } } }, 'status'),
      'whose spec or',
    ],
    ['a deletion', ({ db }) => db.remove(), 'which is being deleted'],
  ])("does not trust the dependency's Ready after %s", async ([, change, text]) => {
    const world = await installed();
    await change(world);
    await world.web.deliver(webSpec('2'));
    expect(world.web.read().status).toMatchObject(waitingFor(text));
    expect(world.values()).toEqual(['1', '1']);
  });

  test('names a dependency that does not target the cluster', async () => {
    const { db, web, values, setDbReplicas } = await twoDistributions();
    await db.edit(dbSpec('db:1', { targets: to('a') }));
    await web.deliver(webSpec());
    await db.pass();
    await setDbReplicas(1, 'a');
    await web.pass();
    expect(web.read().status).toMatchObject(waitingFor('which does not target this cluster'));
    expect(values()).toEqual(['1', undefined]);
  });

  test('that has its content is neither woken by trouble of the dependency, nor kept from repairs', async () => {
    const { fleet, db, web, values, isDue, setDbReplicas } = await installed();
    await setDbReplicas(0, 'a', 'b');
    await db.deliver(dbSpec('db:2'));
    expect(await isDue(web)).toBe(false);

    await fleet.members.a.client.delete(configMaps, web.key);
    await web.deliver(webSpec('1', { deletionTimeoutSeconds: 10 }));
    await web.pass(['a']);
    expect(web.read().status.phase).toBe('Ready');
    expect(values()).toEqual(['1', '1']);
  });

  test('that drops the dependency, or is deleted, leaves it as if it had never had a dependent', async () => {
    const { db, web } = await installed();
    expect(db.read().status).toMatchObject({
      dependents: ['web'],
      copies: [{ health: 'Healthy' }],
    });
    await web.deliver(webSpec('1', { dependsOn: [] }));
    await db.pass();
    expect(db.read().status.dependents).toBeUndefined();
    expect(db.read().status.copies[0].health).toBeUndefined();

    await web.deliver(webSpec());
    expect(db.read().status.dependents).toEqual(['web']);
    await web.remove();
    await web.pass();
    expect(db.read().status.dependents).toBeUndefined();
  });

  test('enters itself again in a dependency that has lost its status', async () => {
    const { db, web, isDue } = await installed();
    await db.patch({ status: { dependents: null } }, 'status');
    expect(await isDue(web)).toBe(true);
    await web.pass();
    expect(db.read().status.dependents).toEqual(['web']);
  });
});

test('the inputs of a Distribution read no other, unless it has dependencies or leaves a cluster', async () => {
  const { fleet, db } = await installed();
  const alone = deliveryOn(fleet, 'alone');
  await alone.deliver(webSpec('1', { dependsOn: undefined }));
  for (const { read } of [alone, db]) {
    const requests = await db.hubRequestsOf(() =>
      observe(distributionLifecycle, read(), fleet.hub.client),
    );
    expect(requests.filter((each) => each.includes('distributions'))).toEqual([]);
  }
});

describe("a dependency's copies", () => {
  test('stay on a former target until the dependent has left it', async () => {
    const { db, web, hasDb, isDue } = await installed();
    await db.deliver(dbSpec('db:1', { targets: to('a') }));
    expect(db.read().status).toMatchObject({
      message: expect.stringContaining('b: The copies stay because Distribution web depends on'),
      conditions: { b: { reason: 'StillNeeded' } },
    });
    await web.edit(webSpec('1', { targets: to('a') }));
    await db.pass();
    expect(db.read().status.conditions.b.reason).toBe('AwaitingDependent');
    expect(hasDb()).toEqual([true, true]);

    await web.pass();
    expect(await isDue(db)).toBe(true);
    await db.pass();
    expect(hasDb()).toEqual([true, false]);
  });

  test('are released at once with keepOnDelete', async () => {
    const { db } = await installed();
    await db.deliver(dbSpec('db:1', { targets: to('a'), keepOnDelete: true }));
    expect(db.read().status.conditions.b.reason).toBe('ResourceKept');
  });
});

describe('a cycle', () => {
  test.for([
    [{ a: ['a'] }, ['a', 'a']],
    [{ a: ['b'], b: ['c', 'missing'], c: ['a'] }, ['a', 'b', 'c', 'a']],
    [{ a: ['b', 'c'], b: ['c'], c: ['a'] }, ['a', 'c', 'a']],
    [{ a: ['b', 'c'], b: ['d'], c: ['d'], d: [] }, undefined],
    [{ a: ['b'], b: ['c'], c: ['b'] }, undefined],
  ])('in %j through a is %j', async ([edges, expected]) => {
    const get = async (_kind, { name }) =>
      edges[name] && { metadata: { name }, spec: { dependsOn: on(...edges[name]) } };
    const reached = await fetchAllDependencies({ get }, await get(undefined, { name: 'a' }));
    expect(cycleThrough('a', reached)).toEqual(expected);
  });

  test('delivers and removes nothing, and is over for both once either is edited', async () => {
    const { db, web, values, hasDb, isDue } = await installed();
    await db.edit(dbSpec('db:1', { dependsOn: on('web'), targets: to('a') }));
    expect((await db.pass()).ordering.cycle).toBe('db -> web -> db');
    expect(await isDue(web)).toBe(true);
    expect((await web.deliver(webSpec('2'))).ordering.cycle).toBe('web -> db -> web');
    await db.pass();
    expect([values(), hasDb()]).toEqual([
      ['1', '1'],
      [true, true],
    ]);

    await web.edit(webSpec('2', { dependsOn: [] }));
    expect(await isDue(db)).toBe(true);
    expect((await db.pass()).ordering.cycle).toBeUndefined();
  });

  test('does not hold up a deletion', async () => {
    const { db, hasDb } = await installed();
    await db.deliver(dbSpec('db:1', { dependsOn: on('web') }));
    await db.remove();
    await db.pass();
    expect(hasDb()).toEqual([false, false]);
  });
});

describe('under a rollout, a cluster that waits', () => {
  const waitsFor = 'Distribution db';
  const goal = { revision: 2, deadlineSeconds: 1 };

  test.for([
    ['holds its stage while it has the last revision', DELIVERED, 1, 'held'],
    ['holds its stage once it is due the new one', awaitingDependency(waitsFor), 2, 'held'],
    ['holds nothing if it is left out anyway', { outcome: 'Skipped' }, 1, 'away'],
  ])('%s', ([, result, revision, expected]) => {
    const copy = { revision, waitsFor, unhealthySince: '2020-01-01T00:00:00Z' };
    expect(clusterProgressOf({ ...result, copy }, goal, Date.now())).toBe(expected);
  });

  test('takes no turn from the others of its stage', () => {
    const stage = { clusters: ['a', 'b'], maxConcurrent: 1 };
    const waveWith = (b) => nextWave(stage, (name) => (name === 'a' ? 'held' : b));
    expect(waveWith('behind')).toEqual({ next: 'update', clusters: ['b'] });
    expect(waveWith('healthy')).toEqual({ next: 'blocked', clusters: ['a'] });
  });
});
