import type { ClaimSpec } from '../../api/cluster-claim.ts';
import { POOL_BLOCKS } from '../../api/worker-pools.ts';
import { Stalled } from '../../common/failures.ts';
import type { Platform } from '../platform.ts';

/** A pool whose block were ignored would get the default pool's machines, which is hardly what was meant. */
export function checkPoolBlocks(
  { provider, workerPools = [] }: ClaimSpec,
  { poolBlock }: Platform,
): void {
  for (const pool of workerPools) {
    const foreign = POOL_BLOCKS.find((block) => block !== poolBlock && pool[block]);
    if (!foreign) continue;
    throw new Stalled(
      'InvalidClaim',
      `pool ${pool.name} has the block ${foreign}, but the cluster is on ${provider}; describe its machines in ${poolBlock} instead`,
    );
  }
}
