// What `spec.dependsOn` holds back on each cluster. The watcher and the worker both work it out here.
//
// Only what is held back becomes an input. A Distribution whose content is on every target is therefore not woken by
// its dependencies at all, and one that waits is woken only when a cluster's reason for waiting changes.
import { clusters } from '../../api/cluster.ts';
import type { Distribution } from '../../api/distribution.ts';
import { digest } from '../../common/digest.ts';
import { truncate } from '../../common/text.ts';
import type { Member } from '../../members/cluster/member.ts';
import { toMember } from '../../members/cluster/to-member.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { DEPENDENCY_CYCLE, type SyncResult } from '../sync/sync-result.ts';
import { fetchKeptForDependents } from './dependents.ts';
import { cycleThrough, dependencyNamesOf, fetchAllDependencies, type Reached } from './graph.ts';
import { mayHoldCopies, recordedTargetsOf } from './held-content.ts';
import { hasOutdatedLinks } from './links.ts';
import { lacksOf, NOT_HEALTHY } from './readiness.ts';
import { clustersDueNewContent } from './waits.ts';

export interface Ordering {
  /** By cluster: the dependency that new content waits for, and what that lacks. */
  waits: ReadonlyMap<string, string>;
  /** By former target: the result that says why the copies stay there. */
  kept: ReadonlyMap<string, SyncResult>;
  /** The names along the cycle that the Distribution is part of. */
  cycle?: string;
  hasOutdatedLinks: boolean;
}

export interface OrderingInputs extends Pick<Ordering, 'cycle' | 'hasOutdatedLinks'> {
  /** A digest of the clusters that wait or keep their copies, and of the reasons. */
  heldBack: string;
  hasDependents: boolean;
}

/** Whether a Distribution's status was written for its present inputs. */
export type IsObserved = (distribution: Distribution) => Promise<boolean>;

const MAX_CYCLE_LENGTH = 600;

/** Undefined, and without a single read, for a Distribution that has neither dependencies nor dependents. */
export async function fetchOrdering(
  hub: ObjectReader,
  object: Distribution,
  isObserved: IsObserved,
): Promise<Ordering | undefined> {
  const { metadata, spec, status } = object;
  if (!spec.dependsOn?.length && !status?.dependencies && !status?.dependents) return undefined;
  const fleet = (await hub.list(clusters)).map((each) => toMember(each, metadata.namespace));
  const dependencies = await fetchAllDependencies(hub, object);
  const due = spec.dependsOn?.length ? clustersDueNewContent(object, fleet) : [];
  const targets = recordedTargetsOf(object, fleet);
  const leaving = fleet
    .map(({ name }) => name)
    .filter((name) => mayHoldCopies(object, name) && !targets.has(name));
  const links = { hasOutdatedLinks: hasOutdatedLinks(object, dependencies) };

  const names = metadata.deletionTimestamp ? undefined : cycleThrough(metadata.name, dependencies);
  if (names) {
    return {
      ...links,
      cycle: truncate(names.join(' -> '), MAX_CYCLE_LENGTH),
      waits: new Map(due.map(({ name }) => [name, 'an end to the cycle in spec.dependsOn'])),
      kept: new Map(leaving.map((name) => [name, KEPT_BY_CYCLE])),
    };
  }
  return {
    ...links,
    waits: await fetchWaits(object, { fleet, due, dependencies }, isObserved),
    kept: await fetchKeptForDependents(hub, object, fleet, { leaving, dependencies }),
  };
}

const KEPT_BY_CYCLE: SyncResult = {
  outcome: 'Stranded',
  reason: DEPENDENCY_CYCLE,
  message: 'The copies stay for as long as spec.dependsOn has a cycle',
};

/** A cluster waits for the first dependency in the spec that is not ready there. */
async function fetchWaits(
  object: Distribution,
  {
    fleet,
    due,
    dependencies,
  }: { fleet: Member[]; due: Member[]; dependencies: ReadonlyMap<string, Reached> },
  isObserved: IsObserved,
): Promise<Map<string, string>> {
  const waits = new Map<string, string>();
  for (const name of dependencyNamesOf(object)) {
    const open = due.filter((member) => !waits.has(member.name));
    if (open.length === 0) break;
    const dependency = dependencies.get(name)?.distribution;
    const lacks = open.map(lacksOf(dependency, fleet));
    // A dependency whose Secrets, source or clusters have just changed still shows the health of what it had before.
    const isStale = dependency && lacks.includes(undefined) && !(await isObserved(dependency));
    for (const [index, member] of open.entries()) {
      const lack = lacks[index] ?? (isStale ? NOT_HEALTHY : undefined);
      if (lack) waits.set(member.name, `Distribution ${name}, ${lack}`);
    }
  }
  return waits;
}

export const orderingInputs = (
  { status }: Distribution,
  { waits, kept, ...rest }: Ordering,
): OrderingInputs => ({
  ...rest,
  heldBack: digest([Object.fromEntries(waits), Object.fromEntries(kept)]),
  hasDependents: status?.dependents !== undefined,
});
