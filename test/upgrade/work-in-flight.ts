// Work of every kind, begun under the old release and brought to a point where it stays in flight.
import { clusterClaims } from '../../src/api/cluster-claim.ts';
import { clusters } from '../../src/api/cluster.ts';
import { distributions } from '../../src/api/distribution.ts';
import { fleetUpgrades } from '../../src/api/fleet-upgrade.ts';
import { harvesterMachines } from '../../src/api/harvester-machine.ts';
import { toBase64 } from '../../src/kube/builtin.ts';
import {
  installClusterApi,
  newCapiFixture,
  untilCondition,
} from '../support/cluster-api/cluster-api.ts';
import { buildCluster, decideUpdate, untilUpdate } from '../support/clusters/built-clusters.ts';
import { decide } from '../support/clusters/claims.ts';
import { newTeam } from '../support/clusters/teams.ts';
import { createApplication, createDistribution, on, web } from '../support/delivery/deliveries.ts';
import { configMap, listOf, to } from '../support/delivery/distributions.ts';
import { applyPeering, untilPeered } from '../support/peering/peering.ts';
import { hub, untilStatus, withReadyReason } from '../support/sandbox/sandbox.ts';

export const VERSIONS = { from: 'v1.33.4', to: 'v1.34.3' };
const targets = to('member-1', 'member-2');

/**
 * Lets a platform take the `nth` call of `action` from now, and then answers nothing more, not even
 * that call. Resolves to the function that drops the waiting calls and opens the gate again.
 */
function stopAt({ gate }, action, nth = 1) {
  const [stopped, reopened] = [Promise.withResolvers(), Promise.withResolvers()];
  let calls = 0;
  gate.on('*', async (forward, _input, called) => {
    if (calls === nth) return reopened.promise;
    if (called !== action || ++calls < nth) return forward();
    await forward();
    stopped.resolve(() => {
      gate.reset();
      reopened.resolve();
    });
    return reopened.promise;
  });
  return stopped.promise;
}

/** An approved claim whose master has joined, and whose worker has just been launched. */
export async function startBuild() {
  const team = await newTeam();
  const stopped = stopAt(team, 'RunInstances', 2);
  const claim = await decide(await team.claim(), 'Approved');
  return { team, claim, reopen: await stopped };
}

/** An approved FleetUpgrade whose new master has just been launched, with an approved update claim behind it. */
export async function startUpgrade() {
  const team = await newTeam();
  const cluster = await buildCluster(team, { version: VERSIONS.from });
  const stopped = stopAt(team, 'RunInstances');
  const fleetUpgrade = await hub.create(fleetUpgrades, {
    metadata: { name: 'winter' },
    spec: {
      version: VERSIONS.to,
      clusters: { names: [`dev.${team.namespace}`] },
      stages: [{ name: 'all', requireApproval: true }],
    },
  });
  const approvals = [{ version: VERSIONS.to, stage: 'all' }];
  await hub.patch(fleetUpgrades, fleetUpgrade.metadata, { status: { approvals } }, 'status');
  const reopen = await stopped;
  const update = await decideUpdate(await cluster.request({ updatedWorkerNum: 2 }), 'Approved');
  await untilUpdate(update, withReadyReason('Queued'));
  return { team, cluster, fleetUpgrade, update, reopen };
}

/** A claim and a Cluster that nobody has approved yet. The Cluster is the hub itself. */
export async function startRequests() {
  const team = await newTeam();
  const claim = await team.claim();
  const { server, ca, credentials } = hub.endpoint;
  const cluster = await hub.create(clusters, {
    metadata: { name: 'hub' },
    spec: {
      region: 'home',
      apiServer: server,
      caData: toBase64(ca),
      certData: toBase64(credentials.cert),
      keyData: toBase64(credentials.key),
    },
  });
  await untilStatus(clusterClaims, claim, { phase: 'Awaiting' });
  await untilStatus(clusters, cluster, withReadyReason('AwaitingApproval'));
  return { team, claim, cluster };
}

export const soakFor = (soakSeconds) => ({
  stages: [
    { name: 'canary', clusters: on('member-1'), requireApproval: true, soakSeconds },
    { name: 'rest' },
  ],
});

/** A rollout that soaks in a stage that was approved. Its revisions differ in no pod. */
export async function startSoak() {
  const content = (v) => listOf(web('shop:1'), configMap({ v }));
  const release = await createDistribution({ targets, resource: content('1'), rollout: {} });
  await release.until({ phase: 'Ready', rollout: { phase: 'Complete' } });
  await release.edit({ resource: content('2'), rollout: soakFor(3600) });
  await release.until({ rollout: { step: 'AwaitingApproval' } });
  const approvals = [{ revision: 2, stage: 'canary' }];
  await hub.patch(distributions, release.key, { status: { approvals } }, 'status');
  const { status } = await release.until({ rollout: { step: 'Soaking' } });
  return { release, soakingSince: status.rollout.soakingSince };
}

/** A rollout that waits for the approval of its second stage. Its revisions differ in no pod. */
export async function startGatedRollout() {
  const template = (v) => ({ ...web('api:1'), metadata: { annotations: { v } } });
  const application = await createApplication({
    template: template('1'),
    replicas: 2,
    placement: { replicas: 'DivideByWeight' },
    rollout: {},
  });
  await application.until({ phase: 'Running', rollout: { phase: 'Complete' } });
  const stages = [
    { name: 'canary', clusters: on('member-1') },
    { name: 'rest', requireApproval: true },
  ];
  await application.edit({ template: template('2'), rollout: { stages } });
  await application.until({ rollout: { stage: 'rest', step: 'AwaitingApproval' } });
  return application;
}

/** Distributions that have settled: one that repairs drift, and one that reports it. */
export function settleDistributions() {
  const job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    spec: {
      template: {
        spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'job:1' }] },
      },
    },
  };
  const secret = { apiVersion: 'v1', kind: 'Secret', stringData: { token: 'settled' } };
  const resource = listOf(web('web:1'), configMap(), secret, job);
  return Promise.all(
    [undefined, 'Report'].map(async (driftPolicy) => {
      const distribution = await createDistribution({ targets, resource, driftPolicy });
      await distribution.until({ phase: 'Ready' });
      return distribution;
    }),
  );
}

/** Under Cluster API: a machine that runs, a machine whose VM has just been made, and a cluster whose load balancer has just been made. */
export async function startMachines() {
  await installClusterApi('v1beta2');
  const [fixture, other] = await Promise.all(
    [0, 1].map(() => newCapiFixture('v1beta2', { onTestFinished() {} })),
  );
  await fixture.provision();
  await untilCondition(harvesterMachines, await fixture.addMachine('running'), 'Ready');
  const stopped = [stopAt(fixture, 'POST virtualmachines'), stopAt(other, 'POST loadbalancers')];
  const [machine, cluster] = [await fixture.addMachine('starting'), await other.addCluster()];
  const reopeners = await Promise.all(stopped);
  return { fixture, other, machine, cluster, reopen: () => reopeners.forEach((each) => each()) };
}

/** The Peering's Tenant, Identities and slice keep runs open, which wait to renew their certificates. */
export const startPeering = async () =>
  untilPeered(await applyPeering({ slices: [{ name: 'first', resources: { cpu: 1 } }] }));
