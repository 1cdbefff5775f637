// A provider that runs Liqo. The controllers are a stand-in; the API server, its RBAC and its signer are real.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { renews, tenants } from '../../../src/api/liqo.ts';
import { peerings } from '../../../src/api/peering.ts';
import { namespaces, pods, secrets, secretText } from '../../../src/kube/builtin.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import {
  installLiqo,
  namespaceMaps,
  POD_ORIGIN,
  shadowPods,
} from '../../support/peering/liqo/installation.ts';
import { reconcileProvider } from '../../support/peering/liqo/provider.ts';
import {
  codeOf,
  configurePeering,
  connectWithIdentity,
  consumer,
  CONSUMER,
  CONTROL_PLANE,
  onConsumer,
  onProvider,
  pod,
  provider,
  PROVIDER,
  tenantKey,
  unpeerAll,
  untilNoPeerObjects,
  untilPeered,
} from '../../support/peering/peering.ts';
import {
  eventually,
  hub,
  slipway,
  slipwayOk,
  unique,
  untilGone,
  untilStatus,
  withReadyReason,
} from '../../support/sandbox/sandbox.ts';

const peering = { metadata: { name: `${CONSUMER}-to-${PROVIDER}` } };
const install = (version) => installLiqo(provider, { clusterID: PROVIDER, version });
const renew = () => slipway('renew', `peering/${peering.metadata.name}`);

/** Returns the way to stop them. A round that loses a race with a write or a deletion is simply repeated. */
function startControllers() {
  let isRunning = true;
  const rounds = (async () => {
    while (isRunning) {
      await reconcileProvider({ client: provider }).catch(ignoring(403, 404, 409));
      await sleep(200);
    }
  })();
  return () => {
    isRunning = false;
    return rounds;
  };
}

// The tests follow one Peering, so they go in order.
describe('a provider that runs Liqo', () => {
  let uninstall, stopControllers, workloads;

  beforeAll(async () => {
    // This gives the provider the CRDs of Liqo's four kinds.
    await configurePeering(PROVIDER, { enabled: true });
    await configurePeering(PROVIDER, {});
    uninstall = await install('v1.1.2');
    stopControllers = startControllers();
  });

  afterAll(async () => {
    await unpeerAll();
    await stopControllers();
    await uninstall(untilGone);
  });

  test('a slice that is Ready runs a Pod, in the namespace that its kubeconfig names', async () => {
    const printed = await slipwayOk('peer', CONSUMER, PROVIDER, '--slice', 'batch:cpu=1');
    expect(printed).toMatch(/Liqo v1\.1\.2 on member-2 never renews[^]*as ShadowPods/);
    const { status } = await untilPeered(peering);
    workloads = status.slices[0].namespace;
    const written = await consumer.get(secrets, onConsumer('kubeconfig-resourceslice-batch'));
    expect(secretText(written, 'kubeconfig')).toContain(`namespace: ${workloads}`);
    expect(await provider.list(shadowPods), 'the check has left nothing').toEqual([]);

    const batch = await connectWithIdentity('resourceslice-batch');
    const { metadata, spec } = pod(workloads, '500m');
    expect(await codeOf(batch.create(pods, { metadata, spec }))).toBe(403);
    await batch.create(shadowPods, {
      metadata: { ...metadata, labels: { [POD_ORIGIN]: CONSUMER } },
      spec: { pod: spec },
    });
    await eventually(async () =>
      expect((await batch.get(pods, metadata))?.status.phase).toBe('Running'),
    );
  });

  test('Slipway leaves the answers to Liqo', async () => {
    const { status } = await provider.get(tenants, tenantKey());
    expect(Object.keys(status).toSorted()).toEqual(['authParams', 'tenantNamespace']);
    await eventually(async () =>
      expect(await provider.get(renews, onProvider(CONTROL_PLANE))).toBeDefined(),
    );
  });

  test('commands refuse what this version of Liqo cannot do, and change nothing', async () => {
    const before = (await hub.get(peerings, peering.metadata)).metadata;
    expect(await renew()).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/no certificate on request.*v1\.1\.2 on member-2 never renews/),
    });
    expect(await slipway('peer', CONSUMER, PROVIDER, '--lifetime=3600')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('remove spec.certificateLifetimeSeconds'),
    });

    await install('v1.2.0');
    await untilStatus(peerings, peering, withReadyReason('Peered', /holds 1 slice$/));
    expect(await renew()).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('Liqo v1.2.0 renews each one itself'),
    });
    const { generation, annotations } = (await hub.get(peerings, peering.metadata)).metadata;
    expect([generation, annotations?.['slipway.dev/renew']]).toEqual([
      before.generation,
      undefined,
    ]);
  });

  test("unpeering deletes the slice's namespace, and names the namespace that the consumer mapped itself", async () => {
    const shop = unique('shop');
    const labels = { 'liqo.io/replicated': 'true', 'liqo.io/originID': CONSUMER };
    const controlPlane = await connectWithIdentity(CONTROL_PLANE);
    const { metadata: map } = await controlPlane.create(namespaceMaps, {
      metadata: { ...onProvider('own'), labels },
      spec: { desiredMapping: { shop } },
    });
    await eventually(async () =>
      expect(await provider.get(namespaces, { name: shop })).toBeDefined(),
    );

    expect(await slipway('unpeer', CONSUMER, PROVIDER)).toMatchObject({
      status: 0,
      stderr: expect.stringContaining(`and stay: ${shop}.`),
    });
    await untilGone(provider, namespaces, { name: workloads });
    const { metadata } = await provider.get(namespaces, { name: shop });
    expect(metadata.deletionTimestamp).toBeUndefined();

    await provider.delete(namespaceMaps, map);
    await eventually(async () => expect(await provider.list(namespaceMaps)).toEqual([]));
    await untilNoPeerObjects();
  });
});
