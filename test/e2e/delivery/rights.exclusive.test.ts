import { beforeAll, expect, test } from 'vitest';
import { distributions } from '../../../src/api/distribution.ts';
import { configMaps, limitRanges, namespaces } from '../../../src/kube/builtin.ts';
import {
  configMap,
  distribute,
  listOf,
  to,
  deleteDistribution,
} from '../../support/delivery/distributions.ts';
import {
  keyOf,
  members,
  newNamespace,
  unique,
  untilStatus,
  userWithRole,
  withClusterSpec,
} from '../../support/sandbox/sandbox.ts';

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

test('a team cannot deliver a cluster-scoped object, nor anything in the same List', async () => {
  const innocent = { namespace: team, name: unique('innocent') };
  const resource = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', value: 1000 };
  const attempt = await request(listOf(configMap({}, innocent), listOf(resource)));
  await untilStatus(distributions, attempt, {
    phase: 'Stalled',
    reason: 'NotAllowed',
    message: expect.stringContaining('is not of a kind that teams may deliver'),
  });
  expect(await one.get(await one.discover(resource), keyOf(attempt))).toBeUndefined();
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

test('a team may deliver a kind once the Cluster allows it, and can remove it after that has ended', async () => {
  const limits = await request({ apiVersion: 'v1', kind: 'LimitRange', spec: { limits: [] } });
  const refused = { phase: 'Stalled', reason: 'NotAllowed' };
  await untilStatus(distributions, limits, refused);
  await withClusterSpec('member-1', { allowedKinds: ['LimitRange'] }, () =>
    untilStatus(distributions, limits, { phase: 'Ready' }),
  );
  await untilStatus(distributions, limits, refused);
  expect(await one.get(limitRanges, keyOf(limits))).toBeDefined();
  await deleteDistribution(limits);
  expect(await one.get(limitRanges, keyOf(limits))).toBeUndefined();
});

test('on its own cluster a team may deliver RBAC', async () => {
  await withClusterSpec('member-1', { ownerNamespace: team, allowedNamespaces: null }, async () => {
    await untilStatus(
      distributions,
      await request({ apiVersion: `${RBAC}/v1`, kind: 'ClusterRole' }),
      { phase: 'Ready' },
    );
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

  await deleteDistribution(labelled);
  expect(await labels()).toMatchObject({ 'pod-security.kubernetes.io/enforce': 'baseline' });
  expect(await labels()).not.toHaveProperty('cost');
  expect(await one.get(configMaps, keyOf(settings))).toBeDefined();
});
