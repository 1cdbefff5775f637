import { expect, onTestFinished, test } from 'vitest';
import { HUB_BUDGET_MIB } from '../../../src/clusters/kubeadm/snapshots.ts';
import { secrets } from '../../../src/kube/builtin.ts';
import { buildCluster } from '../../support/clusters/built-clusters.ts';
import { newTeamForTest } from '../../support/clusters/teams.ts';
import { eventually, hub, unique, withCondition } from '../../support/sandbox/sandbox.ts';

const MIB = 2 ** 20;

test('of two upgrades that begin together, only the one whose snapshot fits on the hub goes on', async () => {
  const team = await newTeamForTest();
  const clusters = await Promise.all(
    ['east', 'west'].map((clusterName) => buildCluster(team, { clusterName, version: 'v1.33.4' })),
  );
  const others = await hub.list(secrets, { labelSelector: 'slipway.dev/snapshot' });
  const used = others.reduce((sum, { data }) => sum + atob(data.piece).length, 0);
  // It stands for the snapshots of a fleet. One of the sandbox's takes 1 MiB.
  const { metadata: filler } = await hub.create(secrets, {
    metadata: {
      namespace: 'slipway-system',
      name: unique('fleet'),
      labels: { 'slipway.dev/snapshot': 'fleet' },
      annotations: { 'slipway.dev/snapshot-bytes': String((HUB_BUDGET_MIB - 1.5) * MIB - used) },
    },
  });
  onTestFinished(() => hub.delete(secrets, filler));

  await Promise.all(clusters.map((cluster) => cluster.edit({ version: 'v1.34.3' })));
  const stalled = await eventually(async () => {
    const statuses = await Promise.all(clusters.map(async (each) => (await each.read()).status));
    const index = statuses.findIndex(({ phase }) => phase === 'Stalled');
    expect(statuses[1 - index]?.snapshot).toBeDefined();
    return clusters[index];
  });
  const message = expect.stringContaining(`set spec.backups in CloudAccount ${team.namespace}`);
  await stalled.until(withCondition('Stalled', { reason: 'SnapshotBudgetFull', message }));
  expect(await stalled.machines()).toMatchObject(Array(2).fill({ version: 'v1.33.4' }));
  const labelSelector = `slipway.dev/cluster-id=${stalled.spec.id},slipway.dev/snapshot`;
  expect(await hub.list(secrets, { labelSelector })).toEqual([]);

  await hub.delete(secrets, filler);
  await stalled.retry();
  await stalled.until({ snapshot: { version: 'v1.33.4' } });
});
