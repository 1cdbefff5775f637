// How much room a cluster needs on its platform, and what a lack of room means for it.
import type { MachineGroup, ProvisionedCluster } from '../../src/api/provisioned-cluster.ts';
import type { WorkerPool } from '../../src/api/worker-pools.ts';
import { boundsOf, inGroup, poolOf } from '../../src/clusters/pools/groups.ts';
import { digest } from '../../src/common/digest.ts';
import { Stalled } from '../../src/common/failures.ts';
import type { MachineIdentity } from './contract.ts';

const SHORTAGES = ['QuotaExceeded', 'AddressPoolExhausted', 'PoolExhausted'];

/** Whether the cluster goes on working when the pool cannot get a machine. */
const canWait = (pool: WorkerPool | undefined): boolean =>
  Boolean(pool?.autoscale ?? pool?.aws?.spot);

const demandOf = ({ replicas, autoscale, aws, vsphere, harvester }: WorkerPool): string =>
  digest([replicas, autoscale?.max, aws, vsphere, harvester]);

/**
 * How many machines of the group the platform must have room for: as many as it may ever have. A spot
 * or autoscaled pool counts so only while it is new or being changed. Otherwise the room that others
 * have taken since would hold up every upgrade.
 */
export function machinesNeeded(
  { spec, status = {} }: ProvisionedCluster,
  group: MachineGroup,
): number {
  const [wanted, reached] = [poolOf(spec, group), poolOf(status, group)];
  const { max } = boundsOf(spec, group);
  const isSettled = wanted && reached && demandOf(wanted) === demandOf(reached);
  if (!isSettled || !canWait(wanted)) return max;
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
    isShortage: (error: Error) => boolean = () => false,
  ) =>
  (error: unknown): never => {
    if (!(error instanceof Error) || !canWait(poolOf(spec, machine))) throw error;
    const isKnownShortage = error instanceof Stalled && SHORTAGES.includes(error.reason);
    if (!isKnownShortage && !isShortage(error)) throw error;
    throw new Stalled(
      'MachineFailed',
      `there is no room for machine ${machine.name}: ${error.message}`,
    );
  };
