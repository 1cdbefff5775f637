import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { releasedAfter } from '../../../src/delivery/status/released.ts';
import { planDelivery } from '../../../src/delivery/sync/delivery-plan.ts';
import { decidePrune } from '../../../src/delivery/sync/pruning.ts';
import { DELIVERED } from '../../../src/delivery/sync/sync-result.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import { ADMIN, listOf, memoryFleet, objectsOn, to } from '../../support/delivery/memory-fleet.ts';
import { holdsForAsync } from '../../support/properties.ts';

const PRUNE = { 'slipway.dev/prune': 'true' };
const object = (kind, name, annotations, apiVersion = 'v1') => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'team', annotations },
});
const config = (name, annotations) => object('ConfigMap', name, annotations);
const claim = (name, annotations) => object('PersistentVolumeClaim', name, annotations);
const HANDED_OVER = {
  'slipway.dev/tenant': 'team',
  'pod-security.kubernetes.io/enforce': 'baseline',
};
const teamNamespace = {
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name: 'team', annotations: PRUNE, labels: HANDED_OVER },
};
const crd = (annotations) =>
  object('CustomResourceDefinition', 'widgets.example.com', annotations, 'apiextensions.k8s.io/v1');
const widget = (name) => object('Widget', name, undefined, 'example.com/v1');
const namesOn = (member) =>
  objectsOn(member)
    .map(({ metadata }) => String(metadata.name))
    .sort();

describe('an object that is no longer wanted', () => {
  test.each([
    [config('x'), 'delete'],
    [claim('x'), 'release'],
    [object('PersistentVolume', 'x'), 'release'],
    [object('VolumeSnapshot', 'x', undefined, 'snapshot.storage.k8s.io/v1'), 'release'],
    [object('VolumeSnapshotContent', 'x', undefined, 'snapshot.storage.k8s.io/v1'), 'release'],
    [object('Namespace', 'x'), 'release'],
    [crd(), 'release'],
    [object('Namespace', 'x', undefined, 'example.com/v1'), 'delete'],
    [claim('x', PRUNE), 'delete'],
    [claim('x', { ...PRUNE, 'helm.sh/resource-policy': 'keep' }), 'delete'],
    [claim('x', { 'slipway.dev/prune': 'ture' }), 'release'],
    [config('x', { 'slipway.dev/prune': 'false' }), 'release'],
    [config('x', { 'helm.sh/resource-policy': 'keep' }), 'release'],
    [config('x', { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' }), 'release'],
    [config('x', { 'kustomize.toolkit.fluxcd.io/prune': 'enabled' }), 'delete'],
    [config('x', { 'argocd.argoproj.io/sync-options': 'Validate=false, Prune=false' }), 'release'],
    [config('x', { 'argocd.argoproj.io/sync-options': 'Delete=confirm' }), 'release'],
    [config('x', { 'argocd.argoproj.io/sync-options': 'PruneLast=true' }), 'delete'],
  ])('%j gets "%s", whether its marks are annotations or labels', (manifest, action) => {
    const { annotations } = manifest.metadata;
    expect(decidePrune(manifest, { annotations }, {}).action).toBe(action);
    expect(decidePrune(manifest, { labels: annotations }, {}).action).toBe(action);
  });

  test('is kept by a mark that came with the edit that dropped its cluster', async () => {
    const { deliver, members } = await memoryFleet();
    await deliver('team/web', { resource: config('x'), targets: to('a', 'b') });
    const kept = config('x', { 'slipway.dev/prune': 'false' });
    await deliver('team/web', { resource: kept, targets: to('a') });
    expect(namesOn(members.b)).toEqual(['x']);
  });

  test('is named in status though the pass that released it never reported', async () => {
    const { deliver, pass, hub, events } = await memoryFleet();
    await deliver('team/web', { resource: listOf(config('x'), claim('data')), targets: to('a') });
    hub.onRequest = async ({ method }) => {
      if (method === 'PUT' && events('Released').length > 0) throw new Error('killed');
    };
    await expect(deliver('team/web', { resource: config('x'), targets: to('a') })).rejects.toThrow(
      'killed',
    );
    hub.onRequest = async () => {};
    expect((await pass('team/web')).message).toContain('PersistentVolumeClaim team/data on a');
    expect((await pass('team/web')).message).toContain('PersistentVolumeClaim team/data on a');
  });

  test('is named in an Event though the answer to its release was lost', async () => {
    const { deliver, remove, pass, members, events } = await memoryFleet();
    await deliver('team/web', { resource: claim('data'), targets: to('a') });
    members.a.onAnswer = ({ method }) => {
      if (method === 'PATCH') throw new Error('lost');
    };
    await remove('team/web');
    expect((await pass('team/web')).conditions.a.reason).toBe('MemberError');
    expect(await pass('team/web')).toBeUndefined();
    expect(events('Released')).toEqual([
      expect.stringContaining('PersistentVolumeClaim team/data'),
    ]);
  });

  test.each([
    ['a Namespace', teamNamespace, config('inside')],
    ['a CRD', crd(PRUNE), widget('inside')],
  ])(
    '%s that may be pruned stays for as long as it holds something that does',
    async (_, container, inside) => {
      const { deliver, members, events, remove, pass } = await memoryFleet();
      const resource = listOf(container, config('other'));
      await deliver(`${ADMIN}/base`, { resource, targets: to('a', 'b') });
      await deliver('team/web', { resource: inside, targets: to('a') });
      await remove(`${ADMIN}/base`);
      await pass(`${ADMIN}/base`);
      expect(namesOn(members.a)).toEqual(['inside', container.metadata.name]);
      expect(namesOn(members.b)).toEqual([]);
      expect(events('Released')).toEqual([expect.stringMatching(/on a .* holds \w+ team\/inside/)]);
    },
  );

  test("is not taken for deleted on a proxy's 404", async () => {
    const { deliver, pass, members } = await memoryFleet();
    const resource = listOf(config('x'), widget('y'));
    await deliver('team/web', { resource, targets: to('a', 'b') });
    members.b.onRequest = () => Promise.reject(new ApiError(404, {}));
    expect(await deliver('team/web', { resource, targets: to('a') })).toMatchObject({
      conditions: { b: { status: 'False' } },
      inventory: { clusters: ['a', 'b'] },
    });
    members.b.onRequest = async () => {};
    await pass('team/web');
    expect(namesOn(members.b)).toEqual([]);
  });

  test('is not deleted if a successor takes it between the read and the deletion', async () => {
    const { deliver, members } = await memoryFleet();
    await deliver('team/old', { resource: listOf(config('x'), config('y')), targets: to('a') });
    members.a.onRequest = async ({ method }) => {
      if (method !== 'DELETE') return;
      members.a.onRequest = async () => {};
      await deliver('team/new', { resource: config('y'), targets: to('a') });
    };
    await deliver('team/old', { resource: config('x'), targets: to('a') });
    expect(members.a.objects.get('configmaps/team/y').metadata.annotations).toMatchObject({
      'slipway.dev/owner': 'distribution/team/new',
    });
  });
});

describe('an object that moves to another owner', () => {
  const uidsOn = (member) => member.all('configmaps').map(({ metadata }) => metadata.uid);

  test.each([
    ['team', 'team', true],
    ['team', ADMIN, true],
    [ADMIN, 'team', false],
  ])('from namespace %s to %s is handed over: %s', async (from, into, isHandedOver) => {
    for (const order of [
      ['old', 'new'],
      ['new', 'old', 'new'],
    ]) {
      const { deliver, edit, pass, members, read } = await memoryFleet();
      const ids = { old: `${from}/old`, new: `${into}/new` };
      await deliver(ids.old, { resource: listOf(config('x'), config('y')), targets: to('a') });
      const before = uidsOn(members.a);
      await edit(ids.new, { resource: config('y'), targets: to('a') });
      await edit(ids.old, { resource: config('x'), targets: to('a') });
      for (const each of order) await pass(ids[each]);
      expect(uidsOn(members.a)[1] === before[1]).toBe(isHandedOver);
      expect([read(ids.old).status, read(ids.new).status]).toMatchObject([
        { phase: 'Ready' },
        { phase: 'Ready' },
      ]);
      expect(read(ids.old).status.message).toBe('Delivered to 1 cluster');
    }
  });

  test('in a swap waits for neither', async () => {
    const { deliver, edit, members, pass } = await memoryFleet();
    await deliver('team/one', { resource: config('x'), targets: to('a') });
    await deliver('team/two', { resource: config('y'), targets: to('a') });
    const before = uidsOn(members.a);
    await edit('team/two', { resource: config('x'), targets: to('a') });
    expect((await deliver('team/one', { resource: config('y'), targets: to('a') })).phase).toBe(
      'Ready',
    );
    expect((await pass('team/two')).phase).toBe('Ready');
    expect(uidsOn(members.a)).toEqual(before);
  });

  test('is kept for one whose spec is invalid elsewhere, and one that gave up is woken', async () => {
    const { deliver, edit, members, read } = await memoryFleet();
    await deliver('team/old', { resource: listOf(config('x'), config('y')), targets: to('a') });
    await deliver('team/new', { resource: config('y'), targets: to('a') });
    await edit('team/new', { resource: listOf(config('y'), { kind: 'Typo' }), targets: to('a') });
    read('team/new').status.copies[0].reason = 'RetriesExhausted';
    await deliver('team/old', { resource: config('x'), targets: to('a') });
    expect(namesOn(members.a)).toEqual(['x', 'y']);
    expect(read('team/new').status.observedInputs).toBeUndefined();
    expect(read('team/old').status.released).toMatchObject([
      { objects: [{ name: 'y', handedTo: 'distribution/team/new' }] },
    ]);
  });

  test("after an administrator released it is not a team's to take, even by adoption", async () => {
    const { deliver } = await memoryFleet();
    await deliver(`${ADMIN}/old`, { resource: claim('data'), targets: to('a') });
    await deliver(`${ADMIN}/old`, { resource: config('x'), targets: to('a') });
    expect(
      await deliver('team/new', { resource: claim('data'), targets: to('a'), adoptExisting: true }),
    ).toMatchObject({ reason: 'NotOwned', message: expect.stringContaining(`${ADMIN}/old`) });
  });
});

describe('a cluster keeps its copies', () => {
  const resource = config('x');

  test.each([
    ['a named target does not exist', to('a', 'c'), 'ClusterNotFound'],
    ['no target is left', to(), 'NoTargets'],
    ['a new target is closed', to('closed'), 'ClusterNotOpen'],
  ])('while %s, and loses them once that is corrected', async (_, targets, reason) => {
    const { deliver, members, setCluster, events } = await memoryFleet();
    await setCluster('closed', { allowedNamespaces: [] });
    await deliver('team/web', { resource, targets: to('a', 'b') });
    expect(await deliver('team/web', { resource, targets })).toMatchObject({
      phase: 'Stalled',
      reason,
    });
    expect([namesOn(members.a), namesOn(members.b)]).toEqual([['x'], ['x']]);
    await deliver('team/web', { resource, targets: to('a') });
    expect(namesOn(members.b)).toEqual([]);
    expect(events('Removed')).toEqual(['Deleted ConfigMap team/x on b']);
  });

  test('and its record of finished Jobs, while it is closed to the namespace', async () => {
    const { deliver, pass, members, setCluster, read } = await memoryFleet();
    await deliver('team/web', { resource, targets: { all: true } });
    read('team/web').status.copies[0].runs = ['job:Succeeded'];
    await setCluster('b', { allowedNamespaces: ['taem'] });
    expect((await pass('team/web')).message).toMatch(/closed to namespace team.*: b$/);
    expect(namesOn(members.b)).toEqual(['x']);
    await setCluster('b');
    const { copies } = await pass('team/web');
    expect(copies.find(({ clusters }) => clusters.includes('b')).runs).toEqual(['job:Succeeded']);
  });

  test('with keepOnDelete when it is dropped, and gives them back when it returns', async () => {
    const { deliver, members } = await memoryFleet();
    const sendTo = (...names) =>
      deliver('team/web', { resource, targets: to(...names), keepOnDelete: true });
    await sendTo('a', 'b');
    const [{ metadata }] = members.b.all('configmaps');
    expect(await sendTo('a')).toMatchObject({
      conditions: { b: { reason: 'ResourceKept' } },
      released: [{ clusters: ['b'], objects: [{ kind: 'ConfigMap', name: 'x' }] }],
    });
    expect(await sendTo('a', 'b')).not.toHaveProperty('released');
    expect(members.b.all('configmaps')).toMatchObject([{ metadata: { uid: metadata.uid } }]);
  });

  test('when it is dropped under one name and wanted under another, or may be another cluster', () => {
    const member = (name, more) => ({ name, id: 'same', state: 'Approved', isOpen: true, ...more });
    const second = member('second', { identityProblem: { reason: 'SameCluster', message: '' } });
    const changed = member('changed', {
      id: 'other',
      identityProblem: { reason: 'Any', message: '' },
    });
    const actions = (targets, holders, fleet) => {
      const delivery = { namespace: 'team', spec: { targets }, objectsFor: () => [], holders };
      return [...planDelivery(delivery, fleet)].map(([name, { action }]) => `${name} ${action}`);
    };
    const fleet = [member('first'), second, changed];
    expect(actions(to('second'), ['first'], fleet)).toEqual(['second none', 'first none']);
    expect(actions(to('first'), ['second', 'changed'], fleet)).toEqual([
      'first deliver',
      'second none',
      'changed none',
    ]);
    expect(actions({ all: true }, [], fleet)).toEqual(['first deliver', 'changed none']);
    expect(actions(to('first'), ['second'], [member('first'), member('second')])).toEqual([
      'first deliver',
      'second none',
    ]);
  });
});

test('the record of what was released stays small in a large fleet', () => {
  const released = Array.from({ length: 50 }, (_, index) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    namespace: 'team',
    name: `data-${index}`,
  }));
  const results = Object.fromEntries(
    Array.from({ length: 1000 }, (_, index) => [`cluster-${index}`, { ...DELIVERED, released }]),
  );
  const record = releasedAfter(undefined, results, 1, () => []);
  expect(JSON.stringify(record).length).toBeLessThan(32_000);
  expect(releasedAfter(record, results, 2, () => [])).toEqual(record);
});

describe('under any sequence of edits to content, targets and Clusters', () => {
  const OWNERS = ['team/one', 'team/two', `${ADMIN}/three`];
  const MEMBERS = ['a', 'b'];
  // The names say what the oracle below expects, so that it shares no code with the planner.
  const OF_TEAMS = [
    config('plain-1'),
    config('plain-2'),
    widget('plain-3'),
    claim('plain-4', PRUNE),
    claim('protected-1'),
    config('protected-2', { 'slipway.dev/prune': 'false' }),
    config('protected-3', { 'helm.sh/resource-policy': 'keep' }),
  ];
  const OF_ADMINS = [
    teamNamespace,
    crd(PRUNE),
    object('Namespace', 'protected-4'),
    object('PersistentVolume', 'protected-5'),
  ];
  const specOf = (catalogue) =>
    fc.record({
      resource: fc
        .subarray(catalogue, { minLength: 1, maxLength: 4 })
        .map((items) => listOf(...items)),
      targets: fc.constantFrom(to('a'), to('b'), to('a', 'b'), to('a', 'typo'), to(), {
        all: true,
      }),
      keepOnDelete: fc.constantFrom(false, false, false, true),
    });
  const owner = fc.constantFrom(...OWNERS);
  const cluster = fc.constantFrom(...MEMBERS);
  const edit = owner.chain((id) =>
    fc.tuple(
      fc.constantFrom('deliver', 'deliver', 'edit'),
      fc.constant(id),
      specOf(id.startsWith(ADMIN) ? [...OF_TEAMS, ...OF_ADMINS] : OF_TEAMS),
    ),
  );
  const step = fc.oneof(
    { weight: 8, arbitrary: edit },
    { weight: 3, arbitrary: fc.tuple(fc.constantFrom('pass', 'pass', 'remove'), owner) },
    {
      weight: 2,
      arbitrary: fc.tuple(
        fc.constant('setCluster'),
        cluster,
        fc.constantFrom(
          {},
          {},
          { allowedNamespaces: [] },
          { state: 'Offline' },
          { state: 'Rejected' },
        ),
      ),
    },
    { weight: 1, arbitrary: fc.tuple(fc.constant('unregister'), cluster) },
  );

  /** Why the deletion of `gone` from member `name`, by the Distribution `actor`, was wrong. */
  function wrongDeletionOf({ read, hub }, actor, name, gone) {
    const namedBy = ({ spec }) => spec.targets.includedClusters?.list.map((each) => each.name);
    const lists = ({ spec }) =>
      spec.resource.items.some((item) => item.metadata.name === gone.metadata.name);
    const isOpen = hub.objects.get(`clusters//${name}`).spec.allowedNamespaces.length > 0;
    const aims = (each) =>
      !each.metadata.deletionTimestamp && (namedBy(each)?.includes(name) ?? true);
    const wanting = OWNERS.filter((id) => {
      const isAdmin = id.startsWith(ADMIN);
      const mayKeepIt =
        id === actor || isAdmin || (isOpen && (gone.isCascade || !actor.startsWith(ADMIN)));
      return read(id) && mayKeepIt && aims(read(id)) && lists(read(id));
    });
    const self = read(actor);
    const isMistake =
      namedBy(self)?.length === 0 ||
      namedBy(self)?.some((each) => !hub.objects.has(`clusters//${each}`));
    if (gone.metadata.name.startsWith('protected')) return 'it is protected';
    if (wanting.length > 0) return `${wanting.join()} wants it`;
    if (aims(self) || gone.isCascade) return undefined;
    if (self.spec.keepOnDelete) return 'keepOnDelete is set';
    return isMistake && !self.metadata.deletionTimestamp ? 'the targets are a mistake' : undefined;
  }

  test('nothing is deleted that is protected or wanted, and every deletion is an Event', async () => {
    const seen = { deletions: 0, Released: 0, HandedOver: 0 };
    await holdsForAsync(fc.array(step, { minLength: 10, maxLength: 30 }), async (steps) => {
      const fleet = await memoryFleet(MEMBERS);
      for (const [action, subject, argument] of steps) {
        if (['pass', 'remove'].includes(action) && !fleet.read(subject)) continue;
        const deletions = [];
        for (const [name, member] of Object.entries(fleet.members)) {
          member.onDelete = (gone, how) =>
            deletions.push({
              ...gone.metadata,
              ...how,
              wrong: wrongDeletionOf(fleet, subject, name, { ...gone, ...how }),
              on: name,
            });
        }
        const earlier = fleet.events('Removed').length;
        await fleet[action](subject, argument);
        expect(deletions.filter(({ wrong }) => wrong)).toEqual([]);
        for (const { name, on } of deletions.filter(({ isCascade }) => !isCascade)) {
          expect(fleet.events('Removed').slice(earlier)).toContainEqual(
            expect.stringMatching(`${name}.* on .*${on}`),
          );
        }
        seen.deletions += deletions.length;
      }
      for (const reason of ['Released', 'HandedOver']) seen[reason] += fleet.events(reason).length;
    });
    // Or a planner that never removes anything would pass.
    expect(Math.min(...Object.values(seen)), JSON.stringify(seen)).toBeGreaterThan(20);
  });
});
