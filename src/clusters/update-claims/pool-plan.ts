// What an update claim that changes pools would write into its cluster's spec.
import type { ClusterUpdateClaim } from '../../api/cluster-update-claim.ts';
import { digest } from '../../common/digest.ts';
import { Stalled, type Problem } from '../../common/failures.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { checkAutoscaling, fetchAutoscalerSettings } from '../autoscaling/settings.ts';
import type { Blueprint } from '../blueprint/blueprint.ts';
import { changedBy } from '../dimensions.ts';
import type { ClusterSpec } from '../platform.ts';
import { checkPoolChanges, resizedBy } from '../pools/changes.ts';
import { groupOfPool } from '../pools/groups.ts';
import { checkPoolBlocks } from '../pools/platform-blocks.ts';

export interface PoolPlan {
  /** Why the pools cannot be changed so. */
  problem?: Problem;
  /** What the platform adds, such as the copy of a template. */
  fields?: Partial<ClusterSpec>;
  /** A digest of the sizes of the machines in the pools that the claim names. It changes if a template, or a pool's copy of one, does. */
  sizes?: string;
}

export async function fetchPoolPlan(
  claim: ClusterUpdateClaim,
  { cluster, account, platform }: Blueprint,
  hub: ObjectReader,
): Promise<PoolPlan | undefined> {
  const { updatedWorkerPools: changes, clusterName } = claim.spec;
  if (!changes) return undefined;
  const spec = changedBy(claim, cluster.spec);
  const resized = resizedBy(changes);
  try {
    checkPoolChanges(clusterName, cluster.spec.workerPools ?? [], changes);
    checkPoolBlocks(spec, platform);
    const asked = { version: spec.version, workerPools: changes };
    checkAutoscaling(asked, await fetchAutoscalerSettings(asked, hub));
    const { namespace } = claim.metadata;
    const fields = await platform.planPools({ namespace, spec, account, hub, resized });
    const sizes = changes
      .filter(({ remove }) => !remove)
      .map((pool) => platform.sizeOf({ ...spec, ...fields }, groupOfPool(pool), account));
    return { fields, sizes: sizes.length > 0 ? digest(sizes) : undefined };
  } catch (error) {
    if (!(error instanceof Stalled)) throw error;
    return { problem: { reason: error.reason, message: error.message } };
  }
}
