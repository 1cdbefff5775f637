// What an update claim's `updatedWorkerPools` does to a cluster's pools.
import type { PoolChange } from '../../api/cluster-update-claim.ts';
import { POOL_BLOCKS, workerPools, type WorkerPool } from '../../api/worker-pools.ts';
import { digest } from '../../common/digest.ts';
import { Stalled } from '../../common/failures.ts';
import { summarizeProblems } from '../../common/schema-errors.ts';
import { countOf, formatList } from '../../common/text.ts';

type Pools = readonly WorkerPool[];

const named = <T extends { name: string }>(entries: readonly T[], name: string): T | undefined =>
  entries.find((each) => each.name === name);

/** A new pool goes last. Applying the same changes again has no further effect. */
export function applyPoolChanges(
  pools: Pools = [],
  changes: readonly PoolChange[] = [],
): WorkerPool[] {
  const added = changes.filter(({ name }) => !named(pools, name)).map(({ name }) => ({ name }));
  return [...pools, ...added].flatMap((pool) => {
    const change = named(changes, pool.name);
    if (!change) return [pool];
    return change.remove ? [] : [changePool(pool, change)];
  });
}

function changePool(pool: WorkerPool, change: PoolChange): WorkerPool {
  const { remove: _, ...changed } = { ...pool, ...change };
  if (change.replicas !== undefined) delete changed.autoscale;
  if (change.autoscale) delete changed.replicas;
  for (const field of ['zones', 'labels', 'taints'] as const) {
    if (change[field] && Object.keys(change[field]).length === 0) delete changed[field];
  }
  for (const block of POOL_BLOCKS) {
    if (change[block]) changed[block] = { ...pool[block], ...change[block] };
  }
  return changed;
}

/** The names of the pools that only one list has, or that differ between them. */
export const differingPools = (a: Pools = [], b: Pools = []): string[] =>
  [...new Set([...a, ...b].map(({ name }) => name))].filter(
    (name) => digest([named(a, name)]) !== digest([named(b, name)]),
  );

/** The pools whose machines the changes describe anew. */
export const resizedBy = (changes: readonly PoolChange[] = []): string[] =>
  changes.filter((change) => POOL_BLOCKS.some((block) => change[block])).map(({ name }) => name);

/** Throws `Stalled` unless the changes make sense for these pools, and leave pools that a claim could have. */
export function checkPoolChanges(
  clusterName: string,
  pools: Pools,
  changes: readonly PoolChange[],
): void {
  for (const { name, remove, replicas, autoscale } of changes) {
    if (named(pools, name) || replicas !== undefined || autoscale) continue;
    const others = formatList(pools.map((pool) => pool.name)) || 'none';
    throw new Stalled(
      'WorkerPoolNotFound',
      `cluster ${clusterName} has no pool ${name} (it has ${others}); correct the name${remove ? '' : ', or set replicas or autoscale to add the pool'}`,
    );
  }
  const result = applyPoolChanges(pools, changes);
  const { error } = workerPools.safeParse(result);
  if (!error) return;
  const issues = error.issues.map(({ path: [index, ...path], ...issue }) => ({
    ...issue,
    path: index === undefined ? ['workerPools'] : [result[Number(index)]?.name ?? index, ...path],
  }));
  throw new Stalled(
    'InvalidClaim',
    `the pools of cluster ${clusterName} would be invalid (${summarizeProblems({ issues })}); correct spec.updatedWorkerPools`,
  );
}

export function describeCount({
  replicas,
  autoscale,
}: Pick<WorkerPool, 'replicas' | 'autoscale'>): string | undefined {
  if (autoscale) return `${autoscale.min} to ${countOf(autoscale.max, 'worker')}`;
  return replicas === undefined ? undefined : countOf(replicas, 'worker');
}

/** Completes "change the cluster to". */
export function describePoolChange(change: PoolChange): string {
  if (change.remove) return `no pool ${change.name}`;
  const others = [
    resizedBy([change]).length > 0 && 'machines',
    ...(['zones', 'labels', 'taints', 'maxSurge'] as const).map((field) => change[field] && field),
  ].filter(Boolean);
  const parts = [describeCount(change), others.length > 0 && `new ${others.join(', ')}`];
  return `pool ${change.name} (${parts.filter(Boolean).join('; ')})`;
}
