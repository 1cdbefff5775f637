// What a team with the requester role can and cannot do on a shared member.
import { afterAll, describe, expect, test } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { DEFAULT_ADMIN_NAMESPACES } from '../../../src/api/names.ts';
import {
  configMaps,
  daemonSets,
  namespaces,
  pods,
  roleBindings,
  secrets,
} from '../../../src/kube/builtin.ts';
import { createDistribution, removeDeliveries } from '../../support/delivery/deliveries.ts';
import {
  configMap,
  deleteDistribution,
  deployment,
  handOver,
  to,
} from '../../support/delivery/distributions.ts';
import {
  eventually,
  folder,
  hub,
  keyOf,
  kubectl,
  members,
  newNamespace,
  unique,
  untilStatus,
  userWithRole,
} from '../../support/sandbox/sandbox.ts';

const member = members['member-1'];
const targets = to('member-1');
const ADMIN = { namespace: 'slipway-system' };
const READY = { phase: 'Ready' };
const ROOT_POD = {
  hostPID: true,
  containers: [{ name: 'root', image: 'sh:1', securityContext: { privileged: true } }],
};
const stalled = (reason, text = '') => ({
  phase: 'Stalled',
  reason,
  message: expect.stringContaining(text),
});

const requested = [];
afterAll(() => Promise.all([removeDeliveries(), ...requested.map(deleteDistribution)]));

async function newTeam() {
  const namespace = await newNamespace();
  const { client } = await userWithRole('slipway-requester', namespace);
  /** Creates a Distribution as the requester, and waits for this status. */
  async function request(resource, expected, more = {}) {
    const metadata = { namespace, name: unique('web') };
    const spec = { resource, targets, ...more };
    requested.push(await client.create(distributions, { metadata, spec }));
    return untilStatus(distributions, { metadata }, expected);
  }
  return { namespace, request };
}

describe.concurrent('a team on a shared member', () => {
  test('cannot deliver into a namespace that exists, until the command in its status hands it over', async () => {
    const { namespace, request } = await newTeam();
    await member.create(namespaces, { metadata: { name: namespace } });
    const waiting = stalled('NamespaceNotHandedOver');
    const [root, settings] = await Promise.all([
      request({ apiVersion: 'v1', kind: 'Pod', spec: ROOT_POD }, waiting),
      request(configMap(), waiting),
    ]);
    expect(await member.list(pods, { namespace })).toEqual([]);

    const words = /"kubectl (.*)"/.exec(settings.status.message)[1].split(' ');
    const kubeconfig = `--kubeconfig=${folder.path('members/member-1.kubeconfig')}`;
    expect(await kubectl([kubeconfig, ...words])).toMatchObject({ status: 0 });
    await untilStatus(distributions, settings, READY);
    await untilStatus(distributions, root, stalled('ResourceRefused', 'PodSecurity'));
  });

  test("cannot adopt or delete an administrator's Secret", async () => {
    const { namespace, request } = await newTeam();
    await handOver(member, namespace);
    const theirs = await member.create(secrets, { metadata: { namespace, name: 'theirs' } });
    const resource = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'theirs' } };
    await deleteDistribution(await request(resource, stalled('NotOwned'), { adoptExisting: true }));
    expect(await member.get(secrets, keyOf(theirs))).toEqual(theirs);
  });

  test('cannot get a new namespace whose ServiceAccounts already have rights', async () => {
    const { namespace, request } = await newTeam();
    await member.create(roleBindings, {
      metadata: { namespace: 'kube-public', name: namespace },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
      subjects: [{ kind: 'ServiceAccount', namespace, name: 'robot' }],
    });
    await request(configMap(), stalled('NamespaceNotHandedOver', 'already gives rights'));
    expect(await member.get(namespaces, { name: namespace })).toBeUndefined();
  });

  test('cannot deliver externalIPs, Endpoints or a system priority, even through an override', async () => {
    const { request } = await newTeam();
    const spec = { externalIPs: ['192.0.2.10'], ports: [{ port: 443 }] };
    const patch = { spec: { template: { spec: { priorityClassName: 'system-node-critical' } } } };
    await Promise.all([
      request({ apiVersion: 'v1', kind: 'Service', spec }, stalled('NotAllowed', 'externalIPs')),
      request({ apiVersion: 'v1', kind: 'Endpoints' }, stalled('NotAllowed', 'spec.allowedKinds')),
      request(deployment(), stalled('NotAllowed', 'system priority'), {
        overrides: [{ clusters: { names: ['member-1'] }, patch }],
      }),
    ]);
  });

  test("cannot put a NetworkPolicy beside an administrator's", async () => {
    const { namespace, request } = await newTeam();
    const policy = (metadata, more) => ({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata,
      spec: { podSelector: {}, ...more },
    });
    await request(policy({ name: 'own' }), READY);
    await member.applyManifest(policy({ namespace, name: 'deny' }));
    await request(policy({ name: 'open' }, { ingress: [{}] }), stalled('NotAllowed', 'deny'));
  });

  test("cannot deliver an operator's kind, and cannot be allowed Slipway's own or RBAC", async () => {
    const { request } = await newTeam();
    await Promise.all([
      request(
        { apiVersion: 'kustomize.toolkit.fluxcd.io/v1', kind: 'Kustomization' },
        stalled('NotAllowed', 'add Kustomization.kustomize.toolkit.fluxcd.io'),
      ),
      request(
        { apiVersion: 'slipway.dev/v1alpha1', kind: 'ProvisionedCluster' },
        stalled('NotAllowed', "Slipway's own kinds"),
      ),
    ]);
    const allow = (kind) =>
      hub.apply(
        clusters,
        { metadata: { name: unique('never') }, spec: { allowedKinds: [kind] } },
        { dryRun: true },
      );
    await allow('LimitRange');
    for (const kind of ['ProvisionedCluster.slipway.dev', 'Role.rbac.authorization.k8s.io']) {
      await expect(allow(kind)).rejects.toThrow('teams may never deliver');
    }
  });

  test('writes as a user whom the member refuses other namespaces and other kinds', async () => {
    const { namespace, request } = await newTeam();
    await request(configMap(), READY);
    const asTeam = member.as({ user: `slipway:team:${namespace}` });
    const write = (resource, where) =>
      asTeam.apply(resource, { metadata: { namespace: where, name: 'x' } }, { dryRun: true });
    await write(configMaps, namespace);
    await expect(write(configMaps, 'kube-system')).rejects.toMatchObject({ code: 403 });
    await expect(write(roleBindings, namespace)).rejects.toMatchObject({ code: 403 });

    const binding = { namespace, name: 'slipway-team' };
    await member.delete(roleBindings, binding);
    await eventually(() => expect(write(configMaps, namespace)).rejects.toThrow('forbidden'));
    await request(configMap(), READY);
    expect(await member.get(roleBindings, binding)).toBeDefined();
  });
});

describe.concurrent('an administrator', () => {
  test('makes a namespace that runs privileged pods, and that belongs to no team', async () => {
    const { namespace, request } = await newTeam();
    const labels = { app: 'agent' };
    const agent = { namespace, name: 'agent' };
    const resource = {
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      metadata: agent,
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: ROOT_POD },
      },
    };
    await (await createDistribution({ resource, targets }, ADMIN)).until(READY);
    await eventually(async () =>
      expect((await member.get(daemonSets, agent)).status.currentNumberScheduled).toBe(2),
    );
    await request(configMap(), stalled('NamespaceNotHandedOver'));
  });

  test('is not whoever creates rocket-system first, because installing has created it', async () => {
    for (const name of DEFAULT_ADMIN_NAMESPACES) {
      await expect(hub.create(namespaces, { metadata: { name } })).rejects.toMatchObject({
        code: 409,
      });
    }
  });
});
