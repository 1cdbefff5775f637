import { beforeAll, expect, test } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { configMaps, namespaces, secrets } from '../../../src/kube/builtin.ts';
import {
  configMap,
  distribute,
  listOf,
  respec,
  to,
  undistribute,
} from '../../support/distributions.ts';
import {
  keyOf,
  members,
  newNamespace,
  unique,
  untilGone,
  untilStatus,
  userWithRole,
  withClusterSpec,
} from '../../support/sandbox.ts';

const one = members['member-1'];
const RBAC = 'rbac.authorization.k8s.io';
let team;
let client;

beforeAll(async () => {
  team = await newNamespace();
  ({ client } = await userWithRole('slipway-requester', team));
});

const request = (resource, targets = to('member-1')) =>
  distribute(team, { resource, targets }, { client });

test("a team's namespace is created in the member with Pod Security baseline", async () => {
  await untilStatus(distributions, await request(configMap()), { phase: 'Ready' });
  expect((await one.get(namespaces, { name: team })).metadata.labels).toMatchObject({
    'pod-security.kubernetes.io/enforce': 'baseline',
  });

  const privileged = {
    apiVersion: 'v1',
    kind: 'Pod',
    spec: { containers: [{ name: 'root', image: 'sh:1', securityContext: { privileged: true } }] },
  };
  await untilStatus(distributions, await request(privileged), {
    phase: 'Stalled',
    message: expect.stringContaining('PodSecurity'),
  });
});

test.each([
  ['another namespace', configMap({}, { namespace: 'kube-system' }), 'is in another namespace'],
  [
    'a cluster-scoped object',
    { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', value: 1000 },
    'is cluster-scoped',
  ],
  ['a Namespace', { apiVersion: 'v1', kind: 'Namespace' }, 'is cluster-scoped'],
  [
    'RBAC',
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'RoleBinding',
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'cluster-admin' },
    },
    'is RBAC',
  ],
  [
    'a token',
    { apiVersion: 'v1', kind: 'Secret', type: 'kubernetes.io/service-account-token' },
    'is a service-account token',
  ],
])('a team cannot deliver %s, nor anything in the same List', async (_, resource, cause) => {
  const innocent = { namespace: team, name: unique('innocent') };
  const attempt = await request(listOf(configMap({}, innocent), listOf(resource)));
  await untilStatus(distributions, attempt, {
    phase: 'Stalled',
    reason: 'NotAllowed',
    message: expect.stringContaining(cause),
  });
  expect(
    await one.get(await one.discover(resource), { ...keyOf(attempt), ...resource.metadata }),
  ).toBeUndefined();
  expect(await one.get(configMaps, innocent)).toBeUndefined();
});

test('a team cannot write a Distribution elsewhere, nor any status', async () => {
  const spec = { resource: configMap(), targets: { all: true } };
  await expect(
    client.create(distributions, { metadata: { namespace: 'slipway-system', name: 'x' }, spec }),
  ).rejects.toMatchObject({ code: 403 });
  const own = await request(configMap());
  await expect(
    client.patch(distributions, keyOf(own), { status: { inventory: null } }, 'status'),
  ).rejects.toMatchObject({ code: 403 });
});

test('a cluster that is closed to a team keeps its copies and gets no edit, and is passed over by all', async () => {
  const [named, everywhere] = [
    await request(configMap()),
    await request(configMap(), { all: true }),
  ];
  for (const each of [named, everywhere]) {
    await untilStatus(distributions, each, { phase: 'Ready' });
  }
  await withClusterSpec('member-1', { allowedNamespaces: null }, async () => {
    await untilStatus(distributions, named, {
      phase: 'Stalled',
      message: expect.stringContaining('spec.allowedNamespaces'),
    });
    await untilStatus(distributions, everywhere, {
      phase: 'Ready',
      message: expect.stringMatching(/^Delivered to 2 clusters; closed to .*: member-1$/),
    });
    for (const each of [named, everywhere]) {
      await respec(each, { resource: configMap({ colour: 'red' }) });
      await untilStatus(distributions, each, {
        conditions: { 'member-1': { reason: 'ClusterNotOpen' } },
        phase: expect.stringMatching(/Stalled|Ready/),
      });
      expect((await one.get(configMaps, keyOf(each))).data).toEqual({ colour: 'green' });
    }

    const fromAdministrator = await distribute('slipway-system', {
      resource: configMap({}, { namespace: 'kube-system' }),
      targets: to('member-1'),
    });
    await untilStatus(distributions, fromAdministrator, { phase: 'Ready' });
  });
  await untilStatus(distributions, named, { phase: 'Ready' });
});

test("on its own cluster a team may deliver anything, and administrators' Secrets arrive only by choice", async () => {
  await withClusterSpec('member-1', { ownerNamespace: team, allowedNamespaces: null }, async () => {
    await untilStatus(
      distributions,
      await request({ apiVersion: `${RBAC}/v1`, kind: 'ClusterRole' }),
      { phase: 'Ready' },
    );

    const secret = await distribute('rocket-system', {
      resource: { apiVersion: 'v1', kind: 'Secret' },
      targets: { all: true },
    });
    await untilStatus(distributions, secret, {
      phase: 'Ready',
      conditions: { 'member-1': { reason: 'SecretWithheld' }, 'member-2': { status: 'True' } },
    });
    expect(await one.get(secrets, keyOf(secret))).toBeUndefined();

    await respec(secret, { allowSecretsOnClaimedClusters: true });
    await untilStatus(distributions, secret, {
      conditions: { 'member-1': { reason: 'ResourceReady' } },
    });
    await respec(secret, { allowSecretsOnClaimedClusters: false });
    await untilGone(one, secrets, keyOf(secret));
  });
});

test('adding a Secret to a List leaves the rest of it on a claimed cluster', async () => {
  await withClusterSpec('member-1', { ownerNamespace: team }, async () => {
    const agent = await distribute('rocket-system', {
      resource: listOf(configMap()),
      targets: { all: true },
    });
    await untilStatus(distributions, agent, { phase: 'Ready' });
    await respec(agent, { resource: listOf(configMap(), { apiVersion: 'v1', kind: 'Secret' }) });
    await untilStatus(distributions, agent, {
      conditions: { 'member-1': { reason: 'SecretWithheld' } },
    });
    expect(await one.get(configMaps, keyOf(agent))).toBeDefined();
    expect(await one.get(secrets, keyOf(agent))).toBeUndefined();
  });
});

test("an administrator's Namespace neither lifts a team's Pod Security nor takes its objects along", async () => {
  const settings = await request(configMap());
  await untilStatus(distributions, settings, { phase: 'Ready' });
  const labelled = await distribute('rocket-system', {
    resource: {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: team, labels: { cost: 'a' } },
    },
    targets: to('member-1'),
  });
  const labels = async () => (await one.get(namespaces, { name: team })).metadata.labels;
  await untilStatus(distributions, labelled, { phase: 'Ready' });
  expect(await labels()).toMatchObject({
    cost: 'a',
    'pod-security.kubernetes.io/enforce': 'baseline',
  });

  await undistribute(labelled);
  expect(await labels()).toMatchObject({ 'pod-security.kubernetes.io/enforce': 'baseline' });
  expect(await labels()).not.toHaveProperty('cost');
  expect(await one.get(configMaps, keyOf(settings))).toBeDefined();
});
