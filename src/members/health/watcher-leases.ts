// Each watcher keeps a Lease on the hub. Those whose Leases are being renewed divide the members between them.
import { hash } from 'node:crypto';
import { leases, type Lease } from '../../kube/builtin.ts';
import type { Resource } from '../../kube/objects.ts';

export const WATCHER_LABEL = 'slipway.dev/watcher';

/** They are in Slipway's own namespace. */
export const watcherLeases: Resource<Lease> = { ...leases, labelSelector: WATCHER_LABEL };

/**
 * The watcher that a member belongs to, by rendezvous hashing. All watchers come to the same answer
 * without talking to each other, and one that comes or goes moves only its own members.
 */
export function watcherOf(member: string, watchers: readonly string[]): string | undefined {
  const scores = watchers.map((watcher) => hash('sha256', `${watcher}/${member}`));
  const highest = scores.reduce((a, b) => (a > b ? a : b), '');
  return watchers[scores.indexOf(highest)];
}
