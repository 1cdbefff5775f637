// The worker is killed after the platform has acted and before Slipway has heard, while two clusters draw on one pool.
import { expect, test } from 'vitest';
import { harvesterClusterTemplates } from '../../../src/api/harvester-cluster.ts';
import { addressOf } from '../../../src/clusters/maintenance/node-health.ts';
import { nodes } from '../../../src/kube/builtin.ts';
import { sandboxRestart } from '../../../src/sandbox/sandbox.ts';
import { connectToCluster } from '../../support/clusters/built-clusters.ts';
import { decide, deleteCluster, untilBuilt } from '../../support/clusters/claims.ts';
import { newTeamForTest } from '../../support/clusters/teams.ts';
import { addPool, allocationsIn } from '../../support/providers/harvester.ts';
import { needsVcenter } from '../../support/providers/vsphere.ts';
import { folder } from '../../support/sandbox/sandbox.ts';

/** Builds a cluster of one master and one worker from each spec. Returns them, and the addresses of their Nodes. */
async function buildWithCrashAfter(action, team, specs) {
  const crashed = team.gate.next(action, async (forward) => {
    const answer = await forward();
    await sandboxRestart(folder, 'worker');
    return answer;
  });
  const claims = [];
  for (const [index, spec] of specs.entries()) {
    const name = `dev-${index}`;
    claims.push(await team.claim({ clusterName: name, workerNum: 1, ...spec }, { name }));
  }
  await Promise.all(claims.map((claim) => decide(claim, 'Approved')));
  await crashed;
  const clusters = await Promise.all(claims.map((claim) => untilBuilt(claim)));
  const addresses = [];
  for (const cluster of clusters) {
    const { owner } = await connectToCluster(cluster);
    addresses.push(...(await owner.list(nodes)).map(addressOf));
  }
  return { clusters, addresses };
}

test('on vSphere, a crash neither gives an address twice nor loses one', async (context) => {
  needsVcenter(context);
  const at = (host) => `198.19.30.${host}`;
  const pool = {
    subnet: `${at(0)}/24`,
    ranges: [{ start: at(10), end: at(19) }],
    gateway: at(1),
    dnsServers: [at(2)],
  };
  const team = await newTeamForTest({ vsphere: { addressPools: [pool] } }, 'vSphere');
  const specs = [100, 101].map((host) => ({ providerVsphereSpec: { vcenterKcpIp: at(host) } }));
  const { addresses } = await buildWithCrashAfter('CloneVM_Task', team, specs);
  expect(new Set(addresses)).toEqual(new Set([10, 11, 12, 13].map(at)));
});

test('on Harvester, a crash neither gives an address twice nor loses one', async () => {
  const team = await newTeamForTest({}, 'Harvester');
  const pool = await addPool(31, [10, 19]);
  await team.editTemplate(harvesterClusterTemplates, {
    vmNetworkConfig: { ipPoolRefs: [pool], gateway: '198.19.31.1', subnetMask: '255.255.255.0' },
  });
  const { clusters, addresses } = await buildWithCrashAfter('PUT ippools', team, [{}, {}]);
  const allocated = Object.keys(await allocationsIn(pool));
  expect(allocated).toHaveLength(4);
  expect(new Set(addresses)).toEqual(new Set(allocated));

  await Promise.all(clusters.map((cluster) => deleteCluster(cluster)));
  expect(await allocationsIn(pool)).toEqual({});
});
