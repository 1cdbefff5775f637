// What the install option for autoscaling lets Slipway do on the hub. No cluster is built.
import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { autoscalerNamespaceOf, machineSets } from '../../../src/api/autoscaler.ts';
import { markOf } from '../../../src/api/names.ts';
import { autoscalerDeployment } from '../../../src/clusters/autoscaling/deployment.ts';
import { SERVICE_ACCOUNT } from '../../../src/install/roles.ts';
import {
  deployments,
  namespaces,
  pods,
  secrets,
  serviceAccounts,
} from '../../../src/kube/builtin.ts';
import { allow, binding, role } from '../../../src/runtime/rbac.ts';
import {
  eventually,
  hub,
  newNamespace,
  unique,
  userWithRole,
} from '../../support/sandbox/sandbox.ts';

const slipway = hub.as({ user: 'system:serviceaccount:slipway-system:slipway' });
const newId = () => ({ id: randomBytes(8).toString('hex') });
const cluster = newId();
const own = autoscalerNamespaceOf(cluster);
const RESTRICTED = { 'pod-security.kubernetes.io/enforce': 'restricted' };
const deployment = autoscalerDeployment({
  ...cluster,
  image: 'example.invalid/autoscaler:v1.34.1',
  joinTimeoutSeconds: 60,
  kubeconfigDigest: '0',
});
let other;

const bind = (name, account, namespace) =>
  slipway.applyManifest(
    binding({ kind: 'ClusterRole', metadata: { name } }, account, name, namespace),
  );
const writeSecret = (namespace, name) =>
  slipway.apply(secrets, { metadata: { namespace, name, labels: markOf(cluster) } });

beforeAll(async () => {
  other = await newNamespace();
  await slipway.create(namespaces, {
    metadata: { name: own, labels: { ...markOf(cluster), ...RESTRICTED } },
  });
  await eventually(() => bind('slipway-autoscaler-manager', SERVICE_ACCOUNT, own));
  await eventually(() => slipway.apply(deployments, deployment));
});
afterAll(() => slipway.delete(namespaces, { name: own }));

test("Slipway creates and deletes only an autoscaler's namespace", async () => {
  const create = (name, labels) => slipway.create(namespaces, { metadata: { name, labels } });
  const another = newId();
  await expect(create(unique('any'), { ...markOf(another), ...RESTRICTED })).rejects.toThrow(
    'only the namespaces of its autoscalers',
  );
  await expect(create(autoscalerNamespaceOf(another), markOf(another))).rejects.toThrow(
    'level restricted',
  );
  await expect(slipway.delete(namespaces, { name: other })).rejects.toThrow(
    'only the namespaces of its autoscalers',
  );
  await expect(
    slipway.patch(namespaces, { name: other }, { metadata: { labels: markOf(cluster) } }),
  ).rejects.toMatchObject({ code: 403 });
});

test("Slipway's rights to bind roles, and to write Deployments and Secrets, end at that namespace", async () => {
  const autoscaler = { namespace: own, name: 'cluster-autoscaler' };
  await bind('slipway-autoscaler', autoscaler, own);
  await writeSecret(own, 'cluster-autoscaler');

  const refusal = 'Slipway may bind only';
  await expect(bind('slipway-autoscaler-manager', SERVICE_ACCOUNT, other)).rejects.toThrow(refusal);
  await expect(bind('slipway-autoscaler-manager', autoscaler, own)).rejects.toThrow(refusal);
  await expect(
    bind('slipway-autoscaler', { ...autoscaler, namespace: other }, own),
  ).rejects.toThrow(refusal);
  await expect(bind('admin', SERVICE_ACCOUNT, own)).rejects.toMatchObject({ code: 403 });
  await expect(writeSecret(other, 'cluster-autoscaler')).rejects.toThrow(
    'Slipway may write or delete only',
  );
  const elsewhere = { ...deployment, metadata: { ...deployment.metadata, namespace: other } };
  await expect(slipway.apply(deployments, elsewhere)).rejects.toMatchObject({ code: 403 });
});

test("the namespace admits the autoscaler's Pod, and no privileged one", async () => {
  await slipway.apply(serviceAccounts, { metadata: deployment.metadata });
  const { spec } = deployment.spec.template;
  const create = (more) =>
    hub.create(
      pods,
      { metadata: deployment.metadata, spec: { ...spec, ...more } },
      { dryRun: true },
    );
  await create({});
  await expect(create({ hostNetwork: true })).rejects.toThrow('violates PodSecurity');
});

test("a requester cannot scale a MachineSet, and a user cannot take an autoscaler's namespace first", async () => {
  const { client } = await userWithRole('slipway-requester', other);
  await expect(
    client.patch(machineSets, { namespace: own, name: 'gpu' }, {}, 'scale'),
  ).rejects.toMatchObject({ code: 403 });

  const account = { namespace: other, name: unique('creator') };
  const creator = role({ name: account.name }, [allow(['create'], namespaces)]);
  for (const manifest of [creator, binding(creator, account)]) await hub.applyManifest(manifest);
  const user = hub.as({ user: `system:serviceaccount:${other}:${account.name}` });
  const create = (name) => user.create(namespaces, { metadata: { name } }, { dryRun: true });
  await eventually(() => create(unique('any')));
  await expect(create(autoscalerNamespaceOf(newId()))).rejects.toThrow('reserved for Slipway');
});
