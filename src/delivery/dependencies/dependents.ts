// Removal goes in reverse: a Distribution's copies stay on a cluster for as long as a dependent has copies there.
import type { Distribution } from '../../api/distribution.ts';
import type { Member } from '../../members/cluster/member.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { AWAITING_DEPENDENT, STILL_NEEDED, type SyncResult } from '../sync/sync-result.ts';
import { dependencyNamesOf, fetchSibling } from './graph.ts';
import { mayHoldCopies, recordedTargetsOf } from './held-content.ts';

/**
 * The result for each of the `leaving` clusters that keeps its copies. A dependent that is also one of the object's
 * `dependencies` is in a cycle with it, and does not count, since each would wait for the other.
 */
export async function fetchKeptForDependents(
  hub: ObjectReader,
  object: Distribution,
  fleet: readonly Member[],
  { leaving, dependencies }: { leaving: string[]; dependencies: ReadonlyMap<string, unknown> },
): Promise<Map<string, SyncResult>> {
  const kept = new Map<string, SyncResult>();
  if (leaving.length === 0 || object.spec.keepOnDelete) return kept;
  const names = (object.status?.dependents ?? []).filter((name) => !dependencies.has(name));
  for (const dependent of await Promise.all(names.map((name) => fetchSibling(hub, object, name)))) {
    if (!dependent || !dependencyNamesOf(dependent).includes(object.metadata.name)) continue;
    const { name } = dependent.metadata;
    const targets = recordedTargetsOf(dependent, fleet);
    for (const cluster of leaving.filter((each) => mayHoldCopies(dependent, each))) {
      if (kept.get(cluster)?.reason === STILL_NEEDED) continue;
      if (targets.has(cluster)) kept.set(cluster, stillNeeded(name));
      else if (!kept.has(cluster)) kept.set(cluster, awaitingDependent(name));
    }
  }
  return kept;
}

const awaitingDependent = (name: string): SyncResult => ({
  outcome: 'Stranded',
  reason: AWAITING_DEPENDENT,
  message: `The copies stay until Distribution ${name}, which depends on this one, has removed its own`,
});

const stillNeeded = (name: string): SyncResult => ({
  outcome: 'Stranded',
  reason: STILL_NEEDED,
  message: `The copies stay because Distribution ${name} depends on this one and still runs there; remove ${name} too, or edit its spec.dependsOn`,
});
