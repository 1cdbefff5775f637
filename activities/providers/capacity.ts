// How much room a cluster needs on its platform, and what a lack of room means for it.
import type { MachineGroup, ProvisionedCluster } from '../../src/api/provisioned-cluster.ts';
import { POOL_BLOCKS, type WorkerPool } from '../../src/api/worker-pools.ts';
import { boundsOf, inGroup, poolOf } from '../../src/clusters/pools/groups.ts';
import { digest } from '../../src/common/digest.ts';
import { Stalled } from '../../src/common/failures.ts';
import type { MachineIdentity } from './contract.ts';

const SHORTAGES = ['QuotaExceeded', 'AddressPoolExhausted', 'PoolExhausted'];

const demandOf = (pool: WorkerPool): string =>
  digest([pool.replicas, pool.autoscale?.max, ...POOL_BLOCKS.map((block) => pool[block])]);

/**
 * How many machines of the group the platform must have room for: as many as it may ever have. A spot
 * or autoscaled pool counts so only while it is new or being changed. Otherwise the room that others
 * have taken since would hold up every upgrade.
 */
export function machinesNeeded(
  { spec, status = {} }: ProvisionedCluster,
  group: MachineGroup,
  isSpot = false,
): number {
  const [wanted, reached] = [poolOf(spec, group), poolOf(status, group)];
  const { max } = boundsOf(spec, group);
  const isSettled = wanted && reached && demandOf(wanted) === demandOf(reached);
  if (!isSettled || !(isSpot || wanted.autoscale)) return max;
  return Math.min(inGroup(status.machines ?? [], group).length, max);
}

/**
 * For `.catch()` on a launch. If the platform has no room for a machine of a spot or autoscaled pool, only
 * that machine fails, and the planner tries the pool again later.
 */
export const failingOnShortage =
  (
    { spec }: ProvisionedCluster,
    machine: MachineIdentity,
    { isSpot, isShortage }: { isSpot?: boolean; isShortage?: (error: Error) => boolean } = {},
  ) =>
  (error: unknown): never => {
    if (!(error instanceof Error) || !(isSpot || poolOf(spec, machine)?.autoscale)) throw error;
    const isKnownShortage = error instanceof Stalled && SHORTAGES.includes(error.reason);
    if (!isKnownShortage && !isShortage?.(error)) throw error;
    throw new Stalled(
      'MachineFailed',
      `there is no room for machine ${machine.name}: ${error.message}`,
    );
  };
