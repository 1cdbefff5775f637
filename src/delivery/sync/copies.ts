// The record of what each cluster holds. Clusters that stand alike share an entry, so that it
// stays small in a large fleet.
import type { Copy, CopyGroup } from '../../api/delivery.ts';
import { truncate } from '../../common/text.ts';
import type { SyncResult, SyncResults } from './sync-result.ts';

const MESSAGES_SHOWN = 50;
const MESSAGE_LENGTH = 400;

export const copiesIn = (groups: readonly CopyGroup[] = []): Map<string, Copy> =>
  new Map(
    groups.flatMap(({ clusters, stage: _stage, reason: _reason, message: _message, ...copy }) =>
      clusters.map((name) => [name, copy] as const),
    ),
  );

export function groupCopies(
  results: SyncResults,
  stageOf: (cluster: string) => string | undefined,
): CopyGroup[] {
  let shown = 0;
  const entries = Object.entries(results)
    .filter(([, { outcome }]) => outcome !== 'Removed')
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, { outcome, reason, message, copy }]) => {
      const isShown = outcome !== 'Delivered' && outcome !== 'Queued' && shown++ < MESSAGES_SHOWN;
      const { revision, replicas, health, unhealthySince, applied, observed, runs } = copy ?? {};
      const { incarnation, isVerified } = copy ?? {};
      const standing = {
        stage: stageOf(name),
        reason,
        revision,
        replicas,
        health,
        unhealthySince,
        applied,
        observed,
        runs,
        incarnation,
        isVerified,
      };
      return {
        name,
        standing: { ...standing, message: isShown ? truncate(message, MESSAGE_LENGTH) : undefined },
      };
    });
  return [...Map.groupBy(entries, ({ standing }) => JSON.stringify(standing)).values()].flatMap(
    (alike) =>
      alike[0] ? [{ clusters: alike.map(({ name }) => name), ...alike[0].standing }] : [],
  );
}

/** Nothing that was seen of one revision may count for another. */
export const copyAt = (revision: number | undefined, copy: Copy | undefined): Copy =>
  copy && copy.revision === revision
    ? copy
    : { revision, runs: copy?.runs, incarnation: copy?.incarnation, isVerified: copy?.isVerified };

/** The record of a cluster whose objects were not seen this time. */
export function unobservedCopy(before: Copy, { outcome }: SyncResult, now: string): Copy {
  const { applied, health, unhealthySince, revision } = before;
  const isAwaited = outcome === 'Retrying' && !applied && revision !== undefined;
  const isCutOff = applied !== undefined && (outcome === 'Retrying' || outcome === 'Offline');
  return {
    ...before,
    observed: undefined,
    health: health && 'Unknown',
    unhealthySince: isAwaited ? (unhealthySince ?? now) : isCutOff ? unhealthySince : undefined,
  };
}
