// Peerings in which one cluster or both run Liqo.
import { X509Certificate } from 'node:crypto';
import { beforeEach, describe, expect, test } from 'vitest';
import { replicationLabelsFor } from '../../../src/api/liqo-names.ts';
import { renews, resourceSlices } from '../../../src/api/liqo.ts';
import { annotations } from '../../../src/api/names.ts';
import { peerings } from '../../../src/api/peering.ts';
import { namespaces, pods, secrets, secretText } from '../../../src/kube/builtin.ts';
import { workloadNamespaceOf } from '../../../src/peering/credentials/principals.ts';
import { namespaceMaps, POD_ORIGIN, shadowPods } from '../../support/peering/liqo/installation.ts';
import {
  CONSUMER,
  CONTROL_PLANE,
  onConsumer,
  onProvider,
  PROVIDER,
  startFleet,
} from '../../support/peering/memory/fleet.ts';

const DAY_MS = 24 * 3600_000;
const BATCH = { name: 'batch', resources: { cpu: 1 } };
const WEB = { name: 'web', resources: { cpu: 1 } };
const PEERED = { state: 'Ready', reason: 'Peered' };
const namespaceOf = (slice) => workloadNamespaceOf({ consumer: CONSUMER, slice });
let fleet;

beforeEach(async () => {
  fleet = await startFleet();
});

const statusOfPeering = async () => (await fleet.hub.get(peerings, { name: 'main' })).status;
const runningPods = async () =>
  (await fleet.provider.list(pods)).map(({ metadata }) => metadata.namespace);
const expiries = () =>
  Promise.all(
    [CONTROL_PLANE, 'resourceslice-batch'].map(async (identity) =>
      new X509Certificate((await fleet.credentialsOf(identity)).cert).validToDate.getTime(),
    ),
  );

async function annotatePeering(annotation) {
  const metadata = { annotations: { [annotation]: new Date().toISOString() } };
  await fleet.hub.patch(peerings, { name: 'main' }, { metadata });
  await fleet.settle();
}

/** The Peering looks only once for the Tenant's deletion here, so it needs its retry timer to finish. */
async function unpeer() {
  await fleet.unpeer();
  await fleet.advance(5000);
  expect(await fleet.hub.list(peerings)).toEqual([]);
}

/** Starts a workload with the slice's own credential, in the way that Liqo allows. */
async function startWorkload(slice, namespace = namespaceOf(slice)) {
  const size = { cpu: '1', memory: '1Gi' };
  const client = fleet.servers[PROVIDER].clientFor(
    await fleet.credentialsOf(`resourceslice-${slice}`),
  );
  await client.create(shadowPods, {
    metadata: { namespace, name: 'work', labels: { [POD_ORIGIN]: CONSUMER } },
    spec: { pod: { containers: [{ name: 'main', resources: { requests: size, limits: size } }] } },
  });
  await fleet.settle();
}

describe.each([
  ['does not', false],
  ['does too', true],
])('the provider runs Liqo, and the consumer %s', (_, consumerRunsLiqo) => {
  beforeEach(async () => {
    await fleet.runLiqo(PROVIDER);
    if (consumerRunsLiqo) await fleet.runLiqo(CONSUMER);
  });

  test('a Ready slice can run a Pod in the namespace that status names, and then wakes nothing', async () => {
    expect(await fleet.peer({ slices: [BATCH] })).toMatchObject(PEERED);
    const [slice] = (await statusOfPeering()).slices;
    expect(slice).toMatchObject({ ready: true, message: expect.stringContaining('ShadowPod') });
    expect(await runningPods(), 'the check has started nothing').toEqual([]);
    await startWorkload('batch', slice.namespace);
    expect(await runningPods()).toEqual([slice.namespace]);
    await fleet.advance(60_000);
    expect(fleet.passes).toEqual([]);
  });

  test("a slice is not Ready while Liqo's webhook refuses its Pods", async () => {
    await fleet.peer({ slices: [BATCH] });
    const cordon = (value) =>
      fleet.provider.patch(resourceSlices, onProvider('batch'), {
        metadata: { annotations: { 'liqo.io/cordon': value } },
      });
    await cordon('true');
    await annotatePeering(annotations.retry);
    expect(await fleet.peeringReport()).toMatchObject({
      state: 'NotReady',
      reason: 'CannotRunPods',
      message: expect.stringMatching(/^Slice batch: .*the user is cordoned/),
    });
    await cordon(null);
    await fleet.advance(30_000);
    expect(await fleet.peeringReport()).toMatchObject(PEERED);
  });

  test("someone else's namespace of the same name is reported, and is never deleted", async () => {
    const key = { name: namespaceOf('batch') };
    await fleet.provider.create(namespaces, { metadata: key });
    expect(await fleet.peer({ slices: [BATCH] })).toMatchObject({
      state: 'NotReady',
      reason: 'NoNamespace',
      message: expect.stringContaining(key.name),
    });
    await unpeer();
    expect(await fleet.provider.get(namespaces, key)).toBeDefined();
  });

  test('a NamespaceMap that is gone is created again', async () => {
    await fleet.peer({ slices: [BATCH] });
    const [{ metadata }] = await fleet.provider.list(namespaceMaps);
    await fleet.provider.delete(namespaceMaps, metadata);
    await fleet.settle();
    expect(await fleet.peeringReport()).toMatchObject(PEERED);
    await startWorkload('batch');
    expect(await runningPods()).toEqual([namespaceOf('batch')]);
  });

  test('removing a slice deletes its workloads and no others, and unpeering deletes the rest', async () => {
    await fleet.peer({ slices: [BATCH, WEB] });
    for (const { name } of [BATCH, WEB]) await startWorkload(name);
    await fleet.setSlices(WEB);
    expect(await runningPods()).toEqual([namespaceOf('web')]);

    const credentials = await fleet.credentialsOf('resourceslice-web');
    await unpeer();
    expect(await fleet.codeFor(credentials, namespaceOf('web'))).toBe(403);
    expect([
      await runningPods(),
      await fleet.provider.list(namespaceMaps),
      fleet.tracesOf(CONSUMER),
      fleet.leftBehind,
    ]).toEqual([[], [], [], []]);
  });

  test('unpeering keeps the workloads of a NamespaceMap that is not for its slices, and says so', async () => {
    await fleet.peer({ slices: [BATCH] });
    const spec = { desiredMapping: { shop: 'shop-edge' } };
    const labels = { 'liqo.io/replicated': 'true', 'liqo.io/originID': CONSUMER };
    if (consumerRunsLiqo) {
      await fleet.consumer.create(namespaceMaps, { metadata: onConsumer('own') });
    }
    await fleet.provider.create(namespaceMaps, {
      metadata: { ...onProvider('own'), labels },
      spec,
    });
    await fleet.settle();
    await startWorkload('batch', 'shop-edge');
    await unpeer();
    expect(await runningPods()).toEqual(['shop-edge']);
    expect(fleet.leftBehind).toEqual([
      expect.stringMatching(/shop-edge.*keep their rights.*liqo-tenant-edge\/own/),
    ]);
  });
});

describe('the provider runs Liqo', () => {
  test("a slice that was made by hand gets a namespace, which the Peering's deletion leaves", async () => {
    await fleet.runLiqo(PROVIDER);
    await fleet.peer();
    await fleet.consumer.create(resourceSlices, {
      metadata: { ...onConsumer('manual'), labels: replicationLabelsFor(PROVIDER) },
      spec: {},
    });
    await fleet.settle();
    const namespace = namespaceOf('manual');
    expect(await fleet.sliceStatus('manual')).toMatchObject({ phase: 'Ready', namespace });
    const secret = await fleet.consumer.get(secrets, onConsumer('kubeconfig-resourceslice-manual'));
    expect(secretText(secret, 'kubeconfig')).toContain(`namespace: ${namespace}`);
    await startWorkload('manual');
    await unpeer();
    expect(await runningPods()).toEqual([namespace]);
    expect(fleet.leftBehind).toEqual([expect.stringContaining(namespace)]);
  });

  test('a slice that 0.3.0 called Ready without a namespace gets one, and keeps its certificate', async () => {
    await fleet.runLiqo(PROVIDER);
    await fleet.peer({ slices: [BATCH] });
    const before = await expiries();
    const { objects } = fleet.servers[PROVIDER].memory;
    for (const key of objects.keys()) {
      if (key.includes(namespaceOf('batch'))) objects.delete(key);
    }
    const status = { namespace: null, message: 'Granted cpu 1' };
    await fleet.consumer.patch(resourceSlices, onConsumer('batch'), { status }, 'status');

    await fleet.advance(DAY_MS);
    expect(await fleet.peeringReport()).toMatchObject(PEERED);
    await startWorkload('batch');
    expect([await runningPods(), await expiries()]).toEqual([[namespaceOf('batch')], before]);
  });

  test('a slice waits, and says for what, while Liqo leaves its NamespaceMap alone', async () => {
    await fleet.runLiqo(PROVIDER);
    const server = fleet.servers[PROVIDER];
    const reconcile = fleet.liqoControllers.get(PROVIDER);
    fleet.liqoControllers.set(PROVIDER, () => server.all('namespacemaps').length || reconcile());
    expect(await fleet.peer({ slices: [BATCH] })).toMatchObject({
      state: 'Progressing',
      reason: 'AwaitingNamespace',
    });
    fleet.liqoControllers.set(PROVIDER, reconcile);
    await fleet.settle();
    expect(await fleet.peeringReport()).toMatchObject(PEERED);
  });

  test('a slice becomes Ready although Liqo accepts its new NamespaceMap before the watcher has seen it', async () => {
    await fleet.runLiqo(PROVIDER);
    await fleet.peer({ slices: [BATCH] });
    const reconcile = fleet.liqoControllers.get(PROVIDER);
    fleet.liqoControllers.delete(PROVIDER);
    const [{ metadata }] = await fleet.provider.list(namespaceMaps);
    await fleet.provider.delete(namespaceMaps, metadata);
    await fleet.settle();
    expect(await fleet.sliceStatus('batch')).toMatchObject({ reason: 'AwaitingNamespace' });

    // Liqo needs two rounds to remove a map, and two to accept one.
    fleet.liqoControllers.set(PROVIDER, () => reconcile().then(reconcile));
    await fleet.settle();
    expect(await fleet.peeringReport()).toMatchObject(PEERED);
  });

  test('Liqo 1.2 is sent no request to renew, and its own renewal reaches the consumer', async () => {
    await fleet.runLiqo(PROVIDER, 'v1.2.0');
    expect((await fleet.peer({ slices: [BATCH] })).message).not.toContain('renew');
    const before = await expiries();
    await annotatePeering(annotations.renew);
    expect(await fleet.consumer.list(renews)).toMatchObject([
      { metadata: { name: CONTROL_PLANE } },
    ]);
    await fleet.advance(250 * DAY_MS);
    expect(await expiries()).toEqual(before.map((expiry) => expiry + 250 * DAY_MS));
  });

  test('status says that Liqo 1.1 never renews, until Liqo is upgraded', async () => {
    await fleet.runLiqo(PROVIDER, 'v1.1.2');
    const warning = expect.stringMatching(/Liqo v1\.1\.2 on core never renews.*Liqo 1\.2/);
    expect(await fleet.peer({ slices: [BATCH] })).toMatchObject({ ...PEERED, message: warning });
    await fleet.advance(366 * DAY_MS);
    expect(await fleet.peeringReport()).toMatchObject({ reason: 'Expired', message: warning });

    await fleet.runLiqo(PROVIDER, 'v1.2.0');
    expect(await fleet.peeringReport()).toMatchObject(PEERED);
    expect((await statusOfPeering()).provider.liqoVersion).toBe('v1.2.0');
  });

  test('Liqo 1.1 signs again once its cached certificates are deleted, and the consumer gets the result', async () => {
    await fleet.runLiqo(PROVIDER, 'v1.1.2');
    await fleet.peer({ slices: [BATCH] });
    const before = await expiries();
    await fleet.advance(300 * DAY_MS);
    expect(await expiries()).toEqual(before);
    for (const name of ['liqo-remote-certificate', 'liqo-remote-certificate-batch']) {
      await fleet.provider.delete(secrets, onProvider(name));
    }
    await annotatePeering(annotations.retry);
    expect(await expiries()).toEqual(before.map((expiry) => expiry + 300 * DAY_MS));
  });

  test('status follows an upgrade of Liqo that changes nothing else', async () => {
    await fleet.runLiqo(PROVIDER, '3f9c2ab');
    expect((await fleet.peer()).message).toMatch(/cannot tell which version/);
    await fleet.runLiqo(PROVIDER, `v1.2.1@sha256:${'0'.repeat(64)}`);
    expect((await statusOfPeering()).provider.liqoVersion).toBe('v1.2.1');
    expect((await fleet.peeringReport()).message).not.toContain('renew');
  });

  test.each([
    ['v1.0.1', { state: 'Stalled', message: expect.stringMatching(/only Ed25519.*1\.0\.2/) }],
    ['v1.0.2', PEERED],
  ])('an RSA key and Liqo %s', async (version, expected) => {
    await fleet.runLiqo(PROVIDER, version);
    expect(await fleet.peer({ keyType: 'RSA' })).toMatchObject(expected);
  });
});

describe('the consumer runs Liqo', () => {
  beforeEach(() => fleet.runLiqo(CONSUMER));

  test("status names the slice's namespace, although Liqo's CRD has no field for it", async () => {
    expect(await fleet.peer({ slices: [BATCH] })).toMatchObject(PEERED);
    expect(await fleet.sliceStatus('batch')).not.toHaveProperty('namespace');
    expect((await statusOfPeering()).slices).toMatchObject([
      { ready: true, namespace: namespaceOf('batch') },
    ]);
  });

  test('a slice that cannot run a Pod is not Ready, and its neighbour is', async () => {
    const empty = { name: 'empty', resources: { pods: 0 } };
    expect(await fleet.peer({ slices: [empty, BATCH] })).toMatchObject({ reason: 'CannotRunPods' });
    expect((await statusOfPeering()).slices.map(({ ready }) => ready)).toEqual([false, true]);
  });

  test('a name that a slice for another provider has is refused, with the way out', async () => {
    const other = { namespace: 'liqo-tenant-other', name: 'batch' };
    await fleet.consumer.create(resourceSlices, {
      metadata: { ...other, labels: replicationLabelsFor('other') },
    });
    expect(await fleet.peer({ slices: [BATCH] })).toMatchObject({
      state: 'Stalled',
      reason: 'NameTaken',
      message: expect.stringMatching(/liqo-tenant-other\/batch.*another name/),
    });
    await fleet.setSlices(WEB);
    expect(await fleet.peeringReport()).toMatchObject(PEERED);
  });

  test('a request to renew brings new certificates once, although Liqo passes no request on', async () => {
    await fleet.peer({ slices: [BATCH] });
    const before = await expiries();
    await fleet.advance(2000);
    await annotatePeering(annotations.renew);
    await fleet.advance(2000);
    await annotatePeering(annotations.retry);
    expect(await expiries()).toEqual(before.map((expiry) => expiry + 2000));
  });
});
