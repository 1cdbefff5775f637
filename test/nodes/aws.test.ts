// One cluster on AWS, of real nodes. The tests run in order.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { registeredName } from '../../src/api/names.ts';
import { isReady, nodes, pods, secrets } from '../../src/kube/builtin.ts';
import { deleteCluster } from '../support/clusters/claims.ts';
import { distribute, listOf, to } from '../support/delivery/distributions.ts';
import { fetchInstances, REGION, secretsManager, tagOf } from '../support/providers/aws.ts';
import { unique } from '../support/sandbox/sandbox.ts';
import { startAwsFarm } from './aws-farm.ts';
import { buildOn, VERSION } from './build.ts';
import { BUSYBOX_IMAGE } from './image/container-images.ts';
import { checkCloudConfig, cloudInitErrors, etcdctlIn, kubectlIn, outputOf } from './inspect.ts';

const watching = new AbortController();
let farm, namespace, cluster, owner;

const initNode = () => farm.nodes()[0];

beforeAll(async () => {
  farm = await startAwsFarm(watching.signal);
});

afterAll(async () => {
  owner?.close();
  await farm?.stop();
  watching.abort();
});

test('an approved claim for three masters and a worker becomes Ready', async () => {
  ({ cluster, owner } = await buildOn(farm, {
    provider: 'AWS',
    masterNum: 3,
    providerAwsSpec: { region: REGION },
  }));
  ({ namespace } = cluster.metadata);
});

test("its owner's kubeconfig shows one Ready Node for each instance", async () => {
  const instances = await fetchInstances(cluster.spec.id);
  const expected = instances.map((instance) => ({
    name: instance.PrivateDnsName,
    providerID: `aws:///${instance.Placement.AvailabilityZone}/${instance.InstanceId}`,
    address: farm.nodes().find(({ machine }) => machine.id === instance.InstanceId).address,
    isMaster: tagOf(instance, 'slipway.dev/role') === 'master',
    isReady: true,
    version: VERSION,
  }));
  const found = (await owner.list(nodes)).map((node) => ({
    name: node.metadata.name,
    providerID: node.spec.providerID,
    address: node.status.addresses.find(({ type }) => type === 'InternalIP').address,
    isMaster: 'node-role.kubernetes.io/control-plane' in node.metadata.labels,
    isReady: isReady(node),
    version: node.status.nodeInfo.kubeletVersion,
  }));
  expect(found).toHaveLength(4);
  expect(found).toEqual(expect.arrayContaining(expected));
});

test('etcd has a healthy, voting member on each master', async () => {
  const masters = cluster.status.machines.filter(({ role }) => role === 'master');
  const { members } = await etcdctlIn(initNode(), 'member', 'list');
  expect(members).toHaveLength(3);
  expect(new Set(members.map(({ name }) => name))).toEqual(
    new Set(masters.map(({ nodeName }) => nodeName)),
  );
  expect(members.filter(({ isLearner }) => isLearner)).toEqual([]);
  await farm.eventually(async () => {
    const answers = await etcdctlIn(initNode(), 'endpoint', 'health', '--cluster');
    expect(answers.map(({ health }) => health)).toEqual([true, true, true]);
  });
});

test('the boot data and the bootstrap tokens are gone', async () => {
  expect((await secretsManager.listSecrets({})).SecretList).toEqual([]);
  const fieldSelector = 'type=bootstrap.kubernetes.io/token';
  expect(await owner.list(secrets, { namespace: 'kube-system', fieldSelector })).toEqual([]);
});

describe.each([
  { role: 'init', place: 0, kind: 'InitConfiguration', hasKeys: true },
  { role: 'master', place: 1, kind: 'JoinConfiguration', hasKeys: true },
  { role: 'worker', place: 3, kind: 'JoinConfiguration', hasKeys: false },
])('on the $role', ({ place, kind, hasKeys }) => {
  const node = () => farm.nodes()[place];

  test('cloud-init ran the stub without an error', async () => {
    expect(await farm.eventually(() => cloudInitErrors(node()))).toEqual([]);
    const handed = await outputOf(node(), 'cat', '/var/lib/cloud/instance/user-data.txt');
    expect(handed).toBe(await node().machine.userData());
    expect(handed).not.toContain('kubeadm');
    expect((await outputOf(node(), 'ls', '/etc/kubernetes/pki')).includes('ca.key')).toBe(hasKeys);
  });

  test("the stub and the payload fit cloud-init's schema", async () => {
    for (const text of [node().userData, node().bootData]) {
      const { status, stdout, stderr } = await checkCloudConfig(node(), text);
      expect(status, stdout + stderr).toBe(0);
    }
  });

  test('kubeadm finds its configuration valid', async () => {
    const file = '/run/slipway/kubeadm.yaml';
    expect(await outputOf(node(), 'cat', file)).toContain(`kind: ${kind}`);
    expect(await outputOf(node(), 'kubeadm', 'config', 'validate', '--config', file)).toBe('ok\n');
  });
});

// cloud-init passes anything when it lacks the library to check with.
test('the same schema check refuses a misspelt payload', async () => {
  const misspelt = initNode().bootData.replace('permissions:', 'permission:');
  const { status, stderr } = await checkCloudConfig(initNode(), misspelt);
  expect(status).toBe(1);
  expect(stderr).toContain("'permission' was unexpected");
});

test("a Distribution's Pod runs on the worker, and finds its Service through the cluster's DNS", async () => {
  const greeting = unique('hello');
  const script = `echo ${greeting} >/tmp/index.html; httpd -h /tmp; until timeout 2 wget -qO- http://web; do sleep 1; done; exec pause`;
  const metadata = { name: 'web', labels: { app: 'web' } };
  const container = { name: 'web', image: BUSYBOX_IMAGE, command: ['sh', '-c', script] };
  await distribute(namespace, {
    targets: to(registeredName('real', namespace)),
    resource: listOf(
      {
        apiVersion: 'v1',
        kind: 'Service',
        metadata,
        spec: { selector: metadata.labels, ports: [{ port: 80 }] },
      },
      { apiVersion: 'v1', kind: 'Pod', metadata, spec: { containers: [container] } },
    ),
  });

  await farm.eventually(async () =>
    expect(await kubectlIn(initNode(), '-n', namespace, 'logs', 'web')).toContain(greeting),
  );
  // The kubelet reports a container a moment after it has started it.
  const pod = () => owner.get(pods, { namespace, name: 'web' });
  await farm.eventually(async () => expect((await pod()).status.phase).toBe('Running'));
  expect((await pod()).spec.nodeName).toBe(
    cluster.status.machines.find(({ role }) => role === 'worker').nodeName,
  );
});

test('deleting the cluster removes its nodes', async () => {
  const built = farm.nodes();
  expect(built.map((node) => node.isRunning())).toEqual([true, true, true, true]);
  await deleteCluster(cluster);
  expect(await fetchInstances(cluster.spec.id)).toEqual([]);
  await farm.eventually(() => expect(farm.nodes()).toEqual([]));
  expect(built.filter((node) => node.isRunning())).toEqual([]);
  expect(await owner.isReady()).toBe(false);
});
