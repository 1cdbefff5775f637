// What a restore does to a cluster's machines.
import { annotations } from '../../api/names.ts';
import type {
  Machine,
  ProvisionedCluster,
  ProvisionedClusterStatus,
} from '../../api/provisioned-cluster.ts';
import type { Recovery } from '../../api/recovery.ts';
import { Stalled } from '../../common/failures.ts';
import { isOlder, minorOf, newestOf, oldestOf } from '../../common/versions.ts';
import { nextOrdinalsOf } from '../maintenance/machine-status.ts';
import {
  isDiscarded,
  isInService,
  machineNameOf,
  mergeMachines,
  versionsOf,
} from '../maintenance/machines.ts';
import type { Shapes } from '../maintenance/targets.ts';
import { MASTERS } from '../pools/groups.ts';

/** More than a build uses, with its failed attempts. */
const MOST_BUILT_MASTERS = 100;

/**
 * An API server reads only what its own minor has stored, but any patch will do. The one that the cluster
 * has now comes first, since no worker then has to be replaced for being newer.
 */
export function restoredVersionOf(
  { spec, status }: ProvisionedCluster,
  snapshot: Recovery['snapshot'],
  /** The versions that there are images for. */
  available: readonly string[],
): string {
  const current = status?.controlPlaneVersion ?? spec.version;
  const fitting = available.filter((version) => minorOf(version) === minorOf(snapshot.version));
  const version =
    [current, snapshot.version].find((each) => fitting.includes(each)) ?? newestOf(fitting);
  if (version) return version;
  throw new Stalled(
    'ImageNotFound',
    `snapshot ${snapshot.id} needs a master on v1.${minorOf(snapshot.version)}, for which CloudAccount ${spec.accountName} has no image; ask an administrator to add one to its spec.images, or choose another snapshot`,
  );
}

/**
 * An old master would go on serving the old data. A worker may not be newer than the control plane, and
 * one that is still joining has a token that the snapshot lacks.
 */
export const mustGoFirst = (machine: Machine, version: string): boolean =>
  machine.role === 'master' ||
  !isInService(machine) ||
  isOlder(version, machine.version ?? version);

/** The fields of status with which a restore begins. From then on its machines are as good as gone. */
export function beginRecovery(
  cluster: ProvisionedCluster,
  recovery: Omit<Recovery, 'master'>,
  shapes: Shapes,
): ProvisionedClusterStatus {
  const { version } = recovery;
  const machines = (cluster.status?.machines ?? []).map((machine) =>
    mustGoFirst(machine, version) ? toBeRemoved(machine) : machine,
  );
  const status = { ...cluster.status, machines, nextOrdinals: unusedOrdinalsOf(cluster, recovery) };
  return {
    ...withNewMaster({ ...cluster, status }, recovery, shapes),
    version: oldestOf([version, ...versionsOf(machines)]),
    controlPlaneVersion: version,
    restoreRequest: undefined,
    // The workers get their full time to come back before any of them is repaired.
    outage: {},
  };
}

/**
 * A master must not take an earlier one's name, which the snapshot has as a Node. If status was lost or comes
 * from a backup, it does not tell which names were used, but no cluster gets a new master every minute.
 */
function unusedOrdinalsOf(
  { metadata, status = {} }: ProvisionedCluster,
  { startedAt }: Pick<Recovery, 'startedAt'>,
): ProvisionedClusterStatus['nextOrdinals'] {
  const recorded = nextOrdinalsOf(status);
  const builtAt = metadata.annotations?.[annotations.builtAt];
  if (!builtAt || (status.observedUID === metadata.uid && !status.restore)) return recorded;
  const minutes = Math.ceil((Date.parse(startedAt) - Date.parse(builtAt)) / 60_000);
  return { ...recorded, master: recorded.master + MOST_BUILT_MASTERS + Math.max(minutes, 0) };
}

/** Plans another first master if the last one has failed. Otherwise it changes nothing. */
export function replaceFailedMaster(
  cluster: ProvisionedCluster,
  recovery: Recovery,
  shapes: Shapes,
): ProvisionedClusterStatus {
  const { machines = [] } = cluster.status ?? {};
  const master = machines.find(({ name }) => name === recovery.master);
  if (master && !isDiscarded(master)) return {};
  const status = {
    ...cluster.status,
    machines: machines.map((machine) => (machine === master ? toBeRemoved(machine) : machine)),
  };
  return withNewMaster({ ...cluster, status }, recovery, shapes);
}

export const toBeRemoved = (machine: Machine): Machine => ({ ...machine, phase: 'Removing' });

/** The master gets no zone, because the loss of a zone may be what killed the cluster. */
function withNewMaster(
  { spec, status = {} }: ProvisionedCluster,
  recovery: Omit<Recovery, 'master'>,
  shapes: Shapes,
): ProvisionedClusterStatus {
  const ordinals = nextOrdinalsOf(status);
  const master: Machine = {
    name: machineNameOf(spec.clusterName, MASTERS, ordinals.master),
    role: 'master',
    phase: 'Planned',
    version: recovery.version,
    shape: shapes.master,
  };
  return {
    machines: mergeMachines(status.machines ?? [], [master]),
    nextOrdinals: { ...ordinals, master: ordinals.master + 1 },
    recovery: { ...recovery, master: master.name },
  };
}
