import type { SnapshotSummary } from '../../api/backups.ts';

type Snapshot = Pick<SnapshotSummary, 'id' | 'cause'>;

export interface Retention {
  /** How many good snapshots to keep. */
  count: number;
  /** The snapshot that has just been read back, and so is known to be good. It is kept whatever its date. */
  verified: string;
}

/**
 * The ids of the snapshots to remove. Both lists have the newest first, and only good snapshots count.
 * Unscheduled ones take at most half of the places while there are others, so that a script that keeps
 * asking for backups, or retrying an upgrade, cannot push out the whole history.
 */
export function expiredSnapshots(
  { good, damaged }: { good: readonly Snapshot[]; damaged: readonly Snapshot[] },
  { count, verified }: Retention,
): string[] {
  const newest = good.find(({ id }) => id === verified);
  // The listing lags behind, or the snapshot is gone already. Then none is known to be good.
  if (!newest) return [];
  const byAge = [newest, ...good.filter((snapshot) => snapshot !== newest)];
  const surplus = byAge.filter(({ cause }) => cause !== 'Schedule').slice(Math.ceil(count / 2));
  const ranked = [...byAge.filter((snapshot) => !surplus.includes(snapshot)), ...surplus];
  const kept = ranked.slice(0, count);
  // A damaged snapshot stays for as long as a good one would, since someone may put its data back.
  const outlived = damaged.filter(
    ({ id }) => kept.length === count && kept.every((snapshot) => snapshot.id > id),
  );
  return [...ranked.slice(count), ...outlived].map(({ id }) => id);
}
