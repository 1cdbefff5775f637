import { describe, expect, test } from 'vitest';
import { previewDelivery } from '../../../activities/delivery/preview.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { kinds } from '../../../src/api/kinds.ts';
import { confinementViolationOf } from '../../../src/delivery/sync/confinement.ts';
import { clusterRoleBindings, namespaces, roleBindings } from '../../../src/kube/builtin.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import { groupKindOf } from '../../../src/kube/refs.ts';
import { ADMIN, listOf, memoryFleet, objectsOn, to } from '../../support/delivery/memory-fleet.ts';

const TENANT = 'slipway.dev/tenant';
const ENFORCE = 'pod-security.kubernetes.io/enforce';
const HANDED_OVER = { [TENANT]: 'team', [ENFORCE]: 'baseline' };
const MADE_BY_0_3_0 = { 'slipway.dev/implicit': 'true', [ENFORCE]: 'baseline' };
const STALLED = { phase: 'Stalled', reason: 'NamespaceNotHandedOver' };

const object = (type, metadata = {}, more = {}) => {
  const [apiVersion, kind] = type.split(' ');
  return { apiVersion, kind, metadata: { name: 'web', namespace: 'team', ...metadata }, ...more };
};
const config = (colour = 'green') => object('v1 ConfigMap', {}, { data: { colour } });
const policy = (name) => object('networking.k8s.io/v1 NetworkPolicy', { name });

async function sharedMember() {
  const fleet = await memoryFleet(['a']);
  const member = fleet.members.a;
  const specOf = (resource, more) => ({ deploy: true, resource, targets: to('a'), ...more });
  return {
    ...fleet,
    member,
    send: (resource, more, id = 'team/web') => fleet.deliver(id, specOf(resource, more)),
    preview: (resource) =>
      previewDelivery(
        fleet.dependencies,
        { metadata: { namespace: 'team', name: 'web' }, spec: specOf(resource) },
        new AbortController().signal,
      ).then((preview) => preview.clusters),
    /** Replaces the namespace's labels and annotations. */
    setNamespace: (labels) =>
      member.client.apply(namespaces, { metadata: { name: 'team', labels } }),
    labels: () => member.all('namespaces')[0].metadata.labels,
    colours: () => member.all('configmaps').map(({ data }) => data.colour),
    /** Collects the writes from now on, each with the user who makes it. */
    recordWrites: () => {
      const writes = [];
      member.onRequest = async ({ method, path, user, query }) => {
        const isWrite = method !== 'GET' && !query?.dryRun && !path.endsWith('reviews');
        if (isWrite) writes.push(`${user ?? 'slipway'} ${method} ${path.split('/').at(-2)}`);
      };
      return writes;
    },
  };
}

describe("a team's namespace", () => {
  test('is made for it, and can be taken back', async () => {
    const { send, labels, member, colours } = await sharedMember();
    expect((await send(config())).phase).toBe('Ready');
    expect(labels()).toMatchObject(HANDED_OVER);
    await member.client.patch(
      namespaces,
      { name: 'team' },
      { metadata: { labels: { [TENANT]: null } } },
    );
    expect(await send(config('red'))).toMatchObject(STALLED);
    expect(colours()).toEqual(['green']);
  });

  test.for([
    ['no label', {}, 'baseline'],
    ['no Pod Security level', { [TENANT]: 'team' }, 'baseline'],
    ['another tenant', { ...HANDED_OVER, [TENANT]: 'other' }, 'baseline'],
    ['only the level privileged', { [ENFORCE]: 'privileged' }, 'baseline'],
    ['only the level restricted', { [ENFORCE]: 'restricted' }, 'restricted'],
    ["the labels of 0.3.0 but none of the team's copies", MADE_BY_0_3_0, 'baseline'],
  ])('is not one that exists with %s', async ([, labels, level]) => {
    const { send, preview, setNamespace, recordWrites } = await sharedMember();
    await setNamespace(labels);
    const writes = recordWrites();
    const command = `"kubectl label --overwrite namespace team ${TENANT}=team ${ENFORCE}=LEVEL"`;
    const message = expect.stringContaining(command.replace('LEVEL', level));
    expect(await send(config())).toMatchObject({ ...STALLED, message });
    expect(await preview(config())).toEqual([{ cluster: 'a', changes: [], problem: message }]);
    expect(writes).toEqual([]);
  });

  test('that 0.3.0 made is handed over if it holds a copy of any of its Distributions', async () => {
    const { send, setNamespace, labels } = await sharedMember();
    await send(config());
    await setNamespace(MADE_BY_0_3_0);
    expect((await send(object('v1 Secret'), {}, 'team/new')).phase).toBe('Ready');
    expect(labels()).toMatchObject(HANDED_OVER);
  });

  test("that 0.3.0 made is not handed over by an administrator's copy", async () => {
    const { send, setNamespace } = await sharedMember();
    await setNamespace(MADE_BY_0_3_0);
    await send(config(), {}, `${ADMIN}/agent`);
    await send(config());
    expect(await send(config('red'))).toMatchObject(STALLED);
  });

  test.for([
    [clusterRoleBindings, { kind: 'ServiceAccount', namespace: 'team', name: 'robot' }],
    [clusterRoleBindings, { kind: 'Group', name: 'system:serviceaccounts:team' }],
    [roleBindings, { kind: 'User', name: 'system:serviceaccount:team:robot' }],
  ])('is not made while a binding awaits its ServiceAccounts: %#', async ([resource, subject]) => {
    const { send, member } = await sharedMember();
    const metadata = { name: 'old', namespace: resource.namespaced ? 'kube-system' : undefined };
    await member.client.create(resource, { metadata, subjects: [subject] });
    expect(await send(config())).toMatchObject(STALLED);
    expect(member.all('namespaces')).toEqual([]);
  });

  test('is previewed without being made', async () => {
    const { preview, recordWrites } = await sharedMember();
    const writes = recordWrites();
    expect(await preview(config())).toMatchObject([{ changes: [{ what: 'ConfigMap team/web' }] }]);
    expect(writes).toEqual([]);
  });
});

describe('the kinds of a team', () => {
  const violationOf = (manifest) =>
    confinementViolationOf(manifest, 'team', [groupKindOf(manifest)]);
  const accepts = (kind) => clusters.schema.safeParse({ spec: { allowedKinds: [kind] } }).success;

  test.for([...kinds, object('rbac.authorization.k8s.io/v1 RoleBinding')])(
    'never include $kind',
    ({ apiVersion, kind }) => {
      expect(violationOf(object(`${apiVersion} ${kind}`))).toMatch(/RBAC or one of Slipway's own/);
      expect(accepts(groupKindOf({ apiVersion, kind }))).toBe(false);
    },
  );

  test('are added by kind and group', () => {
    const given = [
      'Certificate.cert-manager.io',
      'LimitRange',
      '*',
      'certificates.cert-manager.io',
    ];
    expect(given.map(accepts)).toEqual([true, true, false, false]);
    expect(confinementViolationOf(object('example.com/v1 Service'), 'team')).toMatch(
      'add Service.example.com',
    );
  });

  test('may mention a forbidden field in their text', () => {
    const text = { priorityClassName: 'system-node-critical' };
    expect(violationOf(object('v1 ConfigMap', {}, { data: text }))).toBeUndefined();
    expect(violationOf(object('v1 Pod', { annotations: text }))).toBeUndefined();
  });

  test("include a NetworkPolicy beside its own, but not beside an administrator's", async () => {
    const { send } = await sharedMember();
    await send(policy('one'), {}, 'team/one');
    expect((await send(policy('two'))).phase).toBe('Ready');
    await send(policy('deny'), {}, `${ADMIN}/deny`);
    expect(await send(policy('three'))).toMatchObject({
      reason: 'NotAllowed',
      message: expect.stringContaining('NetworkPolicy deny'),
    });
  });
});

describe('adoption by a team', () => {
  const markOf = (id) => ({ annotations: { 'slipway.dev/owner': `distribution/${id}` } });
  test.for([
    ['a ConfigMap', 'v1 ConfigMap', {}, true],
    ['a Secret', 'v1 Secret', {}, false],
    ['a Secret that is labelled for it', 'v1 Secret', { labels: { [TENANT]: 'team' } }, true],
    [
      "Rocket's Secret",
      'v1 Secret',
      { labels: { 'app.kubernetes.io/managed-by': 'rocket' } },
      true,
    ],
    ['a ServiceAccount', 'v1 ServiceAccount', {}, false],
    ['the default ServiceAccount', 'v1 ServiceAccount', { name: 'default' }, true],
    ["a controller's object", 'v1 ConfigMap', { ownerReferences: [{ name: 'operator' }] }, false],
    ['a Secret of its own deleted owner', 'v1 Secret', markOf('team/gone'), true],
    ["a copy of an administrator's deleted owner", 'v1 ConfigMap', markOf(`${ADMIN}/gone`), false],
  ])('of %s', async ([, type, metadata, isAdopted]) => {
    const { send, setNamespace, member } = await sharedMember();
    await setNamespace(HANDED_OVER);
    await member.client.applyManifest(object(type, metadata));
    const { reason } = await send(object(type, { name: metadata.name }), { adoptExisting: true });
    expect(reason).toBe(isAdopted ? 'Delivered' : 'NotOwned');
  });

  test('the refusal of a Secret names the label that gives it to the team', async () => {
    const { member, send, setNamespace } = await sharedMember();
    await setNamespace(HANDED_OVER);
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'left', namespace: 'team' },
    };
    await member.client.applyManifest(secret);
    expect((await send(secret)).message).toContain(
      'label it slipway.dev/tenant=team and set spec.adoptExisting',
    );
  });
});

describe("a team's identity", () => {
  test('makes its writes and its deletions', async () => {
    const { send, recordWrites } = await sharedMember();
    await send(object('v1 Secret'));
    const writes = recordWrites();
    await send(config());
    expect(writes).toEqual([
      'slipway:team:team PATCH configmaps',
      'slipway:team:team DELETE secrets',
    ]);
  });

  test('follows the kinds that the Cluster allows', async () => {
    const { send, setCluster, member } = await sharedMember();
    const granted = () => member.all('roles')[0].rules.flatMap(({ resources }) => resources);
    await send(config());
    expect(granted()).toContain('widgets');
    await setCluster('a', { allowedKinds: [] });
    await send(config());
    expect(granted()).not.toContain('widgets');
  });

  test('that the credentials may not take stalls the delivery, which is not made as Slipway instead', async () => {
    const { send, member, colours } = await sharedMember();
    member.onRequest = async ({ user }) => {
      if (user) throw new ApiError(403, { message: 'cannot impersonate' });
    };
    expect(await send(config())).toMatchObject({ phase: 'Stalled', reason: 'TeamSetupRefused' });
    expect(colours()).toEqual([]);
  });
});

test.for([
  ['whose kind is no longer allowed', ({ setCluster }) => setCluster('a', { allowedKinds: [] })],
  ['in a namespace that is not handed over', ({ setNamespace }) => setNamespace({})],
])('a copy %s keeps running, and goes with its owner', async ([, restrict]) => {
  const fleet = await sharedMember();
  const held = () => objectsOn(fleet.member).filter(({ kind }) => kind !== 'Namespace');
  await fleet.send(listOf(config(), object('example.com/v1 Widget')));
  await restrict(fleet);
  expect((await fleet.pass('team/web')).phase).toBe('Stalled');
  expect(held()).toHaveLength(2);
  await fleet.remove('team/web');
  await fleet.pass('team/web');
  expect(held()).toEqual([]);
});
