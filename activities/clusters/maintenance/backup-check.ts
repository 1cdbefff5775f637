// Compares a ProvisionedCluster that comes from a backup with the real cluster, before anything is changed.
import { clusters } from '../../../src/api/cluster.ts';
import { annotations } from '../../../src/api/names.ts';
import type { ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import { timestamp } from '../../../src/api/status.ts';
import {
  differencesFrom,
  survivingMachines,
} from '../../../src/clusters/maintenance/changes-since-backup.ts';
import {
  observeMachine,
  type HealthCheckInput,
} from '../../../src/clusters/maintenance/health-check.ts';
import { statusAfter } from '../../../src/clusters/maintenance/machine-status.ts';
import type { ObservedMachine } from '../../../src/clusters/maintenance/observed-state.ts';
import { QUORUM_LOST } from '../../../src/clusters/maintenance/outage.ts';
import { targetsOf } from '../../../src/clusters/maintenance/targets.ts';
import { shapeDigestsOf } from '../../../src/clusters/provisioned/digests.ts';
import { isExpired, isRestored } from '../../../src/clusters/provisioned/state.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { isReady } from '../../../src/kube/builtin.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { predates } from '../../../src/runtime/restore.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { forgetScaleRequests } from '../autoscaler-objects/machine-sets.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { withClusterScope } from '../provisioning/cluster-scope.ts';
import { readPki } from '../provisioning/credentials.ts';
import { memberKeyOf } from '../provisioning/member-key.ts';
import { annotateImageVersions } from './annotations.ts';
import { withControlPlane, type ControlPlaneScope } from './control-plane.ts';
import { fetchLiveCluster } from './live-cluster.ts';
import { explainOutage, isOutage } from './outage.ts';

export const backupCheckActivities = (dependencies: ClusterDependencies) => ({
  /** Stalls if following the spec would destroy something. It first records the machines, because only then can the spec be corrected. */
  compareWithBackup: (precondition: Precondition): Promise<void> =>
    withClusterScope(dependencies, precondition, async (scope) => {
      if (!isRestored(scope.stored.cluster)) return;
      // Stalls until all of the cluster's keys have been restored.
      await readPki(scope);
      await withControlPlane(dependencies, scope, compare);
    }),
});

async function compare(scope: ControlPlaneScope): Promise<void> {
  const { cluster } = scope.stored;
  const { metadata, status = {} } = cluster;
  await annotateImageVersions(scope, cluster);
  const checkedAt = timestamp(new Date());
  const check: HealthCheckInput = {
    cluster,
    live: await fetchLiveCluster(scope).catch((error: unknown) => stallIfLost(scope, error)),
    instances: await scope.provider.findMachines(),
    shapes: shapeDigestsOf(cluster, scope.platform),
    now: Date.now(),
  };
  const machines = survivingMachines(check).map((machine) => observeMachine(machine, check));

  // Only a retry that follows the stall accepts the difference. An empty value records that there was no retry before it.
  const retry = metadata.annotations?.[annotations.retry] ?? '';
  const isAccepted = status.restore?.retry !== undefined && status.restore.retry !== retry;
  const stall = isAccepted
    ? undefined
    : (outdatedBackupStall(cluster, machines) ?? (await checkClusterRestored(scope)));

  // The counts and zones in the backup's status are out of date, so they are worked out afresh.
  const afresh = { ...cluster, status: { nextOrdinals: status.nextOrdinals, machines } };
  const fields = statusAfter(
    afresh,
    { machines, targets: targetsOf(afresh), repairs: [], now: check.now },
    undefined,
    check.shapes,
  );
  // Without the install option there are no rights, and no autoscaler.
  await forgetScaleRequests(scope.hub, cluster).catch(ignoring(403));
  await scope.recordStatus(() => ({
    ...fields,
    checkedAt,
    readyNodes: check.live.nodes.filter(isReady).length,
    reviewAt: undefined,
    observedUID: metadata.uid,
    restore: stall && { retry },
  }));
  if (stall) throw stall;
}

/** A cluster without a quorum never answers, so no retry can help. */
async function stallIfLost(scope: ControlPlaneScope, error: unknown): Promise<never> {
  const blocker = isOutage(error) && (await explainOutage(scope, scope.stored.cluster, error));
  throw blocker && blocker.reason === QUORUM_LOST
    ? new Stalled(blocker.reason, blocker.message)
    : error;
}

const retryCommandFor = ({ metadata }: ProvisionedCluster): string =>
  `"slipway retry provisionedcluster/${metadata.name} -n ${metadata.namespace}"`;

function outdatedBackupStall(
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

/** Waits for the fleet's Cluster too. A new one would take its name, and lack its labels, taints and approval. */
async function checkClusterRestored({
  hub,
  cluster,
}: ControlPlaneScope): Promise<Stalled | undefined> {
  const key = memberKeyOf(cluster);
  const builtAt = cluster.metadata.annotations?.[annotations.builtAt];
  if (!predates(builtAt, cluster) || (await hub.get(clusters, key))) return undefined;
  return new Stalled(
    'ClusterNotRestored',
    `cluster ${cluster.metadata.name} comes from a backup, and waits for the restore of Cluster ${key.name}. If that will never come, run ${retryCommandFor(cluster)} to register the cluster again`,
  );
}
