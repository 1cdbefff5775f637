import { X509Certificate } from 'node:crypto';
import { afterAll, describe, expect, test } from 'vitest';
import { identities, renews, resourceSlices, tenants } from '../../../src/api/liqo.ts';
import { peerings } from '../../../src/api/peering.ts';
import {
  configMaps,
  deployments,
  namespaces,
  nodes,
  pods,
  resourceQuotas,
  roleBindings,
  secretData,
  secrets,
  secretText,
  services,
  signingRequests,
  storageClasses,
} from '../../../src/kube/builtin.ts';
import {
  applyPeering,
  certificateOf,
  codeOf,
  configurePeering,
  connectWithIdentity,
  consumer,
  CONSUMER,
  CONTROL_PLANE,
  listPeerObjects,
  onConsumer,
  onProvider,
  pod,
  provider,
  PROVIDER,
  sliceConditions,
  tenantKey,
  unpeer,
  unpeerAll,
  untilAnswered,
  untilCode,
  untilNoPeerObjects,
  untilPeered,
} from '../../support/peering/peering.ts';
import { fetchRecordedTexts, placesWith } from '../../support/sandbox/leaks.ts';
import { resetTo } from '../../support/sandbox/reset-run.ts';
import {
  eventually,
  folder,
  hub,
  kubectl,
  processes,
  slipway,
  slipwayOk,
  untilGone,
  untilRun,
  untilStatus,
  withReadyReason,
} from '../../support/sandbox/sandbox.ts';

const peering = { metadata: { name: `${CONSUMER}-to-${PROVIDER}` } };
const BATCH = { name: 'batch', resources: { cpu: 2, memory: '4Gi' } };
const { namespace: home } = tenantKey();
let controlPlane, batch, workloads;

const setSlices = (...slices) => hub.patch(peerings, peering.metadata, { spec: { slices } });
const setCondition = (tenantCondition) =>
  provider.patch(tenants, tenantKey(), { spec: { tenantCondition } });
const untilSlice = (name, expected) =>
  untilAnswered(consumer, resourceSlices, onConsumer(name), expected);
const untilResources = (name, resources) =>
  untilSlice(name, { resources: expect.objectContaining(resources) });

// The tests follow one Peering, so they go in order.
describe('a Peering from its first command to its last', () => {
  afterAll(async () => {
    await unpeerAll();
    await configurePeering(PROVIDER, {});
  });

  test("one command makes Liqo's objects, and a certificate from the provider's own signer", async () => {
    const printed = await slipwayOk(
      'peer',
      CONSUMER,
      PROVIDER,
      '--slice',
      'batch:cpu=2, memory=4Gi',
      '--lifetime=3600',
    );
    expect(printed).toContain(`liqo-tenant-${PROVIDER}/kubeconfig-${CONTROL_PLANE}`);
    expect(await listPeerObjects(PROVIDER, consumer)).toEqual([
      `Identity ${CONTROL_PLANE}`,
      'Identity resourceslice-batch',
      `Renew ${CONTROL_PLANE}`,
      'ResourceSlice batch',
      `Secret kubeconfig-${CONTROL_PLANE}`,
      'Secret kubeconfig-resourceslice-batch',
      'Secret liqo-signed-nonce',
    ]);
    const copy = await provider.get(resourceSlices, onProvider('batch'));
    expect(copy.metadata.labels).toEqual({
      'liqo.io/replication': 'false',
      'liqo.io/replicated': 'true',
      'liqo.io/originID': CONSUMER,
      'liqo.io/remoteID': PROVIDER,
      'liqo.io/remote-cluster-id': CONSUMER,
    });
    expect(copy.status).toMatchObject(
      sliceConditions({ Authentication: 'Accepted', Resources: 'Accepted' }),
    );
    expect(copy.status.resources).toEqual({
      cpu: '2',
      memory: '4Gi',
      pods: '110',
      'ephemeral-storage': '20Gi',
    });
    workloads = copy.status.namespace;
    const written = await consumer.get(secrets, onConsumer('kubeconfig-resourceslice-batch'));
    expect(secretText(written, 'kubeconfig')).toContain(`namespace: ${workloads}`);

    [controlPlane, batch] = await Promise.all([
      connectWithIdentity(CONTROL_PLANE),
      connectWithIdentity('resourceslice-batch'),
    ]);
    const certificate = certificateOf(controlPlane);
    expect(certificate.subject).toBe(`O=liqo.io\nCN=${CONSUMER}`);
    expect(certificate.verify(new X509Certificate(provider.endpoint.ca).publicKey)).toBe(true);
    const { status } = await provider.get(tenants, tenantKey());
    expect(Date.parse(status.expiresAt) - Date.parse(status.renewsAt)).toBe(1200_000);
    expect(await provider.list(signingRequests)).toEqual([]);
    expect(await slipwayOk('status')).toMatch(/member-1-to-member-2 +member-1 +member-2 +Ready/);
  });

  test('kubectl with the issued kubeconfig may do what the contract grants, and nothing else', async () => {
    const secret = await consumer.get(secrets, onConsumer(`kubeconfig-${CONTROL_PLANE}`));
    const file = folder.write('state/issued.kubeconfig', secretText(secret, 'kubeconfig'));
    const { stdout } = await kubectl([
      '--kubeconfig',
      file,
      'get',
      'resourceslices.authentication.liqo.io',
    ]);
    expect(stdout).toMatch(/batch +Accepted +Accepted/);

    expect(await codeOf(controlPlane.list(renews, { namespace: home }))).toBe(200);
    const forbidden = (client, namespace) => [
      client.list(secrets, { namespace }),
      client.list(secrets, { namespace: 'liqo' }),
      client.list(resourceSlices, { namespace: 'liqo-tenant-other' }),
      client.list(resourceSlices),
      client.list(tenants, { namespace: home }),
      client.list(nodes),
      client.list(namespaces),
      client.list(signingRequests),
      client.list(pods, { namespace: 'default' }),
      client.list(roleBindings, { namespace }),
    ];
    const codes = await Promise.all(
      [
        ...forbidden(controlPlane, home),
        ...forbidden(batch, workloads),
        controlPlane.list(pods, { namespace: workloads }),
        batch.list(resourceSlices, { namespace: home }),
        batch.delete(resourceQuotas, { namespace: workloads, name: 'slipway-grant' }),
      ].map(codeOf),
    );
    expect(new Set(codes)).toEqual(new Set([403]));
  });

  test('a slice runs workloads within its quota, and cannot reach the nodes', async () => {
    const labels = { app: 'report' };
    const { spec } = pod(workloads, '500m');
    const key = { namespace: workloads, name: 'report' };
    await batch.create(deployments, {
      metadata: key,
      spec: {
        replicas: 2,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec },
      },
    });
    await eventually(async () =>
      expect((await batch.get(deployments, key)).status.availableReplicas).toBe(2),
    );
    await expect(batch.create(pods, pod(workloads, '1500m'))).rejects.toThrow('exceeded quota');
    await expect(batch.create(pods, pod(workloads, '1m', { hostNetwork: true }))).rejects.toThrow(
      'PodSecurity',
    );
    await expect(
      batch.create(pods, pod(workloads, '1m', { nodeName: `${PROVIDER}-node-1` })),
    ).rejects.toThrow('may not name its node');
    const service = (more) =>
      batch.create(services, { metadata: key, spec: { ports: [{ port: 80 }], ...more } });
    await expect(service({ externalIPs: ['192.0.2.1'] })).rejects.toThrow('externalIPs');
    await expect(service({ type: 'NodePort' })).rejects.toThrow('exceeded quota');
  });

  test('a consumer that writes its own grant gets nothing, and status says so', async () => {
    await controlPlane.patch(
      resourceSlices,
      onProvider('batch'),
      { status: { resources: { cpu: '64' } } },
      'status',
    );
    await untilSlice('batch', {
      notice: expect.stringMatching(/cpu 64.*had not granted/),
      resources: expect.objectContaining({ cpu: '2' }),
    });
    const quota = await provider.get(resourceQuotas, {
      namespace: workloads,
      name: 'slipway-grant',
    });
    expect(quota.spec.hard['requests.cpu']).toBe('2');

    const edit = (metadata) =>
      controlPlane.patch(resourceSlices, onProvider('batch'), { metadata });
    await expect(edit({ annotations: { 'liqo.io/cordon': 'false' } })).rejects.toThrow(
      'only the provider may cordon',
    );
    await expect(edit({ finalizers: null })).rejects.toThrow('finalizer');
    await expect(edit({ labels: { 'liqo.io/originID': 'someone-else' } })).rejects.toThrow(
      'only copies of its own',
    );
  });

  test('hand edits are undone: a kubeconfig, and the spec of a copy', async () => {
    const key = onConsumer('kubeconfig-resourceslice-batch');
    const { data } = await consumer.get(secrets, key);
    await consumer.patch(secrets, key, { data: secretData({ kubeconfig: 'edited' }) });
    await provider.patch(resourceSlices, onProvider('batch'), { spec: { resources: { pods: 5 } } });
    await eventually(async () => {
      expect((await consumer.get(secrets, key)).data).toEqual(data);
      expect(
        (await provider.get(resourceSlices, onProvider('batch'))).spec.resources,
      ).not.toHaveProperty('pods');
    });
  });

  test('a slice gets what is left of the offer, and grows when another gives resources up', async () => {
    await configurePeering(PROVIDER, { offer: { cpu: 3, pods: 1000 } });
    const first = { name: 'first', resources: { cpu: 2, memory: '1Gi' } };
    await setSlices(BATCH, first);
    await untilSlice('first', { message: expect.stringContaining('allows only cpu 1 of 2') });
    await setSlices({ ...BATCH, resources: { ...BATCH.resources, cpu: 1 } }, first);
    await untilResources('first', { cpu: '2' });
    await untilPeered(peering);
  });

  test('a deleted slice loses its rights and its namespace, and the others keep theirs', async () => {
    const first = await connectWithIdentity('resourceslice-first');
    const { namespace } = (await consumer.get(resourceSlices, onConsumer('first'))).status;
    await untilCode(() => first.list(pods, { namespace }), 200);
    expect(await codeOf(batch.list(pods, { namespace }))).toBe(403);
    const { metadata } = await first.create(
      pods,
      pod(namespace, '1m', { terminationGracePeriodSeconds: 86_400 }),
    );
    await eventually(async () =>
      expect((await provider.get(pods, metadata)).status.phase).toBe('Running'),
    );
    // The simulated kubelets would end the pod at once.
    process.kill(processes.pids.simulator, 'SIGSTOP');
    try {
      await setSlices(BATCH);
      await eventually(async () =>
        expect((await provider.get(pods, metadata)).metadata.deletionGracePeriodSeconds).toBe(60),
      );
    } finally {
      process.kill(processes.pids.simulator, 'SIGCONT');
    }
    await untilCode(() => first.list(pods, { namespace }), 403);
    await untilGone(consumer, identities, onConsumer('resourceslice-first'));
    await untilGone(provider, namespaces, { name: namespace });
    expect(await codeOf(batch.list(pods, { namespace: workloads }))).toBe(200);
  });

  test('a class gives a slice its defaults, its maximum and its nodes', async () => {
    await provider.apply(storageClasses, {
      metadata: { name: 'fast' },
      provisioner: 'example.invalid/disk',
    });
    const offered = {
      nodeLabels: { zone: 'a' },
      ingressClasses: [{ ingressClassName: 'public', default: true }],
      loadBalancerClasses: [{ loadBalancerClassName: 'example.invalid/lb' }],
    };
    const nodeSelector = { disk: 'ssd' };
    await configurePeering(PROVIDER, {
      ...offered,
      offer: { storage: '1Ti', pods: 1000 },
      classes: [{ name: 'ssd', defaults: { storage: '5Gi' }, max: { cpu: 1 }, nodeSelector }],
    });
    await setSlices(BATCH, { name: 'disks', class: 'ssd' });
    const { status } = await untilSlice('disks', {
      ...offered,
      nodeSelector,
      storageClasses: [{ storageClassName: 'fast' }],
      resources: expect.objectContaining({ cpu: '1', storage: '5Gi' }),
    });
    const disks = await connectWithIdentity('resourceslice-disks');
    await untilCode(() => disks.create(pods, pod(status.namespace, '1m', { nodeSelector })), 200);
    await expect(disks.create(pods, pod(status.namespace, '1m'))).rejects.toThrow(
      'must have the nodeSelector disk=ssd',
    );
    await setSlices(BATCH);
    await untilPeered(peering);
  });

  test('Cordoned keeps the pods and refuses new ones, until the Tenant is Active again', async () => {
    await setCondition('Cordoned');
    await untilSlice('batch', { message: expect.stringContaining('cordoned') });
    await expect(batch.create(pods, pod(workloads, '1m'))).rejects.toThrow('exceeded quota');
    expect(await batch.list(pods, { namespace: workloads })).toHaveLength(2);
    await setCondition('Active');
    await untilCode(() => batch.create(pods, pod(workloads, '1m')), 200);
    await untilPeered(peering);
  });

  test('Drained refuses everything, even after a reset of the run that granted it, and Active brings it back', async () => {
    const tenantRun = `tenant/${PROVIDER}/${home}/${CONSUMER}`;
    const { runId } = await untilRun(tenantRun, 'RUNNING');
    await setCondition('Drained');
    await untilStatus(peerings, peering, withReadyReason('Drained'));
    await untilSlice('batch', { reason: 'NoRights' });
    await resetTo(tenantRun, "Grant the consumer's rights", runId);
    await untilRun(tenantRun, 'COMPLETED');
    await untilCode(() => controlPlane.list(resourceSlices, { namespace: home }), 403);
    expect(await codeOf(batch.list(pods, { namespace: workloads }))).toBe(403);
    await eventually(async () =>
      expect(await listPeerObjects(CONSUMER, provider)).toEqual([
        'Secret liqo-nonce',
        'Secret liqo-remote-certificate',
        `Tenant ${CONSUMER}`,
      ]),
    );

    await setCondition('Active');
    await untilPeered(peering);
    batch = await connectWithIdentity('resourceslice-batch');
    await untilCode(() => batch.list(configMaps, { namespace: workloads }), 200);
  });

  test('unpeering removes every right and spares the reverse peering', async () => {
    const reverse = await applyPeering({
      consumer: PROVIDER,
      provider: CONSUMER,
      keyType: 'ECDSA',
      slices: [{ name: 'back', resources: { cpu: 1 } }],
    });
    await untilPeered(reverse);
    const back = await connectWithIdentity(`controlplane-${CONSUMER}`, provider, home);
    expect(certificateOf(back).publicKey.asymmetricKeyType).toBe('ec');

    expect(await slipwayOk('unpeer', CONSUMER, PROVIDER)).toContain('is gone');
    await untilCode(() => controlPlane.list(resourceSlices, { namespace: home }), 403);
    expect(await codeOf(batch.list(pods, { namespace: workloads }))).toBe(403);
    expect(await back.list(resourceSlices, onConsumer())).toMatchObject([
      { metadata: { name: 'back' }, status: { phase: 'Ready' } },
    ]);
    await untilPeered(reverse);
    await unpeer(reverse);
    await untilNoPeerObjects();
  });

  test('no private key is in any history, log or Event', async () => {
    const texts = await fetchRecordedTexts(
      "SlipwayKind IN ('Peering', 'Tenant', 'Identity', 'ResourceSlice', 'Renew')",
    );
    expect(placesWith(texts, 'Call the provider with the new credential')).not.toEqual([]);
    const stored = [
      ...(await consumer.list(secrets, { namespace: 'liqo' })),
      ...(await provider.list(secrets, { namespace: 'liqo' })),
    ];
    expect(stored.length).toBeGreaterThan(1);
    for (const secret of stored) {
      expect(placesWith(texts, secretText(secret, 'privateKey').split('\n')[1].slice(-24))).toEqual(
        [],
      );
    }
    expect(placesWith(texts, 'PRIVATE KEY-----')).toEqual([]);
  });
});

test.each([
  [['peer', CONSUMER, 'nowhere'], 'Cluster nowhere does not exist'],
  [['peer', CONSUMER, CONSUMER], 'cannot peer with itself'],
  [['peer', CONSUMER, PROVIDER, '--slice', 'cpu=2'], 'must be NAME:cpu=2'],
  [['unpeer', CONSUMER, PROVIDER], 'no Peering has consumer'],
])('slipway %j is refused, with the cause', async (args, cause) => {
  expect(await slipway(...args)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(cause),
  });
  expect(await hub.list(peerings)).toEqual([]);
});
