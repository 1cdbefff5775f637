// `status.copies`, the record of what each cluster holds. Clusters with the same revision and state
// share an entry, so that the record stays small in a large fleet.
import type { Copy, CopyGroup } from '../../api/delivery.ts';
import { memoize } from '../../common/memoize.ts';
import { truncate } from '../../common/text.ts';
import type { SyncResult, SyncResults } from './sync-result.ts';

const MAX_MESSAGES = 50;
const MAX_MESSAGE_LENGTH = 1000;
/** The characters of all messages together. */
const MESSAGE_BUDGET = 20_000;

/** The record of each cluster, by its name. */
export const copiesIn = (groups: readonly CopyGroup[] = []): Map<string, Copy> =>
  new Map(
    groups.flatMap(({ clusters, stage: _stage, reason: _reason, message: _message, ...copy }) =>
      clusters.map((name) => [name, copy] as const),
    ),
  );

const groupsIn = memoize(
  (groups: readonly CopyGroup[]) =>
    new Map(groups.flatMap((group) => group.clusters.map((name) => [name, group]))),
);

/** The entry that each cluster is in. */
export const groupsByCluster = (
  groups: readonly CopyGroup[] = [],
): ReadonlyMap<string, CopyGroup> => groupsIn(groups);

export function groupCopies(
  results: SyncResults,
  stageOf: (cluster: string) => string | undefined,
): CopyGroup[] {
  const entries = Object.entries(results)
    .filter(([, { outcome }]) => outcome !== 'Removed')
    .sort(([a], [b]) => (a < b ? -1 : 1));
  // Clusters whose messages all differ would otherwise get an entry each.
  const explained = new Set(
    [...new Set(entries.map(([, { message }]) => message))].slice(0, MAX_MESSAGES),
  );
  const groups = new Map<string, CopyGroup>();
  for (const [name, { outcome, reason, message, copy = {} }] of entries) {
    const isExplained = outcome !== 'Delivered' && outcome !== 'Queued' && explained.has(message);
    // The fields are listed so that their order, and therefore the key, is the same for every cluster.
    const state = {
      stage: stageOf(name),
      reason,
      revision: copy.revision,
      replicas: copy.replicas,
      health: copy.health,
      unhealthySince: copy.unhealthySince,
      applied: copy.applied,
      content: copy.content,
      basis: copy.basis,
      observed: copy.observed,
      counters: copy.counters,
      runs: copy.runs,
      incarnation: copy.incarnation,
      isVerified: copy.isVerified,
      awaitsApproval: copy.awaitsApproval,
      waitsFor: copy.waitsFor,
      message: isExplained ? message : undefined,
    };
    const key = JSON.stringify(state);
    const group: CopyGroup = groups.get(key) ?? { clusters: [], ...state };
    group.clusters.push(name);
    groups.set(key, group);
  }
  return withFittingMessages([...groups.values()]);
}

/** Many clusters with one problem share an entry, so messages are given out by entry and not by cluster. */
function withFittingMessages(groups: CopyGroup[]): CopyGroup[] {
  const kept = new Set(groups.filter(({ message }) => message).slice(0, MAX_MESSAGES));
  const length = Math.min(MAX_MESSAGE_LENGTH, Math.floor(MESSAGE_BUDGET / kept.size));
  return groups.map((group) => ({
    ...group,
    message: group.message && kept.has(group) ? truncate(group.message, length) : undefined,
  }));
}

/** Whether a delivery without a rollout has left exactly this content on the cluster. */
export const holdsContent = (copy: Copy | undefined, content: string): boolean =>
  copy?.applied !== undefined && copy.content === content;

/** The record of a cluster that is to hold `revision`. What was observed of another revision is dropped. */
export const copyAt = (revision: number | undefined, copy: Copy | undefined): Copy =>
  copy && copy.revision === revision
    ? copy
    : { revision, runs: copy?.runs, incarnation: copy?.incarnation, isVerified: copy?.isVerified };

/** The record of a cluster whose objects could not be observed in this sync. */
export const unobservedCopy = (before: Copy, result: SyncResult, now: string): Copy => ({
  ...before,
  basis: undefined,
  observed: undefined,
  counters: undefined,
  health: before.health && 'Unknown',
  unhealthySince: deadlineStartOf(before, result, now),
});

function deadlineStartOf(
  { applied, unhealthySince, revision }: Copy,
  { outcome }: SyncResult,
  now: string,
): string | undefined {
  // A cluster that stops answering keeps a deadline that is already running.
  if (applied) return outcome === 'Retrying' || outcome === 'Offline' ? unhealthySince : undefined;
  // A revision's deadline starts at the first failed try to deliver it.
  return outcome === 'Retrying' && revision !== undefined ? (unhealthySince ?? now) : undefined;
}

/** For this long, a workload that is starting is reported as Progressing, and not as NotReady. */
const STARTUP_MS = 600_000;

/** In milliseconds since the epoch. Zero if nothing is starting on the cluster. */
export const endOfStartup = ({ health, unhealthySince }: Copy = {}): number =>
  health === 'Progressing' && unhealthySince ? Date.parse(unhealthySince) + STARTUP_MS : 0;
