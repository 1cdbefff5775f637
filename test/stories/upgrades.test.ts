// A FleetUpgrade takes clusters to a new version of Kubernetes.
import { expect, onTestFinished, test } from 'vitest';
import { fleetUpgrades } from '../../src/api/fleet-upgrade.ts';
import { buildCluster } from '../support/clusters/built-clusters.ts';
import { newTeamForTest } from '../support/clusters/teams.ts';
import { hub, slipwayOk, untilStatus } from '../support/sandbox/sandbox.ts';

const [OLD, NEW] = ['v1.33.4', 'v1.34.3'];

test('an approved FleetUpgrade saves etcd, and replaces each machine with one of the new version', async () => {
  const team = await newTeamForTest({}, 'Harvester');
  await team.useAccountImages();
  const dev = await buildCluster(team, { version: OLD });

  const upgrade = await hub.create(fleetUpgrades, {
    metadata: { name: team.namespace },
    spec: {
      version: NEW,
      clusters: { names: [`dev.${team.namespace}`] },
      stages: [{ name: 'all', requireApproval: true }],
    },
  });
  onTestFinished(() => hub.delete(fleetUpgrades, upgrade.metadata));
  await untilStatus(fleetUpgrades, upgrade, { step: 'AwaitingApproval' });
  expect((await dev.read()).spec.version).toBe(OLD);

  await slipwayOk('approve', `fleetupgrade/${upgrade.metadata.name}`);
  const { snapshot } = await dev.expectSettled({ version: NEW, masterNum: 1, workerNum: 1 });
  await untilStatus(fleetUpgrades, upgrade, { phase: 'Complete' });
  expect(await dev.names()).toEqual(['dev-master-1', 'dev-worker-1']);
  expect(snapshot).toMatchObject({ version: OLD });
});
