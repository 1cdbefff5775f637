// The groups of machines that a spec asks for: the masters, the default pool and the named pools.
import { DEFAULT_POOL } from '../../api/names.ts';
import type { MachineGroup } from '../../api/provisioned-cluster.ts';
import type { WorkerPool } from '../../api/worker-pools.ts';

/** The fields that say how many machines there are. A claim's spec has them, and so do a cluster's spec and status. */
export interface MachineCounts {
  masterNum?: number;
  workerNum?: number;
  workerPools?: WorkerPool[];
}

export const MASTERS: MachineGroup = { role: 'master' };
export const DEFAULT_WORKERS: MachineGroup = { role: 'worker' };

export const groupOfPool = ({ name }: Pick<WorkerPool, 'name'>): MachineGroup => ({
  role: 'worker',
  pool: name,
});

export const groupsOf = ({ workerPools = [] }: MachineCounts): MachineGroup[] => [
  MASTERS,
  DEFAULT_WORKERS,
  ...workerPools.map(groupOfPool),
];

export const isSameGroup = (a: MachineGroup, b: MachineGroup): boolean =>
  a.role === b.role && a.pool === b.pool;

export const inGroup = <M extends MachineGroup>(machines: readonly M[], group: MachineGroup): M[] =>
  machines.filter((machine) => isSameGroup(machine, group));

/** Undefined for the masters, for the default pool, and for a pool that has been taken out of the spec. */
export const poolOf = (
  { workerPools }: MachineCounts,
  { pool }: MachineGroup,
): WorkerPool | undefined => workerPools?.find(({ name }) => name === pool);

/** The names of the pools to which some of `machines` belong, and which the spec does not have. */
export const poolsMissingFrom = (
  counts: MachineCounts,
  machines: readonly MachineGroup[],
): Set<string> =>
  new Set(machines.filter((machine) => !poolOf(counts, machine)).flatMap(({ pool }) => pool ?? []));

export const poolNameOf = ({ pool }: MachineGroup): string => pool ?? DEFAULT_POOL;

/** The fewest and the most machines that the group may have, without those that a replacement adds for a while. */
export function boundsOf(counts: MachineCounts, group: MachineGroup): { min: number; max: number } {
  const pool = poolOf(counts, group);
  const count = (group.pool ? pool?.replicas : counts[`${group.role}Num`]) ?? 0;
  return pool?.autoscale ?? { min: count, max: count };
}

/** One machine of the group, for messages: `master`, `worker` or `gpu worker`. */
export const nounOf = ({ role, pool }: MachineGroup): string => (pool ? `${pool} ${role}` : role);

/** The zone of each of `count` machines that are spread evenly. The first zones get any that are left over. */
export const spreadOver = (zones: readonly string[], count: number): string[] =>
  Array.from({ length: count }).flatMap((_, index) => zones[index % zones.length] ?? []);
