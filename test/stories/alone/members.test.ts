import { describe, expect, onTestFinished, test } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import { distributions } from '../../../src/api/distribution.ts';
import {
  configMaps,
  nodes,
  secretData,
  secrets,
  secretText,
  toBase64,
} from '../../../src/kube/builtin.ts';
import { parseStoredKubeconfig, renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { toYaml } from '../../../src/kube/yaml.ts';
import { freePort } from '../../../src/sandbox/ports.ts';
import { configMap, distribute, to } from '../../support/distributions.ts';
import {
  eventsOf,
  eventually,
  folder,
  hub,
  keyOf,
  kubectl,
  members,
  newNamespace,
  slipway,
  slipwayOk,
  unique,
  untilGone,
  untilRun,
  untilStatus,
  whileFrozen,
  withCondition,
} from '../../support/sandbox.ts';

const { endpoint } = members['member-3'];
const inline = {
  apiServer: endpoint.server,
  caData: toBase64(endpoint.ca),
  certData: toBase64(endpoint.credentials.cert),
  keyData: toBase64(endpoint.credentials.key),
};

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
    const copy = () => members['member-3'].get(configMaps, keyOf(wanted));
    await untilStatus(distributions, wanted, {
      phase: 'NotReady',
      conditions: { [name]: { status: 'False', reason: 'ClusterNotApproved' } },
    });
    expect(await copy()).toBeUndefined();

    await slipwayOk('approve', `cluster/${name}`);
    // In a cache from the time of the Cluster API stories, `cluster` would mean their kind.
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
      expect((await eventsOf(cluster)).map(({ reason }) => reason)).toEqual(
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

    // It is member-3 under a second name, and dropping that name must not empty the first.
    const shared = await distribute('slipway-system', {
      resource: configMap(),
      targets: to(name, 'member-3'),
    });
    await untilStatus(distributions, shared, { phase: 'Ready' });
    await hub.patch(distributions, keyOf(shared), { spec: { targets: to('member-3') } });
    await untilStatus(distributions, shared, {
      phase: 'Ready',
      conditions: { [name]: { reason: 'SameCluster' } },
    });
    expect(await members['member-3'].get(configMaps, keyOf(shared))).toBeDefined();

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

  test('a rejection is noted for backups though the cluster is paused', async () => {
    const name = unique('held');
    const annotations = {
      'slipway.dev/paused': 'true',
      'slipway.dev/decision': `Approved/${name}`,
    };
    await hub.create(clusters, { metadata: { name, annotations }, spec: {} });
    await slipwayOk('reject', `cluster/${name}`);
    await eventually(async () =>
      expect((await hub.get(clusters, { name })).metadata.annotations['slipway.dev/decision']).toBe(
        `Rejected/${name}`,
      ),
    );
    await slipwayOk('resume', `cluster/${name}`);
    await hub.delete(clusters, { name });
    await untilGone(hub, clusters, { name });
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
      await members['member-2'].get(secrets, { namespace: 'slipway-system', name: 'slipway-hub' }),
    ).toBeUndefined();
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
