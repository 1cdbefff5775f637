// A platform may have no machine for a spot or autoscaled pool. That passes by itself, so the pool
// waits for a while, and the cluster does not stall.
import type { MachineGroup, ProvisionedClusterStatus } from '../../api/provisioned-cluster.ts';
import { timestamp } from '../../api/status.ts';
import { truncate } from '../../common/text.ts';

/** The autoscaler's own first back-off. */
const RETRY_AFTER_MS = 5 * 60_000;
const MAX_MESSAGE_LENGTH = 1000;

type Pools = Pick<ProvisionedClusterStatus, 'pools'>;

/** Records a setback for the pools of the machines that failed. */
export function withSetback(
  { pools }: Pools,
  failed: readonly MachineGroup[],
  cause: string,
  now: number,
): Pools {
  const setback = {
    message: truncate(cause, MAX_MESSAGE_LENGTH),
    retryAt: timestamp(new Date(now + RETRY_AFTER_MS)),
  };
  return {
    pools: pools?.map((each) =>
      failed.some(({ pool }) => pool === each.name) ? { ...each, setback } : each,
    ),
  };
}

export const withoutSetbacks = ({ pools }: Pools = {}): Pools =>
  pools ? { pools: pools.map(({ setback: _setback, ...pool }) => pool) } : {};
