// Slipway as users install it: its image and its chart, on a hub of real nodes. The tests run in order.
// The sandbox's own Slipway only builds the two clusters.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { distributions } from '../../src/api/distribution.ts';
import { SYSTEM_NAMESPACE } from '../../src/api/names.ts';
import { repositories } from '../../src/api/repository.ts';
import { fetchCurrentBuild } from '../../src/install/build-record.ts';
import { TEMPORAL_POD, TEMPORAL_SECRET } from '../../src/install/bundled-temporal.ts';
import {
  configMaps,
  deployments,
  isReady,
  namespaces,
  pods,
  secrets,
} from '../../src/kube/builtin.ts';
import { renderKubeconfig } from '../../src/kube/stored-kubeconfig.ts';
import { toYaml } from '../../src/kube/yaml.ts';
import { deleteCluster } from '../support/clusters/claims.ts';
import { to } from '../support/delivery/distributions.ts';
import { projectPath, runSlipway } from '../support/programs.ts';
import { REGION } from '../support/providers/aws.ts';
import { runHelm } from '../support/sandbox/helm.ts';
import { folder } from '../support/sandbox/sandbox.ts';
import { chartOf, configMap } from '../support/sources/render.ts';
import { startGitServer, startHelmRepository } from '../support/sources/servers.ts';
import { startAwsFarm } from './aws-farm.ts';
import { buildOn } from './build.ts';
import { archivesIn, SLIPWAY_REPOSITORY, SLIPWAY_TAGS, TEMPORAL_IMAGE } from './hub/images.ts';
import { BUSYBOX_IMAGE } from './image/container-images.ts';
import { kubectlIn, outputOf } from './inspect.ts';
import { GATEWAY, routeToPod, startRelay } from './network.ts';

const [FIRST, SECOND] = SLIPWAY_TAGS;
const WEB = { namespace: 'shop', name: 'web' };
/** A user as OpenShift assigns it: one that no image knows, in the group root. */
const ASSIGNED_ID = 1_000_680_000;

const watching = new AbortController();
let farm, hub, member;

/** Builds a cluster of one master and one worker. */
async function build(clusterName) {
  const spec = { clusterName, provider: 'AWS', masterNum: 1, providerAwsSpec: { region: REGION } };
  const { cluster, owner } = await buildOn(farm, spec);
  const [master, worker] = ['master', 'worker'].map((role) => {
    const { providerID } = cluster.status.machines.find((machine) => machine.role === role);
    return farm.nodes().find(({ machine }) => providerID.endsWith(`/${machine.id}`));
  });
  const kubeconfig = folder.write(
    `state/${clusterName}.kubeconfig`,
    renderKubeconfig(clusterName, owner.endpoint),
  );
  return { cluster, client: owner, master, worker, kubeconfig };
}

async function helm(verb, ...flags) {
  const [repository, tag] = TEMPORAL_IMAGE.split(':');
  const { status, stdout, stderr } = await runHelm(
    hub.kubeconfig,
    verb,
    'slipway',
    projectPath('deploy/chart'),
    `--set=image.repository=${SLIPWAY_REPOSITORY}`,
    `--set=temporal.server.image.repository=${repository},temporal.server.image.tag=${tag}`,
    // The hub's only worker has this machine's cores, which may be two.
    '--set=worker.resources.requests.cpu=100m',
    ...flags,
  );
  expect(status, stderr).toBe(0);
  return stdout;
}

/** Runs a command that knows nothing but the hub's kubeconfig. */
async function slipway(...args) {
  const { status, stdout, stderr } = await runSlipway(args, {
    env: { KUBECONFIG: hub.kubeconfig },
  });
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

const podsOf = (component) =>
  hub.client.list(pods, {
    namespace: SYSTEM_NAMESPACE,
    labelSelector: component && `app.kubernetes.io/component=${component}`,
  });

const inPod = ({ metadata }, container, ...words) =>
  kubectlIn(
    hub.master,
    '-n',
    SYSTEM_NAMESPACE,
    'exec',
    metadata.name,
    '-c',
    container,
    '--',
    ...words,
  );

/** Waits until there are only the five pods of this tag, all Ready, and returns them. */
const untilRunning = (tag) =>
  farm.eventually(async () => {
    const all = await podsOf();
    const states = all.map((pod) => [pod.spec.containers.at(-1).image, isReady(pod)]);
    expect(states, JSON.stringify(all.map(({ status }) => status))).toEqual(
      Array(5).fill([`${SLIPWAY_REPOSITORY}:${tag}`, true]),
    );
    return all;
  }, 420_000);

/** The Pod of a release is not Ready until `letFinish`, so a test can act in the middle of its rollout. */
function release(version) {
  const labels = { app: 'web' };
  const container = {
    name: 'web',
    image: BUSYBOX_IMAGE,
    command: ['pause'],
    env: [{ name: 'VERSION', value: version }],
    readinessProbe: { exec: { command: ['test', '-e', '/tmp/ready'] }, periodSeconds: 2 },
  };
  const spec = {
    selector: { matchLabels: labels },
    template: { metadata: { labels: { ...labels, version } }, spec: { containers: [container] } },
  };
  return hub.client.apply(distributions, {
    metadata: WEB,
    spec: {
      targets: to('edge'),
      rollout: { progressDeadlineSeconds: 1200 },
      resource: { apiVersion: 'apps/v1', kind: 'Deployment', spec },
    },
  });
}

const untilRollout = (revision, phase) =>
  farm.eventually(async () => {
    const { status } = await hub.client.get(distributions, WEB);
    expect(status?.rollout, status?.message).toMatchObject({ revision, phase });
  });

const untilPodRuns = (version) =>
  farm.eventually(async () => {
    const selection = { namespace: WEB.namespace, labelSelector: `version=${version}` };
    const [pod] = await member.client.list(pods, selection);
    expect(pod?.status.phase).toBe('Running');
    return pod.metadata.name;
  });

async function letFinish(version) {
  const pod = await untilPodRuns(version);
  await kubectlIn(member.master, '-n', WEB.namespace, 'exec', pod, '--', 'touch', '/tmp/ready');
}

const urlOf = (relay) => `http://${GATEWAY}:${relay.address().port}`;

/** Lets the hub's Pods reach a server on loopback, and covers it with a Repository. Returns the relay. */
async function allowShopToFetch(name, server) {
  const { hostname: host, port } = new URL(server.url);
  const relay = await startRelay(GATEWAY, 0, () => ({ host, port: Number(port) }));
  await hub.client.create(repositories, {
    metadata: { name },
    spec: { url: urlOf(relay), allowedNamespaces: [WEB.namespace], insecureAllowHTTP: true },
  });
  return relay;
}

beforeAll(async () => {
  farm = await startAwsFarm(watching.signal);
  [hub, member] = await Promise.all([build('hub'), build('edge')]);

  const ctr = ['ctr', '--namespace=k8s.io', 'images'];
  for (const archive of Object.values(archivesIn(folder.root))) {
    const input = readFileSync(archive);
    const { status, stderr } = await hub.worker.run([...ctr, 'import', '-'], { input });
    expect(status, stderr).toBe(0);
  }
  await outputOf(
    hub.worker,
    ...ctr,
    'tag',
    ...SLIPWAY_TAGS.map((tag) => `${SLIPWAY_REPOSITORY}:${tag}`),
  );

  // The cluster has no storage driver. This empty folder belongs to root, as a new disk does.
  await outputOf(hub.worker, 'mkdir', '-p', '/var/disk');
  const onLinux = {
    matchExpressions: [{ key: 'kubernetes.io/os', operator: 'In', values: ['linux'] }],
  };
  await hub.client.applyManifest({
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name: 'disk' },
    spec: {
      capacity: { storage: '10Gi' },
      accessModes: ['ReadWriteOnce'],
      local: { path: '/var/disk' },
      nodeAffinity: { required: { nodeSelectorTerms: [onLinux] } },
    },
  });
  await hub.client.create(namespaces, {
    metadata: {
      name: SYSTEM_NAMESPACE,
      labels: { 'pod-security.kubernetes.io/enforce': 'restricted' },
    },
  });
});

afterAll(async () => {
  for (const each of [hub, member]) each?.client.close();
  await farm?.stop();
  watching.abort();
});

test('one "helm install" starts Temporal, the workers and the watchers, and the doctor reaches them', async () => {
  expect(await helm('install', `--set=image.tag=${FIRST}`)).toContain('kubectl port-forward');
  const running = await untilRunning(FIRST);
  const restarts = running.flatMap(({ status }) =>
    status.containerStatuses.map((each) => each.restartCount),
  );
  expect(restarts).toEqual(Array(6).fill(0));
  expect(await farm.eventually(() => slipway('doctor'))).toMatch(
    /✓ Temporal +namespace default at Pod slipway-system\/slipway-temporal-0/,
  );
});

test('a worker runs as its own user and ServiceAccount, with its limits and a read-only root', async () => {
  const [worker] = await podsOf('worker');
  const script = `
    id -u
    grep CapBnd /proc/1/status
    cat /sys/fs/cgroup/memory/memory.limit_in_bytes
    touch /tmp/file
    touch /var/tmp/file 2>&1 || true`;
  expect((await inPod(worker, 'worker', 'sh', '-c', script)).trim().split('\n')).toEqual([
    '1000',
    expect.stringMatching(/^CapBnd:\s+0+$/),
    String(3 * 1024 ** 3),
    expect.stringContaining('Read-only file system'),
  ]);
  expect(worker.spec.serviceAccountName).toBe('slipway');
});

test("Temporal listens only on its Pod's loopback, and its UI answers through a port-forward", async () => {
  const [temporal] = await podsOf('temporal');
  const listeners = await inPod(temporal, 'temporal', 'netstat', '-ltn');
  const exposed = [...listeners.matchAll(/^tcp\s+\d+\s+\d+\s+(\S+):(\d+)\s/gm)]
    .filter(([, address]) => address !== '127.0.0.1')
    .map(([, , port]) => port);
  expect(new Set(exposed)).toEqual(new Set(['7443', '8080']));

  const ui = await hub.client.forward(TEMPORAL_POD, 8233);
  ui.write('GET /api/v1/namespaces/default HTTP/1.0\r\nHost: localhost\r\n\r\n');
  expect(Buffer.concat(await ui.toArray()).toString()).toMatch(/^HTTP\/1.0 200[^]*"86400s"/);
});

test('it delivers a Distribution to a second cluster', async () => {
  await slipway(
    'join',
    'edge',
    `--from=${member.kubeconfig}`,
    `--server=https://${member.master.address}:6443`,
    '--region=lab',
    '--allow-namespaces=shop',
    '--approve',
  );
  await hub.client.create(namespaces, { metadata: { name: WEB.namespace } });
  await release('v1');
  await letFinish('v1');
  await untilRollout(1, 'Complete');
  expect((await member.client.get(deployments, WEB)).status.readyReplicas).toBe(1);
  expect(await slipway('status', 'distribution/web', '-n', WEB.namespace)).not.toContain(
    'Steps are not shown',
  );
});

test('a rollout finishes although both worker Pods are deleted in the middle of it', async () => {
  await release('v2');
  await untilPodRuns('v2');
  await untilRollout(2, 'Progressing');
  const deleted = await podsOf('worker');
  for (const { metadata } of deleted) await hub.client.delete(pods, metadata);
  await farm.eventually(async () => {
    const names = (await podsOf('worker')).map(({ metadata }) => metadata.name);
    for (const { metadata } of deleted) expect(names).not.toContain(metadata.name);
  });
  await letFinish('v2');
  await untilRollout(2, 'Complete');
});

test('a rollout finishes across "helm upgrade", which keeps the history and the certificates and changes the user', async () => {
  await release('v3');
  await untilPodRuns('v3');
  await untilRollout(3, 'Progressing');
  const before = await fetchCurrentBuild(hub.client);
  const { data } = await hub.client.get(secrets, TEMPORAL_SECRET);
  const user = { runAsUser: ASSIGNED_ID, runAsGroup: 0, fsGroup: ASSIGNED_ID };
  await helm(
    'upgrade',
    `--set=image.tag=${SECOND}`,
    `--set-json=podSecurityContext=${JSON.stringify(user)}`,
  );
  await untilRunning(SECOND);
  await letFinish('v3');
  await untilRollout(3, 'Complete');

  const [[worker], [temporal]] = await Promise.all(['worker', 'temporal'].map(podsOf));
  expect(await inPod(worker, 'worker', 'id', '-u')).toBe(`${ASSIGNED_ID}\n`);
  expect((await hub.client.get(secrets, TEMPORAL_SECRET)).data).toEqual(data);
  const query = `--query=SlipwayName = 'web' AND TaskQueue = 'slipway@${before}'`;
  const runs = await inPod(
    temporal,
    'temporal',
    'temporal',
    'workflow',
    'list',
    '--address=127.0.0.1:7233',
    query,
  );
  expect(runs).toMatch(/Terminated[^]*Completed/);
  await farm.eventually(() => slipway('doctor'));
});

test("as that user, the Pod's own helm, git and kustomize deliver a chart and a kustomization", async () => {
  await using charts = await startHelmRepository();
  await using git = await startGitServer();
  await charts.publish(
    chartOf({ 'templates/map.yaml': toYaml(configMap('chart', { by: '{{ .Release.Service }}' })) }),
  );
  await git.commit('apps', {
    'base/map.yaml': toYaml(configMap('git', { by: 'kustomize' })),
    'base/kustomization.yaml': 'resources: [map.yaml]',
    'edge/kustomization.yaml': 'resources: [../base]\nnamePrefix: from-',
  });
  for (const { status } of await podsOf('worker')) await routeToPod(status.podIP, status.hostIP);
  await using chartsRelay = await allowShopToFetch('charts', charts);
  await using gitRelay = await allowShopToFetch('git', git);
  const sources = {
    chart: { helm: { repo: urlOf(chartsRelay), chart: 'web' } },
    git: { git: { url: `${urlOf(gitRelay)}/apps`, path: 'edge' } },
  };
  for (const [name, source] of Object.entries(sources)) {
    const metadata = { ...WEB, name };
    await hub.client.apply(distributions, { metadata, spec: { targets: to('edge'), source } });
    await farm.eventually(async () => {
      const { status } = await hub.client.get(distributions, metadata);
      expect(status?.phase, status?.message).toBe('Ready');
    });
  }
  const dataOf = async (name) => (await member.client.get(configMaps, { ...WEB, name })).data;
  expect(await dataOf('chart')).toEqual({ by: 'Helm' });
  expect(await dataOf('from-git')).toEqual({ by: 'kustomize' });
  await Promise.all([charts.stop(), git.stop()]);
});

test('the running Pods take up new certificates for Temporal', async () => {
  const idsOf = (all) =>
    all.flatMap(({ status }) => status.containerStatuses.map((each) => each.containerID));
  const before = idsOf(await podsOf());
  await hub.client.patch(secrets, TEMPORAL_SECRET, { data: { 'server.key': null } });
  await farm.eventually(async () => {
    for (const { metadata } of [...(await podsOf('worker')), ...(await podsOf('watcher'))]) {
      // A change to a Pod makes the kubelet refresh its Secrets now, and not within a minute or two.
      await hub.client.patch(pods, metadata, {
        metadata: { annotations: { at: `${Date.now()}` } },
      });
      expect(await kubectlIn(hub.master, '-n', SYSTEM_NAMESPACE, 'logs', metadata.name)).toMatch(
        /credentials have changed[^]*(worker|watcher) started/,
      );
    }
  });
  await release('v4');
  await letFinish('v4');
  await untilRollout(4, 'Complete');
  expect(idsOf(await untilRunning(SECOND))).toEqual(before);
});

test('deleting both clusters removes their nodes', async () => {
  await Promise.all([hub, member].map(({ cluster }) => deleteCluster(cluster)));
  await farm.eventually(() => expect(farm.nodes()).toEqual([]));
});
