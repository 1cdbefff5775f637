// Scaling, repair and upgrade on each platform. Each platform has one cluster, and its tests run in order.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import { fetchApiServerMetrics } from '../../../src/clusters/kubeadm/api-server.ts';
import { configMaps, daemonSets, deployments } from '../../../src/kube/builtin.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { buildCluster } from '../../support/clusters/built-clusters.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import { hasVcenter } from '../../support/providers/vsphere.ts';
import {
  eventually,
  fetchEvents,
  hub,
  slipwayOk,
  withReadyReason,
} from '../../support/sandbox/sandbox.ts';

const [OLDER, OLD, NEW] = ['v1.32.3', 'v1.33.4', 'v1.34.3'];

describe.concurrent.each([
  // The path through the minor versions does not depend on the platform, so only AWS takes two.
  {
    provider: 'AWS',
    minors: 2,
    resize: () => ({ providerAwsSpec: { workerType: 't3.large' } }),
    kept: 1,
  },
  ...(hasVcenter
    ? [
        {
          provider: 'vSphere',
          claim: { providerVsphereSpec: { vcenterTemplate: `slipway-${OLD}-sandbox` } },
          resize: () => ({ providerVsphereSpec: { vcenterMemSize: 8192 } }),
          kept: 0,
        },
      ]
    : []),
  { provider: 'Harvester', resize: () => ({ harvester: { worker: { cpu: 8 } } }), kept: 1 },
])('on $provider', ({ provider, minors = 1, claim, resize, kept }) => {
  const version = minors === 2 ? OLDER : OLD;
  const inOrder = { concurrent: false };
  let team, dev;

  beforeAll(async () => {
    team = await newTeam({}, provider);
    if (provider === 'Harvester') await team.useAccountImages();
    dev = await buildCluster(team, { version, ...claim });
  });
  afterAll(() => team.cleanUp());

  test('an update claim adds masters one at a time, and workers', inOrder, async () => {
    const { status } = await dev.update({ updatedMasterNum: 3, updatedWorkerNum: 2 });
    expect(status).toMatchObject({
      phase: 'Approved',
      reason: 'Admin approved',
      currentMasterNum: 1,
      currentWorkerNum: 1,
    });
    await dev.expectSettled({ version, masterNum: 3, workerNum: 2 });
    const { metadata } = await hub.get(clusters, { name: `dev.${team.namespace}` });
    expect(metadata.labels['slipway.dev/control-plane-topology']).toBe('HighlyAvailable');
  });

  test("each master's own API server can be asked which APIs are in use", inOrder, async () => {
    const { nodeName } = (await dev.machines('master')).at(-1);
    const metrics = await fetchApiServerMetrics(dev.owner, nodeName, AbortSignal.timeout(60_000));
    expect(metrics).toContain('apiserver_request_total');
  });

  test(
    'a master that vanished is replaced, though it fails every health check',
    inOrder,
    async () => {
      const [, lost] = await dev.machines('master');
      await dev.destroy(lost);
      await eventually(async () =>
        expect(await dev.names('master')).toEqual(['dev-master-0', 'dev-master-2', 'dev-master-3']),
      );
      const { machines, repairs } = await dev.expectSettled({
        version,
        masterNum: 3,
        workerNum: 2,
      });
      expect(repairs.times, 'the repair counts toward maxRepairsPerDay').toHaveLength(1);
      expect(machines[2].zone, "it takes its predecessor's zone").toBe(lost.zone);
      expect(dev.etcdLog('lost a member').map(({ member }) => member)).toEqual([lost.nodeName]);
    },
  );

  test(
    'the cluster shrinks to one master, and the leader of etcd hands over before it leaves',
    inOrder,
    async () => {
      await dev.update({ updatedMasterNum: 1, updatedWorkerNum: 1 });
      await dev.expectSettled({ version, masterNum: 1, workerNum: 1 });
      expect(dev.etcdLog('lost a member').map(({ wasLeader }) => wasLeader)).toEqual([
        false,
        false,
        false,
      ]);
    },
  );

  test('an upgrade takes each minor version in turn, with its add-ons', inOrder, async () => {
    const zones = async () => (await dev.machines()).map(({ zone }) => zone);
    const before = await zones();
    const target = ['provisionedcluster/dev', '-n', team.namespace];
    expect(await slipwayOk('upgrade', 'plan', ...target, '--to', NEW)).toContain(
      `${OLD} → ${NEW}, replacing ${minors + 1} machines\n`,
    );
    await dev.update({ updatedVersion: NEW });
    const { snapshot } = await dev.expectSettled({ version: NEW, masterNum: 1, workerNum: 1 });
    // The worker skips the version in between.
    expect(await dev.names()).toEqual([`dev-master-${3 + minors}`, 'dev-worker-2']);
    expect(await zones()).toEqual(before);
    expect(before.filter(Boolean)).toHaveLength(provider === 'vSphere' ? 0 : 2);
    expect(snapshot).toMatchObject({
      version: OLD,
      place: expect.stringContaining('Secrets slipway-system/'),
    });
    expect(
      (await fetchEvents(dev)).filter(({ reason }) => reason === 'SnapshotTaken'),
    ).toHaveLength(minors);

    const read = (kind, name) => dev.owner.get(kind, { namespace: 'kube-system', name });
    const imageOf = async (kind, name) =>
      (await read(kind, name)).spec.template.spec.containers[0].image;
    expect([
      await imageOf(daemonSets, 'kube-proxy'),
      await imageOf(deployments, 'coredns'),
    ]).toEqual([`example.invalid/kube-proxy:${NEW}`, 'example.invalid/coredns:v1.12.1']);
    const { data } = await read(configMaps, 'kubeadm-config');
    expect(parseDocuments(data.ClusterConfiguration, '')).toMatchObject([
      { kubernetesVersion: NEW },
    ]);
  });

  test('a new size replaces only the machines that it applies to', inOrder, async () => {
    const before = await dev.names();
    await dev.edit(resize());
    await dev.until(withReadyReason('Provisioned'));
    await dev.expectSettled({ version: NEW, masterNum: 1, workerNum: 1 });
    expect((await dev.names()).filter((name) => before.includes(name))).toEqual(
      before.slice(0, kept),
    );
  });
});
