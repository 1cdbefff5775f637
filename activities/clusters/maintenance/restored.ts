// Holds a ProvisionedCluster that comes from a backup against its cluster, before anything is changed.
import { clusters } from '../../../src/api/cluster.ts';
import { annotations } from '../../../src/api/names.ts';
import type { ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import { timestamp } from '../../../src/api/status.ts';
import type { ObservedMachine } from '../../../src/clusters/maintenance/observed-state.ts';
import { differencesFrom } from '../../../src/clusters/maintenance/outdated-backup.ts';
import { statusAfter } from '../../../src/clusters/maintenance/records.ts';
import { shapeDigestsOf } from '../../../src/clusters/provisioned/lifecycle.ts';
import { isExpired, isRestored } from '../../../src/clusters/provisioned/state.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { isReady } from '../../../src/kube/builtin.ts';
import { predates } from '../../../src/runtime/restore.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { platforms } from '../../providers/index.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { readPki } from '../provisioning/credentials.ts';
import { memberKeyOf } from '../provisioning/member-key.ts';
import { atSite } from '../provisioning/site.ts';
import { inside, type Inside } from './etcd.ts';
import { noteImageVersions } from './planning.ts';
import { judge, look, nodeIn, type Sighting } from './survey.ts';

export const restoredActivities = (dependencies: ClusterDependencies) => ({
  /** Stalls if the spec would destroy something. It first records what there is, so that the spec can be corrected. */
  compareWithBackup: (precondition: Precondition): Promise<void> =>
    atSite(dependencies, precondition, async (site) => {
      if (!isRestored(site.stored.cluster)) return;
      await readPki(site);
      await inside(dependencies, site, compare);
    }),
});

async function compare(within: Inside): Promise<void> {
  const { cluster } = within.stored;
  const { metadata, spec, status = {} } = cluster;
  await noteImageVersions(within, cluster);
  const checkedAt = timestamp(new Date());
  const sighting = await look(within);
  const machines = await findSurvivors(within, sighting);

  // Only a retry that follows the stall accepts what the stall says.
  const retry = metadata.annotations?.[annotations.retry] ?? '';
  const isAccepted = (status.restore?.retry ?? retry) !== retry;
  const stall = isAccepted
    ? undefined
    : (outdatedBackup(cluster, machines) ?? (await missingRegistration(within)));

  const wanted = { master: spec.masterNum, worker: spec.workerNum };
  const found = statusAfter(
    { ...cluster, status: { nextOrdinals: status.nextOrdinals } },
    { machines, wanted, repairs: [], now: Date.now() },
    undefined,
    shapeDigestsOf(cluster, platforms[cluster.spec.provider]),
  );
  await within.record(() => ({
    ...found,
    checkedAt,
    readyNodes: sighting.nodes.filter(isReady).length,
    reviewAt: undefined,
    observedUID: metadata.uid,
    restore: stall && { retry },
  }));
  if (stall) throw stall;
}

/** Leaves out the machines that were removed after the backup, or their absence would be taken for an outage. */
async function findSurvivors(
  { provider, stored: { cluster } }: Inside,
  sighting: Sighting,
): Promise<ObservedMachine[]> {
  const present = new Map((await provider.findMachines()).map((found) => [found.name, found]));
  return (cluster.status?.machines ?? [])
    .filter(
      (machine) =>
        present.has(machine.name) ||
        machine.phase === 'Failed' ||
        machine.phase === 'Removing' ||
        nodeIn(sighting, machine) !== undefined ||
        sighting.etcd?.some(({ name }) => name === machine.nodeName),
    )
    .map((machine) => judge(machine, cluster, sighting, present));
}

const retryCommandFor = ({ metadata }: ProvisionedCluster): string =>
  `"slipway retry provisionedcluster/${metadata.name} -n ${metadata.namespace}"`;

function outdatedBackup(
  cluster: ProvisionedCluster,
  machines: ObservedMachine[],
): Stalled | undefined {
  const differences = differencesFrom(cluster.spec, machines);
  if (isExpired(cluster)) differences.push('outlived spec.lifetimeSeconds');
  if (differences.length === 0) return undefined;
  return new Stalled(
    'BackupOutdated',
    `cluster ${cluster.metadata.name} has ${differences.join('; and it has ')}. The spec may come from an older backup, so no machine is changed. Correct the ProvisionedCluster's spec, or run ${retryCommandFor(cluster)} to make the cluster match it`,
  );
}

/** Registering anew would take the name of the Cluster in the backup, and lose its labels, taints and decision. */
async function missingRegistration({ hub, cluster }: Inside): Promise<Stalled | undefined> {
  const key = memberKeyOf(cluster);
  const builtAt = cluster.metadata.annotations?.[annotations.builtAt];
  if (!predates(builtAt, cluster) || (await hub.get(clusters, key))) return undefined;
  return new Stalled(
    'ClusterNotRestored',
    `cluster ${cluster.metadata.name} comes from a backup, and waits for the restore of Cluster ${key.name}. If that will never come, run ${retryCommandFor(cluster)} to register it anew`,
  );
}
