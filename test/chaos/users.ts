// What users do to the fleet during the faults. They repeat a request while the hub is down, and never run "slipway retry".
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { applications } from '../../src/api/application.ts';
import { autoscalerNamespaceOf, machineSets } from '../../src/api/autoscaler.ts';
import { clusterClaims } from '../../src/api/cluster-claim.ts';
import { clusterUpdateClaims } from '../../src/api/cluster-update-claim.ts';
import { distributions } from '../../src/api/distribution.ts';
import { fleetUpgrades } from '../../src/api/fleet-upgrade.ts';
import { harvesterMachines } from '../../src/api/harvester-machine.ts';
import { infrastructures } from '../../src/api/infrastructure.ts';
import { peerings } from '../../src/api/peering.ts';
import { provisionedClusters } from '../../src/api/provisioned-cluster.ts';
import { configMaps, namespaces } from '../../src/kube/builtin.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { CLOUD_CONFIG, OWN_INFRASTRUCTURE } from '../../src/members/infrastructure/names.ts';
import { untilCondition } from '../support/cluster-api/cluster-api.ts';
import { connectToCluster } from '../support/clusters/built-clusters.ts';
import { clusterKeyOf, startDeleting } from '../support/clusters/claims.ts';
import { web } from '../support/delivery/deliveries.ts';
import { configMap, listOf, to } from '../support/delivery/distributions.ts';
import {
  eventually,
  hub,
  untilGone,
  untilStatus,
  withCondition,
} from '../support/sandbox/sandbox.ts';

export const [OLD, NEW] = ['v1.33.4', 'v1.34.3'];
export const TOKEN = 'a-token-that-must-never-be-seen-7c1f09';
const LONG_TIMEOUT_MS = 900_000;
const READY = withCondition('Ready');
const BOTH = to('member-1', 'member-2');

const withRetries = (action) => eventually(action, LONG_TIMEOUT_MS);
const apply = (kind, metadata, spec) => withRetries(() => hub.apply(kind, { metadata, spec }));
const setStatus = (kind, { metadata }, status) =>
  withRetries(() => hub.patch(kind, metadata, { status }, 'status'));
const until = (kind, object, expected) => untilStatus(kind, object, expected, LONG_TIMEOUT_MS);

async function claimCluster(team, clusterName, workerPools) {
  const claim = await apply(
    clusterClaims,
    { namespace: team.namespace, name: clusterName },
    team.claimSpec({ clusterName, version: OLD, workerPools }),
  );
  await setStatus(clusterClaims, claim, { phase: 'Approved' });
  await until(clusterClaims, claim, READY);
  return withRetries(async () =>
    connectToCluster(await hub.get(provisionedClusters, clusterKeyOf(claim))),
  );
}

export const POOL = {
  name: 'batch',
  labels: { jobs: 'yes' },
  taints: [{ key: 'batch', effect: 'NoSchedule' }],
};

/** Sets the count as the autoscaler does. */
async function scalePool(cluster, replicas) {
  const namespace = autoscalerNamespaceOf(cluster.spec);
  await withRetries(async () => {
    const [{ metadata }] = await hub.list(machineSets, { namespace });
    await hub.patch(machineSets, metadata, { spec: { replicas } });
  });
  await until(provisionedClusters, cluster, { pools: [{ readyReplicas: replicas }] });
}

/**
 * A cluster on each platform is built with a pool, grown, and upgraded with the others. The first one's pool
 * is autoscaled from nothing, and it loses a worker.
 */
export async function clusters(teams) {
  const built = await Promise.all(
    teams.map(async (team, index) => {
      const size = index === 0 ? { autoscale: { min: 0, max: 2 } } : { replicas: 1 };
      const cluster = await claimCluster(team, 'dev', [{ ...POOL, ...size }]);
      if (size.autoscale) await scalePool(cluster, 1);
      const claim = await apply(
        clusterUpdateClaims,
        { ...cluster.key, name: 'grow' },
        { clusterName: 'dev', updatedWorkerNum: 2 },
      );
      await setStatus(clusterUpdateClaims, claim, { phase: 'Approved' });
      await until(clusterUpdateClaims, claim, READY);
      return cluster;
    }),
  );
  const lost = await withRetries(async () => (await built[0].machines('worker'))[0]);
  await withRetries(() => built[0].destroy(lost));
  await withRetries(async () => expect(await built[0].names()).not.toContain(lost.name));
  const names = built.map(({ key }) => `${key.name}.${key.namespace}`);
  const upgrade = await apply(
    fleetUpgrades,
    { name: 'winter' },
    { version: NEW, clusters: { names }, stages: [{ name: 'all', requireApproval: true }] },
  );
  await setStatus(fleetUpgrades, upgrade, { approvals: [{ version: NEW, stage: 'all' }] });
  await until(fleetUpgrades, upgrade, { phase: 'Complete' });
  return built;
}

export async function briefCluster(team) {
  const cluster = await claimCluster(team, 'brief');
  await withRetries(() => startDeleting(cluster));
  await untilGone(hub, provisionedClusters, cluster.key, LONG_TIMEOUT_MS);
  const refused = await apply(
    clusterClaims,
    { namespace: team.namespace, name: 'refused' },
    team.claimSpec({ clusterName: 'refused' }),
  );
  await setStatus(clusterClaims, refused, { phase: 'Rejected' });
}

/** Runs `round` again and again, at least once, until the faults are over. Returns the number of the last. */
async function repeat(faults, round) {
  for (let number = 1; ; number++) {
    await round(number);
    if (faults.isOver) return number;
    await sleep(5000);
  }
}

export const settings = (faults, namespace) =>
  repeat(faults, async (round) => {
    const job = {
      restartPolicy: 'Never',
      containers: [{ name: 'main', image: 'example.invalid/job:1' }],
    };
    const resource = listOf(
      configMap({ round: String(round) }, { name: `round-${round}` }),
      {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 'token' },
        stringData: { token: TOKEN },
      },
      {
        apiVersion: 'batch/v1',
        kind: 'Job',
        metadata: { name: 'once' },
        spec: { ttlSecondsAfterFinished: 0, template: { spec: job } },
      },
    );
    await until(
      distributions,
      await apply(distributions, { namespace, name: 'settings' }, { targets: BOTH, resource }),
      { phase: 'Ready' },
    );
  });

/** A good release through its approval, and then a bad one that rolls itself back. */
export const releases = (faults, namespace) =>
  repeat(faults, async (round) => {
    const stages = [
      { name: 'canary', clusters: { names: ['member-1'] }, soakSeconds: 1 },
      { name: 'rest', requireApproval: true },
    ];
    const release = (image, progressDeadlineSeconds) =>
      apply(
        distributions,
        { namespace, name: 'shop' },
        { targets: BOTH, resource: web(image), rollout: { stages, progressDeadlineSeconds } },
      );
    const { status, ...good } = await until(distributions, await release(`shop:${round}`, 600), {
      rollout: { step: 'AwaitingApproval' },
    });
    await setStatus(distributions, good, {
      approvals: [{ revision: status.rollout.revision, stage: 'rest' }],
    });
    await until(distributions, good, { phase: 'Ready', rollout: { phase: 'Complete' } });
    await until(distributions, await release(`shop-${round}:broken`, 5), { reason: 'RolledBack' });
  });

export const application = (faults, namespace) =>
  repeat(faults, async (round) => {
    const spec = {
      environment: 'prod',
      regions: ['east', 'west'],
      template: web(`api:${round}`),
      replicas: 3,
      placement: { replicas: 'DivideByWeight' },
    };
    await until(applications, await apply(applications, { namespace, name: 'api' }, spec), READY);
  });

/** One Peering stays, and the reverse one is created and deleted in each round. */
export async function peering(faults) {
  const peer = async (consumer, provider) => {
    const spec = {
      consumer,
      provider,
      slices: [{ name: `on-${provider}`, resources: { cpu: 1 } }],
    };
    return until(
      peerings,
      await apply(peerings, { name: `${consumer}-to-${provider}` }, spec),
      READY,
    );
  };
  await peer('member-1', 'member-2');
  await repeat(faults, async () => {
    const { metadata } = await peer('member-2', 'member-1');
    await withRetries(() => hub.delete(peerings, metadata));
    await untilGone(hub, peerings, metadata, LONG_TIMEOUT_MS);
  });
}

/** Under Cluster API, each round brings a machine and removes the one before. */
export async function machines(faults, fixture) {
  const key = (round) => ({ namespace: fixture.namespace, name: `vm-${round}` });
  return repeat(faults, async (round) => {
    await withRetries(() => fixture.addMachine(key(round).name).catch(ignoring(409)));
    await withRetries(() => untilCondition(harvesterMachines, { metadata: key(round) }, 'Ready'));
    await withRetries(() => hub.delete(harvesterMachines, key(round - 1)));
    await untilGone(hub, harvesterMachines, key(round - 1), LONG_TIMEOUT_MS);
  });
}

export const describeHub = () =>
  setStatus(
    infrastructures,
    { metadata: OWN_INFRASTRUCTURE },
    { platformStatus: { type: 'OpenStack' } },
  );

export async function infrastructure(faults) {
  const source = { namespace: 'openshift-config', name: 'provider' };
  await withRetries(() => hub.apply(namespaces, { metadata: { name: source.namespace } }));
  await apply(infrastructures, OWN_INFRASTRUCTURE, {
    cloudConfig: { name: source.name, key: 'config' },
    platformSpec: { type: 'OpenStack' },
  });
  await describeHub();
  return repeat(faults, async (round) => {
    const config = `round ${round}`;
    await withRetries(() => hub.apply(configMaps, { metadata: source, data: { config } }));
    await withRetries(async () =>
      expect((await hub.get(configMaps, CLOUD_CONFIG)).data).toEqual({ 'cloud.conf': config }),
    );
  });
}
