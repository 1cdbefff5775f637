// Slipway looks after a cluster that it has built.
import { expect, test } from 'vitest';
import { buildCluster } from '../support/clusters/built-clusters.ts';
import { newTeamForTest } from '../support/clusters/teams.ts';
import { eventually } from '../support/sandbox/sandbox.ts';

const version = 'v1.34.3';

test('an update claim scales a cluster up, and another scales it down', async () => {
  const dev = await buildCluster(await newTeamForTest({}, 'Harvester'), { version, workerNum: 1 });
  await dev.update({ updatedWorkerNum: 2 });
  await dev.expectSettled({ version, masterNum: 1, workerNum: 2 });

  await dev.update({ updatedWorkerNum: 1 });
  await dev.expectSettled({ version, masterNum: 1, workerNum: 1 });
});

test('a worker whose machine has vanished is replaced', async () => {
  const dev = await buildCluster(await newTeamForTest({}, 'Harvester'), { version, workerNum: 1 });
  const [lost] = await dev.machines('worker');
  await dev.destroy(lost);

  await eventually(async () => expect(await dev.names('worker')).toEqual(['dev-worker-1']));
  await dev.expectSettled({ version, masterNum: 1, workerNum: 1 });
});
