// The tests share one cluster, and run in order.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { clusterRoleBindings, daemonSets, nodes, pods } from '../../../src/kube/builtin.ts';
import { buildCluster, newImage } from '../../support/clusters/built-clusters.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import { awsError, ec2, fetchInstances } from '../../support/providers/aws.ts';
import {
  eventually,
  hub,
  unique,
  withCondition,
  withReadyReason,
} from '../../support/sandbox/sandbox.ts';

const [OLD, NEW] = ['v1.34.3', 'v1.34.8'];
const LONG_AGO = '2020-01-01T00:00:00Z';
const SIZE = { masterNum: 1, workerNum: 1 };
const family = `${unique('family')}-${OLD}`;
const labels = { app: 'cloud-controller' };
const CLOUD_CONTROLLER = {
  apiVersion: 'apps/v1',
  kind: 'DaemonSet',
  metadata: { namespace: 'kube-system', name: 'cloud-controller' },
  spec: {
    selector: { matchLabels: labels },
    template: {
      metadata: { labels },
      spec: { containers: [{ name: 'main', image: 'example.invalid/cloud:1' }] },
    },
  },
};

describe('a cluster on AWS whose machines cannot always be replaced', () => {
  let team, dev, firstImage, zones;

  const zonesNow = async () =>
    (await fetchInstances(dev.spec.id)).map(({ Placement }) => Placement.AvailabilityZone);
  const imageOf = async ({ providerID }) =>
    (await fetchInstances(dev.spec.id)).find(({ InstanceId }) => providerID.endsWith(InstanceId))
      ?.ImageId;
  const bringReviewForward = () =>
    hub.patch(
      provisionedClusters,
      dev.key,
      { status: { checkedAt: LONG_AGO, reviewAt: LONG_AGO } },
      'status',
    );

  beforeAll(async () => {
    firstImage = await newImage(family);
    team = await newTeam();
    await team.editAccount({
      externalCloudProvider: true,
      addons: [
        ...team.account.spec.addons,
        { name: 'cloud-controller', manifest: JSON.stringify(CLOUD_CONTROLLER) },
      ],
      images: [
        { version: OLD, name: `${family}-*` },
        { version: NEW, id: await newImage(NEW) },
      ],
    });
    dev = await buildCluster(team, { version: OLD });
    zones = await zonesNow();
  });
  afterAll(() => team.cleanUp());

  test('a build ends once its add-ons have initialized the Nodes', async () => {
    expect((await dev.owner.list(nodes)).map(({ spec }) => spec.taints)).toEqual([
      undefined,
      undefined,
    ]);
  });

  test('a broken machine stays until its replacement can be launched, and the replacement takes its zone', async () => {
    const [broken] = await dev.machines('worker');
    await ec2.deregisterImage({ ImageId: firstImage });
    const conditions = [{ type: 'Ready', status: 'False', lastTransitionTime: LONG_AGO }];
    await dev.owner.patch(nodes, { name: broken.nodeName }, { status: { conditions } }, 'status');
    await dev.until(withReadyReason('CannotReplace', 'has no available image'));
    // The machine's kubelet is silent, so this Pod would be terminating for ever. The drain must not wait for it.
    await dev.owner.create(pods, {
      metadata: { namespace: 'default', name: 'stuck' },
      spec: {
        containers: [{ name: 'main', image: 'example.invalid/app:1' }],
        nodeName: broken.nodeName,
      },
    });

    const image = await newImage(family);
    const allow = team.gate.on('RunInstances', () => awsError('UnauthorizedOperation', 403));
    await dev.retry();
    await dev.until(withReadyReason('CannotReplace', 'UnauthorizedOperation'));
    expect(await imageOf(broken), 'it is still there').toBe(firstImage);

    allow();
    await dev.retry();
    await dev.expectSettled({ version: OLD, ...SIZE });
    const [replacement] = await dev.machines('worker');
    expect([replacement.name, await imageOf(replacement)]).toEqual(['dev-worker-1', image]);
    expect(await zonesNow()).toEqual(zones);
  });

  test('no worker is drained for a Node that no cloud controller has initialized', async () => {
    await team.editAccount({ addons: [] });
    await dev.owner.delete(daemonSets, CLOUD_CONTROLLER.metadata);
    await dev.edit({
      providerAwsSpec: { workerType: 't3.large' },
      operations: { joinTimeoutSeconds: 10 },
    });
    await dev.until(
      withCondition('Stalled', {
        reason: 'MachineFailed',
        message: expect.stringContaining('taint node.cloudprovider.kubernetes.io/uninitialized'),
      }),
    );
    const [worker] = await dev.machines('worker');
    expect(worker).toMatchObject({ name: 'dev-worker-1', phase: 'Joined' });
    expect(
      (await dev.owner.get(nodes, { name: worker.nodeName })).spec.unschedulable,
    ).toBeUndefined();
  });

  test('a retry takes the newest image that matches', async () => {
    // The simulator dates images to the second.
    await sleep(1000);
    const newest = await newImage(family);
    await dev.owner.applyManifest(CLOUD_CONTROLLER);
    await hub.patch(provisionedClusters, dev.key, {
      metadata: { annotations: { 'slipway.dev/retry': 'with a newer image' } },
      spec: { operations: null },
    });
    await dev.expectSettled({ version: OLD, ...SIZE });
    expect(await imageOf((await dev.machines('worker'))[0])).toBe(newest);
  });

  test('an upgrade to a patch whose API server needs a binding to reach kubelets gets that binding', async () => {
    const binding = { name: 'kubeadm:apiserver-kubelet-client' };
    await dev.owner.delete(clusterRoleBindings, binding);
    await dev.edit({ version: NEW });
    await dev.expectSettled({ version: NEW, ...SIZE });
    expect(await zonesNow()).toEqual(zones);

    // As a cluster is that came to this version without it.
    await dev.owner.delete(clusterRoleBindings, binding);
    await eventually(async () => {
      await bringReviewForward();
      expect(await dev.owner.get(clusterRoleBindings, binding)).toBeDefined();
    });
  });
});
