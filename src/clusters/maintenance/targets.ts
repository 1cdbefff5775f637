// What each group of machines is to look like now: what the spec says, and within that what the autoscaler chose.
import type { MachineGroup, ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import type { PoolStatus, WorkerPool } from '../../api/worker-pools.ts';
import { isOlder } from '../../common/versions.ts';
import { inService } from './machines.ts';
import {
  boundsOf,
  DEFAULT_WORKERS,
  groupOfPool,
  inGroup,
  isSameGroup,
  MASTERS,
  nounOf,
  poolsMissingFrom,
  spreadOver,
} from '../pools/groups.ts';

/** What the autoscaler asks of one pool. */
export interface ScaleRequest {
  count: number;
  /** The zone of each of the `count` machines, on a platform that has zones. */
  zones?: string[];
  /** The names of the machines that it wants removed. */
  unwanted: string[];
}

/** By the name of the pool. A pool without an entry keeps the count that status records. */
export type ScaleRequests = ReadonlyMap<string, ScaleRequest>;

/** The value of `status.machines[].shape` that the spec asks for, by `nounOf` each of its groups. */
export type Shapes = Partial<Record<string, string>>;

export interface GroupTarget extends MachineGroup {
  count: number;
  /** The zone of each machine, if the spec or the autoscaler decides that. */
  requiredZones?: string[];
  /** Otherwise the machines stay in the zones that status records. */
  recordedZones?: string[];
  maxSurge?: number;
  isAutoscaled?: boolean;
  isSpot?: boolean;
  /** The most machines that the last completed change allowed. More need the checks that precede a change. */
  checkedMax?: number;
  /** The pool has been taken out of the spec, and still has machines. */
  isRemoved?: boolean;
  setback?: PoolStatus['setback'];
}

export interface TargetSources {
  scaleRequests?: ScaleRequests;
  isSpot?: (group: MachineGroup) => boolean;
}

/** Masters come first, then the default pool, the named pools, and last the pools that are being removed. */
export function targetsOf(cluster: ProvisionedCluster, sources: TargetSources = {}): GroupTarget[] {
  const { spec, status: { zones, machines = [] } = {} } = cluster;
  const removed = poolsMissingFrom(spec, machines);
  return [
    { ...MASTERS, count: spec.masterNum, recordedZones: zones?.master },
    { ...DEFAULT_WORKERS, count: spec.workerNum, recordedZones: zones?.worker },
    ...(spec.workerPools ?? []).map((pool) => poolTargetOf(cluster, pool, sources)),
    ...[...removed].map((name) => ({ ...groupOfPool({ name }), count: 0, isRemoved: true })),
  ];
}

function poolTargetOf(
  { spec, status = {} }: ProvisionedCluster,
  pool: WorkerPool,
  { scaleRequests, isSpot }: TargetSources,
): GroupTarget {
  const group = groupOfPool(pool);
  const recorded = status.pools?.find(({ name }) => name === pool.name);
  const request = pool.autoscale && scaleRequests?.get(pool.name);
  const present = inService(inGroup(status.machines ?? [], group)).length;
  const { min, max } = boundsOf(spec, group);
  const count = Math.min(Math.max(request?.count ?? recorded?.replicas ?? present, min), max);

  const chosenZones = request ? request.zones : pool.autoscale && pool.zones && recorded?.zones;
  const isUsable =
    chosenZones?.length === count &&
    chosenZones.every((zone) => pool.zones?.includes(zone) ?? true);
  return {
    ...group,
    count,
    requiredZones: isUsable ? chosenZones : pool.zones && spreadOver(pool.zones, count),
    recordedZones: recorded?.zones,
    maxSurge: pool.maxSurge,
    isAutoscaled: pool.autoscale !== undefined,
    isSpot: isSpot?.(group),
    checkedMax: boundsOf(status, group).max,
    setback: recorded?.setback,
  };
}

export const targetFor = (targets: readonly GroupTarget[], group: MachineGroup): GroupTarget =>
  targets.find((target) => isSameGroup(target, group)) ?? {
    role: group.role,
    pool: group.pool,
    count: 0,
  };

/** Whether the pool's machines come and go without anyone asking, so that a lack of them needs no person. */
export const isElastic = ({ isAutoscaled, isSpot }: GroupTarget): boolean =>
  Boolean(isAutoscaled) || Boolean(isSpot);

/** Whether an upgrade or a change of size is under way, or about to start. */
export const isReplacingMachines = (
  { spec, status }: ProvisionedCluster,
  shapes: Shapes,
): boolean =>
  inService(status?.machines ?? []).some((machine) => {
    const { version = spec.version, shape } = machine;
    const wanted = shapes[nounOf(machine)];
    return isOlder(version, spec.version) || Boolean(shape && wanted && shape !== wanted);
  });
