import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { withClusterClient } from '../../../activities/clusters/provisioning/credentials.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { createLogger } from '../../../src/common/log.ts';
import {
  clusterRoleBindings,
  configMaps,
  namespaced,
  namespaces,
  nodes,
  secretData,
  secrets,
  secretText,
  toBase64,
} from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { parseStoredKubeconfig, renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { toYaml } from '../../../src/kube/yaml.ts';
import { MemberClients } from '../../../src/members/access/member-clients.ts';
import { watcherLeases, watcherOf } from '../../../src/members/health/watcher-leases.ts';
import { controllersOf, untilServing } from '../../../src/sandbox/clusters/control-plane.ts';
import { startMember } from '../../../src/sandbox/clusters/members.ts';
import { addNode } from '../../../src/sandbox/clusters/nodes.ts';
import { freePort } from '../../../src/sandbox/processes/ports.ts';
import { revive } from '../../../src/sandbox/services.ts';
import { simulateKubelets } from '../../../src/sandbox/simulator/kubernetes/kubelets.ts';
import {
  configMap,
  distribute,
  listOf,
  editDistribution,
  to,
} from '../../support/delivery/distributions.ts';
import {
  fetchEvents,
  eventually,
  folder,
  hub,
  keyOf,
  kubectl,
  launchOf,
  members,
  newNamespace,
  processes,
  slipway,
  slipwayOk,
  unique,
  untilGone,
  untilRun,
  untilStatus,
  whileFrozen,
  withCondition,
} from '../../support/sandbox/sandbox.ts';

const inlineOf = ({ server, ca, credentials }) => ({
  apiServer: server,
  caData: toBase64(ca),
  certData: toBase64(credentials.cert),
  keyData: toBase64(credentials.key),
});

// A cluster that no Cluster stands for yet.
const SPARE = unique('spare');
const endpoint = await startMember(folder, SPARE);
const spare = KubeClient.to(endpoint);
const inline = inlineOf(endpoint);

async function stopSpare() {
  for (const name of [controllersOf(SPARE), SPARE]) await processes.kill(name);
}

afterAll(async () => {
  spare.close();
  await stopSpare();
});

function cleanedUp(name) {
  onTestFinished(async () => {
    await hub.delete(clusters, { name });
    await untilGone(hub, clusters, { name });
  });
  return { metadata: { name } };
}

const register = (spec) => hub.create(clusters, { ...cleanedUp(unique('edge')), spec });
const storeKubeconfig = (name, text) =>
  hub.apply(secrets, {
    metadata: { namespace: 'slipway-system', name },
    data: secretData({ value: text }),
  });

describe('registration', () => {
  test('a cluster registered with a certificate gets nothing until it is approved, and nothing once rejected', async () => {
    const cluster = await register({ ...inline, allowedNamespaces: ['*'] });
    const { name } = cluster.metadata;
    await untilStatus(clusters, cluster, {
      state: 'Pending',
      message: expect.stringContaining(`slipway approve cluster/${name}`),
    });
    await untilRun(`cluster/${name}`, 'RUNNING');

    const wanted = await distribute(await newNamespace(), {
      resource: configMap({ step: '1' }),
      targets: to(name),
    });
    const copy = () => spare.get(configMaps, keyOf(wanted));
    await untilStatus(distributions, wanted, {
      phase: 'NotReady',
      conditions: { [name]: { status: 'False', reason: 'ClusterNotApproved' } },
    });
    expect(await copy()).toBeUndefined();

    await slipwayOk('approve', `cluster/${name}`);
    // In a cache from the time of the Cluster API tests, `cluster` would mean their kind.
    const fresh = `--cache-dir=${folder.path('state', unique('kubectl'))}`;
    const waited = await kubectl([fresh, 'wait', '--for=condition=Ready', `cluster/${name}`]);
    expect(waited.status, waited.stderr).toBe(0);
    await untilStatus(distributions, wanted, { phase: 'Ready' });
    await untilRun(`cluster/${name}`, 'COMPLETED');

    await slipwayOk('reject', `cluster/${name}`);
    await hub.patch(distributions, keyOf(wanted), { spec: { resource: configMap({ step: '2' }) } });
    await untilStatus(distributions, wanted, {
      phase: 'NotReady',
      message: expect.stringContaining('Rejected'),
    });
    expect((await copy()).data).toEqual({ step: '1' });

    await slipwayOk('approve', `cluster/${name}`);
    await eventually(async () => expect((await copy()).data).toEqual({ step: '2' }));
    await eventually(async () =>
      expect((await fetchEvents(cluster)).map(({ reason }) => reason)).toEqual(
        expect.arrayContaining(['AwaitingApproval', 'Approved', 'Rejected']),
      ),
    );
  });

  test("join runs the operator's exec plugin once, and stores only a token of its own", async () => {
    const {
      metadata: { name },
    } = cleanedUp(unique('joined'));
    const credential = {
      apiVersion: 'client.authentication.k8s.io/v1',
      kind: 'ExecCredential',
      status: {
        clientCertificateData: endpoint.credentials.cert,
        clientKeyData: endpoint.credentials.key,
      },
    };
    const plugin = {
      apiVersion: credential.apiVersion,
      command: 'cat',
      args: [folder.write('state/credential.json', JSON.stringify(credential))],
    };
    folder.write('state/operator-ca.crt', endpoint.ca);
    const from = folder.write(
      'state/operator.kubeconfig',
      toYaml({
        'current-context': 'edge',
        contexts: [{ name: 'edge', context: { cluster: 'edge', user: 'me' } }],
        clusters: [
          {
            name: 'edge',
            cluster: { server: endpoint.server, 'certificate-authority': 'operator-ca.crt' },
          },
        ],
        users: [{ name: 'me', user: { exec: plugin } }],
      }),
    );

    expect(await slipwayOk('join', name, '--from', from, '--region', 'north')).toContain('Pending');
    const secretKey = { namespace: 'slipway-system', name: `member-${name}` };
    const stored = parseStoredKubeconfig(
      secretText(await hub.get(secrets, secretKey), 'value'),
      'the Secret',
    );
    expect(stored.credentials).toEqual({ token: expect.stringMatching(/^ey/) });

    await slipwayOk('join', name, '--from', from, '--region', 'south', '--approve');
    const joined = await untilStatus(
      clusters,
      { metadata: { name } },
      { state: 'Approved', readyNodeCount: 2, ...withCondition('Ready') },
    );
    expect(joined.spec).toMatchObject({ region: 'south', cloudArea: 'public' });

    // The same token works inline, even with the newline that `echo | base64` adds.
    const byToken = await register({
      apiServer: inline.apiServer,
      caData: inline.caData,
      token: toBase64(`${stored.credentials.token}\n`),
    });
    await untilStatus(clusters, byToken, { state: 'Pending', readyNodeCount: 2 });

    await hub.delete(clusters, { name });
    await untilGone(hub, secrets, secretKey);
  });

  test('join refuses a name that another cluster has, and a name that is not one', async () => {
    const join = (name) =>
      slipway(
        'join',
        name,
        '--from',
        folder.path('members/member-2.kubeconfig'),
        '--region',
        'east',
      );
    expect(await join('member-1')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('taken by another cluster'),
    });
    expect(await join('Edge_1')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('lower-case'),
    });
    expect(
      await members['member-2'].get(clusterRoleBindings, { name: 'slipway-hub' }),
    ).toBeUndefined();
  });
});

describe('identity', () => {
  const jobs = namespaced('batch/v1', 'Job');
  const stalledAs = (reason, text) =>
    withCondition('Stalled', { reason, message: expect.stringContaining(text) });

  async function approved(spec, { metadata } = cleanedUp(unique('edge'))) {
    const cluster = await hub.create(clusters, { metadata, spec });
    await hub.patch(clusters, metadata, { status: { state: 'Approved' } }, 'status');
    return cluster;
  }

  /** The same address and keys, and no object. */
  async function rebuildSpare() {
    const { args, ...launch } = launchOf(SPARE);
    await stopSpare();
    await processes.start(SPARE, { ...launch, args: [...args, `--etcd-prefix=/${unique('new')}`] });
    await untilServing(processes, SPARE, endpoint);
    await processes.revive(controllersOf(SPARE));
    await addNode(spare, { name: 'node' });
  }

  test('a second name stalls and is never written to, until the first is deleted', async () => {
    const first = await approved(inline);
    await untilStatus(clusters, first, withCondition('Ready'));
    const second = cleanedUp(unique('second'));
    const { name } = second.metadata;
    const sent = await distribute('slipway-system', { resource: configMap(), targets: to(name) });

    const from = folder.path(`members/${SPARE}.kubeconfig`);
    expect(await slipway('join', name, '--from', from, '--region', 'x', '--approve')).toMatchObject(
      {
        status: 0,
        stderr: expect.stringContaining(`already registered as ${first.metadata.name}`),
      },
    );
    await untilStatus(clusters, second, stalledAs('SameCluster', first.metadata.name));
    await untilStatus(distributions, sent, {
      message: expect.stringContaining(`the same cluster as ${first.metadata.name}`),
    });
    expect(await spare.get(configMaps, keyOf(sent))).toBeUndefined();

    await hub.delete(clusters, first.metadata);
    await untilStatus(clusters, second, withCondition('Ready'));
    await untilStatus(distributions, sent, { phase: 'Ready' });
    expect(await spare.get(configMaps, keyOf(sent))).toBeDefined();
  });

  test('credentials that lead elsewhere stall, and carry nothing even before a probe', async () => {
    const cluster = await approved(inline);
    const known = await untilStatus(clusters, cluster, withCondition('Ready'));
    const { uid } = (await spare.get(namespaces, { name: 'kube-system' })).metadata;
    expect(known.status.identity.uid).toBe(uid);
    const elsewhere = inlineOf(members['member-3'].endpoint);
    const note = { metadata: { namespace: 'default', name: unique('note') } };

    // As a worker finds it between the edit and the next probe, directly and through a proxy.
    for (const proxyURL of [undefined, folder.info.egressURL]) {
      const clientWith = (spec) =>
        new MemberClients(hub).connect({ ...known, spec: { ...spec, proxyURL } });
      const [right, wrong] = await Promise.all([inline, elsewhere].map(clientWith));
      onTestFinished(() => [right, wrong].forEach((client) => client.close()));
      await right.apply(configMaps, note);
      await expect(wrong.apply(configMaps, note)).rejects.toThrow('lead to another cluster');
    }
    expect(await members['member-3'].get(configMaps, note.metadata)).toBeUndefined();

    // As a restore brings it back: with no status, and here with the wrong credentials.
    const { name, annotations } = known.metadata;
    await hub.delete(clusters, { name });
    await untilGone(hub, clusters, { name });
    await hub.create(clusters, { metadata: { name, annotations }, spec: elsewhere });
    await untilStatus(clusters, cluster, stalledAs('DifferentCluster', 'set spec.id'));

    await hub.patch(clusters, { name }, { spec: inline });
    await untilStatus(clusters, cluster, { state: 'Approved', ...withCondition('Ready') });
  });

  test("a built cluster's own steps do not follow its kubeconfig to another cluster", async () => {
    const id = unique('id');
    const cluster = { metadata: { name: unique('built'), namespace: 'team' }, spec: { id } };
    const site = { hub, cluster, signal: new AbortController().signal };
    const secret = await storeKubeconfig(`${id}-kubeconfig`, renderKubeconfig('built', endpoint));
    onTestFinished(() => hub.delete(secrets, secret.metadata));
    const { metadata } = cleanedUp(`${cluster.metadata.name}.team`);
    const member = await approved(
      { id, secretRef: { name: secret.metadata.name } },
      { metadata: { ...metadata, labels: { 'slipway.dev/cluster-id': id } } },
    );
    await untilStatus(clusters, member, withCondition('Ready'));
    const listNodes = () => withClusterClient(site, (client) => client.list(nodes));
    expect(await listNodes()).toHaveLength(2);

    const elsewhere = renderKubeconfig('built', members['member-3'].endpoint);
    await storeKubeconfig(secret.metadata.name, elsewhere);

    await expect(listNodes()).rejects.toThrow('lead to another cluster');
    await untilStatus(clusters, member, stalledAs('DifferentCluster', 'set spec.id'));
  });

  test('a cluster that is rebuilt behind its address gets nothing until spec.id changes, and then its Jobs again', async () => {
    const kubelets = new AbortController();
    onTestFinished(() => kubelets.abort());
    simulateKubelets(spare, createLogger('silent'), kubelets.signal);
    const cluster = await approved({ ...inline, id: 'old' });
    const { name } = cluster.metadata;
    const job = {
      apiVersion: 'batch/v1',
      kind: 'Job',
      spec: {
        template: {
          spec: { restartPolicy: 'Never', containers: [{ name: 'run', image: 'setup:1' }] },
        },
      },
    };
    const sent = await distribute('slipway-system', {
      resource: listOf(job, configMap({ step: '1' })),
      targets: to(name),
    });
    const untilJobHasRun = async () => {
      await eventually(async () =>
        expect((await spare.get(jobs, keyOf(sent)))?.status.succeeded).toBe(1),
      );
      await untilStatus(distributions, sent, {
        phase: 'Ready',
        copies: [expect.objectContaining({ runs: expect.anything() })],
      });
    };
    await untilJobHasRun();
    const connected = await new MemberClients(hub).connect(await hub.get(clusters, { name }));
    onTestFinished(() => connected.close());
    await connected.version();

    await rebuildSpare();
    await expect(connected.version()).rejects.toThrow('lead to another cluster');
    await editDistribution(sent, { resource: listOf(job, configMap({ step: '2' })) });
    await untilStatus(clusters, cluster, stalledAs('DifferentCluster', 'set spec.id'));
    await untilStatus(distributions, sent, {
      message: expect.stringContaining('lead to another cluster'),
    });
    expect(await spare.get(namespaces, { name: 'slipway-system' })).toBeUndefined();

    await hub.patch(clusters, { name }, { spec: { id: 'new' } });
    await untilJobHasRun();
    expect((await spare.get(configMaps, keyOf(sent))).data).toEqual({ step: '2' });

    // Deleting the Cluster and registering the name again is the other way to replace a cluster.
    await hub.delete(clusters, { name });
    await untilGone(hub, clusters, { name });
    await rebuildSpare();
    await approved(inline, { metadata: { name } });
    await untilJobHasRun();
  });
});

describe('bad credentials', () => {
  test('a missing, malformed or dangerous kubeconfig stalls with the cause, and a corrected one resumes', async () => {
    const secretName = unique('kubeconfig');
    const cluster = await register({ secretRef: { name: secretName } });
    const stalledOn = (text) =>
      untilStatus(
        clusters,
        cluster,
        withCondition('Stalled', { message: expect.stringContaining(text) }),
      );
    await stalledOn(`Secret slipway-system/${secretName}, which does not exist`);
    await untilRun(`cluster/${cluster.metadata.name}`, 'FAILED');

    await storeKubeconfig(secretName, 'users: [{ token: "never closed');
    await stalledOn('is not valid YAML');

    const good = renderKubeconfig('edge', endpoint);
    await storeKubeconfig(
      secretName,
      good.replace('    user:\n', '    user:\n      exec: { command: "false" }\n'),
    );
    await stalledOn('uses "exec"');

    await storeKubeconfig(secretName, good);
    await untilStatus(clusters, cluster, {
      state: 'Pending',
      kubernetesVersion: expect.stringMatching(/^v1\./),
      ...withCondition('Reconciling'),
    });
  });

  test('a wrong token or address is named in status', async () => {
    const refused = await register({
      apiServer: inline.apiServer,
      caData: inline.caData,
      token: toBase64('not-a-token'),
    });
    await untilStatus(clusters, refused, {
      state: 'Pending',
      message: expect.stringContaining('Unauthorized'),
    });
    const absent = await register({
      ...inline,
      apiServer: `https://127.0.0.1:${await freePort()}`,
    });
    await untilStatus(clusters, absent, {
      state: 'Pending',
      message: expect.stringContaining('ECONNREFUSED'),
    });
  });
});

describe('probing', () => {
  test('status adds up the nodes, ready or not', async () => {
    const member = { metadata: { name: 'member-3' } };
    const node = await members['member-3'].create(nodes, {
      metadata: { name: unique('sick') },
      status: {
        capacity: { cpu: '500m', memory: '1.5Gi' },
        allocatable: { cpu: '200m', memory: '1Gi' },
      },
    });
    await untilStatus(clusters, member, {
      readyNodeCount: 2,
      unhealthNodeCount: 1,
      capacity: { cpu: '8500m', memory: '34304Mi', pods: '220' },
      allocatable: { cpu: '8', memory: '31Gi' },
    });
    await members['member-3'].delete(nodes, node.metadata);
    await untilStatus(clusters, member, { unhealthNodeCount: 0 });
  });

  test('a member that stops answering goes Offline, and comes back by itself', async () => {
    const member = { metadata: { name: 'member-3' } };
    await whileFrozen('member-3', () =>
      untilStatus(clusters, member, {
        state: 'Offline',
        ...withCondition('Ready', {
          status: 'False',
          message: expect.stringContaining('no answer in time'),
        }),
      }),
    );
    const { status } = await untilStatus(clusters, member, {
      state: 'Approved',
      ...withCondition('Ready'),
    });
    expect(status.probeError).toBeUndefined();
  });
});

test("of two watchers, one takes over the other's member when that dies, and finds its drift", async () => {
  const fetchLeases = async () =>
    (await hub.list(watcherLeases, { namespace: 'slipway-system' })).map(
      ({ metadata }) => metadata.name,
    );
  const { args, ...launch } = launchOf('watcher');
  const withoutPort = args.filter((arg) => !arg.startsWith('--listen'));
  await processes.start('second-watcher', { ...launch, args: withoutPort });
  onTestFinished(async () => {
    await processes.kill('second-watcher');
    if (!processes.isRunning('watcher')) await revive(folder, 'watcher');
  });
  const namespace = await newNamespace();
  const sent = await distribute(namespace, { targets: to('member-1'), resource: configMap() });
  const { status } = await untilStatus(distributions, sent, { phase: 'Ready' });
  await eventually(() => expect(processes.log('second-watcher')).toContain('"watchers":2'));

  const leases = await fetchLeases();
  const lease = watcherOf('member-1', leases);
  const isFirst = processes.log('watcher').includes(`"lease":"${lease}"`);
  await processes.kill(isFirst ? 'watcher' : 'second-watcher');
  const copy = { namespace, name: status.inventory.objects[0].name };
  await members['member-1'].delete(configMaps, copy);

  await eventually(async () => {
    expect(await members['member-1'].get(configMaps, copy)).toBeDefined();
    expect(await fetchLeases()).toEqual(leases.filter((name) => name !== lease));
  });
  expect((await hub.get(clusters, { name: 'member-1' })).status.state).toBe('Approved');
});
